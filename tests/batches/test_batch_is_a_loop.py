"""`batch=` gives what a loop over the items gives, and so do its derivatives."""

import numpy as np
import pytest
from support import dtypes, layouts
from support import footprint_reference as reference
from support.checks import assert_matches, assert_matches_with_nans, assert_same_bits

import pyinterp

SOURCE, TARGET = (13, 14), (5, 6)
MODES = ["nearest", "label", "area", *reference.FILTERS]
# Each takes another way: a widened footprint, plain points, a resize and a copy.
MATRICES = np.array(
    [
        [[2.113, -0.607, 2.23], [0.507, 1.913, -1.41]],
        [[0.913, 0.207, -0.63], [-0.311, 1.053, 4.17]],
        [[0, 2.213, 0.31], [1.713, 0, 6.43]],
        [[1, 0, 2], [0, 1, 3]],
    ]
)
LAST_ROWS = np.array([[[0.03, -0.02, 1]], [[0.002, 0.001, 1]], [[0, 0, 1]], [[0, 0, 1]]])
GRIDS = np.array([reference.mapped(m, reference.indices(TARGET))[0] for m in MATRICES])
GRIDS += 0.13 * np.sin(GRIDS[..., ::-1] + 1)
BOXES = np.array(
    [[(0, 13), (0, 14)], [(2.5, 4.25), (1, 13)], [(3, 8), (4, 10)], [(1.3, 9.1), (5, 14)]]
)

# The call for one item or for all, and each item's geometry.
KINDS = {
    "boxes": (lambda x, g, **o: pyinterp.resize(x, TARGET, box=g, **o), BOXES),
    "coords": (lambda x, g, **o: pyinterp.sample(x, g, **o), GRIDS),
    "grids": (lambda x, g, **o: pyinterp.sample(x, g, antialias=True, **o), GRIDS),
    "affine": (lambda x, g, **o: pyinterp.warp(x, g, TARGET, **o), MATRICES),
    "projective": (
        lambda x, g, **o: pyinterp.warp(x, g, TARGET, centered=True, **o),
        np.concatenate([MATRICES * [1, 1, 0.2], LAST_ROWS], 1),
    ),
    "displacements": (lambda x, g, **o: pyinterp.warp(x, displacement=g, **o), GRIDS / 3),
    "shared matrix": (
        lambda x, g, **o: pyinterp.warp(x, MATRICES[0], displacement=g, **o),
        GRIDS / 9,
    ),
    "shared displacement": (
        lambda x, g, **o: pyinterp.warp(x, g, displacement=GRIDS[0] / 9, **o),
        MATRICES,
    ),
}
MOVING = [kind for kind in KINDS if kind != "boxes"]


def both_ways(kind, fills=None, **options):
    """Functions of (item, row, column, channel) and the geometries: the batch, and the loop."""
    call = KINDS[kind][0]

    def batched(x, geometry):
        fill = {} if fills is None else {"fill": fills}
        return call(x, geometry, axes=(1, 2), batch=0, **fill, **options)

    def looped(x, geometry):
        stack = np.ma.stack if np.ma.isMaskedArray(x) else np.stack
        fill = [{} if fills is None else {"fill": fills[k]} for k in range(len(x))]
        return stack(
            [call(x[k], geometry[k], axes=(0, 1), **f, **options) for k, f in enumerate(fill)]
        )

    return batched, looped


def check(kind, x, **options):
    actual, expected = (way(x, KINDS[kind][1]) for way in both_ways(kind, **options))
    assert actual.dtype == expected.dtype
    np.testing.assert_array_equal(np.ma.getmask(actual), np.ma.getmask(expected))
    if dtypes.is_integer(actual.dtype):
        np.testing.assert_array_equal(actual, expected)
    else:
        assert_matches_with_nans(np.ma.filled(actual, 0), np.ma.filled(expected, 0))


@pytest.mark.parametrize("kind", KINDS)
def test_every_mode(on_every_device, rng, kind):
    x = rng.uniform(-1, 1, (4, *SOURCE, 2))
    for mode in MODES:
        if (kind, mode) != ("grids", "label"):
            check(kind, (3 * x).astype("int32") if mode == "label" else x, mode=mode)
    check(kind, x, mode="area", conserve=True)
    check(kind, x, mode=("spline3", "nearest"), boundary=("constant", "wrap"), fill=2)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "complex128", "int64", "bool"])
@pytest.mark.parametrize("kind", ["boxes", "coords", "affine"])
def test_other_dtypes(on_every_device, rng, kind, dtype):
    check(kind, dtypes.random_array(rng, (4, *SOURCE, 3), dtype))


