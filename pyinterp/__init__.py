"""Fast, differentiable resampling for NumPy arrays."""

# In a checkout, this folder shadows the installed one, which holds the compiled module.
__path__ = __import__("pkgutil").extend_path(__path__, __name__)

from ._control import __version__, devices, get_num_threads, info, set_num_threads
from .autograd import Tape, Tensor, grad, jvp, value_and_grad, vjp
from .ops.interpolate import interpolate
from .ops.resize import resize
from .ops.upscale2d import upscale2d

__all__ = [
    "Tape",
    "Tensor",
    "__version__",
    "devices",
    "get_num_threads",
    "grad",
    "info",
    "interpolate",
    "jvp",
    "resize",
    "set_num_threads",
    "upscale2d",
    "value_and_grad",
    "vjp",
]
