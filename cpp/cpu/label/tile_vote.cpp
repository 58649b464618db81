#include "cpu/label/tile_vote.hpp"

#include <algorithm>
#include <cstring>

#include "plan/interrupt_point.hpp"

namespace pyinterp::cpu {
namespace {

// Of two axes together.
double joint_fill_weight(double first, double second) { return first + (1 - first) * second; }

}  // namespace

TileVote::TileVote(const plan::LabelSchedule& schedule, const LabelKernels& kernels,
                   Scratch& scratch)
    : schedule_(schedule), kernels_(kernels), scratch_(scratch), rows_(schedule.rank()) {}

void TileVote::run(const LabelTile& tile, const plan::LabelRules& rules) {
  Tally tally(rules);
  tile_ = &tile, rules_ = &rules, tally_ = &tally;
  if (schedule_.method == plan::LabelMethod::by_tally) {
    double fill_weight = 0;
    for (const plan::LabelSegment* segment : std::span(tile.segments, last_ + 1)) {
      if (segment) fill_weight = joint_fill_weight(fill_weight, segment->fill_weight(0));
    }
    find_last_taps();
    tally_window(0, tile.source.data, 1);
    return write_winner(fill_weight, tile.winners.data);
  }
  if (schedule_.method == plan::LabelMethod::along_lines) prepare_line();
  const LabelTap origin{0, 1};
  walk(0, tile.source.data, {&origin, 1}, 0, tile.winners.data);
}

void TileVote::prepare_line() {
  line_ = tile_->segments[last_]->line();
  std::size_t most_rows = 1;
  for (const plan::LabelSegment* segment : std::span(tile_->segments, last_)) {
    if (segment) most_rows *= segment->most_taps();
  }
  const auto lines = [](std::size_t bytes) {
    return (bytes / plan::kCacheLine + 2) * plan::kCacheLine;
  };
  const std::size_t borders = lines(line_.columns / 8);
  const std::size_t list = lines((line_.targets + kernels_.lanes) * sizeof(std::int32_t));
  const std::size_t sweeps = most_rows * (line_.taps + kernels_.lanes) * sizeof(std::int32_t);
  std::byte* const memory = scratch_.bytes(Scratch::kernel, borders + 2 * list + sweeps);
  std::memset(memory, 0xff, borders);
  state_ = {.borders = reinterpret_cast<std::uint8_t*>(memory),
            .contested = reinterpret_cast<std::int32_t*>(memory + borders),
            .contested_count = 0,
            .spare = reinterpret_cast<std::int32_t*>(memory + borders + list),
            .scratch = memory + borders + 2 * list,
            .like_row = nullptr};
  previous_ = {};
}

void TileVote::walk(int dim, const std::byte* source, std::span<const LabelTap> rows,
                    double fill_weight, std::byte* target) {
  const auto [size, target_stride] = tile_->winners.dims[dim];
  if (dim == last_) {
    LabelRows job{rules_, tally_, source, rows.data(), std::ssize(rows), fill_weight, target};
    if (schedule_.method == plan::LabelMethod::by_columns) {
      return kernels_.vote_by_columns(job, std::max(size, kMinLabelWidth));
    }
    if (!tile_->is_staged)
      job.source += tile_->segments[dim]->window()[0].begin * rules_->item_size;
    return vote_along_line(job);
  }
  const std::ptrdiff_t stride = tile_->source.dims[dim].stride;
  const plan::LabelSegment* const segment = tile_->segments[dim];
  std::vector<LabelTap>& products = rows_[dim];
  for (std::ptrdiff_t i = 0; i < size; ++i, target += target_stride) {
    if (!segment) {
      walk(dim + 1, source + i * stride, rows, fill_weight, target);
      continue;
    }
    const auto taps = segment->taps(i, tile_->is_staged);
    const std::size_t count = rows.size() * taps.size();
    if (products.size() < count) products.resize(count);
    LabelTap* product = products.data();
    for (const LabelTap row : rows) {
      for (const auto [index, weight] : taps) {
        *product++ = {row.offset + index * stride, row.weight * weight};
      }
    }
    walk(dim + 1, source, {products.data(), count},
         joint_fill_weight(fill_weight, segment->fill_weight(i)), target);
  }
}

void TileVote::vote_along_line(const LabelRows& job) {
  const std::span<const LabelTap> rows(job.rows, job.row_count);
  const bool is_alike =
      job.source == previous_.source && (job.fill_weight > 0) == (previous_.fill_weight > 0) &&
      std::ranges::equal(rows, previous_rows_, {}, &LabelTap::offset, &LabelTap::offset);
  state_.like_row = is_alike ? previous_.target : nullptr;
  kernels_.vote_along_line(job, line_, state_);
  previous_ = job;
  if (!is_alike) previous_rows_.assign(rows.begin(), rows.end());

  const plan::LabelSegment& segment = *tile_->segments[last_];
  for (const std::int32_t target : segment.scattered()) {
    for (const auto [index, weight] : segment.taps(target, true)) {
      tally_->add_taps(job.source + index * rules_->item_size, job.rows, job.row_count, weight);
    }
    write_winner(job.fill_weight, job.target + std::ptrdiff_t{target} * rules_->item_size);
  }
}

void TileVote::find_last_taps() {
  last_taps_.clear();
  if (!tile_->segments[last_]) return last_taps_.push_back({0, 1});
  const auto taps = tile_->segments[last_]->taps(0, false);
  last_taps_.reserve(taps.size());
  for (const auto [index, weight] : taps) {
    if (last_taps_.size() % kUninterruptedTaps == 0) stop_if_interrupted();
    last_taps_.push_back({index * tile_->source.dims[last_].stride, weight});
  }
}

void TileVote::tally_window(int dim, const std::byte* source, double weight) {
  if (dim == last_) {
    if ((unchecked_taps_ += std::ssize(last_taps_)) > kUninterruptedTaps) {
      unchecked_taps_ = 0;
      stop_if_interrupted();
    }
    return tally_->add_taps(source, last_taps_.data(), std::ssize(last_taps_), weight,
                            tile_->source.byte_swapped);
  }
  if (!tile_->segments[dim]) return tally_window(dim + 1, source, weight);
  for (const auto tap : tile_->segments[dim]->taps(0, false)) {
    tally_window(dim + 1, source + tap.index * tile_->source.dims[dim].stride, weight * tap.weight);
  }
}

void TileVote::write_winner(double fill_weight, std::byte* target) {
  const plan::Label item = tally_->elect(fill_weight) >> (64 - 8 * rules_->item_size);
  std::memcpy(target, &item, rules_->item_size);
}

}  // namespace pyinterp::cpu
