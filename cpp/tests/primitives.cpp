// Each primitive of the vector layer against scalar code. Compiled once per instruction set.
#include "cpu/simd/codec.hpp"
#include "cpu/simd/transpose.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {
namespace {

template <class V>
Piece piece_of(const V& values, int index) {
  return load<Piece>(reinterpret_cast<const std::byte*>(&values) + index * kPieceBytes);
}

constexpr int kFloats = kLanes<float>;

void (*check)(bool is_true, const char* claim);

std::uint64_t random_bits() {
  static std::uint64_t state = 1;
  state = state * 6364136223846793005 + 1442695040888963407;
  return state >> 16;
}

int random_between(int lowest, int highest) {
  return lowest + static_cast<int>(random_bits() % (highest - lowest + 1));
}

// Lanes of whole numbers, whose sums and products are exact in any order.
template <class T, int Lanes = kLanes<T>>
Vector<T, Lanes> random_vector(int lowest = -1000, int highest = 1000) {
  Vector<T, Lanes> lanes{};
  for (int l = 0; l < Lanes; ++l) lanes[l] = static_cast<T>(random_between(lowest, highest));
  return lanes;
}

template <class Claim>
void check_each(int count, const char* name, Claim claim) {
  bool holds = true;
  for (int i = 0; i < count; ++i) holds = holds && claim(i);
  check(holds, name);
}

// Random memory that is not aligned, and remembers what it held.
struct Memory {
  static constexpr int kBytes = 8 * kVectorBytes;
  std::byte now[kBytes + 1], before[kBytes + 1];
  std::byte* const data = now + 1;

