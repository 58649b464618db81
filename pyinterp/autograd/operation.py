"""The one way to run an operation and record it on the tapes that follow its inputs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._device import HOST, DeviceArray, as_array, mixed_devices
from .deferred import Deferred, ShapeDtype
from .dtypes import Value, is_differentiable
from .gradient import Gradient
from .memory import Array, Borrowed, Memory, owner, should_borrow, snapshot
from .tensor import Tensor, as_array_or_tensor, has_tensor, values_of
from .trace import Backward, Node, Trace

# Stands for the operation's result in `reads`, and is its index in `saved`.
RESULT = -1

_ARRAYS: Any = (np.ndarray, DeviceArray)
_NUMBERS = (int, float, complex)

# What a rule reads in place of a value, and the check that it needs if it was not copied.
_Protected = tuple[Value, Borrowed | None]


def apply_operation(
    forward: Callable[..., Value],
    backward: Backward,
    inputs: Sequence[Value],
    reads: Sequence[Sequence[int]] = (),
    shape_dtype: Callable[[], ShapeDtype] | None = None,
) -> Value:
    """Run `forward` on the values of `inputs`, and record how to differentiate it.

    Parameters
    ----------
    forward
        Takes the inputs, with arrays in place of Tensors. Returns a new array or a view of one.
    backward
        ``backward(cotangent, needed, saved)`` returns a gradient for each input: None where it is
        zero or ``needed[i]`` is false. It must be linear in `cotangent`, be written in
        differentiable operations, write to none of its arguments, and take arrays only from
        `saved`, never from a closure. `cotangent` has the result's shape, but any strides and
        precision. Gradients are summed over broadcast axes and cast afterwards.
    inputs
        Tensors, array-likes, scalars or None.
    reads
        For each input, the positions of the inputs that its gradient reads, and `RESULT` if it
        reads the result. Only those are kept, as ``saved[position]``; the rest are None. One
        that the user can write to is copied or, over 32 MB on the host, checked for changes.
    shape_dtype
        Describes the result. If an input is `Deferred`, `forward` then waits until it is read.

    Returns
    -------
    Tensor or ndarray
        A Tensor if any input is one. A Parameter counts only while a tape is open.

    Examples
    --------
    >>> from pyinterp.autograd import grad
    >>> def backward(cotangent, needed, saved):
    ...     a, b, _ = saved
    ...     return cotangent * b if needed[0] else None, cotangent * a if needed[1] else None
    >>> def product(a, b):
    ...     return apply_operation(np.multiply, backward, (a, b), reads=([1], [0]))
    >>> grad(product)(2.0, 3.0)
    array(3.)
    """
    if not has_tensor(*inputs):
        return forward(*inputs)
    operands = list(map(as_operand, inputs))
    parents_by_trace = _find_parents(operands)
    if not parents_by_trace and not has_tensor(*operands):
        return forward(*operands)  # They were Parameters or Gradients, and no tape is open.
    if shape_dtype is not None and Deferred in map(type, operands):
        result: Tensor = Deferred(shape_dtype(), lambda: forward(*map(values_of, operands)), {})
    else:
        result = _as_result(forward(*map(values_of, operands)), operands)
        if Gradient in map(type, operands):
            result = Gradient.inherit(result, operands)
    protected: dict[int, _Protected] = {}  # By identity, so that `x * x` takes one snapshot.
    for trace, parents in parents_by_trace.items():
        saved: Sequence[Value] = ()
        borrowed: Sequence[Borrowed] = ()
        if reads and trace.is_open:
            saved, borrowed = _save([*operands, result], reads, parents, protected)
        node = Node(result.shape, result.dtype, parents, backward, saved, borrowed)
        result._links[trace.key] = trace.add(node)
    return result


def apply_unary(
    forward: Callable[[Value], Value], adjoint: Callable[..., Value], x: Value
) -> Value:
    """Apply a linear function, whose gradient needs nothing but the cotangent."""

    def backward(cotangent: Value, needed: Sequence[bool], saved: Sequence[Value]) -> tuple[Value]:
        return (adjoint(cotangent),)

    if type(x) is not Deferred:
        return apply_operation(forward, backward, (x,))
    if x.is_pending:
        return apply_operation(
            forward,
            backward,
            (x,),
            shape_dtype=lambda: ShapeDtype.of(forward(x.shape_dtype.stand_in())),
        )
    result = apply_operation(forward, backward, (x,))
    return Deferred.holding(result._value, result._links)


def identity(x: Value) -> Value:
    return x


def as_operand(x: Value) -> Value:
    if type(x) is Tensor or type(x) is np.ndarray:
        return x
    # Python's numbers stay as they are: as arrays they would promote float32 to float64.
    return x if x is None or isinstance(x, _NUMBERS) else as_array_or_tensor(x)


def _as_result(value: Value, operands: Sequence[Value]) -> Tensor:
    if type(value) is not np.ndarray:
        value = as_array(value)
        _check_scalars_stay_constant(value, operands)
    if not is_differentiable(value.dtype):
        raise TypeError(
            f"a result of dtype {value.dtype} can't carry a Tensor's gradient; "
            "ask for a float dtype, or use tensor.numpy()"
        )
    return Tensor(value, {}, _memory_of(value, operands))


def _find_parents(operands: Sequence[Value]) -> dict[Trace, list[int | None]]:
    """Return the operands' positions in each trace that follows any of them."""
    parents: dict[Trace, list[int | None]] = {}
    for slot, operand in enumerate(operands):
        if not isinstance(operand, Tensor):
            continue
        for key, position in operand._links.items():
            if (trace := key()) is None:
                continue
            if trace not in parents:
                trace.check_thread()
                parents[trace] = [None] * len(operands)
            parents[trace][slot] = position
    return parents


