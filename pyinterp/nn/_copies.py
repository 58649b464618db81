"""Noticing an optimiser that was pickled or copied without its model.

It then updates copies of the model's Parameters, which nothing computes with. Zero gradients do
not show that, as they may be right, and those of the model's own Parameters are not zero.
"""

from __future__ import annotations

import weakref
from collections.abc import Iterable, Sequence

import numpy as np

from ..autograd import Parameter
from ..autograd.parameter import clock, recorded_since

_in_modules: weakref.WeakValueDictionary[int, Parameter] = weakref.WeakValueDictionary()


def note_in_module(parameters: Iterable[Parameter]) -> None:
    _in_modules.update((id(parameter), parameter) for parameter in parameters)


def is_in_module(parameter: Parameter) -> bool:
    return id(parameter) in _in_modules


class Restoration:
    """What a restored optimiser knows of where its Parameters came from."""

    def __init__(self, were_in_modules: Sequence[bool] | None) -> None:
        self._time = next(clock)
        self._were_in_modules = were_in_modules  # Older pickles do not say.
        self._has_stepped = False

    def was_in_module(self, index: int) -> bool:
        return self._were_in_modules is not None and self._were_in_modules[index]

    def check(self, parameters: Sequence[Parameter]) -> None:
        """Refuse a Parameter that nothing else is known to hold, if a tape has used its double."""
        if suspects := [i for i, each in enumerate(parameters) if self._is_suspect(i, each)]:
            own = set(parameters)
            others = [other for other in recorded_since(self._time) if other not in own]
            for index in suspects:
                if any(self._is_double(other, index, parameters[index]) for other in others):
                    raise _apart(index)
        self._has_stepped = True

    def _is_suspect(self, index: int, parameter: Parameter) -> bool:
        if is_in_module(parameter):
            return False
        # A penalty on `optimizer.parameters` uses them, even though the model does not.
        return not parameter._last_recorded or (self.was_in_module(index) and not self._has_stepped)

    def _is_double(self, other: Parameter, index: int, suspect: Parameter) -> bool:
        if other.shape != suspect.shape:
            return False
        # A model may be loaded from another step than its optimiser, or built afresh.
        is_unknown = self._were_in_modules is None
        lacks_model = is_in_module(other) if is_unknown else self.was_in_module(index)
        if lacks_model and not suspect._last_recorded:
            return True
        return np.array_equal(other.numpy(), suspect.numpy())


def _apart(index: int) -> RuntimeError:
    return RuntimeError(
        f"this optimiser was pickled or copied apart from its model: parameters[{index}] is a copy"
        " that the model does not use, so a step would not change the model. Pickle or copy"
        " (model, optimizer) as one object, or make a new optimiser for model.parameters() and"
        " call its load_state_dict(optimizer.state_dict())"
    )
