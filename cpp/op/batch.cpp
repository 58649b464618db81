#include "op/batch.hpp"

#include <optional>

#include "cpu/threads.hpp"
#include "op/engines.hpp"
#include "pyinterp/runtime.hpp"

namespace pyinterp::op {
namespace {

// What an item costs before its first output, and for each.
constexpr double kItemCycles = 3000, kOutputCycles = 3;

struct Serial {
  const bool was_serial = set_serial(true);
  ~Serial() { set_serial(was_serial); }
};

std::ptrdiff_t narrow_to_one(ArrayLayout& layout, int axis) {
  layout.shape[axis] = 1;
  return layout.strides[axis];
}

}  // namespace

void for_each_item(const Spec& spec, const Layouts& layouts, const device::Device* device,
                   const Mapping& mapping,
                   const std::function<void(const Plan&, const BatchItem&)>& run) {
  const int from = spec.batch_axis.value(), to = spec.target_axis(from);
  const std::int64_t count = spec.source_shape[from];
  const bool has_own_fills = !spec.fill.is_uniform() && spec.fill.shape[from] > 1;
  Spec common = spec;
  common.batch_axis.reset(), common.item_maps = {};
  // The point engine itself takes a batch of coords.
  if (layouts.coords && !mapping.matrix && !has_own_fills &&
      footprint_of(common, {}) == FootprintKind::none) {
    common.point_axes.insert(common.point_axes.begin(), to);
    return run(Plan(std::move(common), layouts, device), {mapping});
  }
  if (count == 0) return;

  Layouts own = layouts;
  BatchItem step{mapping, narrow_to_one(own.source, from), narrow_to_one(own.target, to)};
  if (own.source_mask) step.source_mask = narrow_to_one(*own.source_mask, from);
  if (own.target_mask) step.target_mask = narrow_to_one(*own.target_mask, to);
  step.matrix = mapping.matrix_rows * (std::ssize(spec.axes) + 1) * sizeof(double);
  if (own.coords) {
    step.packed_coords = ArrayLayout::packed(own.coords->dtype, own.coords->shape).strides[0];
    own.coords->shape.erase(own.coords->shape.begin());
    own.coords->strides.erase(own.coords->strides.begin());
  }
  const auto plan_for = [&](std::int64_t i) {
    Spec item = one_channel(common, from, i);
    for (std::size_t k = 0; !spec.item_maps.empty() && k < item.axes.size(); ++k)
      item.axes[k].spacing.map = spec.item_maps[i * item.axes.size() + k];
    return Plan(std::move(item), own, device);
  };
  std::optional<Plan> shared;
  if (!has_own_fills && spec.item_maps.empty()) shared.emplace(plan_for(0));
  const auto run_item = [&](std::int64_t i) {
    BatchItem item{mapping,
                   i * step.source,
                   i * step.target,
                   i * step.source_mask,
                   i * step.target_mask,
                   i * step.packed_coords,
                   i * step.matrix};
    item.mapping.matrix = moved(mapping.matrix, item.matrix);
    if (layouts.coords) item.mapping.coords = moved(mapping.coords, i * layouts.coords->strides[0]);
    shared ? run(*shared, item) : run(plan_for(i), item);
  };

  double cycles = kOutputCycles;
  for (const std::int64_t length : spec.target_shape) cycles *= static_cast<double>(length);
  cycles += kItemCycles * static_cast<double>(count);
  if (device || count < 4 * cpu::threads_worth(cycles)) {
    for (std::int64_t i = 0; i < count; ++i) run_item(i);
    return;
  }
  cpu::share_tasks(count, cycles, [&](cpu::TaskQueue& queue) {
    const Serial serial;
    queue.drain(run_item);
  });
}

}  // namespace pyinterp::op