def _check_scalars_stay_constant(result: Value, operands: Sequence[Value]) -> None:
    """A device takes scalars from the host, but a gradient would not find its way back."""
    if type(result) is DeviceArray and len(operands) > 1:
        for x in operands:
            if isinstance(x, Tensor) and x.ndim == 0 and x.device == HOST:
                raise mixed_devices(result.device, HOST)


def _memory_of(result: Array, operands: Sequence[Value]) -> Memory:
    buffer = owner(result)
    for operand in operands:
        value = values_of(operand)
        if isinstance(value, _ARRAYS) and owner(value) is buffer:
            return operand._memory if isinstance(operand, Tensor) else Memory(exposed=True)
    return Memory(exposed=False)


def _save(
    values: Sequence[Value],
    reads: Sequence[Sequence[int]],
    parents: Sequence[int | None],
    protected: dict[int, _Protected],
) -> tuple[list[Value], tuple[Borrowed, ...]]:
    """Keep what the gradients of the followed inputs read, and nothing else."""
    saved: list[Value] = [None] * len(values)
    all_borrowed: tuple[Borrowed, ...] = ()
    for parent, slots in zip(parents, reads, strict=True):
        if parent is None:
            continue
        for slot in slots:
            value = values[slot]
            if id(value) not in protected:
                protected[id(value)] = protect(value)
            saved[slot], borrowed = protected[id(value)]
            if borrowed is not None and borrowed not in all_borrowed:
                all_borrowed += (borrowed,)
    return saved, all_borrowed


def protect(x: Value) -> _Protected:
    """Return `x` in a form that the user can't change unnoticed."""
    if isinstance(x, Tensor):
        if not x._memory.exposed:
            x._memory.saved = True
            return x, None
        value, borrowed = protect(x._value)
        memory = Memory(exposed=False, saved=True) if borrowed is None else x._memory
        return Tensor(value, x._links, memory), borrowed
    if not isinstance(x, _ARRAYS):
        return x, None
    if not should_borrow(x):
        return snapshot(x), None
    borrowed = Borrowed(x)
    return borrowed.array, borrowed
