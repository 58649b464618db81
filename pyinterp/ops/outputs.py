"""Checks of an `out` array: that it can take the result, and shares no memory with an input."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._device import DeviceArray
from .._intake import PLAIN, Metadata, is_masked_array, read
from ..autograd import Tensor, has_tensor
from .arguments import memoized
from .arrays import Array, checked_dtype


def dtype_with_out(dtype: DTypeLike | None, out: Any, metadata: Metadata = PLAIN) -> np.dtype[Any]:
    if metadata.traits.is_masked:
        if not is_masked_array(out):
            raise TypeError(
                "out must be a masked array, as x has a mask or a no-data value, not"
                f" {type(out).__name__}"
            )
    elif not isinstance(out, (np.ndarray, DeviceArray)) or read("out", out)[1].traits.is_masked:
        raise TypeError(
            f"out must be a NumPy array without a mask or a DeviceArray, not {type(out).__name__}"
        )
    unit = None if type(out) is np.ndarray else read("out", out)[1].unit
    if unit is not None and (metadata.unit is None or unit.unit != metadata.unit.unit):
        raise TypeError(f"out has the unit {unit.unit}, which is not that of x")
    if dtype is not None and checked_dtype("dtype", dtype) != out.dtype:
        raise TypeError(f"dtype={np.dtype(dtype)} differs from the dtype of out, {out.dtype}")
    return checked_dtype("the dtype of out", out.dtype)


def check_out(out: Array, shape: tuple[int, ...], *inputs: Array | Tensor | None) -> None:
    if has_tensor(*inputs):
        raise TypeError("out cannot be used with a Tensor: the gradient would be lost")
    if out.shape != shape:
        raise ValueError(f"out has the shape {out.shape}, but the result has {shape}")
    check_writable("out", out)
    check_apart(out, *inputs)


def check_writable(name: str, out: Array) -> None:
    if not out.flags.writeable:
        raise ValueError(f"{name} is read-only; pass a writable array")
    if _may_overlap_itself(out.shape, out.strides, out.itemsize):
        raise ValueError(f"{name} has the strides {out.strides}, with which its items may overlap")


def check_apart(out: Array, *inputs: Any) -> None:
    if may_overlap(out, inputs):
        raise ValueError("out overlaps an input, which is never written; pass a separate array")


def may_overlap(out: Array, inputs: Iterable[Any]) -> bool:
    # Bounded effort: an overlap too hard to rule out counts as one.
    for x in inputs:  # noqa: SIM110, as a generator is slower
        if x is not None and np.may_share_memory(x, out, 100_000):  # type: ignore[arg-type]
            return True
    return False


@memoized
def _may_overlap_itself(shape: tuple[int, ...], strides: tuple[int, ...], item_size: int) -> bool:
    covered = item_size
    for stride, size in sorted(zip(map(abs, strides), shape, strict=True)):
        if size > 1 and stride < covered:
            return 0 not in shape
        covered += stride * (size - 1)
    return False
