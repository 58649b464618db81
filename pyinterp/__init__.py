"""Fast, differentiable resampling for NumPy arrays."""

# In a checkout, this folder shadows the installed one, which holds the compiled module.
__path__ = __import__("pkgutil").extend_path(__path__, __name__)

import importlib as _importlib
import typing as _typing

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

# Loaded on first use. They stay out of `__all__`, where `import *` would hide their namesakes.
_FRONT_ENDS = ("ndimage", "onnx")

if _typing.TYPE_CHECKING:
    from . import ndimage as ndimage
    from . import onnx as onnx
else:

    def __getattr__(name: str) -> object:
        if name not in _FRONT_ENDS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return _importlib.import_module(f".{name}", __name__)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_FRONT_ENDS})
