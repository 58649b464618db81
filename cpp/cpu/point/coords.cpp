// Reads the coords of a row of points, whatever their dtype and layout.
#include "cpu/point/positions.hpp"
#include "cpu/simd/row_writer.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {
namespace {

template <class Coord, int Step>
PYINTERP_INLINE void read_spaced(const std::byte* items, Index later, Index begin, Index end,
                                 double* coords) {
  for_each_block<kLanes<Coord>>(end - begin, [&](Index i) PYINTERP_LAMBDA {
    const std::byte* const first = items + (begin + i) * Step * sizeof(Coord);
    for (Index at = 0; at < Step * kVectorBytes; at += kCacheLine)
      __builtin_prefetch(first + later + at, 0, 2);
    const auto precise = Precise<Coord>::widen(load_spaced<Coord, Step>(first));
    PYINTERP_UNROLL
    for (int p = 0; p < precise.kParts; ++p)
      store(coords + begin + i + p * kLanes<double>, precise.parts[p]);
  });
}

template <class Coord>
PYINTERP_INLINE void read_as(const std::byte* items, Index stride, Index later, Index begin,
                             Index end, double* coords) {
  constexpr Index kItem = sizeof(Coord);
  // A short end of a row starts early, to be a whole vector.
  if (const Index early = min(begin, end - kLanes<Coord>); early >= 0) {
    if (stride == kItem) return read_spaced<Coord, 1>(items, later, early, end, coords);
    if (stride == 2 * kItem) return read_spaced<Coord, 2>(items, later, early, end, coords);
    if (stride == 3 * kItem) return read_spaced<Coord, 3>(items, later, early, end, coords);
  }
#pragma GCC unroll 4
  for (Index i = begin; i < end; ++i) {
    store(coords + i, double{load<Coord>(items + i * stride)});
  }
}

}  // namespace

void read_coords(const TileJob& job, const TileRow& row, int component, Index begin, Index end,
                 Index lanes, double* coords) {
  const plan::PointSchedule& s = *job.schedule;
  const Index stride = s.points[s.point_dim_count - 1].coords_stride;
  const std::byte* const items = job.coords + row.coords + component * s.coords_component_stride;
  const Index later = job.next_coords;
  const Index last = min<Index>(end, job.width) - 1;
  const bool floats = s.coords_dtype == DType::float32;
  floats ? read_as<float>(items, stride, later, begin, last + 1, coords)
         : read_as<double>(items, stride, later, begin, last + 1, coords);
  if (end <= job.width) return;
  const auto spare = broadcast<Doubles>(floats ? load<float>(items + last * stride)
                                               : load<double>(items + last * stride));
  store(coords + last + 1, spare);
  if (lanes > kLanes<double>) store(coords + last + 1 + kLanes<double>, spare);
}

}  // namespace pyinterp::cpu::PYINTERP_ISA
