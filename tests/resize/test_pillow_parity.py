"""`resize`'s defaults, and the reference that judges them elsewhere, against Pillow."""

import numpy as np
import pytest
from support import reference
from support.checks import assert_matches, assert_same_bits, assert_within
from support.dtypes import random_array

import pyinterp

Image = pytest.importorskip("PIL.Image", reason="parity with Pillow needs Pillow")

FILTERS = {
    "linear": Image.Resampling.BILINEAR,
    "cubic": Image.Resampling.BICUBIC,
    "lanczos3": Image.Resampling.LANCZOS,
}
SHAPE = (37, 53)
for_each_filter = pytest.mark.parametrize("mode", FILTERS)
for_each_size = pytest.mark.parametrize("size", [(11, 17), (80, 131), (90, 6), (37, 20), (1, 1)])
for_each_library = pytest.mark.parametrize(
    "library", [pyinterp, reference], ids=["pyinterp", "reference"]
)


def from_pillow(x, size, resample, box=None):
    corners = box and (box[1][0], box[0][0], box[1][1], box[0][1])
    return np.asarray(Image.fromarray(x).resize(size[::-1], resample, corners))


@for_each_library
@for_each_filter
@for_each_size
@pytest.mark.parametrize("box", [None, [(3.25, 30.5), (0, 41.75)]], ids=["whole", "box"])
def test_floats_are_pillows(library, mode, size, box, rng):
    x = random_array(rng, SHAPE, "float32")
    expected = from_pillow(x, size, FILTERS[mode], box)
    assert_matches(expected, library.resize(x, size, mode=mode, box=box))


@for_each_filter
@for_each_size
@pytest.mark.parametrize("channels", [(), (3,)], ids=["grey", "rgb"])
def test_bytes_are_within_a_level_of_pillows(mode, size, channels, isa, rng):
    # Pillow clips between its passes, so the data leaves room for overshoot.
    x = rng.integers(64, 192, (*SHAPE, *channels), np.uint8)
    y = pyinterp.resize(x, size, axes=(0, 1), mode=mode)
    assert_within(y, from_pillow(x, size, FILTERS[mode]), 1)


@for_each_library
@pytest.mark.parametrize("size", [(11, 17), (81, 131)])
def test_nearest_is_pillows(library, size, rng):
    x = random_array(rng, SHAPE, "uint8")
    expected = from_pillow(x, size, Image.Resampling.NEAREST)
    np.testing.assert_array_equal(library.resize(x, size, mode="nearest"), expected)


@for_each_library
def test_area_by_whole_factors_is_pillows_box_filter(library, rng):
    x = random_array(rng, (36, 50), "float32")
    expected = from_pillow(x, (12, 10), Image.Resampling.BOX)
    assert_matches(expected, library.resize(x, (12, 10), mode="area"))


@pytest.mark.parametrize("image_mode", ["1", "L", "RGB", "RGBX", "I", "F"])
def test_a_pillow_image_counts_as_its_array(image_mode, rng):
    image = Image.fromarray(random_array(rng, (*SHAPE, 3), "uint8")).convert(image_mode)
    y = pyinterp.resize(image, (20, 70), axes=(0, 1))
    pixels = np.asarray(image)
    assert y.dtype == pixels.dtype
    assert_matches(y, reference.resize(pixels, (20, 70), axes=(0, 1), antialias=image_mode != "1"))
    assert_same_bits(y, pyinterp.resize(pixels.copy(), (20, 70), axes=(0, 1)))
