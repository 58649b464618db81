// Whether a tile of the weight's gradient, as Winograd's method found it, is accurate.
//
// An item's rounding error follows its noise: the magnitudes at the points that it came from, and,
// since those may have cancelled, the size that the sum has if its signs are random. That must be
// at most 32 times the sum of the magnitudes of its own terms. Most items are that large
// themselves. For the others, terms are added up until there are enough, which usually takes few.
#pragma once

#include <cmath>
#include <numeric>

#include "cpu/convolution/terms.hpp"
#include "cpu/convolution/winograd_tiles.hpp"
#include "cpu/interrupts.hpp"

namespace pyinterp::cpu::convolution {

class GradientCheck {
 public:
  GradientCheck(const WinogradTiles& tiles, const Arrays& arrays, Transfer& transfer)
      : tiles_(tiles), arrays_(arrays), transfer_(transfer) {}

  // The squares of each channel of both arrays are summed beside the gradient.
  static std::size_t squares_bytes(const WinogradTiles& tiles) {
    const Sizes& tile = tiles.schedule().tile;
    return (tile[kCoarseChannel] + tile[kFineChannel]) * item_size(tiles.shape().compute);
  }

  std::byte* squares_of(const Box& box, Loop channel, std::byte* squares) const {
    return squares + (channel == kFineChannel ? box[kCoarseChannel].size() * item_ : 0);
  }

  // `gradient` came from `points`. This overwrites `squares`, and the scratch of both factors.
  bool passes(const Box& box, const TileView& gradient, const Matrices& points,
              std::byte* squares) {
    const PackedWeights packing = tiles_.packing();
    const TileView shortfalls = packing.view(scratch_.bytes(Scratch::kernel, packing.bytes()));
    tiles_.transform_weights(box, shortfalls, points, Direction::magnitudes_from_points);
    shape_.compute == DType::float32 ? take_roots<float>(box, squares)
                                     : take_roots<double>(box, squares);
    const std::byte* const fine_sizes = squares_of(box, kFineChannel, squares);
    std::ptrdiff_t open = 0;
    bool is_finite = true;
    tiles_.for_each_column(box, gradient, [&](std::ptrdiff_t at, auto channel, auto& columns) {
      const std::ptrdiff_t count =
          tiles_.kernels().set_shortfalls({gradient.data + at, shortfalls.data + at, squares,
                                           fine_sizes + channel * item_, 1 / kMostNoise},
                                          columns);
      open += count, is_finite &= count >= 0;
    });
    return is_finite && has_terms_for(box, shortfalls, open);
  }

 private:
  static constexpr double kMostNoise = 32;
  static constexpr std::int64_t kSamplePositions = 64;
  // Beyond one sample and this share of the terms, the search is not worth going on with.
  static constexpr double kMostSearched = 1.0 / 16;

  // The norm of each coarse channel, and the root mean square of each fine one.
  template <class Real>
  void take_roots(const Box& box, std::byte* squares) const {
    double pixels = shape_.batch;  // in all the windows, which overlap
    for (const int a : {kY, kX}) {
      const Axis& axis = shape_.axes[a];
      pixels *= tiles_.axis(a).spans * tiles_.axis(a).points * axis.dilation * axis.stride;
    }
    Real* const sizes = reinterpret_cast<Real*>(squares);
    const std::int64_t coarse = box[kCoarseChannel].size();
    for (std::int64_t c = 0; c < coarse + box[kFineChannel].size(); ++c)
      sizes[c] = Real(std::sqrt(sizes[c] / (c < coarse ? 1 : pixels)));
  }

  TileGrid samples() const {
    Schedule cut = tiles_.schedule();
    cut.extents[kPosition + kY] = shape_.axes[kY].coarse;
    cut.extents[kPosition + kX] = shape_.axes[kX].coarse;
    std::int64_t left = kSamplePositions;
    for (const int loop : {kPosition + kX, kPosition + kY, int{kBatch}})
      left /= cut.tile[loop] = std::min(cut.extents[loop], left);
    return {cut, {kBatch, kPosition + kY, kPosition + kX}};
  }

  bool has_terms_for(Box box, const TileView& shortfalls, std::ptrdiff_t open) {
    const std::int64_t count = samples_.count();
    // Golden steps soon leave a part of the data that is blank.
    std::int64_t step = std::llround(0.618 * count);
    while (std::gcd(step, count) > 1) ++step;
    const double vectors = 1.0 * arrays_.weight_in(box).items() / tiles_.schedule().lanes;
    auto budget =
        static_cast<std::ptrdiff_t>((1 + kMostSearched * count) * kSamplePositions * vectors);
    for (std::int64_t i = 0, at = 0; open > 0 && budget > 0 && i < count; ++i) {
      stop_if_interrupted();
      samples_.place(at = (at + step) % count, box);
      const Ranges reached = window_in(shape_, kFineChannel, box, positions_of(box));
      if (arrays_.data_in(box, kFineChannel, reached).items() == 0) continue;
      const Window coarse = read(box, kCoarseChannel, positions_of(box), Scratch::first_factor);
      const Window fine = read(box, kFineChannel, reached, Scratch::second_factor);
      const std::span<const TapTerms> taps = terms_.list(shape_, box, coarse, fine, shortfalls);
      open -= tiles_.kernels().cover_shortfalls(
          {.source = coarse.tile.data,
           .target = fine.tile.data,
           .weights = shortfalls.data,
           .taps = taps.data(),
           .tap_count = std::ssize(taps),
           .depth = box[kCoarseChannel].size(),
           .width = box[kFineChannel].size(),
           .panel_stride = shortfalls.strides[kFineChannel - kGroup],
           .weight_pitch = shortfalls.strides[kCoarseChannel - kGroup],
           .start = nullptr,
           .upcoming = nullptr},
          budget);
    }
    return open == 0;
  }

  template <class Real>
  static void take_magnitudes(std::byte* items, std::size_t bytes) {
    for (Real& item : std::span(reinterpret_cast<Real*>(items), bytes / sizeof(Real)))
      item = std::abs(item);
  }

  // The magnitudes of a part of an array.
  Window read(const Box& box, Loop channel, const Ranges& ranges, Scratch::Slot slot) {
    TileView tile{nullptr, {0, 0, item_}};
    std::ptrdiff_t stride = odd_cache_lines(box[channel].size() * item_);
    for (const int a : {kX, kY}) {
      tile.strides[kFirstAxis + a] = stride;
      stride *= ranges[a].size();
    }
    tile.strides[0] = stride;
    tile.data = scratch_.bytes(slot, stride * box[kBatch].size());
    transfer_.read(arrays_.data_in(box, channel, ranges), tile);
    (shape_.compute == DType::float32
         ? take_magnitudes<float>
         : take_magnitudes<double>)(tile.data, stride * box[kBatch].size());
    return {ranges, tile};
  }

  const WinogradTiles& tiles_;
  const Arrays& arrays_;
  Transfer& transfer_;
  Scratch& scratch_ = transfer_.scratch();
  const Shape& shape_ = tiles_.shape();
  const std::ptrdiff_t item_ = item_size(shape_.compute);
  const TileGrid samples_ = samples();
  TermLists terms_;
};

}  // namespace pyinterp::cpu::convolution
