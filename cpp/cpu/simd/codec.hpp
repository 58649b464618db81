// Moves vectors between the type they are computed in and the dtype they are stored in.
#pragma once

#include "cpu/simd/vector.hpp"
#include "pyinterp/dtype.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

// A codec has a Real, the Value that it reads and writes, and that value's lanes and item bytes.
template <class T, int Lanes = kLanes<T>>
struct Plain {
  using Real = T;
  using Value = Vector<T, Lanes>;
  static constexpr int lanes = Lanes;
  static constexpr int item = sizeof(T);

  PYINTERP_INLINE static Value read(const std::byte* address) { return load<Value>(address); }
  PYINTERP_INLINE static void write(std::byte* address, Value value) { store(address, value); }
};

template <int ItemBytes>
struct ThroughFloats {
  using Real = float;
  using Value = Floats;
  static constexpr int lanes = kLanes<float>;
  static constexpr int item = ItemBytes;
};

// GCC compares with a constant and blends, where for any other value it takes the minimum at once.
template <int Value>
PYINTERP_INLINE Floats limit() {
  return in_register(broadcast<Floats>(float{Value}));
}

// Rounds to nearest and saturates. NaN becomes 0.
template <class T, int Lowest, int Highest>
struct SmallInteger : ThroughFloats<sizeof(T)> {
  PYINTERP_INLINE static Floats read(const std::byte* address) {
    return __builtin_convertvector(widen<T>(address), Floats);
  }
  PYINTERP_INLINE static void write(std::byte* address, Floats values) {
    if constexpr (Lowest < 0) values = values == values ? values : Floats{};
    values = max(values, limit<Lowest>());
    narrow<T>(address, round_to_ints(min(values, limit<Highest>())));
  }
};

using Int8 = SmallInteger<std::int8_t, -128, 127>;
using UInt8 = SmallInteger<std::uint8_t, 0, 255>;
using Int16 = SmallInteger<std::int16_t, -32768, 32767>;
using UInt16 = SmallInteger<std::uint16_t, 0, 65535>;

struct Boolean : SmallInteger<std::uint8_t, 0, 1> {
  // NumPy takes any byte but 0 as true, and Pillow's bilevel images hold 255.
  PYINTERP_INLINE static Floats read(const std::byte* address) {
    return min(UInt8::read(address), broadcast<Floats>(1.0f));
  }
};

struct Float16 : ThroughFloats<2> {
  PYINTERP_INLINE static Floats read(const std::byte* address) { return load_halves(address); }
  PYINTERP_INLINE static void write(std::byte* address, Floats values) {
    store_halves(address, values);
  }
};

struct BFloat16 : ThroughFloats<2> {
  PYINTERP_INLINE static Floats read(const std::byte* address) {
    return Floats(Words(widen<std::uint16_t>(address)) << 16);
  }
  PYINTERP_INLINE static void write(std::byte* address, Floats values) {
    const Words bits = Words(values);
    const Words rounded = values == values ? bits + 0x7fff + (bits >> 16 & 1) : bits | 0x400000;
    narrow<std::uint16_t>(address, Ints(rounded >> 16));
  }
};

// float32 in memory, and float64 in the sums.
struct ThroughDoubles {
  using Real = double;
  using Value = Doubles;
  using Stored = Vector<float, kLanes<double>>;
  static constexpr int lanes = kLanes<double>, item = sizeof(float);

  PYINTERP_INLINE static Doubles read(const std::byte* address) {
    Floats padded{};
    __builtin_memcpy(&padded, address, sizeof(Stored));
    return to_doubles(padded, 0);
  }
  PYINTERP_INLINE static void write(std::byte* address, Doubles values) {
    store(address, __builtin_convertvector(values, Stored));
  }
};

// Reads integer pixels of four channels, with the colours multiplied by the last.
template <class Codec>
struct TimesAlpha : ThroughFloats<Codec::item> {
  PYINTERP_INLINE static Floats read(const std::byte* address) {
    const Floats pixels = Codec::read(address);
    Ints is_alpha;
    PYINTERP_UNROLL
    for (int l = 0; l < kLanes<float>; ++l) is_alpha[l] = l % 4 == 3 ? -1 : 0;
    return is_alpha ? pixels : pixels * shuffle<3, 3, 3, 3>(pixels, pixels);
  }
};

// Calls `use` with the codec of a dtype that plan::blends_directly() accepts, other than float32.
template <class Use>
PYINTERP_INLINE void with_codec(DType dtype, Use use) {
  if (dtype == DType::uint8) return use(UInt8{});
  if (dtype == DType::uint16) return use(UInt16{});
  if (dtype == DType::int16) return use(Int16{});
  use(Float16{});
}

template <class A, class B>
inline constexpr bool kSame = false;
template <class A>
inline constexpr bool kSame<A, A> = true;

// Four vectors rounded for store_bytes() or store_pixels(), which saturate. NaN passes through the
// minimum and converts to an int that they make 0.
struct Levels {
  Ints ints[4];

  PYINTERP_INLINE explicit Levels(const Floats* values) {
    PYINTERP_UNROLL
    for (int k = 0; k < 4; ++k) ints[k] = round_to_ints(min(limit<255>(), values[k]));
  }
};

template <class Codec, int Count>
PYINTERP_INLINE void write_vectors(std::byte* address, const typename Codec::Value* values) {
  if constexpr (kSame<Codec, UInt8> && Count == 4) {
    store_bytes(address, Levels(values).ints);
  } else if constexpr (kSame<Codec, UInt16> && Count % 2 == 0) {
    const auto level = [&](int k) PYINTERP_LAMBDA {
      return round_to_ints(min(limit<65535>(), values[k]));
    };
    PYINTERP_UNROLL
    for (int k = 0; k < Count; k += 2) {
      store_unsigned_shorts(address + k * kVectorBytes / 2, level(k), level(k + 1));
    }
  } else {
    PYINTERP_UNROLL
    for (int k = 0; k < Count; ++k)
      Codec::write(address + k * Codec::lanes * Codec::item, values[k]);
  }
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
