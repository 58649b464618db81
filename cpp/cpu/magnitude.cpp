#include "cpu/magnitude.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "cpu/conversions.hpp"
#include "cpu/scratch.hpp"
#include "cpu/threads.hpp"
#include "cpu/transfer/transfer.hpp"
#include "plan/checks.hpp"

namespace pyinterp {
namespace {

using cpu::Block;

constexpr std::int64_t kTaskItems = 1 << 15;

// Without the dims that repeat or have one item, and with the others rising in memory.
Block distinct_items(const ArrayLayout& layout, const void* items) {
  Block block = Block(layout.dtype, layout.byte_swapped, 0).at(items);
  for (std::size_t d = 0; d < layout.shape.size(); ++d) {
    const std::int64_t size = layout.shape[d], stride = layout.strides[d];
    plan::require(size > 0, "an empty array has no largest item");
    if (size == 1 || stride == 0) continue;
    plan::require(block.rank < plan::kMaxRank, "at most 32 axes may be longer than 1");
    block.data += std::min<std::int64_t>(stride, 0) * (size - 1);
    block.dims[block.rank++] = {size, std::abs(stride)};
  }
  if (block.rank == 0) block.dims[block.rank++] = {1, item_size(block.dtype)};
  return cpu::in_memory_order(block);
}

}  // namespace

// Without their signs, floats are ordered as their bits are, with NaN above infinity.
double largest_magnitude(const ArrayLayout& layout, const void* items) {
  plan::check_layout(layout);
  plan::require(!is_integer(layout.dtype), "only floats are searched for their largest");
  const cpu::Kernels& kernels = cpu::current_kernels();
  const Block whole = distinct_items(layout, items);
  const int item = item_size(whole.dtype);

  // A task takes one index of each dim before `cut`, and a stretch of that one.
  int cut = 0;
  while (whole.items(cut + 1) > kTaskItems) ++cut;
  const std::int64_t size = whole.dims[cut].size, stretch = kTaskItems / whole.items(cut + 1);
  const std::int64_t stretches = plan::divide_up(size, stretch);

  std::atomic<std::uint64_t> largest{0};
  const auto work = [&](cpu::TaskQueue& queue) {
    cpu::Scratch scratch;
    std::uint64_t own = 0;
    queue.drain([&](std::int64_t task) {
      const std::int64_t first = task % stretches * stretch;
      Block part = whole.slice(cut, first, std::min(stretch, size - first));
      task /= stretches;
      for (int d = cut - 1; d >= 0; task /= whole.dims[d--].size)
        part.narrow(d, task % whole.dims[d].size, 1);
      if (part.byte_swapped || part.items(part.contiguous_from()) * item < plan::kCacheLine) {
        const Block packed = scratch.block(cpu::Scratch::gathered, part, part.dtype, -1);
        copy_block(part, packed);
        part = packed;
      }
      for_each_run(part, part, [&](const std::byte* run, std::byte*, std::ptrdiff_t count) {
        own = std::max(own, kernels.largest_bits(run, count, item));
      });
    });
    for (auto seen = largest.load(); seen < own && !largest.compare_exchange_weak(seen, own);) {
    }
  };
  const std::int64_t tasks = whole.items() / whole.items(cut) * stretches;
  cpu::share_tasks(tasks, static_cast<double>(whole.items()) * item / 16, std::cref(work));

  const std::uint64_t bits = largest;
  double magnitude;
  cpu::find_conversion(kernels, whole.dtype, DType::float64)(
      reinterpret_cast<const std::byte*>(&bits), reinterpret_cast<std::byte*>(&magnitude), 1);
  return magnitude;
}

}  // namespace pyinterp
