"""The operators inside PyTorch's autograd and `torch.func`."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from .._bridge import batching, evaluation, stages
from .._bridge.call import Call
from .._bridge.framework import Framework, as_numpy
from .._bridge.operations import OPERATIONS
from .._bridge.shapes import as_tuple
from ..autograd import Outline
from ..ops import arguments, arrays
from . import _layouts
from ._memory import numpy_dtype, torch_dtype
from ._operators import LIBRARY, OPERATORS, OPERATORS_INTO, with_call

Tensors = Sequence[torch.Tensor]

_TRACED = (torch.Tensor, torch.SymInt, torch.SymFloat)


def _run(call: Call, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
    with torch._C._AutoDispatchBelowAutograd():
        return tuple(OPERATORS[call.name](tensors, call.settings, call.lengths, call.pullbacks))


def _remember(ctx: Any, call: Call, tensors: Tensors, outputs: Tensors) -> None:
    """Keep what the needed gradients read, and only outlines of the rest."""
    ctx.set_materialize_grads(False)
    ctx.call, needed = call, ctx.needs_input_grad[1:]
    reads = call.reads(needed)
    ctx.save_for_backward(*itertools.compress(tensors, reads))
    ctx.unread = [
        None if read else TORCH.outline(x) for x, read in zip(tensors, reads, strict=True)
    ]
    ctx.save_for_forward(*tensors)  # PyTorch lets go of these when the call returns.
    ctx.outputs = list(map(TORCH.outline, outputs))


def _is_asked_for(node: Any) -> bool:
    """Tell whether this backward pass uses what it sends to a node."""
    try:
        return bool(torch._C._will_engine_execute_node(node))
    except RuntimeError:  # It does not answer for a leaf that `autograd.grad` returns.
        return True


class _Differentiated(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, call: Call, *tensors: torch.Tensor) -> Tensors:
        outputs = _run(call, *tensors)
        _remember(ctx, call, tensors, outputs)
        return outputs

    @staticmethod
    def backward(ctx: Any, *cotangents: torch.Tensor | None) -> tuple[Any, ...]:
        are_given = [cotangent is not None for cotangent in cotangents]
        edges = zip(ctx.needs_input_grad[1:], ctx.next_functions, strict=True)
        needed = [need and _is_asked_for(node) for need, (node, _) in edges]
        if not (any(are_given) and any(needed)):
            return (None,) * len(ctx.needs_input_grad)
        saved = iter(ctx.saved_tensors)
        inputs = [next(saved) if outline is None else outline for outline in ctx.unread]
        given = list(itertools.compress(cotangents, are_given))
        pullback = ctx.call.giving(are_given).pullback(needed, inputs, given)
        gradients = iter(TORCH.apply(*pullback))
        return None, *(next(gradients) if need else None for need in needed)

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: torch.Tensor | None) -> tuple[Any, ...]:
        needed = [tangent is not None for tangent in tangents]
        TORCH.check_gradients(ctx.call, TORCH.outline(ctx.saved_tensors[0]), needed)
        if arrays.is_integer(ctx.outputs[0].dtype):
            return (None,)
        return tuple(TORCH.apply(*ctx.call.pushforward(ctx.saved_tensors, tangents, ctx.outputs)))


class _Transformed(_Differentiated):
    """The same in the form that `torch.func` needs, whose `apply` is slower."""

    forward: Any = staticmethod(_run)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        _remember(ctx, inputs[0], inputs[1:], output)

    @staticmethod
    def vmap(info: Any, in_dims: tuple[Any, ...], call: Call, *tensors: torch.Tensor) -> Any:
        members = zip(tensors, in_dims[1:], strict=True)
        if info.batch_size:  # Errors should speak of the shapes that the user sees.
            TORCH.check(call, [x if axis is None else x.select(axis, 0) for x, axis in members])
        outputs, axes = batching.apply_batched(TORCH, call, tensors, in_dims[1:], info.batch_size)
        return tuple(outputs), tuple(axes)


def _gives_floats(call: Call, data: torch.Tensor) -> bool:
    return not arrays.is_integer(evaluation.result_dtype(call, TORCH.outline(data)))


def _stand_in(x: Outline) -> torch.Tensor:
    return torch.zeros((), dtype=torch_dtype(x.dtype), device=x.device).expand(x.shape)


def _needs(tensors: Tensors) -> list[bool]:
    is_enabled = torch.is_grad_enabled()
    return [is_enabled and x.requires_grad for x in tensors]


def _has_tangent(x: torch.Tensor) -> bool:
    if x.layout is not torch.strided or torch.compiler.is_exporting():
        return False  # An exported graph would keep the question as a node.
    # `forward_ad.unpack_dual` does not see a dual level that compiled code has entered.
    return torch._unpack_dual(x, 0)[1] is not None


def _record(call: Call, tensors: Tensors) -> Tensors:
    needed = _needs(tensors)
    if any(needed):
        TORCH.check_gradients(call, TORCH.outline(tensors[0]), needed)
        if stages.has_stages(call, needed) and _gives_floats(call, tensors[0]):
            return (stages.in_stages(TORCH, call, tensors),)
    outputs: Tensors
    if torch._C._are_functorch_transforms_active():
        outputs = _Transformed.apply(call, *tensors)
    elif any(needed) or any(map(_has_tangent, tensors)):
        outputs = _Differentiated.apply(call, *tensors)
    else:
        outputs = _run(call, *tensors)
    return outputs


def _is_traced(x: Any) -> bool:
    if isinstance(x, list | tuple):
        return any(map(_is_traced, x))
    return isinstance(x, _TRACED)


def _as_tensor(name: str, x: Any, device: torch.device | str) -> torch.Tensor:
    """A list may hold tensors or symbols, as a matrix made from an angle or a length does."""
    if isinstance(x, torch.Tensor):
        return x.to(device)
    if isinstance(x, _TRACED):
        return torch.scalar_tensor(x, dtype=torch.float64, device=device)
    if not _is_traced(x):
        return torch.tensor(as_numpy(name, x), device=device)
    items = [_as_tensor(name, item, device) for item in x]
    if any(item.shape != items[0].shape for item in items):
        shapes = [tuple(item.shape) for item in items]
        raise ValueError(f"{name} is not a regular array: it has items of the shapes {shapes}")
    return torch.stack(items)


class _Torch(Framework):
    module = "pyinterp.torch"
    xp = torch
    detached = "tensor.detach()"

    def as_arrays(self, operands: dict[str, Any]) -> list[torch.Tensor]:
        tensors: list[torch.Tensor] = []
        for name, x in operands.items():
            if not isinstance(x, torch.Tensor):
                if not tensors:
                    raise TypeError(f"{name} must be a torch.Tensor, not {type(x).__name__}")
                device = "cpu" if name == "matrix" else tensors[0].device  # Where it is read.
                x = _as_tensor(name, x, device)
            tensors.append(x)
        return tensors

    def as_dtype(self, dtype: Any) -> np.dtype[Any]:
        if isinstance(dtype, torch.dtype):
            return numpy_dtype(dtype)
        return arrays.checked_dtype("dtype", dtype)

    def lengths(self, name: str, value: Any) -> Any:
        if isinstance(value, torch.SymInt):
            return value
        if isinstance(value, tuple | list) and torch.SymInt in map(type, value):
            return tuple(
                n if type(n) is torch.SymInt else arguments.integer(name, n) for n in value
            )
        lengths = arguments.integers(name, value)
        if lengths and max(map(abs, as_tuple(lengths))) >= 2**63:
            raise ValueError(f"{name} must have lengths of at most 2**50, not {value!r}")
        return lengths

    def constant(self, value: Any) -> Any:
        """Compiled code is made for one value of each setting, and guards on it."""
        if isinstance(value, tuple | list):
            return tuple(map(self.constant, value))
        if isinstance(value, torch.SymInt):
            return int(value)
        if isinstance(value, torch.SymBool):
            return bool(value)
        return float(value) if isinstance(value, torch.SymFloat) else value

    def outline(self, x: torch.Tensor) -> Outline:
        return Outline(tuple(x.shape), numpy_dtype(x.dtype), str(x.device))

    def cast(self, x: torch.Tensor, dtype: np.dtype[Any]) -> torch.Tensor:
        return x.to(torch_dtype(dtype))

    def check(self, call: Call, inputs: Tensors) -> None:
        _layouts.check(call, inputs)

    def apply(self, call: Call, inputs: Sequence[torch.Tensor | Outline]) -> Tensors:
        return _record(call, [_stand_in(x) if isinstance(x, Outline) else x for x in inputs])

    def apply_into(self, call: Call, inputs: Tensors, out: torch.Tensor) -> torch.Tensor:
        if not isinstance(out, torch.Tensor):
            raise TypeError(f"out must be a torch.Tensor, not {type(out).__name__}")
        tensors = (*inputs, out)
        if any(_needs(tensors)) or any(map(_has_tangent, tensors)):
            raise TypeError(
                "out cannot be used with a tensor that has a gradient: it would be lost"
            )
        torch.autograd.graph.increment_version(out)
        OPERATORS_INTO[call.name](inputs, call.settings, call.lengths, out)
        return out

    def map(self, function: Callable[[Tensors], Tensors], batches: Tensors) -> Tensors:
        if len(batches[0]) == 0:
            return [
                y[None][:0]
                for y in function([batch.sum(0, dtype=batch.dtype) for batch in batches])
            ]
        members = zip(*(batch.unbind() for batch in batches), strict=True)
        return [torch.stack(each) for each in zip(*map(function, members), strict=True)]

    def entry(self) -> Callable[..., Any]:
        return _enter


def _enter(name: str, /, *args: Any, **kwargs: Any) -> torch.Tensor:
    return TORCH.run(name, *args, **kwargs)


TORCH: Framework = _Torch()

# Dynamo then leaves it to AOTAutograd, which traces down to the operators.
torch.compiler.allow_in_graph(_enter)
for _name in OPERATIONS:
    LIBRARY.impl(_name, with_call(_name, lambda *a: list(_record(*a))), "Autograd")
