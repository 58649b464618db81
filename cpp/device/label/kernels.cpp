// Picks a label kernel, by the size of the items and not by their dtype.
#include "device/label/points.hpp"
#include "device/label/resize.hpp"

namespace pyinterp::device {
namespace {

using std::int32_t, std::int64_t;

template <class Key, class Real>
void resize_labels_as(Stream& stream, const ResizeLabelsJob& job) {
  launch_items(stream, job.targets, ResizeLabels<Key, Real>{job});
  if (job.tallies) launch_items(stream, job.tally_count, TallyLabels<Real>{job});
}

void resize_labels(Stream& stream, const ResizeLabelsJob& job) {
  const DType source = job.items.source_dtype, target = job.items.target_dtype;
  if (source != target && (source == DType::float64 || target == DType::float64)) {
    return resize_labels_as<int64_t, double>(stream, job);
  }
  if (job.items.rules.item_size == 8) return resize_labels_as<int64_t, float>(stream, job);
  resize_labels_as<int32_t, float>(stream, job);
}

template <class Real, class Index, class Key>
void vote_points_as(Stream& stream, const VotePointsJob& job) {
  launch(stream, divide_up(job.points.geometry.point_count, job.points.tile_points),
         VotePoints<PointKind<Real, Index, AnyItem, 0, 2>, Key>{job});
}

void vote_points(Stream& stream, const VotePointsJob& job) {
  if (!job.points.is_narrow) return vote_points_as<double, int64_t, int64_t>(stream, job);
  if (item_size(job.points.source_dtype) == 8)
    return vote_points_as<float, int32_t, int64_t>(stream, job);
  vote_points_as<float, int32_t, int32_t>(stream, job);
}

[[maybe_unused]] const Export<ResizeLabelsJob, resize_labels> resize;
[[maybe_unused]] const Export<VotePointsJob, vote_points> points;

}  // namespace
}  // namespace pyinterp::device
