"""Seeded random spline problems against the reference, forward and backward."""

import numpy as np
import pytest
from support import dtypes, geometry, layouts, point_reference, reference, spline_reference
from support.checks import assert_matches
from support.draws import pick
from support.reference import largest_coefficient

import pyinterp

pytestmark = pytest.mark.usefixtures("isa", "on_every_device")

# By the number of axes. Lines are filtered a vector at a time, so some must outnumber the lanes.
LONGEST = {1: 150, 2: 40, 3: 12}
DTYPES = ["uint8", "int16", "int32", "float16", *["float32"] * 4, *["float64"] * 4]
MODES = [*spline_reference.MODES, "nearest", "linear", "cubic", "lanczos4", "bspline3"]
LAYOUTS = [*[np.copy] * 4, layouts.fortran, layouts.cropped, layouts.reversed_all]


def draw_data(rng):
    """An array whose channels come first, last or in between, and its other axes in any order."""
    rank = pick(rng, [1, 2, 2, 3])
    shape = rng.integers(1, LONGEST[rank], rank).tolist()
    place = pick(rng, [0, rank, rank // 2])
    shape.insert(place, pick(rng, [1, 2, 3, 4, 5, 17]))
    axes = [axis for axis in rng.permutation(rank + 1).tolist() if axis != place]
    return pick(rng, LAYOUTS)(dtypes.random_array(rng, shape, pick(rng, DTYPES))), axes


def draw_options(rng, axes):
    boundaries = [pick(rng, reference.BOUNDARIES) for _ in axes]
    return {"axes": axes, "boundary": boundaries, "fill": pick(rng, [0, 1, 0.25])}


@pytest.mark.parametrize("seed", range(40))
def test_a_random_resize_agrees_with_the_reference(seed):
    rng = np.random.default_rng([0, seed])
    x, axes = draw_data(rng)
    modes = [*spline_reference.MODES, *MODES, "area"]
    options = draw_options(rng, axes)
    options |= {
        "mode": [pick(rng, spline_reference.MODES), *(pick(rng, modes) for _ in axes[1:])],
        "scale": [pick(rng, [0.3, 0.8, 1, 1.3, 1.7, 2]) for _ in axes],
        "align": pick(rng, reference.ALIGNMENTS),
        "antialias": pick(rng, [True, False]),
        "box": [
            None if name == "renormalize" else pick(rng, [None, (-2.25, x.shape[axis] + 0.5)])
            for axis, name in zip(axes, options["boundary"], strict=True)
        ],
    }
    print(x.shape, x.strides, x.dtype, options)
    exact = reference.resize_map(x.shape, **options)
    assert_matches(pyinterp.resize(x, **options), exact.forward(x))
    if dtypes.is_integer(x.dtype):
        return
    y, pullback = pyinterp.vjp(lambda x: pyinterp.resize(x, **options), x)
    dy = dtypes.random_array(rng, y.shape, x.dtype)
    assert_matches(*pullback(dy), exact.transpose(dy))


@pytest.mark.parametrize("seed", range(40))
def test_a_random_sample_and_splat_agree_with_the_reference(seed):
    rng = np.random.default_rng([1, seed])
    x, axes = draw_data(rng)
    mode = pick(rng, spline_reference.MODES)
    if seed % 2:
        mode = rng.permutation([mode, *(pick(rng, MODES) for _ in axes[1:])]).tolist()
    options = draw_options(rng, axes) | {"mode": mode}
    points, margin = pick(rng, [(7,), (9, 11), (600,)]), pick(rng, [0, 2.5, 20])
    coords = geometry.coords(points, [x.shape[axis] for axis in axes], margin)(rng)
    print(x.shape, x.strides, x.dtype, coords.shape, options)
    exact = point_reference.Points(x.shape, coords, **options)
    magnitude = largest_coefficient(x, mode, axes)
    y = pyinterp.sample(x, coords, **options)
    assert_matches(y, exact.forward(x), magnitude=magnitude)

    dy = dtypes.random_array(rng, y.shape, x.dtype)
    dx = exact.transpose(dy)
    # The terms of a long sum cancel, but their rounding errors do not.
    summed = max(largest_coefficient(dx, mode, axes), np.abs(exact.transpose(np.abs(dy))).max())
    sums = pyinterp.splat(dy, coords, x.shape, axes=axes, mode=mode, boundary=options["boundary"])
    assert_matches(sums, dx, magnitude=summed)
    if dtypes.is_integer(x.dtype):
        return
    gradients = pyinterp.vjp(lambda *a: pyinterp.sample(*a, **options), x, coords)[1](dy)
    assert_matches(gradients[0], dx, magnitude=summed)
    dcoords, magnitude = exact.coords_gradient(x, dy), magnitude * exact.channels**0.5
    assert_matches(gradients[1], dcoords, magnitude=magnitude, computed_in=x.dtype)
