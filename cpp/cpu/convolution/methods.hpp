// The methods, each of which has a file of its name.
#pragma once

#include <memory>

#include "cpu/convolution/tiles.hpp"

namespace pyinterp::cpu::convolution {

using MakeConvolver = std::unique_ptr<Convolver>(const Kernels&, const Shape&, const Schedule&);

MakeConvolver by_channels, by_groups, by_patches, by_positions, by_transforms;

}  // namespace pyinterp::cpu::convolution
