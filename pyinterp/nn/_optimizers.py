"""Gradient descent on Parameters, by PyTorch's formulas."""

from __future__ import annotations

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from .._device import HOST, moved
from ..autograd import Parameter, ShapeDtype, Tensor, device_of
from ..autograd.dtypes import Value, accumulator, cast, widen
from ..autograd.gradient import Gradient
from ..autograd.parameter import is_real_float
from ..autograd.tensor import values_of
from ..ops import arguments, arrays
from ..ops.arrays import Array
from ._copies import Restoration, is_in_module
from ._state import check_mapping, checked_state


class _Optimizer(ABC):
    # The arguments after `parameters`. Each is kept under its name, after an underscore.
    _SETTINGS: ClassVar[tuple[str, ...]]
    _restoration: Restoration | None = None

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
        if self._restoration is not None:
            self._restoration.check(self._parameters)
        rounded, unrounded, moments = [], [], []
        for index, (parameter, gradient) in enumerate(zip(self._parameters, checked, strict=True)):
            value = self._precise_value(index)
            if self._weight_decay:
                gradient = gradient + self._weight_decay * value
            earlier = _moved_state(self._moments[index], parameter.device)
            direction, moment = self._direction(gradient, earlier)
            value = value - self._lr * direction
            rounded.append(cast(value, parameter.dtype))
            # NumPy 1 computes scalars in float64, which a stored state would not keep.
            kept = functools.partial(cast, dtype=accumulator(parameter.dtype))
            unrounded.append(kept(value) if _is_half(parameter) else None)
            moments.append(_each(kept, moment))

        for parameter, value in zip(self._parameters, rounded, strict=True):
            parameter.assign(value)
        self._unrounded, self._moments = unrounded, moments
        self._steps += 1

    def state_dict(self) -> dict[str, Array]:
        """Return all that resuming needs besides the Parameters: settings, step count and averages.

        Returns
        -------
        dict of ndarray
            C-ordered copies on the host, which `numpy.savez` or safetensors can store. What belongs
            to a Parameter starts with its index, as in ``"0.exp_avg"``.

        Examples
        --------
        >>> list(Adam([Parameter([1.0])]).state_dict())
        ['step', 'lr', 'betas', 'eps', 'weight_decay', '0.exp_avg', '0.exp_avg_sq']
        """
        state = {"step": np.array(self._steps, np.int64)}
        state |= {name: np.array(getattr(self, f"_{name}")) for name in self._SETTINGS}
        for index, parameter in enumerate(self._parameters):
            moments = self._moments[index]
            values = list(moments) if isinstance(moments, tuple) else [moments]
            kept = dict(zip(self._moment_names(), values, strict=False))
            if _is_half(parameter):
                kept["float32"] = self._precise_value(index)
            for name, shape_dtype in self._shape_dtypes(index).items():
                value = kept.get(name)
                value = np.zeros(shape_dtype.shape) if value is None else moved(value, HOST)
                state[f"{index}.{name}"] = np.array(value, shape_dtype.dtype, order="C")
        return state

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Take over the settings, step count and averages. If this raises, nothing has changed.

        Parameters
        ----------
        state_dict
            What `state_dict` gave for this kind of optimiser, with Parameters of the same shapes
            and dtypes in the same order, or an open ``.npz`` file of it.

        Examples
        --------
        >>> optimizer = SGD([Parameter([1.0])])
        >>> optimizer.load_state_dict(SGD([Parameter([1.0])], lr=0.5).state_dict())
        >>> optimizer.lr
        0.5
        """
        check_mapping(state_dict)
        scalars = ("step", *self._SETTINGS)
        given = {
            name: np.asarray(state_dict[name]).tolist() for name in scalars if name in state_dict
        }
        steps = arguments.integer("state_dict['step']", given.pop("step", 0))
        arguments.not_negative("state_dict['step']", steps)
        loaded = self._with_settings(given)
        names = [loaded._shape_dtypes(index) for index in range(len(self._parameters))]
        wanted = {f"{i}.{name}": each for i, own in enumerate(names) for name, each in own.items()}
        state = checked_state(state_dict, wanted, "the optimiser", scalars)

        for index in range(len(self._parameters)):
            moments = tuple(state[f"{index}.{name}"].copy() for name in loaded._moment_names())
            if steps and moments:
                loaded._moments[index] = moments if len(moments) > 1 else moments[0]
            if (unrounded := state.get(f"{index}.float32")) is not None:
                loaded._unrounded[index] = unrounded.copy()
        vars(self).update(vars(loaded), _steps=steps)

    def _shape_dtypes(self, index: int) -> dict[str, ShapeDtype]:
        """Describe the arrays that are kept for one Parameter."""
        parameter = self._parameters[index]
        names = [*self._moment_names(), *["float32"] * _is_half(parameter)]
        return dict.fromkeys(names, ShapeDtype(parameter.shape, accumulator(parameter.dtype)))

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self) | {
            name: _moved_state(vars(self)[name], HOST) for name in ("_moments", "_unrounded")
        }
        earlier = state.pop("_restoration", None)
        state["_were_in_modules"] = [
            is_in_module(parameter) or (earlier is not None and earlier.was_in_module(index))
            for index, parameter in enumerate(self._parameters)
        ]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._restoration = Restoration(vars(self).pop("_were_in_modules", None))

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
    def _with_settings(self, settings: dict[str, Any]) -> _Optimizer:
        """Return a new optimiser of the same Parameters, which checks the settings."""

    @abstractmethod
    def _moment_names(self) -> tuple[str, ...]:
        """Return PyTorch's names for the moments. Only two or more are kept as a tuple."""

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

    _SETTINGS = ("lr", "momentum", "dampening", "weight_decay", "nesterov")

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

    def _with_settings(self, settings: dict[str, Any]) -> SGD:
        return SGD(self._parameters, **settings)

    def _moment_names(self) -> tuple[str, ...]:
        return ("momentum_buffer",) if self._momentum else ()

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

    _SETTINGS = ("lr", "betas", "eps", "weight_decay")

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

    def _with_settings(self, settings: dict[str, Any]) -> Adam:
        return Adam(self._parameters, **settings)

    def _moment_names(self) -> tuple[str, ...]:
        return "exp_avg", "exp_avg_sq"

    def _direction(self, gradient: Value, moments: Any) -> tuple[Value, Any]:
        (beta1, beta2), count = self._betas, self._steps + 1
        mean, mean_square = moments or (0.0, 0.0)
        mean = beta1 * mean + (1 - beta1) * gradient
        mean_square = beta2 * mean_square + (1 - beta2) * gradient * gradient
        # The averages start at zero, and dividing by 1 - beta**count removes that bias.
        root = np.sqrt(mean_square) / math.sqrt(1 - beta2**count) + self._eps
        return mean / (1 - beta1**count) / root, (mean, mean_square)


def _is_half(parameter: Parameter) -> bool:
    return parameter.dtype.itemsize == 2


def _moved_state(state: Any, device: str) -> Any:
    """State follows a Parameter that has moved since the last step."""
    return _each(functools.partial(moved, device=device), state)


def _each(function: Callable[[Value], Value], state: Any) -> Any:
    if isinstance(state, tuple | list):
        return tuple(_each(function, each) for each in state)
    return None if state is None else function(state)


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
    if (
        isinstance(gradient, Tensor)
        and not isinstance(gradient, Gradient)
        and gradient._is_recorded()
    ):
        raise TypeError(
            f"{name} is a Tensor that a tape is recording, but a step has no gradient;"
            " step after that tape has closed, or pass tensor.numpy()"
        )
    return cast(values_of(gradient), accumulator(parameter.dtype))
