// A faulty problem must be refused with a message that names the fault.
#include <functional>
#include <stdexcept>

#include "checks.hpp"
#include "cpu/spline/prefilter.hpp"
#include "image_problem.hpp"
#include "pyinterp/affine_grid.hpp"
#include "pyinterp/convolution.hpp"

namespace {

using namespace checks;
using enum DType;

void refuses(const std::string& words, const std::function<void()>& call) {
  std::string message = "nothing";
  try {
    call();
  } catch (const std::invalid_argument& error) {
    message = error.what();
  }
  check(message.find(words) != std::string::npos, "'" + words + "' is said, not '" + message + "'");
}

// Returns a check that `spoil` turns the sound problem into one that Plan refuses.
template <class Plan, class Problem>
auto refusals_of(const Problem& sound) {
  const Plan accepted(sound);
  return [sound](const std::string& words, void (*spoil)(Problem&)) {
    Problem problem = sound;
    spoil(problem);
    refuses(words, [&] { const Plan plan(problem); });
  };
}

void faulty_resizes_are_refused() {
  const auto refused = refusals_of<ResizePlan>(ResizeProblem{ArrayLayout::packed(float32, {4, 3}),
                                                             ArrayLayout::packed(float32, {8, 3}),
                                                             {{0, {1, 0, 2}}}});
  refused("stride for each", [](auto& p) { p.source.strides.pop_back(); });
  refused("negative", [](auto& p) { p.target.shape[0] = -8; });
  refused("dtype", [](auto& p) { p.target.dtype = double_double; });
  refused("rank", [](auto& p) { p.target = ArrayLayout::packed(float32, {8}); });
  refused("not one of", [](auto& p) { p.axes.push_back({2, {1, 0, 1}}); });
  refused("twice", [](auto& p) { p.axes.push_back({0, {1, 0, 1}}); });
  refused("finite", [](auto& p) { p.axes[0].map.unit = INFINITY; });
  refused("tail", [](auto& p) { p.axes[0].tail = INT32_MAX; });
  refused("omits NaN", [](auto& p) { p.transposed = p.omits_nan = true; });
  refused("vote", [](auto& p) { p.transposed = true, p.axes[0].filter = FilterKind::label; });
  refused("min_weight", [](auto& p) { p.min_weight = 1.5; });
  refused("not for a transpose", [](auto& p) { p.transposed = p.marks.has_blank = true; });
  refused("not for missing", [](auto& p) { p.alpha_axis = 1, p.omits_nan = true; });
  refused("alpha needs", [](auto& p) { p.alpha_axis = 0; });
  refused("only along carried", [](auto& p) { p.fills.resize(4), p.fill_strides = {1, 0}; });
  refused("fewer fills", [](auto& p) { p.fills.resize(2), p.fill_strides = {0, 1}; });
}

void faulty_prefilters_are_refused() {
  const ArrayLayout layout = ArrayLayout::packed(float32, {4, 3});
  const auto refused = refusals_of<PrefilterPlan>(
      PrefilterProblem{layout, layout, {{0, FilterKind::spline3, TapRule::edge, 12}}});
  refused("stride for each", [](auto& p) { p.source.strides.clear(); });
  refused("empty", [](auto& p) { p.source.shape[1] = p.target.shape[1] = 0; });
  refused("not one of", [](auto& p) { p.axes[0].axis = -1; });
  refused("only splines", [](auto& p) { p.axes[0].filter = FilterKind::cubic; });
  refused("tail", [](auto& p) { p.axes[0].tail = -1; });
}

void faulty_convolutions_are_refused() {
  const ArrayLayout layout = ArrayLayout::packed(float32, {1, 1, 3});
  const auto refused =
      refusals_of<ConvolutionPlan>(ConvolutionProblem{layout, layout, layout, {ConvolvedAxis{}}});
  refused("dtype", [](auto& p) { p.weight.dtype = double_double; });
  refused("stride for each", [](auto& p) { p.fine.strides.pop_back(); });
  refused("positive", [](auto& p) { p.axes[0].stride = 0; });
}

PointProblem nearest_on_a_square(bool by_matrix) {
  return image_problem(float32, {2, 2}, {2, 2}, 1, false, FilterKind::nearest, TapRule::edge,
                       by_matrix);
}

void faulty_point_problems_are_refused() {
  const auto refused = refusals_of<PointPlan>(nearest_on_a_square(true));
  refused("many axes", [](auto& p) { p.carried_count = -1; });
  refused("empty", [](auto& p) { p.axes[1].size = 0; });
  refused("empty", [](auto& p) { p.points[1].size = 0; });
  refused("empty", [](auto& p) { p.carried[0].size = 0; });
  refused("dtype", [](auto& p) { p.source_dtype = double_double; });
  refused("component", [](auto& p) { p.axes[1].component = 0; });
  refused("derivative", [](auto& p) { p.axes[0].derivative = kMaxDerivative + 1; });
  refused("coords or a matrix", [](auto& p) { p.matrix_rows = 0; });
  refused("a row for each", [](auto& p) { p.matrix_rows = 4; });
  refused("column", [](auto& p) { p.points[0].column = 3; });
  refused("batch", [](auto& p) { p.points[1].is_batch = true; });
  refused("coords must", [](auto& p) { p.has_coords = true, p.coords_dtype = float16; });
  refused("footprint", [](auto& p) { p.axes[1].filter = FilterKind::area; });
  refused("vote", [](auto& p) { p.transposed = true, p.axes[1].filter = FilterKind::label; });
  refused("tail", [](auto& p) { p.tail = -9; });
  refused("min_weight", [](auto& p) { p.min_weight = -1; });
  refused("not for a transpose", [](auto& p) { p.transposed = p.has_alpha = true; });
}

void calls_that_do_not_fit_a_point_plan_are_refused() {
  float source[4] = {}, target[4] = {}, slopes[8];
  const double matrix[] = {1, 0, 0, 0, 1, 0};
  const Mapping mapping{matrix, 2};
  refuses("coords are missing",
          [&] { PointPlan(nearest_on_a_square(false)).sample(source, mapping, target); });
  PointProblem problem = nearest_on_a_square(true);
  const auto differentiate = [&](void* for_coords) {
    PointPlan(problem).position_gradient(source, mapping, target, for_coords, nullptr);
  };
  const std::uint8_t mask[4] = {};
  refuses("masks are not those",
          [&] { PointPlan(problem).sample(source, mapping, target, false, {.source = mask}); });
  refuses("other rows", [&] { PointPlan(problem).sample(source, {matrix, 3}, target); });
  refuses("whole_size", [&] {
    PointProblem part = problem;
    part.points[0].size = 1;
    const std::int64_t first_index[] = {1, 0};
    PointPlan(part).sample(source, {matrix, 2, nullptr, first_index}, target);
  });
  refuses("matrix is missing", [&] { PointPlan(problem).sample(source, {}, target); });
  refuses("transposed", [&] { PointPlan(problem).splat(target, mapping, source); });
  refuses("transposed", [&] { differentiate(nullptr); });
  problem.transposed = true;
  refuses("no coords", [&] { differentiate(slopes); });
  problem.axes[0].derivative = 1;
  refuses("no derivative", [&] { differentiate(nullptr); });
}

void faulty_affine_grids_are_refused() {
  double matrices[2] = {}, grid[2] = {};
  refuses("spatial axis", [&] { AffineGrid{1, {}, false, float64}.from_matrices(matrices, grid); });
  refuses("empty", [&] { AffineGrid{1, {0}, false, float64}.from_matrices(matrices, grid); });
  refuses("float32", [&] { AffineGrid{1, {2}, false, float16}.to_matrices(grid, matrices); });
}

}  // namespace

int main() {
  return run_on_every_isa([] {
    faulty_resizes_are_refused();
    faulty_prefilters_are_refused();
    faulty_convolutions_are_refused();
    faulty_point_problems_are_refused();
    calls_that_do_not_fit_a_point_plan_are_refused();
    faulty_affine_grids_are_refused();
  });
}
