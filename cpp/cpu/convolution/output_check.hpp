// Which outputs of a tile Winograd's method may compute, if the result is fine or coarse.
//
// The transforms multiply each of an output's weights w by all the data x in its reach, so its
// rounding error follows |w| |x|, in Euclidean norms. That must be at most 512 times the sum of the
// magnitudes of its own terms. To find that sum would take as long as the convolution, but for any
// t, a tap's weights and its pixel p have
//
//   sum |w p|  >=  t sum |p| - sum max(t - |w|, 0) |p|  >=  t (sum |p| - sqrt(faint) |p|),
//
// where faint = sum max(1 - |w| / t, 0)^2. With t a fixed share of the root mean square of w, one
// count of faint weights serves a whole tile, and the rest is known of each pixel.
#pragma once

#include <cmath>
#include <optional>

#include "cpu/convolution/winograd_tiles.hpp"

namespace pyinterp::cpu::convolution {

class OutputCheck {
 public:
  explicit OutputCheck(const WinogradTiles& tiles) : tiles_(tiles) {}

  // The most that one tap of one output has, in a tile as WinogradTiles::packing lays it out.
  static double faint_weights(const WinogradTiles& tiles, const Box& box, const TileView& tile) {
    const double share = kFaint / std::sqrt(terms_in(tiles, box));
    double most = 0;
    tiles.for_each_column(box, tile, [&](std::ptrdiff_t at, std::int64_t, const auto& columns) {
      most = std::max(most, tiles.kernels().count_faint_weights(tile.data + at, columns, share));
    });
    return most;
  }

  // `tile` is the box's source, with so many rows and columns of pixels.
  void measure(const Box& box, const TileView& tile, std::int64_t height, std::int64_t width) {
    height_ = height, width_ = width;
    // The kernel's vectors reach past both ends of a plane.
    margin_ = (2 * tiles_.schedule().lanes + (x_.reach + x_.further) * x_.step) * item_;
    plane_ = height * width * item_;
    sizes_ = box[kBatch].size() * plane_ + margin_;
    memory_.resize(std::max<std::size_t>(memory_.size(), 2 * sizes_ + 3 * (plane_ + margin_)));
    tiles_.kernels().measure_pixels(
        {.source = tile.data,
         .target = nullptr,
         .outer = {{box[kBatch].size(), tile.strides[0], 0},
                   {height, tile.strides[kFirstAxis + kY], 0}},
         .outer_count = 2,
         .across = {width, tile.strides[kFirstAxis + kX], 0},
         .along = {box[source_channel(shape_)].size() / tiles_.schedule().lanes, 0, 0}},
        pixels_of(0));
  }

  // Widens `refused`, a region of the result, to cover the outputs of the box that fail.
  void run(const Box& box, double faint_weights, std::optional<Box>& refused) {
    if (std::exchange(listed_[kY], box[kPosition + kY]) != box[kPosition + kY]) list_rows(box);
    if (std::exchange(listed_[kX], box[kPosition + kX]) != box[kPosition + kX])
      shape_.compute == DType::float32 ? list_columns<float>(box) : list_columns<double>(box);
    std::byte* const work = memory_.data() + 2 * sizes_;
    for (std::int64_t n = 0; n < box[kBatch].size(); ++n) {
      tiles_.kernels().refuse_outputs(
          {.pixels = pixels_of(n),
           .height = height_,
           .width = width_,
           .y = y_,
           .x = x_,
           .rows = rows_.data(),
           .row_count = std::ssize(rows_),
           .places = places_.data(),
           .faint = std::sqrt(faint_weights),
           .limit = kMostNoise * kFaint * kMostNoise * kFaint / terms_in(tiles_, box),
           .terms = work,
           .row_terms = work + plane_ + margin_,
           .row_squares = work + 2 * (plane_ + margin_)});
      for (const OutputRow& row : rows_) {
        if (row.last_refused < 0) continue;
        Box outputs = box;
        outputs[kBatch] = {box[kBatch].begin + n, box[kBatch].begin + n + 1};
        outputs[kPosition + kY] = outputs_at(box, kY, row.pixel / phases(kY));
        outputs[kPosition + kX] = {outputs_at(box, kX, row.first_refused / phases(kX)).begin,
                                   outputs_at(box, kX, row.last_refused / phases(kX)).end};
        if (!refused) refused = outputs;
        widen(*refused, outputs);
      }
    }
  }

