"""The prefilter on lines of several tiles, where the spline must still pass through the samples."""

import numpy as np
import pytest
from support import dtypes, layouts
from support.checks import assert_matches
from support.devices import Mirror, fetched

from pyinterp import ndimage

# By order: the B-spline's values at whole distances.
AT_SAMPLES = {3: np.array([1, 4, 1]) / 6, 5: np.array([1, 26, 66, 26, 1]) / 120}
PADDINGS = {"mirror": "reflect", "grid-wrap": "wrap"}


def evaluated(coefficients, order, mode):
    weights, x = AT_SAMPLES[order], coefficients.astype(np.float64)
    for axis, size in enumerate(x.shape):
        indices = np.pad(np.arange(size), order // 2, PADDINGS[mode])
        x = sum(w * x.take(indices[t : t + size], axis) for t, w in enumerate(weights))
    return x


# The longest axis reads the input, and the others are filtered in place.
@pytest.mark.parametrize(
    "shape", [(1031, 1040), (300, 310, 3), (2, 6001, 9), (7, 33, 257), (1, 9000)], ids=str
)
@pytest.mark.parametrize("mode", PADDINGS)
@pytest.mark.parametrize(
    ("order", "dtype", "layout"),
    [(3, "float32", np.copy), (5, "float64", layouts.fortran)],
    ids=["same-order", "transposing"],
)
def test_coefficients_give_back_the_samples(shape, mode, order, dtype, layout, accelerator, rng):
    x, mirror = dtypes.random_array(rng, shape, dtype), Mirror(accelerator)
    out = mirror(np.zeros(shape, dtype))
    ndimage.spline_filter(mirror(layout(x)), order, out, mode)
    coefficients = fetched(out, accelerator)
    samples = evaluated(coefficients, order, mode).astype(dtype)
    assert_matches(samples, x, magnitude=np.abs(coefficients).max())