@pytest.mark.parametrize("mode", ["nearest", "linear", "spline3", "area"])
@pytest.mark.parametrize("kind", ["boxes", "coords", "grids", "projective"])
def test_fills_holes_and_alpha(rng, kind, mode):
    x, fills = rng.uniform(0.2, 1, (4, *SOURCE, 2)), rng.uniform(0.2, 1, (4, 2))
    options = {"mode": mode, "boundary": "constant"}
    check(kind, x, fills=fills, **options)
    check(kind, x, fills=fills[:, :1], **options)
    check(kind, x, fill=fills[0], **options)
    check(kind, x, fills=fills, alpha=-1, **options)
    check(kind, x, alpha=-1, **options)
    x[0, 5, 6, 0] = x[1, 2:4, 5:8] = fills[2, 0] = np.nan
    for nan in ("propagate", "omit"):
        check(kind, x, nan=nan, **options)
        check(kind, x, nan=nan, fills=fills, **options)


@pytest.mark.parametrize("mode", ["nearest", "linear", "spline3", "area", "label"])
@pytest.mark.parametrize("kind", ["boxes", "coords", "affine", "displacements"])
def test_masks(rng, kind, mode):
    shape = (4, *SOURCE, 2)
    mask = layouts.fortran(rng.random(shape) < 0.03)
    x = np.ma.array(rng.integers(0, 99, shape, "int16"), mask=mask)
    for nan in ("propagate", "omit"):
        check(kind, x, mode=mode, nan=nan)
        check(kind, x, mode=mode, nan=nan, fills=np.arange(4)[:, None])


@pytest.mark.parametrize(
    "order", [(1, 0, 2, 3), (1, 2, 3, 0), (3, 0, 1, 2), (3, 1, 0, 2), (1, 3, 2, 0)]
)
@pytest.mark.parametrize("kind", KINDS)
def test_the_batch_keeps_its_place(on_every_device, rng, kind, order):
    x, (call, geometry) = rng.uniform(-1, 1, (4, *SOURCE, 2)), KINDS[kind]
    expected = both_ways(kind)[1](x, geometry)
    axes = (order.index(1), order.index(2))
    # The axes of a list of points stay together, where the first sampled axis was.
    rest = [axis for axis in order if axis != 2]
    placed = np.insert(rest, rest.index(1) + 1, 2) if kind in ("coords", "grids") else order
    out = layouts.strided(np.zeros_like(expected.transpose(placed)))
    y = call(x.transpose(order).copy(), geometry, axes=axes, batch=order.index(0) - 4, out=out)
    assert_matches(y, expected.transpose(placed))


@pytest.mark.parametrize("kind", KINDS)
def test_axes_are_all_the_others_and_the_geometry_has_any_layout(rng, kind):
    x, (call, geometry) = rng.uniform(-1, 1, (4, *SOURCE)), KINDS[kind]
    expected = np.stack([call(*pair) for pair in zip(x, geometry, strict=True)])
    for given in (geometry.tolist(), layouts.fortran(geometry), layouts.reversed_all(geometry)):
        assert_matches(call(layouts.reversed_all(x), given, batch=0), expected)
    assert_matches(call(x[:1], geometry[:1], batch=0), expected[:1])
    # One picture, seen by every item
    shared = call(np.broadcast_to(x[0], x.shape), geometry, batch=0)
    assert_matches(shared, np.stack([call(x[0], each) for each in geometry]))


@pytest.mark.parametrize("align", ["half_pixel", "corners", "asymmetric"])
def test_boxes_as_a_list_with_whole_axes(rng, align):
    x = rng.uniform(-1, 1, (3, *SOURCE))
    boxes = [[None, (2, 9)], [(-3.5, 6), None], [(0.1, 0.1 + 5), (3, 20)]]
    options = {"align": align, "boundary": "reflect", "mode": "cubic"}
    expected = [pyinterp.resize(x[k], TARGET, box=boxes[k], **options) for k in range(3)]
    assert_matches(pyinterp.resize(x, TARGET, box=boxes, batch=0, **options), np.stack(expected))


@pytest.mark.parametrize("points", [(), (7,), (2, 1, 3)])
def test_any_shape_of_points(on_every_device, rng, points):
    x, coords = rng.uniform(-1, 1, (3, 4, 9)), rng.uniform(-1, 9, (4, *points, 1))
    expected = np.stack([pyinterp.sample(x[:, k], coords[k], axes=1) for k in range(4)], 1)
    assert_matches(pyinterp.sample(x, coords, axes=2, batch=1), expected)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"mode": "spline3"},
        {"antialias": True},
        {"mode": "area", "conserve": True},
        {"nan": "omit"},
    ],
)
def test_splat(on_every_device, rng, options):
    values = rng.uniform(-1, 1, (*TARGET, 4))
    values[2, 3, 1] = np.nan
    expected = [pyinterp.splat(values[..., k], GRIDS[k], SOURCE, **options) for k in range(4)]
    y = pyinterp.splat(values, GRIDS, (*SOURCE, 4), batch=2, **options)
    assert_matches_with_nans(y, np.stack(expected, -1))


