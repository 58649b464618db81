// What the device tests share: arrays of any layout that live on both sides, and main().
#pragma once

#include <numeric>
#include <utility>

#include "../checks.hpp"
#include "device/plans.hpp"

namespace checks {

using reference::Shape;

inline const device::Device* the_device = nullptr;

struct Random : std::mt19937_64 {
  using std::mt19937_64::mt19937_64;

  std::int64_t from(std::int64_t lowest, std::int64_t highest) {
    return lowest + static_cast<std::int64_t>((*this)() % (highest - lowest + 1));
  }
  double between(double lowest, double highest) {
    return std::uniform_real_distribution(lowest, highest)(*this);
  }
  bool one_in(int count) { return from(1, count) == 1; }
  template <class T>
  T any(std::initializer_list<T> choices) {
    return choices.begin()[(*this)() % choices.size()];
  }
};

inline Kind kind_of(DType dtype) { return *std::ranges::find(kKinds, dtype, &Kind::dtype); }

inline std::int64_t product(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

enum class Order { packed, channels_last, scrambled };

// The bytes around and between the items are all ones: NaN to a stray read, and a witness to a
// stray write.
class Array {
 public:
  ArrayLayout layout;

  Array(DType dtype, const Shape& shape, Order order, Random& random)
      : layout(ArrayLayout::packed(dtype, shape)) {
    std::vector<std::size_t> inner_first(shape.size());
    std::iota(inner_first.rbegin(), inner_first.rend(), 0);
    if (order == Order::channels_last)
      std::rotate(inner_first.begin(), inner_first.end() - 2, inner_first.end() - 1);
    if (order == Order::scrambled) std::ranges::shuffle(inner_first, random);
    std::int64_t stride = item_size(dtype);
    for (const std::size_t d : inner_first) {
      const bool reverses = order == Order::scrambled && random.one_in(3);
      layout.strides[d] = reverses ? -stride : stride;
      if (reverses) origin_ += (shape[d] - 1) * stride;
      stride *= shape[d] + (order == Order::scrambled && random.one_in(3));
    }
    bytes_.assign(stride + 2 * kMargin, 0xff);
    buffer_ = the_device->copy_of(bytes_);
  }

  void* on_host() { return bytes_.data() + origin_; }
  void* on_device() const { return static_cast<std::byte*>(buffer_.data()) + origin_; }

  // From items in C order.
  void assign(const void* items) {
    const int size = item_size(layout.dtype);
    for (std::int64_t i = 0, count = product(layout.shape); i < count; ++i) {
      std::memcpy(&bytes_[offset(i)], static_cast<const std::byte*>(items) + i * size, size);
    }
    the_device->upload(buffer_.data(), bytes_.data(), bytes_.size());
  }

  void randomize(Random& random, int nans = 0) {
    const int size = item_size(layout.dtype);
    const std::int64_t count = product(layout.shape);
    Bytes items =
        random_array(kind_of(layout.dtype), ArrayLayout::packed(layout.dtype, {count}), random);
    for (; nans > 0 && !is_integer(layout.dtype); --nans) {
      std::memset(&items[random.from(0, count - 1) * size], 0xff, size);
    }
    assign(items.data());
  }

  // The device's items in C order.
  Bytes download() const {
    Bytes all(bytes_.size()), items;
    the_device->download(all.data(), buffer_.data(), all.size());
    const int size = item_size(layout.dtype);
    for (std::int64_t i = 0, count = product(layout.shape); i < count; ++i) {
      const auto item = all.begin() + offset(i);
      items.insert(items.end(), item, item + size);
      std::fill_n(item, size, 0xff);
    }
    check(std::ranges::count(all, 0xff) == std::ssize(all), "nothing but the items is written");
    return items;
  }

  // Whether the device's items are `expected`, NaN included, but for the rounding to their dtype
  // and that of the arithmetic. Both are relative to the largest value, or to `scale` if that is
  // larger.
  bool holds(std::vector<double> expected, double arithmetic_tolerance = 0,
             double scale = 1) const {
    const Kind kind = kind_of(layout.dtype);
    for (double& value : expected) {
      if (std::isfinite(value)) scale = std::max(scale, std::abs(value));
      if (is_integer(kind.dtype)) {
        value = std::isnan(value) ? 0 : std::clamp(value, kind.lowest, kind.highest);
      }
    }
    const double tolerance =
        (is_integer(kind.dtype) ? 0.5 : kind.tolerance * scale) + arithmetic_tolerance * scale;
    return std::ranges::equal(decoded(kind.dtype, download()), expected, [&](double a, double b) {
      if (a == b || std::abs(a - b) <= tolerance || (std::isnan(a) && std::isnan(b))) return true;
      std::printf("%.17g is not within %g of %.17g\n", a, tolerance, b);
      return false;
    });
  }

 private:
  static constexpr std::int64_t kMargin = 128;

  std::int64_t offset(std::int64_t number) const {
    std::int64_t at = origin_;
    for (std::size_t d = layout.shape.size(); d-- > 0; number /= layout.shape[d]) {
      at += number % layout.shape[d] * layout.strides[d];
    }
    return at;
  }

  std::int64_t origin_ = kMargin;
  Bytes bytes_;
  device::Buffer buffer_;
};

// Of the type that the engines compute in for these dtypes.
inline double rounding_of(DType a, DType b) {
  return kind_of(fits_float32(a) && fits_float32(b) ? DType::float32 : DType::float64).tolerance;
}

template <class Error, class Call>
bool throws(Call call, const std::string& words = "") {
  try {
    call();
  } catch (const Error& error) {
    return std::string(error.what()).find(words) != std::string::npos;
  }
  return false;
}

// The argument is a backend's library. Where it has no device, the status is 77.
inline int run_on_first_device(int argc, char** argv, void (*tests)()) {
  try {
    the_device = device::load_devices(argc > 1 ? argv[1] : "")[0];
  } catch (const device::DeviceError& error) {
    std::printf("%s\n", error.what());
    return 77;
  }
  std::printf("testing %s, %s\n", the_device->info().name.c_str(),
              the_device->info().model.c_str());
  tests();
  the_device->synchronize();
  std::printf("%d passed, %d failed\n", passed, failed);
  return failed != 0;
}

}  // namespace checks
