"""Axes shorter than the filter, where both ends reach every sample, often more than once.

The data is an identity matrix, so each result is the whole table of weights.
"""

import numpy as np
import pytest
from support import point_reference, reference, spline_reference
from support.checks import assert_matches

import pyinterp

pytestmark = [
    pytest.mark.usefixtures("on_every_device"),
    pytest.mark.parametrize("mode", spline_reference.MODES),
    pytest.mark.parametrize("boundary", reference.BOUNDARIES),
]


@pytest.fixture
def lengths(device):
    """A device takes its tables from the same code as the CPU, and its calls cost more."""
    return range(1, 7) if device == "cpu" else (1, 2, 5)


def test_resize_and_its_transpose_have_the_weights_of_the_reference(mode, boundary, lengths):
    for n in lengths:
        for m, antialias in [(2 * n + 3, True), ((n + 1) // 2, False), ((n + 1) // 2, True)]:
            options = {"axes": 0, "mode": mode, "boundary": boundary, "antialias": antialias}
            exact = reference.resize_map((n, m), m, fill=0.5, **options)
            print(n, m, antialias)
            y = pyinterp.resize(np.eye(n), m, fill=0.5, **options)
            assert_matches(y, exact.forward(np.eye(n)))
            with pyinterp.Tape() as tape:
                x = tape.watch(np.zeros((n, m)))
                y = pyinterp.resize(x, m, **options)
            assert_matches(*tape.gradient(y, [x], np.eye(m)), exact.transpose(np.eye(m)))


def test_sample_and_splat_have_the_weights_of_the_reference_near_and_far(mode, boundary, lengths):
    options = {"axes": 0, "mode": mode, "boundary": boundary}
    far = [-1000.5, -61.25, -30.5, -13.75, -12.25, 17.25, 19.5, 40.75, 1000.25]
    coords = np.array([*np.arange(-16, 40) / 4, *far])[:, None]
    for n in lengths:
        print(n)
        x, values = np.eye(n), np.eye(len(coords))
        y = pyinterp.sample(x, coords, fill=0.5, **options)
        assert_matches(y, point_reference.sample(x, coords, fill=0.5, **options))
        sums = pyinterp.splat(values, coords, (n, len(coords)), **options)
        assert_matches(sums, point_reference.splat(values, coords, sums.shape, **options))
