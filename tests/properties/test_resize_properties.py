"""Resizes of drawn shapes, strides and dtypes, against the reference."""

from support import reference
from support.strategies import DTYPES, assert_is_linear_map, batches, channels, for_many_cases

import pyinterp


def assert_is_resize(draws, function, x, exact, **options):
    assert_is_linear_map(draws, lambda x: function(x, **options), x, exact.forward, exact.transpose)


@for_many_cases
def test_resize(draws):
    rank, carried = draws.pick([1, 2, 2, 2, 3, 4]), draws.draw(channels)
    lengths, is_planar = draws.shape(rank), draws.pick([True, False])
    shape = (carried, *lengths) if is_planar else (*lengths, carried)
    options = {
        "size": draws.shape(rank),
        "axes": [axis + is_planar for axis in range(rank)],
        "mode": draws.pick(reference.MODES),
        "boundary": draws.pick(reference.BOUNDARIES),
        "align": draws.pick(reference.ALIGNMENTS),
        "antialias": draws.pick([True, False]),
        "cubic_a": draws.pick([-0.5, -0.75, 0]),
        "fill": draws.pick([0, 1]),
    }
    x = draws.array(shape, draws.pick(DTYPES))
    assert_is_resize(draws, pyinterp.resize, x, reference.resize_map(shape, **options), **options)


@for_many_cases
def test_interpolate(draws):
    rank = draws.pick([1, 2, 2, 3])
    shape = (draws.draw(batches), draws.draw(channels), *draws.shape(rank))
    options = {"mode": draws.pick(["nearest", "nearest-exact", "area", "linear", "cubic"])}
    if options["mode"] in ("linear", "cubic"):
        options |= {name: draws.pick([False, True]) for name in ("align_corners", "antialias")}
    if factor := draws.pick([None, None, 1, 1.1, 2, 2.5]):
        options["scale_factor"] = factor
    else:
        options["size"] = draws.shape(rank)
    x, exact = draws.array(shape, draws.pick(DTYPES)), reference.interpolate_map(shape, **options)
    assert_is_resize(draws, pyinterp.interpolate, x, exact, **options)
