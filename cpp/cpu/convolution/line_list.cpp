#include "cpu/convolution/line_list.hpp"

#include <algorithm>

#include "cpu/transfer/transfer.hpp"

namespace pyinterp::cpu::convolution {
namespace {

constexpr std::ptrdiff_t kCachedBytes = 256 << 10;
constexpr std::ptrdiff_t kEntry = UpcomingLines::kEntryBytes;

}  // namespace

void LineList::add(const Block& box, const Block& array) {
  const std::ptrdiff_t item = item_size(array.dtype);
  if (array.items() * item < kCachedBytes || box.items() == 0) return;
  const Block sorted = in_memory_order(box);
  const int run_dim = sorted.contiguous_from();
  const std::ptrdiff_t run_bytes = sorted.items(run_dim) * item;
  if (2 * run_bytes < kEntry) return;
  LoopNest(sorted, sorted, run_dim).run([&](const std::byte* run, std::byte*) {
    add(run, run_bytes);
  });
}

void LineList::add(const std::byte* run, std::ptrdiff_t bytes) {
  // A run that does not start on a line ends in one more.
  const std::ptrdiff_t last = std::max<std::ptrdiff_t>(bytes - kEntry + plan::kCacheLine - 1, 0);
  for (std::ptrdiff_t at = 0; at < last; at += kEntry) lines_.push_back(run + at);
  lines_.push_back(run + last);
}

UpcomingLines LineList::spread_over(double multiplies) const {
  const double rate = lines_.size() / std::max(multiplies, 1.0) * (1 << UpcomingLines::kRateBits);
  return {lines_.data(), lines_.data() + lines_.size(), static_cast<std::ptrdiff_t>(rate)};
}

}  // namespace pyinterp::cpu::convolution
