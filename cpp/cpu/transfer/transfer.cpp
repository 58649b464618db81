#include "cpu/transfer/transfer.hpp"

#include <algorithm>
#include <numeric>

#include "cpu/conversions.hpp"

namespace pyinterp::cpu {
namespace {

// A conversion of under four vectors of floats is mostly overhead.
bool is_short_run(const Kernels& kernels, std::ptrdiff_t items) {
  return items < std::max(kernels.vector_bytes, 32);
}

using Order = std::array<int, CopyJob::kMaxLoops>;

// Outermost first. A dim that is broadcast or has one item has no place in memory, and counts as
// outer.
Order memory_order(const Block& block) {
  Order order;
  const auto step = [&](int d) {
    return std::size_t(block.dims[d].size > 1 ? std::abs(block.dims[d].stride) : 0) - 1;
  };
  for (int d = 0; d < block.rank; ++d) {
    int at = d;
    for (; at > 0 && step(order[at - 1]) < step(d); --at) order[at] = order[at - 1];
    order[at] = d;
  }
  return order;
}

Block permuted(const Block& block, const Order& order) {
  Block result = block;
  for (int d = 0; d < block.rank; ++d) result.dims[d] = block.dims[order[d]];
  return result;
}

Block as_block(const TileView& tile, Block shape, DType compute) {
  shape.data = tile.data;
  shape.dtype = compute;
  for (int d = 0; d < kTileRank; ++d) shape.dims[d].stride = tile.strides[d];
  return shape;
}

// Whether a conversion can run between the array and the tile themselves.
bool have_long_common_runs(const Kernels& kernels, const Block& array, const TileView& tile,
                           DType compute) {
  if (array.dtype == compute || array.byte_swapped || tile.split_count > 0) return false;
  const int inner = memory_order(array)[array.rank - 1];
  return !is_short_run(kernels, array.dims[inner].size) &&
         array.dims[inner].stride == item_size(array.dtype) &&
         tile.strides[inner] == item_size(compute);
}

// Removes the innermost of the outer loops that `matches`. If none does, returns one of one step.
template <class Matches>
StridedLoop take_loop(CopyJob& job, Matches matches) {
  for (int d = job.outer_count - 1; d >= 0; --d) {
    const StridedLoop loop = job.outer[d];
    if (!matches(loop)) continue;
    std::copy(job.outer + d + 1, job.outer + job.outer_count--, job.outer + d);
    return loop;
  }
  return {1, 0, 0};
}

}  // namespace

Block in_memory_order(const Block& block) { return permuted(block, memory_order(block)); }

Transfer::Transfer(const Kernels& kernels, DType compute, Scratch& scratch)
    : kernels_(kernels),
      compute_(compute),
      copies_(compute == DType::float32 ? kernels.float_copies : kernels.double_copies),
      scratch_(scratch) {}

void Transfer::read(const Block& array, const TileView& tile) {
  if (have_long_common_runs(kernels_, array, tile, compute_)) {
    const Order order = memory_order(array);
    return convert_block(permuted(array, order), permuted(as_block(tile, array, compute_), order),
                         find_conversion(kernels_, array.dtype, compute_));
  }
  const Block source = converted(array);
  copy_parts(source, as_block(tile, source, compute_),
             std::span(tile.splits).first(tile.split_count), true);
}

void Transfer::write(const TileView& tile, const Block& array) {
  const Order order = memory_order(array);
  if (array.byte_swapped) {
    const Block native = packed_like(Scratch::gathered, array, array.dtype);
    write(tile, native);
    return copy_block(permuted(native, order), permuted(array, order));
  }
  Block target = as_block(tile, array, compute_);
  if (!have_long_common_runs(kernels_, array, tile, compute_)) {
    target = array.dtype == compute_ ? array : packed_like(Scratch::converted, array, compute_);
    copy_parts(target, as_block(tile, target, compute_),
               std::span(tile.splits).first(tile.split_count), false);
  }
  if (array.dtype == compute_) return;
  convert_block(permuted(target, order), permuted(array, order),
                find_conversion(kernels_, compute_, array.dtype));
}

Block Transfer::converted(const Block& array) {
  if (array.dtype == compute_ && !array.byte_swapped) return array;
  const Order order = memory_order(array);
  Block source = permuted(array, order);
  if (array.byte_swapped || is_short_run(kernels_, source.items(source.contiguous_from()))) {
    const Block gathered = packed_like(Scratch::gathered, array, array.dtype);
    copy_block(source, permuted(gathered, order));
    if (array.dtype == compute_) return gathered;
    source = permuted(gathered, order);
  }
  const Block result = packed_like(Scratch::converted, array, compute_);
  convert_block(source, permuted(result, order), find_conversion(kernels_, array.dtype, compute_));
  return result;
}

Block Transfer::packed_like(Scratch::Slot slot, const Block& array, DType dtype) {
  const Order order = memory_order(array);
  const Block sorted = scratch_.block(slot, permuted(array, order), dtype, 0);
  Block result = sorted;
  for (int d = 0; d < array.rank; ++d) result.dims[order[d]] = sorted.dims[d];
  return result;
}

// Each split dim becomes two: once for the whole multiples of its factor, and once for the rest.
void Transfer::copy_parts(const Block& array, const Block& tile, std::span<const Split> splits,
                          bool reads) const {
  if (splits.empty()) return reads ? copy(array, tile, true) : copy(tile, array, false);
  const int dim = splits.front().dim;
  const std::ptrdiff_t factor = splits.front().factor, inner_stride = splits.front().inner_stride;
  const std::ptrdiff_t size = array.dims[dim].size, stride = array.dims[dim].stride;
  const auto copy_part = [&](std::ptrdiff_t first, std::ptrdiff_t outer, std::ptrdiff_t inner) {
    if (outer == 0 || inner == 0) return;
    Block array_part = array, tile_part = tile.slice(dim, first, outer);
    array_part.dims[dim].stride *= factor;
    array_part.narrow(dim, first, outer);
    array_part.dims[array_part.rank++] = {inner, stride};
    tile_part.dims[tile_part.rank++] = {inner, inner_stride};
    copy_parts(array_part, tile_part, splits.subspan(1), reads);
  };
  copy_part(0, size / factor, factor);
  copy_part(size / factor, 1, size % factor);
}

// The loops follow the array's memory, as the tile is in cache.
void Transfer::copy(const Block& source, const Block& target, bool reads) const {
  const Order order = memory_order(reads ? source : target);
  CopyJob job{.source = source.data,
              .target = target.data,
              .outer = {},
              .outer_count = 0,
              .across = {},
              .along = {}};
  for (const int d : std::span(order).first(source.rank)) {
    StridedLoop loop{source.dims[d].size, source.dims[d].stride, target.dims[d].stride};
    if (loop.size == 1) continue;
    if (job.outer_count > 0 && job.outer[job.outer_count - 1].continues(loop)) {
      loop.size *= job.outer[--job.outer_count].size;
    }
    job.outer[job.outer_count++] = loop;
  }
  const std::ptrdiff_t item = item_size(compute_);
  job.along = take_loop(job, [&](StridedLoop loop) { return loop.target_stride == item; });
  if (job.along.size > 1 && (job.along.source_stride == item || job.along.source_stride == 0)) {
    job.across = take_loop(job, [](StridedLoop) { return true; });
    return copies_.copy_rows(job);
  }
  job.across = take_loop(job, [&](StridedLoop loop) { return loop.source_stride == item; });
  if (job.along.size > 1 && job.across.size > 1) {
    // Each of a few planes is followed over several rows, rather than one row over every plane.
    const auto array_step = [&](StridedLoop loop) {
      return std::abs(reads ? loop.source_stride : loop.target_stride);
    };
    const StridedLoop planes = reads ? job.along : job.across;
    if (planes.size > 3)
      job.between =
          take_loop(job, [&](StridedLoop loop) { return array_step(loop) < array_step(planes); });
    return reads ? copies_.transpose_from_source(job) : copies_.transpose_to_target(job);
  }
  copy_block(permuted(source, order), permuted(target, order));
}

}  // namespace pyinterp::cpu
