"""Random data and memory layouts, for every family."""

import functools
import math
from typing import Any

import numpy as np
from harness.records import Array

# Drawing a large array takes longer than racing on it, so values repeat. The period is a prime,
# which no row or plane shares.
PERIOD = 1_000_003


def random_batch(shape: tuple[int, ...], dtype: str, interleaved: bool, seed: int) -> Array:
    """An (N, C, *spatial) array, whose channels are last in memory if `interleaved`."""
    values, period = np.empty(math.prod(shape), dtype), _random_period(dtype, seed)
    for start in range(0, values.size, PERIOD):
        values[start : start + PERIOD] = period[: values.size - start]
    if interleaved:
        return channels_first(values.reshape(shape[0], *shape[2:], shape[1]))
    return values.reshape(shape)


@functools.cache
def _random_period(dtype: str, seed: int) -> Array:
    rng = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return rng.random(PERIOD).astype(dtype)
    # Several peers clip between their passes, which changes the result. In this range, Lanczos's
    # overshoot is never clipped.
    sixteenth = (np.iinfo(dtype).max + 1) // 16
    return rng.integers(3 * sixteenth, 13 * sixteenth, PERIOD, dtype)


def channels_last(array: Array) -> Array:
    return np.moveaxis(array, 1, -1)


def channels_first(array: Array) -> Array:
    return np.moveaxis(array, -1, 1)


def contiguous_pieces(batch: Array, interleaved: bool) -> list[Array]:
    """(H, W, C) images if `interleaved`, or else (H, W) planes."""
    if interleaved and batch.shape[1] > 1:
        return list(channels_last(batch))
    return list(batch.reshape(-1, *batch.shape[2:]))


def from_pieces(pieces: Any, shape: tuple[int, ...], interleaved: bool) -> Array:
    """The inverse of `contiguous_pieces`. One piece needs no list around it."""
    if isinstance(pieces, list):
        pieces = np.stack([np.asarray(piece) for piece in pieces])
    if interleaved:
        return channels_first(pieces.reshape(shape[0], *shape[2:], shape[1]))
    return pieces.reshape(shape)
