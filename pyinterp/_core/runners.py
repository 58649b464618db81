"""Ways of running a plan that the separable engine and the prefilter share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._device import device_of, empty_with
from .._layout import Layout
from . import native

# What is left of a call once its plan is made. It takes the input, `out` or None, and any masks.
Runner = Callable[..., NDArray[Any]]


def on_device(
    plan: Callable[[], native.ResizePlan | native.PrefilterPlan], target: Layout, device: str
) -> Runner:
    def queue(x: Any, out: Any) -> Any:
        # A result that cannot be allocated fails before its tables are built.
        out = empty_with(target, device) if out is None else out
        plan().queue(x, out)
        return out

    return queue


def on_parts(run_part: Callable[[Any, Any, float], Any], target: Layout, fill: complex) -> Runner:
    """Treat real and imaginary parts apart, where they cannot be two channels of one run.

    `run_part` takes that part of the input, of the result and of the fill value.
    """

    def run(x: NDArray[Any], out: Any) -> Any:
        out = empty_with(target, device_of(x)) if out is None else out
        run_part(x.real, out.real, fill.real)
        if out.dtype.kind == "c":
            imag = x.imag if x.dtype.kind == "c" else np.broadcast_to(np.float32(0), x.shape)
            run_part(imag, out.imag, fill.imag)
        return out

    return run
