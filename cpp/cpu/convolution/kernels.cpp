// Compiled once per instruction set, with PYINTERP_ISA naming it.
#include "cpu/convolution/channel_products.hpp"
#include "cpu/convolution/group_products.hpp"
#include "cpu/convolution/magnitudes.hpp"
#include "cpu/convolution/patch_sums.hpp"
#include "cpu/convolution/plane_gradients.hpp"
#include "cpu/convolution/plane_products.hpp"
#include "cpu/convolution/transforms.hpp"

namespace pyinterp::cpu::PYINTERP_ISA {

template <class Real>
constexpr ConvolutionKernels kConvolutionKernels{
    .panel_vectors = kPanelVectors,
    .block_vectors = kBlockVectors,
    .multiply_channels = multiply_channels<Real>,
    .correlate_channels = correlate_channels<Real>,
    .multiply_groups = multiply_groups<Real>,
    .correlate_groups = correlate_groups<Real>,
    .multiply_planes = multiply_planes<Real>,
    .correlate_planes = correlate_planes<Real>,
    .add_rows = add_rows<Real>,
    .transform = transform<Real>,
    .measure_pixels = measure_pixels<Real>,
    .refuse_outputs = refuse_outputs<Real>,
    .count_faint_weights = count_faint_weights<Real>,
    .set_shortfalls = set_shortfalls<Real>,
    .cover_shortfalls = cover_shortfalls<Real>,
};

extern const ConvolutionKernels float_convolutions, double_convolutions;
constinit const ConvolutionKernels float_convolutions = kConvolutionKernels<float>;
constinit const ConvolutionKernels double_convolutions = kConvolutionKernels<double>;

}  // namespace pyinterp::cpu::PYINTERP_ISA
