#include "cpu/wide_kernels.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>

#include "pyinterp/wide.hpp"

namespace pyinterp::cpu {
namespace {

__extension__ using Int128 = __int128;

template <class T>
void to_wide(const std::byte* source, std::byte* target, std::ptrdiff_t count) {
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    T item;
    std::memcpy(&item, source + i * sizeof item, sizeof item);
    const Wide value = Wide::sum(static_cast<double>(item - item % 2048), item % 2048);
    std::memcpy(target + i * sizeof value, &value, sizeof value);
  }
}

template <class T>
void from_wide(const std::byte* source, std::byte* target, std::ptrdiff_t count) {
  using Limits = std::numeric_limits<T>;
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    Wide value;
    std::memcpy(&value, source + i * sizeof value, sizeof value);
    if (!(std::abs(value.high) < 0x1p65)) {
      value = std::isnan(value.high) ? 0 : std::copysign(0x1p65, value.high);
    }
    const double whole = std::rint(value.high);
    const Int128 rounded = static_cast<Int128>(whole) + std::llrint(value.high - whole + value.low);
    const auto item = static_cast<T>(std::clamp<Int128>(rounded, Limits::min(), Limits::max()));
    std::memcpy(target + i * sizeof item, &item, sizeof item);
  }
}

// Calls `choose` with a value of the dtype's C++ type.
template <class Choose>
Convert for_integer(DType dtype, Choose choose) {
  // In the order of DType.
  const Convert choices[] = {
      choose(bool{}),          choose(std::int8_t{}),   choose(std::uint8_t{}),
      choose(std::int16_t{}),  choose(std::uint16_t{}), choose(std::int32_t{}),
      choose(std::uint32_t{}), choose(std::int64_t{}),  choose(std::uint64_t{})};
  if (!is_integer(dtype)) throw std::invalid_argument("wide arithmetic is for integers only");
  return choices[static_cast<int>(dtype)];
}

}  // namespace

Convert conversion_to_wide(DType from) {
  return for_integer(from, []<class T>(T) -> Convert {
    return to_wide<std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>>;
  });
}

Convert conversion_from_wide(DType to) {
  return for_integer(to, []<class T>(T) -> Convert { return from_wide<T>; });
}

void blend_wide_rows(const PassJob& job) {
  const plan::TableView& table = job.table;
  const auto* const weights = static_cast<const Wide*>(table.weights);
  for (std::ptrdiff_t b = 0; b < job.batch; ++b) {
    const std::byte* const source =
        job.source + (job.batch_sources ? job.batch_sources[b] : b) * job.source_batch_stride;
    for (std::int32_t t = 0; t < table.targets; ++t) {
      auto* const sums =
          reinterpret_cast<Wide*>(job.target + b * job.target_batch_stride + t * job.target_stride);
      std::fill_n(sums, job.width, Wide{});
      for (std::int32_t k = table.begin[t]; k < table.begin[t + 1]; ++k) {
        const auto* const row =
            reinterpret_cast<const Wide*>(source + table.sources[k] * job.source_stride);
        for (std::ptrdiff_t i = 0; i < job.width; ++i) sums[i] = sums[i] + weights[k] * row[i];
      }
    }
  }
}

}  // namespace pyinterp::cpu
