"""Convolutions as differentiable operations. The gradients of each are the other two."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core.convolution import WEIGHT, Convolution, ConvolvedAxis
from .._core.device import full
from ..autograd import Outline, Tensor, apply_operation, device_of
from ..autograd.dtypes import accumulator
from .arrays import ArrayOrTensor

# The gradient of each factor reads the other.
READS = ((1,), (0,), ())


def apply_convolution(job: Convolution, first: Any, second: Any, bias: Any = None) -> ArrayOrTensor:
    if not (isinstance(first, Tensor) or isinstance(second, Tensor) or isinstance(bias, Tensor)):
        return job.run(first, second, bias)
    dtypes: list[Any] = [None if x is None else accumulator(x.dtype) for x in (first, second, bias)]

    def backward(cotangent: Any, needed: Sequence[bool], saved: Sequence[Any]) -> Sequence[Any]:
        known = {job.result: cotangent, **dict(zip(job.factors, saved, strict=False))}

        def for_factor(slot: int) -> Any:
            rule = job._replace(result=job.factors[slot], dtype=dtypes[slot])
            return apply_convolution(rule, *(known[factor] for factor in rule.factors))

        return (
            for_factor(0) if needed[0] else None,
            for_factor(1) if needed[1] else None,
            _sum_for_each_channel(cotangent, dtypes[2]) if needed[2] else None,
        )

    def outline() -> Outline:
        return Outline(job.shapes[job.result], job.dtype, device_of(first))

    return apply_operation(job.run, backward, (first, second, bias), READS, outline)


def _sum_for_each_channel(fine: Any, dtype: Any) -> ArrayOrTensor:
    """A bias is the weight of one more input channel, which holds ones."""
    batch, channels, *spatial = fine.shape
    ones = np.broadcast_to(full((), 1, np.float32, device_of(fine)), (batch, 1, *spatial))
    shapes = ones.shape, fine.shape, (1, channels, *(1 for _ in spatial))
    job = Convolution(shapes, (ConvolvedAxis(1, 1, 0),) * len(spatial), WEIGHT, dtype)
    return apply_convolution(job, ones, fine).reshape(channels)
