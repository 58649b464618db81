"""Tape autograd over NumPy arrays. It knows NumPy's functions, and no operation of ours.

Operations join it through `apply_linear`, or through `apply_operation` if they have several inputs.
"""

from . import rules as rules  # Importing the rules registers them.
from .linear import LinearMap, apply_linear
from .masks import has_mask
from .operation import RESULT, apply_operation
from .parameter import Parameter
from .tape import Tape
from .tensor import Tensor
from .transforms import grad, jvp, value_and_grad, vjp

__all__ = [
    "RESULT",
    "LinearMap",
    "Parameter",
    "Tape",
    "Tensor",
    "apply_linear",
    "apply_operation",
    "grad",
    "has_mask",
    "jvp",
    "value_and_grad",
    "vjp",
]
