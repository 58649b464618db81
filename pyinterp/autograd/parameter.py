"""A Tensor that every tape watches, and whose values can be replaced."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from itertools import count
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from .._device import HOST, DeviceArray, moved, registry
from .._intake import as_plain
from .dtypes import DType, Value, is_differentiable
from .memory import Array, Memory
from .tensor import Tensor, device_of
from .trace import Trace, open_traces

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

# Orders the uses of Parameters, in all threads.
clock = count(1)
# The living Parameters that a tape has recorded, by identity.
_recorded: weakref.WeakValueDictionary[int, Parameter] = weakref.WeakValueDictionary()


class Parameter(Tensor):
    """Values to be learned, which every tape watches without being asked.

    While a tape is open in this thread, computing with a Parameter gives Tensors. At other times
    it gives arrays, and ``np.asarray`` gives a copy of its values.

    Parameters
    ----------
    values
        Real floats, which are copied. They fix the shape and the dtype, and give the device.

    Examples
    --------
    >>> from pyinterp import Tape
    >>> gain = Parameter([1.0, 2.0])
    >>> with Tape() as tape:
    ...     loss = (gain * gain).sum()
    >>> gain.assign(gain - 0.25 * tape.gradient(loss, gain))
    >>> gain
    Parameter([0.5, 1. ], dtype=float64)
    """

    __slots__ = ("_last_recorded",)

    def __init__(self, values: ArrayLike | Tensor) -> None:
        array = _as_array(values)
        if not is_real_float(array.dtype):
            raise TypeError(
                f"a Parameter holds real floats, not {array.dtype}; "
                "convert them first, as in values.astype(np.float32)"
            )
        # No array is written once it is in place, so tapes keep it with no copy and no checksum.
        value = _read_only(array.astype(array.dtype.newbyteorder("=")))
        super().__init__(value, {}, Memory(exposed=False, saved=True))
        self._last_recorded = 0

    def assign(self, values: ArrayLike | Tensor) -> None:
        """Replace the values. What a tape has already recorded keeps the old ones.

        Parameters
        ----------
        values
            Real numbers in this Parameter's shape. They are copied to its device, and rounded to
            its dtype.

        Examples
        --------
        >>> gain = Parameter(np.zeros(2, np.float32))
        >>> gain.assign([1, 2])
        >>> np.asarray(gain)
        array([1., 2.], dtype=float32)
        """
        array = _as_array(values)
        if array.shape != self.shape:
            raise ValueError(f"values has shape {array.shape}, but must have shape {self.shape}")
        if not (is_real_float(array.dtype) or array.dtype.kind in "iu"):
            raise TypeError(f"values must be real numbers, not {array.dtype}")
        value = np.empty_like(self._value)
        if self.device != device_of(array):
            array = moved(array.astype(self.dtype), self.device)
        value[...] = array
        self._value = _read_only(value)
        for trace in open_traces():
            trace.note_assignment(self)

    def _as_operand(self) -> Value:
        if not (traces := open_traces()):
            return self._value
        if not self._last_recorded:
            _recorded[id(self)] = self
        self._last_recorded = next(clock)
        return self._leaf_of(*traces)

    def _leaf_of(self, *traces: Trace) -> Tensor:
        """Return the present values, as a Tensor that is this Parameter to these traces."""
        links = {trace.key: trace.position_of(self) for trace in traces}
        return Tensor(self._value, links, self._memory)

    def _is_recorded(self) -> bool:
        return bool(open_traces())

    def _refuse_writing(self, *operands: Any) -> NoReturn:
        raise TypeError("a Parameter can't be changed in place; call parameter.assign(values)")

    # Python would otherwise take `p -= step` as rebinding `p`, and nothing would be learned.
    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ipow__ = __imatmul__ = _refuse_writing
    __setitem__ = _refuse_writing

    def __reduce__(self) -> tuple[type[Parameter], tuple[Array]]:  # type: ignore[override]
        return type(self), (moved(self._value, HOST),)

    def __copy__(self) -> Parameter:
        return type(self)(self._value)


def recorded_since(time: int) -> list[Parameter]:
    """Return the Parameters that a tape has seen in use since `clock` gave `time`."""
    living = (reference() for reference in _recorded.valuerefs())
    return [each for each in living if each is not None and each._last_recorded > time]


def move_parameters(parameters: Sequence[Parameter], device: str) -> None:
    """Keep their values on `device` from now on. All of them move, or none."""
    name = registry.full_name(device)
    values = [_read_only(moved(parameter._value, name)) for parameter in parameters]
    for parameter, value in zip(parameters, values, strict=True):
        parameter._value = value


def is_real_float(dtype: DType) -> bool:
    return is_differentiable(dtype) and dtype.kind != "c"


def _as_array(values: Value) -> Array:
    if isinstance(values, Tensor):
        values._refuse_while_recording("a Parameter's values", "pass tensor.numpy()")
        return values._value
    array: Array = as_plain("values", values)
    return array


def _read_only(array: Array) -> Array:
    if isinstance(array, DeviceArray):
        return np.broadcast_to(array, array.shape)
    array.flags.writeable = False
    return array
