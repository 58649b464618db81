"""Random data and memory layouts, for every family."""

import numpy as np
from harness.records import Array


def random_batch(shape: tuple[int, ...], dtype: str, interleaved: bool, seed: int) -> Array:
    """An (N, C, *spatial) array, whose channels are last in memory if `interleaved`."""
    rng = np.random.default_rng(seed)
    if dtype == "uint8":
        # Several peers clip to 8 bits between their passes, which changes the result. In this
        # range, Lanczos's overshoot is never clipped.
        values = rng.integers(48, 208, shape, np.uint8)
    else:
        values = rng.random(shape).astype(dtype)
    return channels_first(channels_last(values).copy()) if interleaved else values


def channels_last(array: Array) -> Array:
    return np.moveaxis(array, 1, -1)


def channels_first(array: Array) -> Array:
    return np.moveaxis(array, -1, 1)


def contiguous_pieces(batch: Array, interleaved: bool) -> list[Array]:
    """(H, W, C) images if `interleaved`, or else (H, W) planes."""
    return list(channels_last(batch) if interleaved else batch.reshape(-1, *batch.shape[2:]))
