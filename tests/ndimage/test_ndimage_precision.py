"""`ndimage` rounds once, as SciPy does."""

import numpy as np
import pytest
from scipy import ndimage as scipy_ndimage
from support.checks import assert_within

from pyinterp import ndimage

pytestmark = pytest.mark.usefixtures("isa", "on_every_device")


@pytest.mark.parametrize("order", [1, 3, 5])
@pytest.mark.parametrize("dtype", ["float32", "uint8", "int16"])
def test_ndimage_computes_in_float64_and_rounds_once(order, dtype, rng):
    assert np.all(ndimage.zoom(np.full((20, 30), 255, dtype), 1.7, order=order) == 255)
    x = rng.uniform(0, 255, (30, 40, 19)).astype(dtype)
    coordinates = rng.uniform(0, 8, (3, 500))
    for name, argument in (("zoom", 1.37), ("rotate", 21), ("map_coordinates", coordinates)):
        options = {"order": order, "mode": "mirror"}
        y = getattr(ndimage, name)(x, argument, **options)
        exact = getattr(scipy_ndimage, name)(x, argument, output=float, **options)
        if dtype == "float32":
            assert_within(y, exact, np.spacing(abs(y)).astype(float) / 2 + 1e-10)
        else:
            assert_within(y, exact.clip(np.iinfo(dtype).min, np.iinfo(dtype).max), 0.5 + 1e-10)
