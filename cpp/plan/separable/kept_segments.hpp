// The tables of one pass that a plan keeps between runs.
#pragma once

#include <memory>
#include <vector>

#include "plan/separable/segment.hpp"

namespace pyinterp::plan {

class KeptSegments {
 public:
  // Small ones are shared with other plans.
  static std::shared_ptr<const KeptSegments> of(const Schedule& schedule, const Pass& pass);
  KeptSegments(const Dim& dim, const SegmentForm& form, Tables tables);

  struct Found {
    const Segment* segment;  // null where the tables are too large to keep
    std::int64_t shift;      // how much further on the tile's sources lie than the segment's window
  };
  Found find(std::int64_t tile) const;
  bool empty() const { return segments_.empty(); }
  std::size_t bytes() const;

 private:
  std::vector<Segment> segments_;
  Range repeats_{0, 0};  // the tiles that share the segment of the one before them
  std::int64_t shift_ = 0;
};

}  // namespace pyinterp::plan
