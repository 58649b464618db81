"""The documented options give OpenCV's filters."""

import pytest
from support import reference
from support.checks import assert_within
from support.dtypes import random_array

import pyinterp

cv2 = pytest.importorskip("cv2", reason="parity with OpenCV needs OpenCV")

FLAGS = {
    "linear": cv2.INTER_LINEAR,
    "cubic": cv2.INTER_CUBIC,
    "lanczos4": cv2.INTER_LANCZOS4,
    "area": cv2.INTER_AREA,
}


@pytest.mark.parametrize("library", [pyinterp, reference], ids=["pyinterp", "reference"])
@pytest.mark.parametrize("mode", FLAGS)
@pytest.mark.parametrize("size", [(7, 11), (40, 61)])
def test_floats_are_opencvs(library, mode, size, rng):
    x = random_array(rng, (19, 27, 3), "float32")
    options = {"antialias": False, "boundary": "edge", "cubic_a": -0.75}
    y = library.resize(x, size, axes=(0, 1), mode=mode, **options)
    # OpenCV's positions are float32.
    assert_within(y, cv2.resize(x, size[::-1], interpolation=FLAGS[mode]), 1e-5)
