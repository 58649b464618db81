"""SciPy's `output` argument: a dtype, its name, or an array."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from .._device import common_device, empty
from .._layout import Layout, Shape
from ..autograd import Tensor, device_of, has_tensor, values_of
from ..ops import arrays, outputs
from ..ops.arrays import Array, ArrayOrTensor
from ._inputs import as_numbers, supported_dtype


class Output:
    __slots__ = ("array", "dtype", "shape")

    def __init__(self, shape: Shape, dtype: np.dtype[Any], array: Array | None = None) -> None:
        self.shape, self.dtype, self.array = shape, dtype, array

    def write(self, run: Callable[[Array | None], Any], *inputs: Any) -> ArrayOrTensor:
        """Return `run(out)`, which reads `inputs` and allocates its result if `out` is None."""
        out = self.array
        if has_tensor(*inputs):
            if out is not None:
                raise TypeError("output cannot be an array with a Tensor: it holds no gradient")
            if arrays.is_integer(self.dtype):
                raise TypeError(
                    f"a result of {self.dtype} has no gradient; with a Tensor, pass a float output="
                )
            result = run(None)
            return (
                result
                if _is_in_c_order(values_of(result))
                else result.flatten().reshape(self.shape)
            )
        if out is None:
            # The engines keep the input's memory order, and SciPy's callers expect C's.
            x = inputs[0]
            return run(None if _is_in_c_order(x) else empty(self.shape, self.dtype, device_of(x)))
        common_device(inputs[0], out)
        if outputs.may_overlap(out, inputs):
            out[...] = run(None)
        else:
            run(out)
        return out


def _is_in_c_order(x: Any) -> bool:
    if type(x) is np.ndarray and x.flags.c_contiguous:
        return True
    return Layout.of(x).memory_order() == list(range(x.ndim))


def is_dtype(output: Any) -> bool:
    return output is None or isinstance(output, (type, np.dtype, str))


def checked_output(output: Any, source: np.dtype[Any], shape: Shape) -> Output:
    """Call it from the public function itself, so that a warning points at the user's line."""
    if output is None:
        return Output(shape, source if source.isnative else source.newbyteorder())
    array = None if is_dtype(output) else _checked_array(output, shape)
    dtype = arrays.as_dtype("output", output) if array is None else array.dtype
    supported_dtype("output", dtype)
    if isinstance(output, str) and dtype.kind == "b":
        raise RuntimeError(f"output={output!r} must name a numeric dtype; pass bool itself")
    if source.kind == "c" and dtype.kind != "c":
        if array is not None or isinstance(output, str):
            raise RuntimeError(f"output must be complex for {source} input, not {dtype}")
        dtype = np.promote_types(dtype, np.complex64)
        # Filters for SciPy's warning match these words.
        warnings.warn("promoting specified output dtype to complex", stacklevel=3)
    return Output(shape, dtype, array)


def _checked_array(output: Any, shape: Shape) -> Array:
    if isinstance(output, Tensor):
        raise TypeError("output must be a dtype or an array, not a Tensor, which is never written")
    array: Array = as_numbers("output", output)
    if array.shape != shape:
        raise RuntimeError(f"output has the shape {array.shape}, but the result has {shape}")
    outputs.check_writable("output", array)
    return array
