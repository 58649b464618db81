"""The dtypes that operations take, and random data in each."""

import numpy as np
import pytest

FLOATS = ["float16", "bfloat16", "float32", "float64"]
COMPLEXES = ["complex64", "complex128"]
INTEGERS = [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")]
ALL = [*FLOATS, *COMPLEXES, *INTEGERS, "bool"]

# The dtypes that have kernels of their own.
COMMON = ["uint8", "uint16", "float16", "float32", "float64"]

# The float64 reference is accurate to a small part of a level up to here.
LARGEST_INTEGER = 2**40


def resolve(dtype):
    """The dtype of that name. Skips the test if the package that defines it is missing."""
    if isinstance(dtype, str) and dtype == "bfloat16":
        return np.dtype(pytest.importorskip("ml_dtypes", reason="no ml_dtypes").bfloat16)
    return np.dtype(dtype)


def is_integer(dtype):
    return resolve(dtype).kind in "iub"


def limits(dtype):
    dtype = resolve(dtype)
    return (0, 1) if dtype.kind == "b" else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))


def epsilon(dtype):
    dtype = resolve(dtype)
    return 2.0**-7 if dtype.name == "bfloat16" else float(np.finfo(dtype.name).eps)


def random_array(rng, shape, dtype="float64"):
    """Floats between -1 and 1, or integers over their whole range up to LARGEST_INTEGER."""
    dtype = resolve(dtype)
    if is_integer(dtype):
        low, high = limits(dtype)
        low, high = max(low, -LARGEST_INTEGER), min(high, LARGEST_INTEGER)
        return rng.integers(low, high, shape, endpoint=True).astype(dtype)
    values = rng.uniform(-1, 1, shape)
    if dtype.kind == "c":
        values = values + 1j * rng.uniform(-1, 1, shape)
    return values.astype(dtype)


def random_bits(rng, shape, dtype):
    """Any bit pattern: subnormals, NaNs with payloads, integers that no float holds."""
    dtype = resolve(dtype)
    if dtype.kind == "b":
        return random_array(rng, shape, dtype)
    raw = rng.integers(0, 256, (*shape, dtype.itemsize), np.uint8)
    raw[rng.random(shape) < 0.2, -1] = 0x7F
    return raw.view(dtype)[..., 0]
