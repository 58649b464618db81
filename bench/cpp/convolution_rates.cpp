// What bench/fit_rates.py calls: the real cost model and tile search, on rates that can be set.
//
// Their sources are compiled here, after another rates_for(). The linker then takes these and not
// the library's, so a ConvolutionPlan runs the tiles that the rates choose.
#define rates_for header_rates_for
#include "plan/convolution/rates.hpp"
#undef rates_for

namespace pyinterp::plan::convolution {
static Rates trial_rates;
static const Rates& rates_for(int) { return trial_rates; }
}  // namespace pyinterp::plan::convolution

#include <ctime>

#include "batch_layout.hpp"
#include "cpu/convolution/methods.hpp"
#include "plan/convolution/cost.cpp"
#include "plan/convolution/schedule.cpp"
#include "pyinterp/convolution.hpp"
#include "pyinterp/runtime.hpp"

using namespace pyinterp;
namespace model = plan::convolution;

// As fit_rates.py lays it out. Channels are those of one group.
struct Layer {
  std::int64_t result, item_size, channels_last, batch, groups, coarse_channels, fine_channels;
  std::int64_t rank, length, kernel, stride, padding;
};

namespace {

ConvolutionProblem problem_of(const Layer& layer) {
  const DType dtype = layer.item_size == 2   ? DType::float16
                      : layer.item_size == 4 ? DType::float32
                                             : DType::float64;
  const auto layout = [&](std::int64_t first, std::int64_t second, std::int64_t length) {
    std::vector<std::int64_t> shape{first, second};
    shape.resize(2 + layer.rank, length);
    return batch_layout(dtype, shape, layer.channels_last);
  };
  const std::int64_t fine = (layer.length - 1) * layer.stride + layer.kernel - 2 * layer.padding;
  return {
      layout(layer.batch, layer.groups * layer.coarse_channels, layer.length),
      layout(layer.batch, layer.groups * layer.fine_channels, fine),
      layout(layer.groups * layer.coarse_channels, layer.fine_channels, layer.kernel),
      std::vector<ConvolvedAxis>(layer.rank, {.stride = layer.stride, .padding = layer.padding}),
      static_cast<ConvolutionResult>(layer.result)};
}

// Unlike the wall clock, it stops while another process has the core.
double thread_seconds() {
  timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

struct Trial {
  model::Shape shape;
  model::Schedule schedule;
  double other_cycles;  // what the search adds to the model's, for partial sums
};

std::vector<Trial> trials;

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int vector_bytes() { return cpu::current_kernels().vector_bytes; }

void get_header_rates(model::Rates* rates) { *rates = model::header_rates_for(vector_bytes()); }

void set_rates(const model::Rates* rates) { model::trial_rates = *rates; }

// Returns the number of a new trial, with the tiles that the rates choose, or -1 if the method
// refuses the layer.
int add_trial(const Layer* layer, int method) {
  const model::Shape shape = model::make_shape(problem_of(*layer));
  const auto& products = cpu::convolution::kernels_for(cpu::current_kernels(), shape.compute);
  const auto schedule =
      make_schedule(shape, static_cast<model::Method>(method),
                    {vector_bytes(), products.panel_vectors, products.block_vectors});
  if (!schedule) return -1;
  trials.push_back({shape, *schedule, schedule->cycles - estimate_cost(shape, *schedule).cycles});
  return static_cast<int>(trials.size()) - 1;
}

const char* describe_trial(int trial) {
  static std::string text;
  return (text = describe(trials[trial].schedule)).c_str();
}

void estimate_cycles(const int* numbers, int count, double* cycles) {
  for (int i = 0; i < count; ++i) {
    const Trial& trial = trials[numbers[i]];
    cycles[i] = estimate_cost(trial.shape, trial.schedule).cycles + trial.other_cycles;
  }
}

// The least of a few runs on one thread, with the tiles that add_trial() would choose now.
double time_method(const Layer* layer, int method, const void* first, const void* second,
                   void* result) {
  set_num_threads(1);
  const ConvolutionPlan plan(problem_of(*layer), name_of(static_cast<model::Method>(method)));
  double least = INFINITY;
  const double end = thread_seconds() + 0.005;
  for (int run = 0; run < 3 || thread_seconds() < end; ++run) {
    const double start = thread_seconds();
    plan.run(first, second, nullptr, result);
    least = std::min(least, thread_seconds() - start);
  }
  return least;
}
}
#pragma GCC visibility pop
