"""The base of all layers: it finds Parameters among its attributes, and names them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from ..autograd import Parameter
from ..autograd.parameter import move_parameters
from ..ops.arrays import Array
from ._copies import note_in_module
from ._members import Holder, find_parameters, held_parameters
from ._state import checked_state, untied

_Module = TypeVar("_Module", bound="Module")


class Module(Holder):
    """A function with Parameters. Subclass it, set attributes, and define `forward`.

    Parameters and Modules are found in attributes, and in lists, tuples and dicts there. They get
    the names that PyTorch gives with its ``ModuleList`` and ``ModuleDict``. One that is held only
    by another container, such as a set or a dataclass, is an error.

    Examples
    --------
    >>> class Gain(Module):
    ...     def __init__(self):
    ...         self.gain = Parameter([2.0])
    ...     def forward(self, x):
    ...         return self.gain * x
    >>> Gain()(np.array([1.0, 2.0]))
    array([2., 4.])
    """

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """Compute the result of calling this module. A subclass defines it.

        Parameters
        ----------
        *args, **kwargs
            The arguments of the call.

        Returns
        -------
        object
            What the call returns.

        Examples
        --------
        >>> class Negate(Module):
        ...     def forward(self, x):
        ...         return -x
        >>> Negate()(2)
        -2
        """
        raise NotImplementedError(f"{type(self).__name__} must define forward")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.forward(*args, **kwargs)

    def __setattr__(self, name: str, value: Any) -> None:
        # An array in a Parameter's place would be neither trained nor saved.
        if isinstance(vars(self).get(name), Parameter) and not isinstance(value, Parameter | None):
            raise TypeError(
                f"{name} is a Parameter, so it can't be replaced by {type(value).__name__};"
                f" call {name}.assign(values)"
            )
        super().__setattr__(name, value)

    def __setstate__(self, state: Any) -> None:
        if hasattr(super(), "__setstate__"):  # That of a subclass's other base.
            super().__setstate__(state)  # type: ignore[misc]
        else:
            attributes, slots = state if isinstance(state, tuple) else (state, {})
            vars(self).update(attributes or {})
            for name, value in slots.items():
                setattr(self, name, value)
        note_in_module(held_parameters(self))

    def named_parameters(self) -> list[tuple[str, Parameter]]:
        """Return each Parameter once, with its name, in the order of `state_dict`.

        Returns
        -------
        list of (str, Parameter)
            One that is held in several places has the first of its names.

        Examples
        --------
        >>> from pyinterp import nn
        >>> [name for name, _ in nn.ConvTranspose1d(1, 1, 2).named_parameters()]
        ['weight', 'bias']
        """
        first_names: dict[Parameter, str] = {}
        for name, parameter in find_parameters(self).items():
            first_names.setdefault(parameter, name)
        note_in_module(first_names)
        return [(name, parameter) for parameter, name in first_names.items()]

    def parameters(self) -> list[Parameter]:
        """Return each Parameter once, in the order of `state_dict`.

        Returns
        -------
        list of Parameter
            What an optimiser takes.

        Examples
        --------
        >>> from pyinterp import nn
        >>> [parameter.shape for parameter in nn.ConvTranspose1d(3, 5, 2).parameters()]
        [(3, 5, 2), (5,)]
        """
        return [parameter for _, parameter in self.named_parameters()]

    def to(self: _Module, device: str) -> _Module:
        """Move every Parameter to a device. If this raises, none has moved.

        Parameters
        ----------
        device
            One of `pyinterp.devices`. Inputs must then be there too.

        Returns
        -------
        Module
            This one.

        Examples
        --------
        >>> from pyinterp import devices, nn
        >>> layer = nn.ConvTranspose1d(3, 5, 2).to(devices()[-1])
        >>> layer.weight.device == devices()[-1]
        True
        """
        move_parameters(self.parameters(), device)
        return self

    def state_dict(self) -> dict[str, Array]:
        """Return the values of all Parameters, under PyTorch's names for them.

        Returns
        -------
        dict of ndarray
            C-ordered copies on the host, which `numpy.savez` or safetensors can store.

        Examples
        --------
        >>> from pyinterp import nn
        >>> list(nn.Sequential(np.tanh, nn.ConvTranspose1d(1, 1, 2)).state_dict())
        ['1.weight', '1.bias']
        """
        return {
            name: np.asarray(parameter.numpy(), order="C")
            for name, parameter in find_parameters(self).items()
        }

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Replace the values of all Parameters. If this raises, none has changed.

        Parameters
        ----------
        state_dict
            Exactly the names and shapes that `state_dict` gives, as NumPy arrays or PyTorch CPU
            tensors, or an open ``.npz`` file. Floats are rounded to each Parameter's dtype.

        Examples
        --------
        >>> from pyinterp import nn
        >>> layer = nn.ConvTranspose1d(1, 1, 2, bias=False)
        >>> layer.load_state_dict({"weight": [[[1.0, 2.0]]]})
        >>> layer.weight
        Parameter([[[1., 2.]]], dtype=float32)
        """
        parameters = find_parameters(self)
        arrays = checked_state(state_dict, parameters, "the module")
        for parameter, values in untied(arrays, parameters).items():
            parameter.assign(values)
