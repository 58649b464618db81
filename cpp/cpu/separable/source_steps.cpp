#include "cpu/separable/source_steps.hpp"

namespace pyinterp::cpu {

Block mask_of(const Block& items, const void* origin, const std::uint8_t* mask) {
  const int item = item_size(items.dtype);
  Block part = items.at(mask + (items.data - static_cast<const std::byte*>(origin)) / item);
  part.dtype = DType::boolean, part.byte_swapped = false;
  for (int d = 0; d < part.rank; ++d) part.dims[d].stride /= item;
  return part;
}

void weigh_by_alpha(const AlphaKernels& kernels, int alpha_dim, const Block& source,
                    const Block& target) {
  const std::ptrdiff_t channels = source.dims[alpha_dim].size;
  if (alpha_dim == source.rank - 1) {
    return for_each_run(source, target, [&](const std::byte* from, std::byte* to, auto count) {
      kernels.pixels(from, to, count, channels);
    });
  }
  if (target.data != source.data) copy_block(source, target);
  for (std::ptrdiff_t c = 0; c < channels - 1; ++c) {
    for_each_run(target.slice(alpha_dim, channels - 1, 1), target.slice(alpha_dim, c, 1),
                 kernels.plane);
  }
}

Block SourceSteps::apply(Block items, bool is_scratch, const Block* their_mask, Scratch& scratch) {
  const Block result =
      is_scratch ? items : scratch.block(Scratch::changed, items, items.dtype, schedule.line_dim);
  const auto step = [&](auto kernel) {
    for_each_run(items, result, kernel);
    items = result;
  };
  if (their_mask) {
    if (!is_scratch) copy_block(items, result);
    for_each_run(*their_mask, items = result, kernels.mask);
  }
  if (schedule.marks.has_no_data) {
    step([&](const std::byte* from, std::byte* to, auto count) {
      kernels.mask_no_data(from, to, count, schedule.marks.no_data);
    });
  }
  if (schedule.omits_nan) {
    step([&](const std::byte* from, std::byte* to, auto count) {
      met_nan |= kernels.replace_nan(from, to, count, weighed);
    });
  }
  if (schedule.alpha_dim >= 0) {
    weigh_by_alpha(kernels.times_alpha, schedule.alpha_dim, items, result);
    items = result;
  }
  if (scales_down) step(kernels.scale_down);
  return result;
}

}  // namespace pyinterp::cpu
