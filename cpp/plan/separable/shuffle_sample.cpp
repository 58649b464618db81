#include "plan/separable/shuffle_sample.hpp"

#include <algorithm>

#include "plan/separable/recent.hpp"

namespace pyinterp::plan {
namespace {

struct Key {
  ResizedAxis::Key axis;
  std::int64_t channels;
  int target_bytes, vector_bytes;

  bool operator==(const Key&) const = default;
};

}  // namespace

std::shared_ptr<ShuffleSample> ShuffleSample::of(const Dim& dim, const ShuffleForm& form) {
  return Recent<Key, ShuffleSample>::find_or_make(
      {dim.resized->key(), form.channels, form.target_bytes, form.vector_bytes},
      [&] { return std::make_shared<ShuffleSample>(dim, form); });
}

ShuffleSample::ShuffleSample(const Dim& dim, const ShuffleForm& form) {
  const std::int64_t count = std::min(4 * form.fewest_targets(), dim.target_size);
  const std::int64_t first = (dim.target_size - count) / 2;
  WeightTable<double> table = dim.resized->table<double>({first, first + count});
  begin_ = std::move(table.begin);
  constexpr std::int64_t kFar = 1 << 20;
  sources_.resize(table.taps.size());
  std::ranges::transform(table.taps, sources_.begin(), [&](const Tap<double>& tap) {
    return kFar + std::clamp(tap.index - table.taps[0].index, -kFar, kFar);
  });
  const std::int64_t lanes = round_up(count * form.channels, form.vector_bytes / form.target_bytes);
  lane_taps_ = static_cast<double>(begin_.back() * form.channels) / static_cast<double>(lanes);
  counted_.reserve(6);
}

double ShuffleSample::steps(const ShuffleForm& form) {
  for (const auto& [counted_form, count] : counted_) {
    if (counted_form == form) return count;
  }
  TableView view{};
  view.targets = static_cast<std::int32_t>(begin_.size() - 1);
  view.begin = begin_.data();
  view.sources = sources_.data();
  return counted_.emplace_back(form, count_shuffle_steps(view, form)).second;
}

double ShuffleSample::fewest_steps(const ShuffleForm& form) const {
  return std::max(lane_taps_ / form.taps_per_step(), 1.0);
}

std::size_t ShuffleSample::bytes() const {
  return sizeof(*this) + bytes_in(begin_, sources_, counted_);
}

}  // namespace pyinterp::plan
