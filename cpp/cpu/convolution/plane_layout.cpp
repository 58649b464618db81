#include "cpu/convolution/plane_layout.hpp"

#include "plan/convolution/phases.hpp"

namespace pyinterp::cpu::convolution {
namespace {

constexpr int kChannelDim = kFirstAxis - 1;

// Calls visit(index) for every index below `sizes`, the last changing fastest.
template <class Visit>
void for_each_index(const TapIndex& sizes, Visit visit) {
  for (std::int64_t z = 0; z < sizes[0]; ++z) {
    for (std::int64_t y = 0; y < sizes[1]; ++y) {
      for (std::int64_t x = 0; x < sizes[2]; ++x) visit(TapIndex{z, y, x});
    }
  }
}

PlaneTile make_tile(const Shape& shape, const Schedule& schedule, Loop channel, bool is_source) {
  const Sizes& sizes = schedule.tile;
  const std::ptrdiff_t item = item_size(shape.compute), vector = schedule.lanes * item;
  PlaneTile tile{};
  for (int a = 0; is_source && a < kAxes; ++a) {
    const Axis& axis = shape.axes[a];
    tile.halo[a] = halo_of(axis);
    tile.lead[a] = channel == kFineChannel ? shift_of(axis, 0) : -shift_of(axis, axis.kernel - 1);
  }
  auto& [batch, group, plane, slice, row, column] = tile.view.strides;
  column = item;
  row = (sizes[kPosition + 2] + halo_of(shape.axes[2])) * item;
  slice = (sizes[kPosition + 1] - 1 + tile.halo[1]) * row +
          (sizes[kPosition + 2] + tile.halo[2]) * item;
  // Slices are written in whole vectors, and a read may run a vector past the last one.
  if (!is_source) slice = round_up(slice, vector);
  batch = slice * (sizes[kPosition] + tile.halo[0]);
  plane = odd_cache_lines(batch * sizes[kBatch] + (is_source ? vector : 0));
  group = plane * sizes[channel];
  tile.bytes = group * sizes[kGroup];
  // With the phases of a row just outside the channels, channels-last pixels merge with them.
  for (int a = kAxes - 1; channel == kFineChannel && a >= 0; --a) {
    const std::int64_t phases = shape.axes[a].stride;
    if (phases == 1) continue;
    tile.view.splits[tile.view.split_count++] = {kFirstAxis + a, phases,
                                                 std::ptrdiff_t(tile.bytes)};
    tile.bytes *= phases;
  }
  return tile;
}

std::ptrdiff_t phase_offset(const PlaneTile& tile, const TapIndex& phases) {
  std::ptrdiff_t offset = 0;
  for (const Split& split : std::span(tile.view.splits).first(tile.view.split_count)) {
    offset += phases[split.dim - kFirstAxis] * split.inner_stride;
  }
  return offset;
}

}  // namespace

PlaneLayout::PlaneLayout(const Shape& shape, const Schedule& schedule)
    : is_depthwise(shape.coarse_channels == 1 && shape.fine_channels == 1 &&
                   shape.axes[kAxes - 1].stride <= 2) {
  const bool is_fine = shape.result == ConvolutionResult::fine;
  source = make_tile(shape, schedule, is_fine ? kCoarseChannel : kFineChannel, true);
  target = make_tile(shape, schedule, is_fine ? kFineChannel : kCoarseChannel, false);
  is_fine ? list_phases(shape, schedule) : list_taps(shape, schedule);
  for (std::size_t b = 0; b < blocks.size(); ++b) {
    blocks[b].places = row_sets[block_taps[b].row_set].places.data();
  }
}

// Each class of phases reads the coarse tile at its own shifts.
void PlaneLayout::list_phases(const Shape& shape, const Schedule& schedule) {
  std::vector<PhaseClass> classes[kAxes];
  for (int a = 0; a < kAxes; ++a) classes[a] = classify_phases(shape.axes[a], !is_depthwise);
  for_each_index(
      {std::ssize(classes[0]), std::ssize(classes[1]), std::ssize(classes[2])},
      [&](TapIndex chosen) {
        const PhaseClass* of[kAxes];
        TapIndex phase_counts, tap_counts;
        for (int a = 0; a < kAxes; ++a) {
          of[a] = &classes[a][chosen[a]];
          phase_counts[a] = of[a]->phases.size();
          tap_counts[a] = of[a]->shifts.size();
        }
        std::vector<Row> rows;
        for_each_index(phase_counts, [&](TapIndex member) {
          TapIndex phase, first_tap;
          for (int a = 0; a < kAxes; ++a) {
            phase[a] = of[a]->phases[member[a]].index;
            first_tap[a] = of[a]->phases[member[a]].first_tap;
          }
          for (std::int64_t f = 0; f < schedule.tile[kFineChannel]; ++f) {
            rows.push_back(
                {phase_offset(target, phase) + f * target.view.strides[kChannelDim], f, first_tap});
          }
        });
        std::vector<std::ptrdiff_t> offsets;
        std::vector<TapIndex> taps;
        for_each_index(tap_counts, [&](TapIndex tap) {
          std::ptrdiff_t& offset = offsets.emplace_back();
          for (int a = 0; a < kAxes; ++a) {
            offset -=
                (of[a]->shifts[tap[a]] + source.lead[a]) * source.view.strides[kFirstAxis + a];
            tap[a] *= of[a]->tap_step;
          }
          taps.push_back(tap);
        });
        add_row_set(shape, schedule, rows, offsets, std::move(taps));
      });
}

// Every coarse channel meets every tap, each in one phase of the fine tile.
void PlaneLayout::list_taps(const Shape& shape, const Schedule& schedule) {
  std::vector<Row> rows;
  for (std::int64_t c = 0;
       shape.result == ConvolutionResult::coarse && c < schedule.tile[kCoarseChannel]; ++c) {
    rows.push_back({c * target.view.strides[kChannelDim], c, {}});
  }
  std::vector<std::ptrdiff_t> offsets;
  std::vector<TapIndex> taps;
  for_each_index({shape.axes[0].kernel, shape.axes[1].kernel, shape.axes[2].kernel},
                 [&](TapIndex tap) {
                   TapIndex phase;
                   std::ptrdiff_t offset = 0;
                   for (int a = 0; a < kAxes; ++a) {
                     phase[a] = phase_of(shape.axes[a], tap[a]);
                     offset += (shift_of(shape.axes[a], tap[a]) - source.lead[a]) *
                               source.view.strides[kFirstAxis + a];
                   }
                   offsets.push_back(offset + phase_offset(source, phase));
                   taps.push_back(tap);
                 });
  add_row_set(shape, schedule, rows, offsets, std::move(taps));
}

void PlaneLayout::add_row_set(const Shape& shape, const Schedule& schedule,
                              const std::vector<Row>& rows,
                              const std::vector<std::ptrdiff_t>& offsets,
                              std::vector<TapIndex> taps) {
  const Loop summed = shape.result == ConvolutionResult::fine ? kCoarseChannel : kFineChannel;
  RowSet& set = row_sets.emplace_back(RowSet{{}, std::move(taps)});
  for (std::int64_t channel = 0; channel < schedule.tile[summed]; ++channel) {
    for (const std::ptrdiff_t offset : offsets) {
      set.places.push_back(channel * source.view.strides[kChannelDim] + offset);
    }
  }
  const std::int64_t block_count = divide_up(rows.size(), kBlockRows);
  for (std::int64_t b = 0; b < block_count; ++b) {
    PlaneBlock& block = blocks.emplace_back();
    BlockTaps& for_packing = block_taps.emplace_back(BlockTaps{row_sets.size() - 1, {}});
    for (std::size_t r = rows.size() * b / block_count; r < rows.size() * (b + 1) / block_count;
         ++r) {
      block.planes[block.rows] = rows[r].plane;
      block.channels[block.rows] = rows[r].channel;
      for_packing.first_taps[block.rows++] = rows[r].first_tap;
    }
    block.taps = offsets.size();
    block.weights = weight_bytes;
    weight_bytes += schedule.extents[summed] * block.taps * block.rows * item_size(shape.compute);
  }
}

}  // namespace pyinterp::cpu::convolution
