// What a Plan offers beyond what Python calls: the transpose around holes, whole splines' position
// gradients, and its refusals.
#include <cmath>
#include <numeric>

#include "checks.hpp"
#include "pyinterp/plan.hpp"

using namespace checks;

namespace {

using Values = std::vector<double>;

Values noise(std::size_t count, std::mt19937_64& random, double low = -1, double high = 1) {
  Values values(count);
  for (double& value : values) value = std::uniform_real_distribution(low, high)(random);
  return values;
}

// Over the items that are present.
double dot(const Values& a, const Values& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus{},
                            [](double x, double y) { return std::isnan(x) ? 0 : x * y; });
}

Spec image_spec(Operation operation, FilterKind filter, Boundary boundary) {
  Spec spec;
  spec.operation = operation;
  spec.source_shape = {9, 11};
  spec.target_shape = {14, 6};
  for (int k = 0; k < 2; ++k) {
    const auto map =
        AxisMap::aligned(Align::half_pixel, 0, spec.source_shape[k], spec.target_shape[k]);
    spec.axes.push_back({k, filter, boundary, {map}});
    if (operation == Operation::sample) spec.point_axes.push_back(k);
  }
  spec.output.dtype = DType::float64;
  return spec;
}

Layouts packed(const Spec& spec) {
  return {ArrayLayout::packed(DType::float64, spec.source_shape),
          ArrayLayout::packed(DType::float64, spec.target_shape)};
}

void test_transposes_around_holes() {
  std::mt19937_64 random(1);
  const double matrix[] = {0.6, 0.1, -0.3, -0.2, 1.7, 1.1};
  for (const Operation operation : {Operation::resize, Operation::sample})
    for (const FilterKind filter : {FilterKind::linear, FilterKind::cubic, FilterKind::spline3})
      for (const auto& [name, boundary] : kBoundaries)
        for (const NanRule rule : {NanRule::omit, NanRule::propagate}) {
          Spec spec = image_spec(operation, filter, boundary);
          if (rule == NanRule::propagate && !spec.interpolates_spline()) continue;
          spec.output.nan = rule;
          const Mapping mapping = operation == Operation::sample ? Mapping{matrix, 2} : Mapping{};
          const Plan plan(spec, packed(spec));
          Values x = noise(99, random), y(84), gradient(99);
          const Values cotangent = noise(84, random);
          x[0] = x[40] = x[41] = NAN;
          plan.run(x.data(), y.data(), mapping);
          plan.transpose(cotangent.data(), gradient.data(), mapping, x.data());
          const std::string claim = std::string(traits_of(filter).name) + " under " + name;
          check(std::abs(dot(y, cotangent) - dot(x, gradient)) < 1e-11, "adjoint: " + claim);
          check(gradient[0] == 0 && gradient[40] == 0, "no gradient at a hole: " + claim);
          check(std::ranges::count_if(y, [](double v) { return v == v; }) > 20,
                "present: " + claim);
        }
}

void test_position_gradient_of_a_spline() {
  std::mt19937_64 random(2);
  const Spec spec = image_spec(Operation::sample, FilterKind::spline3, TapRule::reflect);
  const Plan plan(spec, packed(spec));
  const Values x = noise(99, random), cotangent = noise(84, random);
  Values matrix{0.6, 0.1, -0.3, -0.2, 1.7, 1.1}, gradient(6), y(84);
  const Mapping mapping{matrix.data(), 2};
  plan.position_gradient(x.data(), cotangent.data(), mapping, nullptr, gradient.data());
  for (int k = 0; k < 6; ++k) {
    const auto loss_after = [&](double step) {
      matrix[k] += step;
      plan.run(x.data(), y.data(), mapping);
      matrix[k] -= step;
      return dot(y, cotangent);
    };
    check(std::abs((loss_after(1e-6) - loss_after(-1e-6)) / 2e-6 - gradient[k]) < 1e-5,
          "a matrix's gradient");
  }
}

void test_serializing() {
  Spec spec = image_spec(Operation::sample, FilterKind::cubic, TapRule::wrap);
  spec.axes[1].padding = 12;
  spec.output.no_data = Number({0x1p60, 1}, 0);
  const Spec copy = Spec::deserialized(spec.serialized());
  check(copy.axes[1].padding == 12 && !copy.axes[0].padding && copy.output.no_data->real.low == 1 &&
            copy.serialized() == spec.serialized(),
        "a spec survives serializing");
  spec.axes[0].filter.parameter = -0.75;
  check(copy.serialized() != spec.serialized(), "a filter's parameter tells specs apart");
}

void test_refusals() {
  const auto refused = [](const char* words, Operation operation, auto change) {
    Spec spec = image_spec(operation, FilterKind::linear, TapRule::edge);
    Layouts layouts = packed(spec);
    change(spec, layouts);
    Values x(99), y(84);
    std::string message;
    try {
      Plan(spec, layouts).run(x.data(), y.data());
    } catch (const std::invalid_argument& error) {
      message = error.what();
    }
    check(message.find(words) != message.npos, std::string("refuses with: ") + words);
  };
  using enum Operation;
  refused("shape", resize, [](Spec&, Layouts& l) { l.target.shape[0] = 15; });
  refused("stride", resize, [](Spec&, Layouts& l) { l.source.strides.clear(); });
  refused("not one of the source's", resize, [](Spec& s, Layouts&) { s.axes[0].number = 2; });
  refused("alpha", resize, [](Spec& s, Layouts&) { s.output.alpha_axis = 2; });
  refused("broadcast", resize, [](Spec& s, Layouts&) { s.fill = {{1, 2}, {1, 2}}; });
  refused("for points", sample, [](Spec& s, Layouts&) { s.point_axes = {0}; });
  refused("twice", resize, [](Spec& s, Layouts&) { s.axes[0].number = 1; });
  refused("keep its length", resize, [](Spec& s, Layouts&) { s.axes.pop_back(); });
  refused("sampled or carried", sample, [](Spec& s, Layouts&) { s.axes.pop_back(); });
  refused("carried along", resize, [](Spec& s, Layouts&) { s.output.alpha_axis = 1; });
  refused("bools", resize, [](Spec&, Layouts& l) { l.target_mask = l.target; });
  refused("coords or a matrix", sample, [](Spec&, Layouts&) {});
}

}  // namespace

int main() {
  return run_on_every_isa([] {
    test_transposes_around_holes();
    test_position_gradient_of_a_spline();
    test_serializing();
    test_refusals();
  });
}