  Memory() {
    for (int i = 0; i <= kBytes; ++i) now[i] = before[i] = std::byte(random_bits());
  }
  template <class T>
  T item(int index) const {
    return load<T>(data + index * sizeof(T));
  }
  template <class T>
  void fill_with_indices() {
    for (unsigned i = 0; i < kBytes / sizeof(T); ++i) store(data + i * sizeof(T), T(i));
  }
  bool is_unchanged_from(int at) const {
    return now[0] == before[0] && !__builtin_memcmp(data + at, before + 1 + at, kBytes - at);
  }
};

template <class Real>
void check_reals() {
  constexpr int kCount = kLanes<Real>, kSide = kPieceLanes<Real>;
  const auto a = random_vector<Real>(), b = random_vector<Real>(), c = random_vector<Real>();
  check_each(kCount, "multiply_add", [&](int l) {
    const auto piece = [&](auto v) { return Vector<Real, kSide>(piece_of(v, l / kSide)); };
    const Real expected = a[l] * b[l] + c[l];
    return multiply_add(a, b, c)[l] == expected &&
           multiply_add(Real(a[l]), Real(b[l]), Real(c[l])) == expected &&
           multiply_add(piece(a), piece(b), piece(c))[l % kSide] == expected;
  });
  check_each(kCount, "in_register", [&](int l) { return in_register(a)[l] == a[l]; });
  check_each(kCount, "choose",
             [&](int l) { return choose(a < b, a, c)[l] == (a[l] < b[l] ? a[l] : c[l]); });
  check_each(32, "lane_bits", [&](int l) {
    return (unsigned(lane_bits(a < b)) >> l & 1) == (l < kCount && a[l % kCount] < b[l % kCount]);
  });
  check_each(kCount, "zip_low and zip_high", [&](int l) {
    const int from = l / kSide * kSide + l % kSide / 2;
    const auto source = l % 2 ? b : a;
    return zip_low(a, b)[l] == source[from] && zip_high(a, b)[l] == source[from + kSide / 2];
  });

  Real sum = 0;
  for (int l = 0; l < kCount; ++l) sum += a[l];
  check(sum_of_lanes(a) == sum, "sum_of_lanes");

  const Real scales[] = {0.25, 0x1p-40, 0x1.8p13, 0x1.8p42, 0x1p70, Real(__builtin_inf())};
  for (const Real scale : scales) {
    const auto values = (a + Real(0.5)) * scale;
    check_each(kCount, "round_down",
               [&](int l) { return round_down(values)[l] == __builtin_floor(values[l]); });
  }
}

void check_shuffles() {
  const Floats a = random_vector<float>(), b = random_vector<float>();
  check_each(kFloats, "shuffle", [&](int l) {
    constexpr int kFrom[] = {3, 0, 2, 1};
    const Floats source = l % 4 < 2 ? a : b;
    return shuffle<3, 0, 2, 1>(a, b)[l] == source[l / 4 * 4 + kFrom[l % 4]];
  });
  check_each(kFloats, "words_of", [&](int l) {
    const Floats source = l < kFloats / 2 ? a : b;
    const int low = 2 * l % kFloats;
    return words_of<0>(a, b)[l] == source[low] && words_of<1>(a, b)[l] == source[low + 1];
  });
  [&]<class V>(V bytes) {
    if constexpr (kPicksBytes && sizeof(V) > 0) {
      V indices = random_vector<std::uint8_t>(0, kPieceBytes - 1);
      indices[random_between(0, kVectorBytes - 1)] = 0x80;
      check_each(kVectorBytes, "pick", [&](int l) {
        const int first = l / kPieceBytes * kPieceBytes;
        return pick(bytes, indices)[l] == (indices[l] == 0x80 ? 0 : bytes[first + indices[l]]);
      });
    }
  }(random_vector<std::uint8_t>(1, 255));
}

void check_loads_and_stores() {
  Memory memory;
  const Ints places = random_vector<std::int32_t>(0, Memory::kBytes - kPieceBytes);
  const auto address = [&](int k) { return memory.data + places[k]; };
  const Bytes pieces = load_pieces(address), pairs = Bytes(load_pairs(address));
  check_each(kVectorBytes, "load_pieces", [&](int l) {
    return std::byte(pieces[l]) == address(l / kPieceBytes)[l % kPieceBytes];
  });
  check_each(kVectorBytes, "load_pairs",
             [&](int l) { return std::byte(pairs[l]) == address(l / 8)[l % 8]; });

  const std::byte* const rows[] = {memory.data, memory.data + 3, memory.data + 8};
  Floats pair_rows[3];
  load_pair_rows<3>(rows, [&](int k) { return places[k]; }, pair_rows);
  check_each(3 * kVectorBytes, "load_pair_rows", [&](int i) {
    const int r = i % 3, l = i / 3;
    return std::byte(Bytes(pair_rows[r])[l]) == rows[r][places[l / 8] + l % 8];
  });

  Bytes streamed;
  for (int p = 0; p < kPieces; ++p)
    stream_piece(reinterpret_cast<Piece*>(&streamed) + p, piece_of(pieces, p));
  finish_streaming();
  check(!__builtin_memcmp(&streamed, &pieces, kVectorBytes), "stream_piece");
}

template <class Real>
void check_transposes() {
  constexpr int kSide = kPieceLanes<Real>, kItems = kSide * kLanes<Real>;
  Memory source, target;
  source.fill_with_indices<Real>();
  Vector<Real> items[kSide];
  load_transposed<Real>([&](int lane) { return source.data + lane * kPieceBytes; }, items);
  check_each(kItems, "load_transposed", [&](int i) { return items[i % kSide][i / kSide] == i; });
  store_transposed<Real>([&](int lane) { return target.data + lane * kPieceBytes; }, items);
  check_each(kItems, "store_transposed", [&](int i) { return target.item<Real>(i) == i; });
}

template <int Axes>
void check_interleaving() {
  Memory source, target;
  source.fill_with_indices<float>();
  Floats items[Axes];
  load_transposed_pair([&](int lane) { return source.data + lane * 12; }, items);
  check_each(kFloats, "load_transposed_pair",
             [&](int l) { return items[0][l] == 3 * l && items[1][l] == 3 * l + 1; });
  load_interleaved<Axes>(source.data, items);
  check_each(Axes * kFloats, "load_interleaved",
             [&](int i) { return items[i % Axes][i / Axes] == i; });
  store_interleaved<Axes>(target.data, items);
  check_each(Axes * kFloats, "store_interleaved",
             [&](int i) { return target.item<float>(i) == i; });
  check(target.is_unchanged_from(Axes * kVectorBytes), "store_interleaved stays in bounds");
}

template <class Real, int Step>
void check_spacing() {
  Memory source, target;
  source.fill_with_indices<Real>();
  Vector<Real> items[Step];
  for (int k = 0; k < Step; ++k) items[k] = load_spaced<Real, Step>(source.data + k * sizeof(Real));
  store_interleaved<Step>(target.data, items);
  check_each(Step * kLanes<Real>, "load_spaced and store_interleaved",
             [&](int i) { return items[i % Step][i / Step] == i && target.item<Real>(i) == i; });
}

void check_conversions() {
  constexpr int kHalf = kLanes<double>;
  const Doubles halves[] = {random_vector<double>() / 3, random_vector<double>() / 3};
  const Floats floats = to_floats(halves[0], halves[1]);
  check_each(kFloats, "to_floats",
             [&](int l) { return floats[l] == static_cast<float>(halves[l / kHalf][l % kHalf]); });
  check_each(kFloats, "to_doubles",
             [&](int l) { return to_doubles(floats, l / kHalf)[l % kHalf] == floats[l]; });
  const Floats quarters = random_vector<float>() / 4;
  check_each(kFloats, "round_to_ints",
             [&](int l) { return round_to_ints(quarters)[l] == __builtin_nearbyint(quarters[l]); });
}

template <class T>
void check_small_integers() {
  Memory source, target;
  const Ints ints = widen<T>(source.data);
  check_each(kFloats, "widen", [&](int l) { return ints[l] == source.item<T>(l); });
  narrow<T>(target.data, ints);
  check_each(kFloats, "narrow", [&](int l) { return target.item<T>(l) == ints[l]; });
  check(target.is_unchanged_from(kFloats * sizeof(T)), "narrow stays in bounds");
}

template <int Channels>
void check_saturation() {
  Floats values[4];
  for (Floats& vector : values) vector = random_vector<float>(-100, 400);
  const float extremes[] = {__builtin_nanf(""), 1e5, -1e5, 1e20, -1e20};
  for (const float extreme : extremes)
    values[random_between(0, 3)][random_between(0, kFloats - 1)] = extreme;
  const auto level = [&](int k, int l) { return values[k][l] > 0 ? min(values[k][l], 255.f) : 0; };

  Memory bytes, pixels;
  store_bytes(bytes.data, Levels(values).ints);
  check_each(kVectorBytes, "store_bytes",
             [&](int i) { return bytes.item<std::uint8_t>(i) == level(i / kFloats, i % kFloats); });
  store_pixels<Channels>(pixels.data, Levels(values).ints);
  check_each(Channels * kFloats, "store_pixels", [&](int i) {
    return pixels.item<std::uint8_t>(i) == level(i % Channels, i / Channels);
  });
  check(pixels.is_unchanged_from(Channels * kFloats), "store_pixels stays in bounds");
}

void check_integer_products() {
  const auto a = random_vector<std::int16_t>(-32767, 32767);
  const auto b = random_vector<std::int16_t>(-32767, 32767);
  check_each(kFloats, "multiply_pairs", [&](int l) {
    return multiply_pairs(Ints(a), Ints(b))[l] == a[2 * l] * b[2 * l] + a[2 * l + 1] * b[2 * l + 1];
  });

  Bytes rows[4];
  std::int16_t weights[4];
  for (int r = 0; r < 4; ++r) rows[r] = random_vector<std::uint8_t>(0, 255), weights[r] = a[r];
  ByteSums sums;
  sums.add(rows[0], rows[1], weights);
  sums.add(rows[2], rows[3], weights + 2);
  check_each(kVectorBytes, "ByteSums", [&](int i) {
    int expected = 0;
    for (int r = 0; r < 4; ++r) expected += rows[r][i] * weights[r];
    return sums.quarter(i / kFloats)[i % kFloats] == expected;
  });
}

void check_across_pieces() {
  const Ints first = random_vector<std::int32_t>(-9999, 65535),
             second = random_vector<std::int32_t>(-9999, 65535);
  Memory memory;
  store_unsigned_shorts(memory.data, first, second);
  check_each(2 * kFloats, "store_unsigned_shorts", [&](int i) {
    return memory.item<std::uint16_t>(i) ==
           max<int>(i < kFloats ? first[i] : second[i - kFloats], 0);
  });
  Ints streamed{};
  stream_vector(reinterpret_cast<std::byte*>(&streamed), Bytes(first));
  finish_streaming();
  check_each(kFloats, "stream_vector", [&](int i) { return streamed[i] == first[i]; });
  if constexpr (kPicksWords) {
    const Ints indices = random_vector<std::int32_t>(-3, kFloats - 1);
    const auto picked = Ints(pick_words(Bytes(first), Bytes(indices)));
    check_each(kFloats, "pick_words",
               [&](int i) { return picked[i] == (indices[i] < 0 ? 0 : first[indices[i]]); });
  }
}

// As if float16 had no infinity, so that 0x7c00 is the number after the largest.
float value_of_half(int bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  const float size = __builtin_ldexpf(exponent ? fraction + 1024 : fraction, max(exponent, 1) - 25);
  return bits & 0x8000 ? -size : size;
}

bool converts_halves_from(int first) {
  std::uint16_t halves[kFloats], again[kFloats], rounded[kFloats];
  Floats ties{};
  for (int l = 0; l < kFloats; ++l) {
    halves[l] = static_cast<std::uint16_t>(first + l);
    ties[l] = (value_of_half(first + l) + value_of_half(first + l + 1)) / 2;
  }
  const Floats floats = load_halves(halves);
  store_halves(again, floats);
  store_halves(rounded, ties);
  for (int l = 0; l < kFloats; ++l) {
    const int bits = halves[l], size = bits & 0x7fff;
    const float value = value_of_half(bits);
    const bool is_right =
        size > 0x7c00    ? floats[l] != floats[l] && (again[l] & 0x7fff) > 0x7c00
        : size == 0x7c00 ? floats[l] == value * __builtin_inff() && again[l] == bits
                         : floats[l] == value && again[l] == bits && rounded[l] == bits + bits % 2;
    if (!is_right) return false;
  }
  return true;
}

}  // namespace

void check_primitives(void (*report)(bool is_true, const char* claim)) {
  check = report;
  for (int round = 0; round < 50; ++round) {
    check_reals<float>();
    check_reals<double>();
    check_shuffles();
    check_loads_and_stores();
    check_transposes<float>();
    check_transposes<double>();
    check_interleaving<2>();
    check_interleaving<3>();
    check_spacing<float, 2>();
    check_spacing<float, 3>();
    check_spacing<double, 2>();
    check_spacing<double, 3>();
    check_conversions();
    check_small_integers<std::int8_t>();
    check_small_integers<std::uint8_t>();
    check_small_integers<std::int16_t>();
    check_small_integers<std::uint16_t>();
    check_saturation<3>();
    check_saturation<4>();
    check_integer_products();
    check_across_pieces();
  }
  check_each(0x10000 / kFloats, "load_halves and store_halves, on every float16",
             [](int v) { return converts_halves_from(v * kFloats); });
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
