"""Tensors whose values are computed only if read, so that a pullback needs no forward pass."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._device import HOST, as_array, zeros
from .dtypes import DType, Value
from .memory import Array, Memory
from .tensor import Tensor, device_of
from .trace import Links


@dataclass(frozen=True, slots=True)
class ShapeDtype:
    """An array without its values."""

    shape: tuple[int, ...]
    dtype: DType
    device: str = HOST

    @classmethod
    def of(cls, x: Value) -> ShapeDtype:
        return cls(x.shape, x.dtype, device_of(x))

    def stand_in(self) -> Array:
        """Return zeros that take no memory."""
        return np.broadcast_to(zeros((), self.dtype, self.device), self.shape)


class Deferred(Tensor):
    """A Tensor that passes on its laziness to every operation that ca ShapeDtype its result."""

    __slots__ = ("_compute", "_computed", "shape_dtype")
    _computed: Array

    def __init__(
        self, shape_dtype: ShapeDtype, compute: Callable[[], Value] | None, links: Links
    ) -> None:
        self.shape_dtype = shape_dtype
        self._compute = compute
        self._links = links
        self._memory = Memory(exposed=False)

    @classmethod
    def holding(cls, value: Array, links: Links) -> Deferred:
        """Wrap an array that will not change while a tape refers to it."""
        result = cls(ShapeDtype.of(value), None, links)
        result._computed = value
        return result

    @property
    def is_pending(self) -> bool:
        return self._compute is not None

    @property
    def _value(self) -> Array:  # type: ignore[override]
        if self._compute is not None:
            self._computed, self._compute = as_array(self._compute()), None
        return self._computed

    @property
    def shape(self) -> tuple[int, ...]:
        return self.shape_dtype.shape

    @property
    def dtype(self) -> DType:
        return self.shape_dtype.dtype

    @property
    def device(self) -> str:
        return self.shape_dtype.device

    def __len__(self) -> int:
        return self.shape[0]

    def _relinked(self, links: Links) -> Tensor:
        return Deferred(self.shape_dtype, lambda: self._value, links)
