"""Integer results stay within a level, however much the prefilter magnifies."""

import numpy as np
import pytest

import pyinterp

pytestmark = pytest.mark.usefixtures("isa", "on_every_device")


@pytest.mark.parametrize(("dtype", "fill"), [("int16", 1e8), ("int16", -(2**31)), ("uint8", 1e10)])
def test_a_large_fill_leaves_the_samples_alone(dtype, fill, rng):
    x = rng.integers(0, 250, (12, 12)).astype(dtype)
    options = {"mode": "spline3", "boundary": "constant", "fill": fill}
    on_samples = np.moveaxis(np.indices(x.shape), 0, -1)
    np.testing.assert_array_equal(pyinterp.sample(x, on_samples, **options), x)
    enlarged = pyinterp.resize(x, (23, 23), align="corners", **options)
    np.testing.assert_array_equal(enlarged[::2, ::2], x)


def test_a_checkerboard_of_many_axes_keeps_its_samples():
    x = (np.indices((4,) * 7).sum(0) % 2 * 255).astype(np.uint8)
    y = pyinterp.resize(x, (7,) * 7, mode="spline5", boundary="reflect", align="corners")
    np.testing.assert_array_equal(y[(slice(None, None, 2),) * 7], x)


def test_a_huge_fill_is_refused_only_where_it_is_read():
    x = np.array([2, 2, 2], np.int32)
    assert pyinterp.sample(x, [[0.5]], mode="spline3", boundary="edge", fill=2**50).tolist() == [2]
    for boundary in ("constant", "fade", "cut"):
        with pytest.raises(ValueError, match=f"fill={2**50} is beyond"):
            pyinterp.sample(x, [[0.5]], mode="spline3", boundary=boundary, fill=2**50)
