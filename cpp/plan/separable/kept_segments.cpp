#include "plan/separable/kept_segments.hpp"

#include "plan/separable/recent.hpp"

namespace pyinterp::plan {
namespace {

struct Key {
  ResizedAxis::Key axis;
  std::int64_t tile;
  SegmentForm form;
  Tables tables;

  bool operator==(const Key&) const = default;
};

}  // namespace

std::shared_ptr<const KeptSegments> KeptSegments::of(const Schedule& schedule, const Pass& pass) {
  const Dim& dim = schedule.dims[pass.dim];
  const Key key{dim.resized->key(), dim.tile, {schedule, pass}, pass.tables};
  return Recent<Key, const KeptSegments>::find_or_make(
      key, [&] { return std::make_shared<const KeptSegments>(dim, key.form, key.tables); });
}

KeptSegments::KeptSegments(const Dim& dim, const SegmentForm& form, Tables tables) {
  if (tables == Tables::rebuilt) return;
  if (tables == Tables::kept) segments_.reserve(dim.tile_count());
  if (tables == Tables::repeated) {
    const auto [targets, sources, inside] = dim.resized->repetition();
    const std::int64_t first = divide_up(inside.begin, dim.tile) + 1;
    repeats_ = {first, std::max(first, inside.end / dim.tile)};
    shift_ = dim.tile / targets * sources;
  }
  for (std::int64_t tile = 0; tile < dim.tile_count(); ++tile) {
    if (tile == repeats_.begin && repeats_.size() > 0) {
      // A window may be longer than its taps need, and must still end inside the source.
      const std::int64_t room = dim.source_size - segments_.back().window().back().end;
      tile = repeats_.end = std::min(repeats_.end, repeats_.begin + room / shift_);
    }
    if (tile < dim.tile_count()) segments_.emplace_back(*dim.resized, form, dim.tile_range(tile));
  }
}

std::size_t KeptSegments::bytes() const {
  std::size_t bytes = sizeof(*this);
  for (const Segment& segment : segments_) bytes += segment.bytes();
  return bytes;
}

KeptSegments::Found KeptSegments::find(std::int64_t tile) const {
  if (segments_.empty()) return {nullptr, 0};
  if (tile < repeats_.begin) return {&segments_[tile], 0};
  if (tile >= repeats_.end) return {&segments_[tile - repeats_.size()], 0};
  return {&segments_[repeats_.begin - 1], (tile - repeats_.begin + 1) * shift_};
}

}  // namespace pyinterp::plan
