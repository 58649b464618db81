"""Fast, differentiable resampling for NumPy arrays."""

# In a checkout, this folder shadows the installed one, which holds the compiled module.
__path__ = __import__("pkgutil").extend_path(__path__, __name__)

from . import nn
from ._control import (
    __version__,
    devices,
    get_num_threads,
    info,
    release_memory,
    set_num_threads,
    synchronize,
)
from ._core.device import DeviceArray
from .autograd import Tape, Tensor, grad, jvp, value_and_grad, vjp
from .ops.affine_grid import affine_grid
from .ops.conv_transpose import conv_transpose1d, conv_transpose2d, conv_transpose3d
from .ops.grid_sample import grid_sample
from .ops.interpolate import interpolate
from .ops.resize import resize
from .ops.sample import sample
from .ops.splat import splat
from .ops.to_device import from_dlpack, to_device
from .ops.upscale2d import upscale2d
from .ops.warp import warp

__all__ = [
    "DeviceArray",
    "Tape",
    "Tensor",
    "__version__",
    "affine_grid",
    "conv_transpose1d",
    "conv_transpose2d",
    "conv_transpose3d",
    "devices",
    "from_dlpack",
    "get_num_threads",
    "grad",
    "grid_sample",
    "info",
    "interpolate",
    "jvp",
    "nn",
    "release_memory",
    "resize",
    "sample",
    "set_num_threads",
    "splat",
    "synchronize",
    "to_device",
    "upscale2d",
    "value_and_grad",
    "vjp",
    "warp",
]
