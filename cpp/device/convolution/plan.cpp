// Submits the convolution engine's jobs.
#include <variant>

#include "device/convolution/schedule.hpp"
#include "device/host/layouts.hpp"
#include "device/plans.hpp"

namespace pyinterp::device {
namespace {

plan::convolution::Shape shape_in_items(const ConvolutionProblem& problem) {
  plan::convolution::Shape shape = plan::convolution::make_shape(problem);
  for (plan::convolution::Operand* array : {&shape.coarse, &shape.fine, &shape.weight}) {
    refuse_byte_swapped(array->byte_swapped);
    for (std::int64_t& stride : array->strides) stride = stride_in_items(stride, array->dtype);
  }
  return shape;
}

}  // namespace

class ConvolutionPlan::Engine {
 public:
  Engine(const Device& device, const ConvolutionProblem& problem)
      : device_(device), result_(problem.result) {
    const plan::convolution::Shape shape = shape_in_items(problem);
    if (shape.compute == DType::float64) device.require_float64("a float64 convolution");
    if (result_ == ConvolutionResult::weight) {
      schedule_ = schedule_weight_gradient(shape);
      return;
    }
    ConvolveSchedule& schedule = schedule_.emplace<ConvolveSchedule>(schedule_convolving(shape));
    for (int a = 0; a < kMaxConvolvedAxes; ++a) {
      phases_[a] = device.copy_of(schedule.phases[a]);
      schedule.job.axes[a].phases = static_cast<const AxisPhase*>(phases_[a].data());
    }
  }

  void run(const void* first, const void* second, const void* bias, void* result) const {
    if (bias && result_ != ConvolutionResult::fine)
      throw std::invalid_argument("only a fine result takes a bias");
    if (result_ == ConvolutionResult::weight) return differentiate(first, second, result);
    convolve(first, second, bias, result);
  }

  std::string describe() const {
    if (const auto* weight = std::get_if<WeightSchedule>(&schedule_)) {
      const int width = weight->job.tile_width;
      return (width ? "tiles of " + std::to_string(width) : "lanes") + " in " +
             std::to_string(weight->summing.slices) + " slices";
    }
    const ConvolveJob& job = std::get<ConvolveSchedule>(schedule_).job;
    const std::string method =
        job.method == ConvolveJob::Method::tiles ? "tiles of " + std::to_string(job.tile_width)
        : job.method == ConvolveJob::Method::shared_input ? "shared input"
                                                          : "separate inputs";
    return method + (job.reads_runs ? ", reads runs" : "") +
           (job.writes_runs ? ", writes runs" : "");
  }

 private:
  void convolve(const void* input, const void* weight, const void* bias, void* output) const {
    const ConvolveSchedule& schedule = std::get<ConvolveSchedule>(schedule_);
    PackWeightsJob packing = schedule.packing;
    const Buffer packed = device_.allocate(packing.items * item_size(packing.compute));
    packing.weight = weight;
    packing.packed = packed.data();
    device_.submit(packing);

    ConvolveJob job = schedule.job;
    job.input.items = const_cast<void*>(input);
    job.output.items = output;
    job.packed = packed.data();
    job.bias = bias;
    job.reads_runs &= starts_a_run(input, job.input.dtype);
    job.writes_runs &= starts_a_run(output, job.output.dtype);
    device_.submit(job);
  }

  void differentiate(const void* coarse, const void* fine, void* weight) const {
    auto [job, summing] = std::get<WeightSchedule>(schedule_);
    const Buffer sums = device_.allocate(summing.slices * summing.items * item_size(job.compute));
    job.coarse.items = const_cast<void*>(coarse);
    job.fine.items = const_cast<void*>(fine);
    summing.partial_sums = job.partial_sums = sums.data();
    summing.result = weight;
    device_.submit(job);
    device_.submit(summing);
  }

  const Device& device_;
  ConvolutionResult result_;
  std::variant<WeightSchedule, ConvolveSchedule> schedule_;
  Buffer phases_[kMaxConvolvedAxes];
};

ConvolutionPlan::ConvolutionPlan(const Device& device, const ConvolutionProblem& problem)
    : engine_(std::make_unique<const Engine>(device, problem)) {}

ConvolutionPlan::~ConvolutionPlan() = default;

void ConvolutionPlan::run(const void* first, const void* second, const void* bias,
                          void* result) const {
  engine_->run(first, second, bias, result);
}

std::string ConvolutionPlan::describe() const { return engine_->describe(); }

}  // namespace pyinterp::device