 private:
  static constexpr double kMostNoise = 512, kFaint = 1.0 / 16;

  // The most that an output has.
  static double terms_in(const WinogradTiles& tiles, const Box& box) {
    const Shape& shape = tiles.shape();
    const bool is_fine = shape.result == ConvolutionResult::fine;
    return box[source_channel(shape)].size() *
           (is_fine ? tiles.axis(kY).taps * tiles.axis(kX).taps : shape.taps());
  }

  // The pixels of the source for each position.
  std::int64_t phases(int a) const { return is_fine_ ? 1 : shape_.axes[a].stride; }

  // The outer two of a block of three reach one position further inwards than their taps.
  PixelRun run_along(int a) const {
    const WinogradAxis& cut = tiles_.axis(a);
    return {shape_.axes[a].dilation, is_fine_ ? cut.taps : shape_.axes[a].kernel,
            cut.taps * phases(a), cut.block == 3 ? phases(a) : 0};
  }

  PixelSizes pixels_of(std::int64_t item) {
    return {memory_.data() + item * plane_, memory_.data() + sizes_ + item * plane_};
  }

  // The indices of the result at the box's position i, before they are cropped.
  Range uncropped_at(const Box& box, int a, std::int64_t i) const {
    const Axis& axis = shape_.axes[a];
    const std::int64_t at =
        tiles_.axis(a).first + box[kPosition + a].begin * tiles_.axis(a).span + i;
    if (!is_fine_) return {at, at + 1};
    return {at * axis.stride - axis.padding, (at + 1) * axis.stride - axis.padding};
  }

  Range outputs_at(const Box& box, int a, std::int64_t i) const {
    const auto [begin, end] = uncropped_at(box, a, i);
    return {std::max<std::int64_t>(begin, 0),
            std::min(end, is_fine_ ? shape_.axes[a].fine : shape_.axes[a].coarse)};
  }

  // Calls use(pixel, place) for each position of the box that has outputs.
  template <class Use>
  void for_each_position(const Box& box, int a, Use use) const {
    const WinogradAxis& cut = tiles_.axis(a);
    const std::int64_t step = shape_.axes[a].dilation;
    for (std::int64_t first = 0; first < box[kPosition + a].size() * cut.span; first += cut.span) {
      for (std::int64_t i = 0; i < cut.span; ++i) {
        const Range outputs = outputs_at(box, a, first + i);
        if (outputs.size() <= 0) continue;
        Place place = kPlain;
        if (cut.block == 3)
          place = i < step ? kReachesAfter : i < 2 * step ? kPlain : kReachesBefore;
        // A short phase has the fewest terms, and so speaks for the long ones too.
        if (outputs.end - uncropped_at(box, a, first + i).begin > cut.long_phases)
          place = kLacksFirstTap;
        use((first + i) * phases(a), place);
      }
    }
  }

  void list_rows(const Box& box) {
    rows_.clear();
    for_each_position(
        box, kY, [&](std::int64_t pixel, Place place) { rows_.push_back({pixel, place, 0, -1}); });
  }

  template <class Real>
  void list_columns(const Box& box) {
    const std::int64_t count = round_up(width_, tiles_.schedule().lanes);
    places_.resize(count * item_);
    Real* const places = reinterpret_cast<Real*>(places_.data());
    std::fill_n(places, count, Real(kNoOutput));
    for_each_position(box, kX,
                      [&](std::int64_t pixel, Place place) { places[pixel] = Real(place); });
  }

  const WinogradTiles& tiles_;
  const Shape& shape_ = tiles_.shape();
  const bool is_fine_ = shape_.result == ConvolutionResult::fine;
  const std::ptrdiff_t item_ = item_size(shape_.compute);
  const PixelRun y_ = run_along(kY), x_ = run_along(kX);
  std::ptrdiff_t height_ = 0, width_ = 0;
  std::ptrdiff_t plane_ = 0, sizes_ = 0, margin_ = 0;  // in bytes
  std::vector<std::byte> memory_;  // the two PixelSizes, then three planes for the kernel
  Ranges listed_{};
  std::vector<OutputRow> rows_;
  std::vector<std::byte> places_;
};

}  // namespace pyinterp::cpu::convolution
