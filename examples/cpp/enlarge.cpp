// Enlarges a signal that has a hole by a cubic spline, and carries a gradient back through that.
#include <cmath>
#include <cstdio>
#include <pyinterp/plan.hpp>
#include <vector>

using namespace pyinterp;

void print(const char* name, const std::vector<float>& values) {
  std::printf("%s:", name);
  for (const float value : values) std::printf(" %.2f", value);
  std::printf("\n");
}

int main() {
  const std::vector<float> signal{1, 2, 3, NAN, 5, 6};
  std::vector<float> enlarged(12), gradient(6);

  Spec spec;
  spec.source_shape = {6};
  spec.target_shape = {12};
  spec.axes = {{.number = 0,
                .filter = FilterKind::spline3,
                .boundary = TapRule::reflect,
                .spacing = {AxisMap::aligned(Align::half_pixel, 0, 6, 12)}}};
  spec.output.nan = NanRule::omit;
  const Plan plan(spec, {.source = ArrayLayout::packed(DType::float32, spec.source_shape),
                         .target = ArrayLayout::packed(DType::float32, spec.target_shape)});

  plan.run(signal.data(), enlarged.data());
  print("enlarged", enlarged);

  // The gradient of the sum of the outputs that are present. The hole's place decides the weights,
  // so the transpose takes the signal too.
  const std::vector<float> ones(12, 1);
  plan.transpose(ones.data(), gradient.data(), {}, signal.data());
  print("gradient", gradient);
}
