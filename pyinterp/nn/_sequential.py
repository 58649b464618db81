"""A chain of layers."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..ops import arguments
from ._module import Module

Layer = Callable[[Any], Any]


class Sequential(Module):
    """Feed each layer the result of the one before it.

    Parameters
    ----------
    *layers
        Modules, or any other callables, such as activations. Each takes up an index, as in
        PyTorch. One mapping gives them names instead, which are also attributes.

    Examples
    --------
    >>> import numpy as np
    >>> from pyinterp import nn
    >>> model = Sequential(nn.Upsample(scale_factor=2), lambda x: np.maximum(x, 0))
    >>> model(np.array([[[-1.0, 3.0]]]))
    array([[[0., 0., 3., 3.]]])
    """

    def __init__(self, *layers: Layer | Mapping[str, Layer]) -> None:
        named: Mapping[str, Any] = {str(index): layer for index, layer in enumerate(layers)}
        if len(layers) == 1 and isinstance(layers[0], Mapping):
            named = layers[0]
        self._names = tuple(named)
        for name, layer in named.items():
            if not isinstance(name, str) or not name or "." in name or hasattr(self, name):
                raise ValueError(
                    "a layer's name must be a string with no dot that Sequential does not use"
                    f" itself, not {name!r}"
                )
            if not callable(layer) or isinstance(layer, type):
                raise TypeError(f"layer {name} must be a Module or a function, not {layer!r}")
            setattr(self, name, layer)

    def forward(self, input: Any) -> Any:
        """Run the layers in order.

        Parameters
        ----------
        input
            What the first layer takes.

        Returns
        -------
        object
            What the last layer gives.

        Examples
        --------
        >>> Sequential(abs, lambda x: x + 1).forward(-2)
        3
        """
        for layer in self:
            input = layer(input)
        return input

    def __len__(self) -> int:
        return len(self._names)

    def __iter__(self) -> Iterator[Layer]:
        return (getattr(self, name) for name in self._names)

    def __getitem__(self, index: int | slice | str) -> Any:
        if isinstance(index, str):
            return getattr(self, arguments.choice("a layer's name", index, self._names))
        if isinstance(index, slice):
            return Sequential({name: getattr(self, name) for name in self._names[index]})
        index = arguments.integer("an index", index)
        if not -len(self) <= index < len(self):
            raise IndexError(f"index {index} is out of range for {len(self)} layers")
        return getattr(self, self._names[index])

    def __repr__(self) -> str:
        lines = "".join(f"({name}): {getattr(self, name)!r}\n" for name in self._names)
        return f"{type(self).__name__}(\n{textwrap.indent(lines, '  ')})"
