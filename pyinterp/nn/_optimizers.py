"""Gradient descent on Parameters, by PyTorch's formulas."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._core.device import HOST, moved
from ..autograd import Parameter, Tensor, device_of
from ..autograd.dtypes import Value, accumulator, cast, widen
from ..autograd.parameter import is_real_float
from ..autograd.tensor import values_of
from ..ops import arguments, arrays


class _Optimizer(ABC):
    def __init__(self, parameters: Iterable[Parameter], lr: float, weight_decay: float) -> None:
        self._parameters = _checked_parameters(parameters)
        self.lr = lr
        self._weight_decay = arguments.not_negative("weight_decay", weight_decay)
        self._steps = 0
        self._moments: list[Any] = [None] * len(self._parameters)
        self._unrounded: list[Value] = [None] * len(self._parameters)

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """What `step` updates, in the order in which it takes their gradients."""
        return self._parameters

    @property
    def lr(self) -> float:
        """The learning rate. Assign to it for a schedule."""
        return self._lr

    @lr.setter
    def lr(self, value: float) -> None:
        self._lr = arguments.not_negative("lr", value)

    def step(self, gradients: Iterable[Value]) -> None:
        """Update every Parameter. If this raises, neither they nor the optimiser have changed.

        Parameters
        ----------
        gradients
            An array for each of `parameters`, as ``tape.gradient(loss, optimizer.parameters)``
            returns them.

        Examples
        --------
        >>> x = Parameter([1.0, 2.0])
        >>> SGD([x], lr=0.5).step([np.array([1.0, 1.0])])
        >>> x
        Parameter([0.5, 1.5], dtype=float64)
        """
        checked = _checked_gradients(gradients, self._parameters)
        rounded, unrounded, moments = [], [], []
        for index, (parameter, gradient) in enumerate(zip(self._parameters, checked, strict=True)):
            value = self._precise_value(index)
            if self._weight_decay:
                gradient = gradient + self._weight_decay * value
            earlier = _moved_state(self._moments[index], parameter.device)
            direction, moment = self._direction(gradient, earlier)
            value = value - self._lr * direction
            rounded.append(cast(value, parameter.dtype))
            unrounded.append(value if parameter.dtype.itemsize == 2 else None)
            moments.append(moment)

        for parameter, value in zip(self._parameters, rounded, strict=True):
            parameter.assign(value)
        self._unrounded, self._moments = unrounded, moments
        self._steps += 1

    def __getstate__(self) -> dict[str, Any]:
        on_host = {
            name: _moved_state(vars(self)[name], HOST) for name in ("_moments", "_unrounded")
        }
        return vars(self) | on_host

    def _precise_value(self, index: int) -> Value:
        """Keep halves in float32 between steps, or small updates would all be rounded away."""
        parameter = self._parameters[index]
        value = values_of(parameter)
        unrounded = _moved_state(self._unrounded[index], parameter.device)
        if unrounded is None:
            return widen(value)
        # Entries that were assigned or loaded since the last step start afresh.
        return np.where(cast(unrounded, value.dtype) == value, unrounded, widen(value))

    @abstractmethod
    def _direction(self, gradient: Value, moments: Any) -> tuple[Value, Any]:
        """Return what to subtract, before `lr`, and the next `moments`, which start as None."""


class SGD(_Optimizer):
    """Stochastic gradient descent, as `torch.optim.SGD`.

    Parameters
    ----------
    parameters
        The Parameters to update.
    lr
        The learning rate.
    momentum
        The share of the velocity that each step keeps.
    dampening
        The share of each gradient after the first that is left out of the velocity.
    weight_decay
        This times a Parameter is added to its gradient.
    nesterov
        Whether to look one step ahead. It needs momentum, and no dampening.

    Examples
    --------
    >>> from pyinterp import Tape
    >>> x = Parameter([4.0])
    >>> optimizer = SGD([x], lr=0.25)
    >>> with Tape() as tape:
    ...     loss = (x**2).sum()
    >>> optimizer.step(tape.gradient(loss, optimizer.parameters))
    >>> x
    Parameter([2.], dtype=float64)
    """

    def __init__(
        self,
        parameters: Iterable[Parameter],
        lr: float = 1e-3,
        momentum: float = 0.0,
        dampening: float = 0.0,
        weight_decay: float = 0.0,
        nesterov: bool = False,
    ) -> None:
        super().__init__(parameters, lr, weight_decay)
        self._momentum = arguments.not_negative("momentum", momentum)
        self._dampening = arguments.not_negative("dampening", dampening)
        self._nesterov = arguments.flag("nesterov", nesterov)
        if nesterov and (not momentum or dampening):
            raise ValueError(
                "nesterov=True needs a momentum above 0 and a dampening of 0,"
                f" not momentum={momentum} and dampening={dampening}"
            )

    def _direction(self, gradient: Value, moments: Any) -> tuple[Value, Any]:
        if not self._momentum:
            return gradient, None
        if moments is None:
            velocity = gradient.copy()  # The caller may reuse its array.
        else:
            velocity = self._momentum * moments + (1 - self._dampening) * gradient
        return gradient + self._momentum * velocity if self._nesterov else velocity, velocity


class Adam(_Optimizer):
    """Gradient descent scaled by running averages of the gradient, as `torch.optim.Adam`.

    Parameters
    ----------
    parameters
        The Parameters to update.
    lr
        The learning rate.
    betas
        The shares that each step keeps of the averages of the gradient and of its square.
    eps
        Added to the root of the latter.
    weight_decay
        This times a Parameter is added to its gradient.

    Examples
    --------
    >>> from pyinterp import Tape
    >>> x = Parameter([4.0])
    >>> optimizer = Adam([x], lr=0.5)
    >>> with Tape() as tape:
    ...     loss = (x**2).sum()
    >>> optimizer.step(tape.gradient(loss, optimizer.parameters))
    >>> x
    Parameter([3.5], dtype=float64)
    """

    def __init__(
        self,
        parameters: Iterable[Parameter],
        lr: float = 1e-3,
        betas: Sequence[float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(parameters, lr, weight_decay)
        if not arguments.is_sequence(betas):
            raise TypeError(f"betas must be a pair of numbers, not {betas!r}")
        self._betas = [arguments.finite("each of betas", beta) for beta in betas]
        if len(betas) != 2 or not all(0 <= beta < 1 for beta in self._betas):
            raise ValueError(f"betas must be two numbers, at least 0 and below 1, not {betas!r}")
        self._eps = arguments.not_negative("eps", eps)

    def _direction(self, gradient: Value, moments: Any) -> tuple[Value, Any]:
        (beta1, beta2), count = self._betas, self._steps + 1
        mean, mean_square = moments or (0.0, 0.0)
        mean = beta1 * mean + (1 - beta1) * gradient
        mean_square = beta2 * mean_square + (1 - beta2) * gradient * gradient
        # The averages start at zero, and dividing by 1 - beta**count removes that bias.
        root = np.sqrt(mean_square) / math.sqrt(1 - beta2**count) + self._eps
        return mean / (1 - beta1**count) / root, (mean, mean_square)


def _moved_state(state: Any, device: str) -> Any:
    """State follows a Parameter that has moved since the last step."""
    if isinstance(state, tuple | list):
        return tuple(_moved_state(each, device) for each in state)
    return None if state is None else moved(state, device)


def _checked_parameters(parameters: Iterable[Parameter]) -> tuple[Parameter, ...]:
    if isinstance(parameters, Tensor) or not isinstance(parameters, Iterable):
        raise TypeError(
            "parameters must be a list, such as module.parameters() returns,"
            f" not {type(parameters).__name__}"
        )
    indices: dict[Parameter, int] = {}
    for index, parameter in enumerate(parameters):
        if not isinstance(parameter, Parameter):
            kind = type(parameter).__name__
            raise TypeError(f"parameters[{index}] must be a Parameter, not {kind}")
        if (first := indices.setdefault(parameter, index)) != index:
            raise ValueError(f"parameters[{index}] is the same Parameter as parameters[{first}]")
    if not indices:
        raise ValueError("parameters is empty, so there is nothing to optimise")
    return tuple(indices)


def _checked_gradients(gradients: Iterable[Value], parameters: Sequence[Parameter]) -> list[Value]:
    if hasattr(gradients, "shape") or not isinstance(gradients, Iterable):
        raise TypeError(
            "gradients must be a list, such as tape.gradient(loss, optimizer.parameters) returns,"
            f" not {type(gradients).__name__}"
        )
    gradients = list(gradients)
    if len(gradients) != len(parameters):
        raise ValueError(f"there are {len(parameters)} parameters, but {len(gradients)} gradients")
    return [
        _checked_gradient(f"gradients[{index}]", gradient, parameter)
        for index, (gradient, parameter) in enumerate(zip(gradients, parameters, strict=True))
    ]


def _checked_gradient(name: str, gradient: Value, parameter: Parameter) -> Value:
    gradient = arrays.as_input(name, gradient)
    if not is_real_float(gradient.dtype):
        raise TypeError(f"{name} must hold real floats, not {gradient.dtype}")
    if gradient.shape != parameter.shape:
        raise ValueError(
            f"{name} has shape {gradient.shape}, but its parameter has {parameter.shape}"
        )
    if device_of(gradient) != parameter.device:
        raise ValueError(
            f"{name} is on {device_of(gradient)}, but its parameter is on {parameter.device}"
        )
    if isinstance(gradient, Tensor) and gradient._is_recorded():
        raise TypeError(
            f"{name} is a Tensor that a tape is recording, but a step has no gradient;"
            " step after that tape has closed, or pass tensor.numpy()"
        )
    return cast(values_of(gradient), accumulator(parameter.dtype))
