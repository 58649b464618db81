"""What DeviceArray and Tensor share in standing in for an ndarray."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


class UnsupportedMethodError(TypeError, AttributeError):
    """A TypeError like that of any unsupported function, for which `hasattr` still says no."""


def registering(
    table: dict[object, Callable[..., Any]], kind: str, originals: Sequence[Callable[..., Any]]
) -> Callable[[Function], Function]:
    """Return a decorator that enters a function in `table`, as `originals` for a `kind`."""

    def register(function: Function) -> Function:
        # Python's own error for an unsupported argument then names the function that was called.
        function.__qualname__ = f"for a {kind}, {originals[0].__name__}"
        table.update(dict.fromkeys(originals, function))
        return function

    return register
