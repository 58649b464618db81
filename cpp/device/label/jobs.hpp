// What the host asks of the label kernels. Strides and offsets count items.
#pragma once

#include <cstdint>

#include "device/point/jobs.hpp"
#include "plan/label/ranks.hpp"
#include "plan/label/rules.hpp"

namespace pyinterp::device {

// How a vote is held, and its winner written.
struct LabelItems {
  plan::LabelRules rules;
  DType source_dtype, target_dtype;
  int target_size;
  std::uint64_t fill_bits;  // in the target's dtype
  // Of an integer target.
  std::int64_t lowest;
  std::uint64_t highest;
};

struct LabelRow {
  std::int32_t begin, end;  // of its taps
  float fill_weight;
  std::int32_t fill_rank;  // its place among the ranks, if it has weight
};

struct alignas(16) LabelTap {
  std::int64_t offset;
  float weight;
};

struct alignas(16) TallySlot {
  plan::LabelKey key;
  std::int64_t weight;  // 0 if the slot is free
};

struct ResizeLabelsJob {
  static constexpr char kName[] = "resize_labels";
  static constexpr int kMaxDims = 33;
  // A thread keeps the rows of this many resized dims, and looks the others up again.
  static constexpr int kKeptRows = 3;

  LabelItems items;
  const void* source;
  void* target;
  std::int64_t targets;

  int dim_count;
  struct Dim {
    Divider size;                               // of the target
    std::int64_t source_stride, target_stride;  // a resized dim has its source stride in its taps
    const LabelRow* rows;                       // null if it is carried
  } dims[kMaxDims];
  const LabelTap* taps;     // the first changes nothing
  const plan::Rank* ranks;  // by tap. The fill value's go with taps that no row has.

  // Null if the filter is narrow. Otherwise, the targets that have too many labels to count in
  // registers are marked, and then shared among threads that each have a hash table.
  std::uint8_t* is_undecided;
  TallySlot* tallies;
  int tally_count, log2_slots;
};

struct VotePointsJob {
  static constexpr char kName[] = "vote_points";

  PointJob points;
  const LabelItems* items;  // A kernel's arguments have no room for them.
};

}  // namespace pyinterp::device
