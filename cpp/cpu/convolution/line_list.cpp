#include "cpu/convolution/line_list.hpp"

#include <algorithm>

#include "cpu/transfer/transfer.hpp"

namespace pyinterp::cpu::convolution {
namespace {

constexpr std::ptrdiff_t kCachedBytes = 256 << 10;
constexpr std::ptrdiff_t kEntry = UpcomingLines::kEntryBytes;

// A run that does not start on a line ends in one more.
std::ptrdiff_t last_entry(std::ptrdiff_t bytes) {
  return std::max<std::ptrdiff_t>(bytes - kEntry + plan::kCacheLine - 1, 0);
}

std::ptrdiff_t entries_in(std::ptrdiff_t bytes) {
  return plan::divide_up(last_entry(bytes), kEntry) + 1;
}

const std::byte** list_run(const std::byte* run, std::ptrdiff_t bytes, const std::byte** next) {
  const std::ptrdiff_t last = last_entry(bytes);
  for (std::ptrdiff_t at = 0; at < last; at += kEntry) *next++ = run + at;
  *next++ = run + last;
  return next;
}

}  // namespace

void LineList::add(const Block& box, const Block& array) {
  const std::ptrdiff_t item = item_size(array.dtype);
  if (array.items() * item < kCachedBytes || box.items() == 0) return;
  const Block sorted = in_memory_order(box);
  const int run_dim = sorted.contiguous_from();
  const std::ptrdiff_t run_bytes = sorted.items(run_dim) * item;
  if (2 * run_bytes < kEntry) return;
  const std::byte** next = grow(sorted.items() * item / run_bytes * entries_in(run_bytes));
  LoopNest(sorted, sorted, run_dim).run([&](const std::byte* run, std::byte*) {
    next = list_run(run, run_bytes, next);
  });
}

void LineList::add(const std::byte* run, std::ptrdiff_t bytes) {
  list_run(run, bytes, grow(entries_in(bytes)));
}

const std::byte** LineList::grow(std::size_t more) {
  count_ += more;
  if (lines_.size() < count_) lines_.resize(count_);
  return lines_.data() + count_ - more;
}

UpcomingLines LineList::spread_over(double multiplies) const {
  const double rate = count_ / std::max(multiplies, 1.0) * (1 << UpcomingLines::kRateBits);
  return {lines_.data(), lines_.data() + count_, static_cast<std::ptrdiff_t>(rate)};
}

}  // namespace pyinterp::cpu::convolution
