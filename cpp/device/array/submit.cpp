// Turns layouts into walks, and a reduction into rounds.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include "device/array/jobs.hpp"

namespace pyinterp::device {
namespace {

// Short chains keep the rounding error of a sum near that of a pairwise one.
constexpr std::int64_t kTermsPerThread = 32;
// Enough to fill any GPU. It bounds the memory for partial results.
constexpr std::int64_t kMostThreads = 1 << 22;

template <int kArrays>
struct Dim {
  std::int64_t size;
  std::array<std::int64_t, kArrays> strides;
};

template <int kArrays>
Dim<kArrays> dim_of(const std::vector<const Operand*>& arrays, std::size_t axis,
                    std::int64_t size) {
  Dim<kArrays> dim{size, {}};
  for (std::size_t k = 0; k < arrays.size(); ++k) {
    const ArrayLayout& layout = arrays[k]->layout;
    if (arrays[k]->items) dim.strides[k] = layout.strides[axis] / item_size(layout.dtype);
  }
  return dim;
}

// Innermost first in the memory of array `leader`, with neighbours merged where all arrays allow.
template <int kArrays>
std::vector<Dim<kArrays>> simplified(std::vector<Dim<kArrays>> dims, int leader) {
  std::erase_if(dims, [](const auto& dim) { return dim.size == 1; });
  std::ranges::stable_sort(dims, {},
                           [&](const auto& dim) { return std::abs(dim.strides[leader]); });
  std::vector<Dim<kArrays>> merged;
  for (const auto& dim : dims) {
    bool continues = !merged.empty();
    for (int k = 0; continues && k < kArrays; ++k) {
      continues = dim.strides[k] == merged.back().strides[k] * merged.back().size;
    }
    if (continues) {
      merged.back().size *= dim.size;
    } else {
      merged.push_back(dim);
    }
  }
  return merged;
}

template <int kArrays>
Walk<kArrays> walk_of(const std::vector<Dim<kArrays>>& dims) {
  Walk<kArrays> walk{};
  if (std::ranges::any_of(dims, [](const auto& dim) { return dim.size == 0; })) return walk;
  if (dims.size() > kMaxWalkDims) {
    throw std::invalid_argument("on a device, at most " + std::to_string(kMaxWalkDims) +
                                " axes may be longer than 1 and apart in memory");
  }
  walk.count = 1;
  for (const auto& dim : dims) {
    walk.count *= dim.size;
    walk.sizes[walk.rank] = Divider::by(dim.size);
    std::ranges::copy(dim.strides, walk.strides[walk.rank++]);
  }
  return walk;
}

std::vector<const Operand*> listed(const Operand& result, const std::vector<Operand>& inputs,
                                   std::size_t most_inputs) {
  if (inputs.empty() || inputs.size() > most_inputs) {
    throw std::invalid_argument("a device function got the wrong number of inputs");
  }
  std::vector<const Operand*> arrays{&result};
  for (const Operand& input : inputs) arrays.push_back(&input);
  return arrays;
}

Items items_of(const Operand* array) {
  return {array->items, array->layout.dtype, array->scalar_bits};
}

}  // namespace

void apply(const Device& device, Elementwise function, DType compute, const Operand& result,
           const std::vector<Operand>& inputs) {
  if (compute == DType::float64) device.require_float64("this function");
  const auto arrays = listed(result, inputs, 3);
  const auto& shape = result.layout.shape;
  std::vector<Dim<4>> dims;
  for (std::size_t d = 0; d < shape.size(); ++d) dims.push_back(dim_of<4>(arrays, d, shape[d]));

  ElementwiseJob job{function, compute, {}, walk_of(simplified(dims, 0))};
  std::ranges::transform(arrays, job.arrays, items_of);
  if (job.walk.count > 0) device.submit(job);
}

void reduce(const Device& device, Reduction reduction, DType compute, const Operand& result,
            const std::vector<Operand>& factors, std::int64_t divisor) {
  if (compute == DType::float64) device.require_float64("this reduction");
  const auto arrays = listed(result, factors, 2);
  const auto& shape = factors[0].layout.shape;
  std::vector<Dim<3>> kept, reduced;
  for (std::size_t d = 0; d < shape.size(); ++d) {
    Dim<3> dim = dim_of<3>(arrays, d, shape[d]);
    const bool is_reduced = result.layout.shape[d] == 1;
    if (is_reduced) dim.strides[0] = 0;
    (is_reduced ? reduced : kept).push_back(dim);
  }
  kept = simplified(kept, 1);
  reduced = simplified(reduced, 1);

  ReductionJob job{reduction, compute, {}, walk_of(kept), walk_of(reduced), 1, 1, false};
  if (job.outputs.count == 0) return;
  std::ranges::transform(arrays, job.arrays, items_of);
  Buffer terms;
  while (true) {
    job.parts =
        std::min(divide_up(job.terms.count, kTermsPerThread), kMostThreads / job.outputs.count);
    if (job.parts <= 1) break;
    job.parts_are_inner =
        kept.empty() || std::abs(reduced[0].strides[1]) < std::abs(kept[0].strides[1]);
    Buffer partials = device.allocate(job.outputs.count * job.parts * item_size(compute));
    job.arrays[0] = {partials.data(), compute, 0};
    device.submit(job);

    reduced = {{job.parts, {0, job.parts_are_inner ? 1 : job.outputs.count, 0}}};
    std::int64_t stride = job.parts_are_inner ? job.parts : 1;
    for (Dim<3>& dim : kept) {
      dim.strides[1] = stride;
      stride *= dim.size;
    }
    job.outputs = walk_of(kept);
    job.terms = walk_of(reduced);
    job.arrays[1] = job.arrays[0];
    job.arrays[2] = {};
    terms = std::move(partials);
  }
  job.arrays[0] = items_of(&result);
  job.parts = 1;
  job.divisor = divisor;
  device.submit(job);
}

}  // namespace pyinterp::device