def derivatives(function, arrays, order):
    rng = np.random.default_rng(1)
    directions = [rng.uniform(-1, 1, array.shape) for array in arrays]
    y, tangent = pyinterp.jvp(function, arrays, directions)
    results = [y, tangent, *pyinterp.vjp(function, *arrays)[1](rng.uniform(-1, 1, y.shape))]
    for k in range(len(arrays) if order == 2 else 0):
        gradient = pyinterp.grad(lambda *given: np.sum(function(*given) ** 2), k)
        results.append(pyinterp.jvp(gradient, arrays, directions)[1])
    return results


def check_derivatives(ways, arrays, order=1):
    for actual, expected in zip(*(derivatives(way, arrays, order) for way in ways), strict=True):
        # Beside a widened item the others, too, have their slopes taken 1e-12 above the position.
        assert_matches_with_nans(actual, expected, slack=4 if order == 2 else 256)


@pytest.mark.parametrize("mode", ["linear", "spline3"])
@pytest.mark.parametrize("kind", MOVING)
def test_each_item_has_its_gradient(on_every_device, rng, kind, mode):
    arrays = [rng.uniform(-1, 1, (4, *SOURCE, 2)), KINDS[kind][1]]
    check_derivatives(both_ways(kind, mode=mode), arrays)


@pytest.mark.parametrize("mode", ["cubic", "spline3"])
@pytest.mark.parametrize("kind", ["coords", "affine", "projective", "shared displacement"])
def test_second_derivatives(rng, kind, mode):
    arrays = [rng.uniform(-1, 1, (4, *SOURCE, 2)), KINDS[kind][1]]
    check_derivatives(both_ways(kind, mode=mode, antialias=False), arrays, order=2)


@pytest.mark.parametrize("stage", ["fills", "alpha", "omit"])
@pytest.mark.parametrize("kind", ["boxes", "coords", "affine"])
def test_derivatives_through_a_stage(rng, kind, stage):
    x, geometry = rng.uniform(0.2, 1, (4, *SOURCE, 2)), KINDS[kind][1]
    options = {
        "fills": {"fills": rng.random((4, 2))},
        "alpha": {"alpha": -1},
        "omit": {"nan": "omit"},
    }
    x[0, 5, 6, 0] = np.nan if stage == "omit" else 0.5
    ways = both_ways(kind, boundary="constant", **options[stage])
    if kind == "boxes":
        check_derivatives([lambda x, way=way: way(x, geometry) for way in ways], [x], order=2)
    else:
        check_derivatives(ways, [x, geometry])


@pytest.mark.parametrize("options", [{"mode": "spline3"}, {"mode": "area", "conserve": True}])
@pytest.mark.parametrize("kind", ["boxes", "coords", "projective"])
def test_derivatives_in_the_data_alone(rng, kind, options):
    ways = [lambda x, way=way: way(x, KINDS[kind][1]) for way in both_ways(kind, **options)]
    check_derivatives(ways, [rng.uniform(-1, 1, (4, *SOURCE, 2))], order=2)


def test_what_is_shared_gets_the_sum_of_the_gradients(rng):
    x = rng.uniform(-1, 1, (*SOURCE, 4))

    def batched(matrix, displacement):
        return pyinterp.warp(x, matrix, displacement=displacement, batch=-1)

    def carried(matrix, displacement):
        return pyinterp.warp(x, matrix, displacement=displacement, axes=(0, 1))

    check_derivatives([batched, carried], [MATRICES[0], GRIDS[0] / 9])


@pytest.mark.parametrize("kind", KINDS)
def test_an_empty_batch(on_every_device, kind):
    x, geometry = np.zeros((0, *SOURCE, 2)), KINDS[kind][1][:0]
    for mode in ("linear", "spline3"):
        batched = both_ways(kind, mode=mode)[0]
        arrays = [x] if kind == "boxes" else [x, geometry]
        y, pull_back = pyinterp.vjp(lambda x, g=geometry, f=batched: f(x, g), *arrays)
        assert y.shape == (0, *TARGET, 2)
        assert [gradient.shape for gradient in pull_back(y)] == [array.shape for array in arrays]


@pytest.mark.parametrize("mode", ["linear", "spline3"])
@pytest.mark.parametrize("kind", ["boxes", "coords", "grids", "projective"])
def test_the_same_bits_on_any_thread_count(rng, set_threads, kind, mode):
    x, geometry = rng.random((256, *SOURCE, 3), "float32"), np.concatenate([KINDS[kind][1]] * 64)
    batched, cotangent = both_ways(kind, mode=mode)[0], rng.random((256, *TARGET, 3), "float32")

    def results(threads):
        set_threads(threads)
        arrays = [x] if kind == "boxes" else [x, geometry]
        y, pull_back = pyinterp.vjp(lambda x, g=geometry: batched(x, g), *arrays)
        return y, *pull_back(cotangent)

    for actual, expected in zip(results(3), results(1), strict=True):
        assert_same_bits(actual, expected)
