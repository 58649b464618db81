// Chooses the method, and hands it the caller's arrays.
#include "pyinterp/convolution.hpp"

#include <cstring>
#include <stdexcept>

#include "cpu/convolution/methods.hpp"

namespace pyinterp {

using namespace cpu::convolution;

namespace {

cpu::Block block_of(const Operand& operand, const void* data) {
  cpu::Block block(operand.dtype, operand.byte_swapped, kArrayRank);
  for (int d = 0; d < kArrayRank; ++d) block.dims[d] = {operand.sizes[d], operand.strides[d]};
  return block.at(data);
}

}  // namespace

class ConvolutionPlan::Engine {
 public:
  Engine(const ConvolutionProblem& problem, std::string_view preferred)
      : shape_(make_shape(problem)) {
    consider(Method::by_channels, by_channels, preferred);
    consider(Method::by_groups, by_groups, preferred);
    consider(Method::by_positions, by_positions, preferred);
    consider(Method::by_transforms, by_transforms, preferred);
    consider(Method::by_patches, by_patches, preferred);
  }

  const Schedule& schedule() const { return best_->schedule(); }

  void run(const void* first, const void* second, const void* bias, void* result) const {
    const bool is_coarse = shape_.result == ConvolutionResult::coarse;
    const bool is_fine = shape_.result == ConvolutionResult::fine;
    if (bias && !is_fine) throw std::invalid_argument("only a fine result takes a bias");
    const std::vector<std::byte> biases = spread_bias(static_cast<const std::byte*>(bias));
    const Arrays arrays{.coarse = block_of(shape_.coarse, is_coarse ? result : first),
                        .fine = block_of(shape_.fine, is_fine     ? result
                                                      : is_coarse ? first
                                                                  : second),
                        .weight = block_of(shape_.weight, is_coarse || is_fine ? second : result),
                        .bias = bias ? biases.data() : nullptr,
                        .bias_item = item_size(shape_.compute)};
    const Regions left = best_->run(arrays, {});
    if (!left.empty()) exact_->run(arrays, left);
  }

 private:
  void consider(Method method, MakeConvolver& make, std::string_view preferred) {
    const auto& products = kernels_for(kernels_, shape_.compute);
    const Registers registers{kernels_.vector_bytes, products.panel_vectors,
                              products.block_vectors};
    const std::optional<Schedule> found = make_schedule(shape_, method, registers);
    if (!found) return;
    if (!best_ || name_of(method) == preferred ||
        (found->cycles < schedule().cycles && name_of(schedule().method) != preferred)) {
      best_ = make(kernels_, shape_, *found);
      if (is_exact(method)) exact_ = best_;
    }
  }

  // One for each of the shape's channels, and zeros for a last tile to read past them.
  std::vector<std::byte> spread_bias(const std::byte* bias) const {
    if (!bias) return {};
    const std::int64_t item = item_size(shape_.compute),
                       channels = shape_.groups * shape_.fine_channels;
    std::vector<std::byte> spread((channels + shape_.fine_channels + schedule().lanes) * item);
    const std::int64_t repeats = shape_.channels_per_bias;
    if (repeats == 1) {
      std::memcpy(spread.data(), bias, channels * item);
      return spread;
    }
    (item == sizeof(float) ? kernels_.float_copies : kernels_.double_copies)
        .copy_rows({.source = bias,
                    .target = spread.data(),
                    .outer = {},
                    .outer_count = 0,
                    .across = {channels / repeats, item, repeats * item},
                    .along = {repeats, 0, item}});
    return spread;
  }

  const cpu::Kernels& kernels_ = cpu::current_kernels();
  const Shape shape_;
  std::shared_ptr<const Convolver> best_, exact_;
};

ConvolutionPlan::ConvolutionPlan(const ConvolutionProblem& problem, std::string_view method)
    : engine_(std::make_unique<const Engine>(problem, method)) {}

ConvolutionPlan::~ConvolutionPlan() = default;

void ConvolutionPlan::run(const void* first, const void* second, const void* bias,
                          void* result) const {
  engine_->run(first, second, bias, result);
}

std::string ConvolutionPlan::describe() const {
  return plan::convolution::describe(engine_->schedule());
}

}  // namespace pyinterp
