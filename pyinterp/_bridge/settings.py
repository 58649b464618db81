"""An operation's constant arguments as JSON, which a framework can hash and store in a graph."""

from __future__ import annotations

import functools
import json
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._intake import PLAIN, read


def _plain(value: Any) -> Any:
    if isinstance(value, np.dtype):
        return {"of": "dtype", "name": value.name}
    if isinstance(value, np.floating):  # `tolist` would leave a long double as it is.
        return float(value)
    if isinstance(value, complex | np.complexfloating):
        return {"of": "complex", "parts": (value.real, value.imag)}
    if isinstance(value, np.ndarray | np.generic) and read("a setting", value)[1] is PLAIN:
        return value.tolist()
    if isinstance(value, Sequence):
        return list(value)
    if isinstance(value, numbers.Real):
        return float(value)
    raise TypeError


_ENCODER = json.JSONEncoder(default=_plain, check_circular=False, separators=(",", ":"))


def encode(settings: Mapping[str, Any]) -> str:
    try:
        return _ENCODER.encode(settings)
    except TypeError:
        name = next(name for name, value in settings.items() if not _is_constant(value))
        raise TypeError(
            f"{name} must be a constant (a Python number, a string or a sequence of them), not"
            f" {settings[name]!r}"
        ) from None


def _is_constant(value: Any) -> bool:
    try:
        _ENCODER.encode(value)
    except TypeError:
        return False
    return True


def _restored(value: Any) -> Any:
    match value:
        case list():
            return tuple(map(_restored, value))
        case {"of": "dtype", "name": name}:
            return dtype_named(name)
        case {"of": "complex", "parts": parts}:
            return complex(*parts)
    return value


@functools.lru_cache(maxsize=256)
def decode(text: str) -> Mapping[str, Any]:
    return {name: _restored(value) for name, value in json.loads(text).items()}


def dtype_named(name: str) -> np.dtype[Any]:
    if name == "bfloat16":
        try:
            __import__("ml_dtypes")  # It teaches NumPy the name.
        except ImportError:
            raise ImportError("bfloat16 needs ml_dtypes: pip install ml_dtypes") from None
    return np.dtype(name)
