"""What `mode="label"` refuses."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from .arrays import NoGradientError


def check_vote(modes: Sequence[str], *dtypes: np.dtype[Any]) -> None:
    """Check the modes of all the axes, and the dtypes of the input and the result."""
    if "label" not in modes:
        return
    if others := [mode for mode in modes if mode not in ("label", "nearest")]:
        raise ValueError(
            f"mode={tuple(modes)} mixes 'label' with {others[0]!r}, which would blend the labels;"
            " the other axes must be 'label' or 'nearest'"
        )
    if complexes := [dtype for dtype in dtypes if dtype.kind == "c"]:
        raise TypeError(f"mode='label' needs real or bool labels, not {complexes[0]}")


def check_fill(fill: complex, dtype: np.dtype[Any]) -> None:
    """Refuse a checked `fill` that would turn into another label."""
    value = fill.real
    if dtype.kind in "iub":
        low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        fits = value != value or (low <= value <= high and value == int(value))
    else:
        # A float is rounded as the labels that it stands for were.
        with np.errstate(over="ignore"):
            fits = not isinstance(value, int) or float(dtype.type(float(value))) == value
    if not fits:
        raise ValueError(
            f"fill={fill!r} is not a label that {dtype} can hold; pass a dtype= that holds it"
        )


def refuse_gradient(detached: str = "tensor.detach()") -> NoReturn:
    raise NoGradientError(
        f"mode='label' has no gradient; pass {detached}, or differentiate mode='linear' on"
        " one-hot channels"
    )


def refuse_splat() -> NoReturn:
    raise ValueError(
        "mode='label' is not linear, so it has no transpose and no gradient; splat one-hot"
        " channels with mode='linear', and take their argmax"
    )
