"""PyTorch on the dtypes that it lacks or is slow at."""

from collections.abc import Callable
from typing import Any


def through_float32(function: Callable[..., Any]) -> Callable[..., Any]:
    """Converts the tensors, and converts the result to the dtype of the first."""

    def converting(x: Any, *others: Any) -> Any:
        y = function(*map(_widened, (x, *others)))
        if not x.is_floating_point():
            y.round_().clamp_(0, 256 ** x.element_size() - 1)
        return y.to(x.dtype)

    return converting


def _widened(tensor: Any) -> Any:
    """A batch that repeats one item is converted only once."""
    if tensor.stride(0) == 0 and not tensor.requires_grad:
        return tensor[:1].float().expand_as(tensor)
    return tensor.float()
