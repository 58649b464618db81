"""Every weight of every combination of options, read off by resizing an identity matrix."""

import itertools

import numpy as np
import pytest
from support import reference
from support.checks import assert_matches

import pyinterp

LENGTHS = [(1, 1), (1, 5), (2, 1), (2, 9), (3, 2), (4, 12), (7, 1), (7, 7), (9, 3), (11, 8)]


@pytest.mark.parametrize("mode", reference.MODES)
@pytest.mark.parametrize("align", reference.ALIGNMENTS)
@pytest.mark.parametrize("boundary", reference.BOUNDARIES)
def test_resize_has_the_weights_of_the_reference(mode, align, boundary):
    for (n, m), antialias in itertools.product(LENGTHS, [False, True]):
        options = {"mode": mode, "align": align, "boundary": boundary, "antialias": antialias}
        options |= {"size": m, "axes": 0, "fill": -2}
        exact = reference.resize(np.eye(n), **options)
        assert_matches(pyinterp.resize(np.eye(n), **options), exact)


@pytest.mark.parametrize("mode", reference.MODES)
@pytest.mark.parametrize("align", reference.ALIGNMENTS)
@pytest.mark.parametrize("boundary", reference.BOUNDARIES)
def test_a_box_has_the_weights_of_the_reference(mode, align, boundary):
    spans = [(0, 9), (2, 7), (3, 4), (0.25, 8.5), (1.37, 6.283)]
    if boundary != "renormalize":
        spans += [(-2.5, 11), (-40, -31), (20.125, 41)]
    for span, m in itertools.product(spans, [1, 5, 13]):
        options = {"mode": mode, "align": align, "boundary": boundary, "box": [span]}
        options |= {"size": m, "axes": 0, "fill": -2}
        exact = reference.resize(np.eye(9), **options)
        assert_matches(pyinterp.resize(np.eye(9), **options), exact)


INTERPOLATE_MODES = [{"mode": mode} for mode in ("nearest", "nearest-exact", "area")] + [
    {"mode": mode, "align_corners": corners, "antialias": antialias}
    for mode in ("linear", "cubic", "lanczos")
    for corners in (None, False, True)
    for antialias in (False, True)
]


@pytest.mark.parametrize("options", INTERPOLATE_MODES, ids=lambda o: "-".join(map(str, o.values())))
def test_interpolate_has_the_weights_of_the_reference(options):
    targets = [(n, {"size": m}) for n, m in LENGTHS] + [
        (n, {"scale_factor": factor, "recompute_scale_factor": recompute})
        for n in (4, 9, 30)
        for factor in (0.3, 1 / 3, 0.75, 1, 1.1, 2, 2.05)
        for recompute in (None, False, True)
    ]
    for n, target in targets:
        x = np.eye(n)[None]
        exact = reference.interpolate(x, **target, **options)
        assert_matches(pyinterp.interpolate(x, **target, **options), exact)
