"""Antialiased warps and `area` against the reference, on any mapping and any array."""

import numpy as np
import pytest
from support import dtypes, layouts
from support import footprint_reference as reference
from support.checks import assert_matches, assert_same_bits
from support.footprint_reference import BOUNDARIES, CASES, FILTERS, Operator, operator

import pyinterp

pytestmark = pytest.mark.usefixtures("on_every_device")

PLANES = [name for name, case in CASES.items() if len(case.source) == 2]
# Positions of about 30 are themselves rounded by 16 epsilons, in the reference too.
SLACK = {"slack": 2}


def warp(case, x, **options):
    source, target, matrix = CASES[case]
    return pyinterp.warp(x, matrix, target, axes=range(len(source)), **options)


def check_both_precisions(function, exact, x):
    for dtype in ("float64", "float32"):
        y = function(x.astype(dtype))
        assert y.dtype == dtype
        assert_matches(y, exact, **SLACK)


def data(rng, shape):
    """Exact in float32."""
    return rng.uniform(-1, 1, shape).astype("float32")


@pytest.mark.parametrize("case", CASES)
def test_every_boundary(isa, rng, case):
    x = data(rng, CASES[case].source)
    for boundary in BOUNDARIES:
        options = {"mode": "cubic", "boundary": boundary}
        exact = operator(case, **options)(x, 0.75)
        check_both_precisions(lambda x, o=options: warp(case, x, fill=0.75, **o), exact, x)


@pytest.mark.parametrize("mode", FILTERS)
def test_every_filter(isa, rng, mode):
    x = data(rng, (21, 23))
    for case, boundary in [("oblique", "fade"), ("projective", "constant")]:
        options = {"mode": mode, "boundary": boundary}
        exact = operator(case, **options)(x, 0.75)
        check_both_precisions(lambda x, c=case, o=options: warp(c, x, fill=0.75, **o), exact, x)


@pytest.mark.parametrize("case", CASES)
def test_linear(isa, rng, case):
    x = data(rng, CASES[case].source)
    check_both_precisions(lambda x: warp(case, x), operator(case)(x), x)


@pytest.mark.parametrize(
    ("case", "mode", "boundary"),
    [
        ("oblique", ("linear", "lanczos3"), ("wrap", "fade")),
        ("oblique", ("spline3", "bspline2"), ("fade", "cut")),
        ("turned", ("nearest", "cubic"), ("reflect", "renormalize")),
        ("projective", ("linear", "nearest"), ("constant", "fade")),
        ("diagonal", ("cubic", "nearest"), ("cut", "edge")),
        ("volume", ("cubic", "nearest", "bspline3"), ("renormalize", "constant", "symmetric")),
    ],
)
def test_a_mode_and_a_boundary_for_each_axis(isa, rng, case, mode, boundary):
    x = data(rng, CASES[case].source)
    exact = operator(case, mode, boundary)(x, 0.75)
    check_both_precisions(
        lambda x: warp(case, x, mode=mode, boundary=boundary, fill=0.75), exact, x
    )


@pytest.mark.parametrize("conserve", [False, True])
@pytest.mark.parametrize("case", PLANES)
def test_area_is_the_overlap(isa, rng, case, conserve):
    x = data(rng, CASES[case].source)
    for boundary in BOUNDARIES:
        options = {"mode": "area", "boundary": boundary, "conserve": conserve}
        exact = operator(case, **options)(x, 0 if conserve else 0.75)
        check_both_precisions(lambda x, o=options: warp(case, x, fill=0.75, **o), exact, x)


@pytest.mark.parametrize("boundary", [name for name in BOUNDARIES if name != "renormalize"])
def test_area_under_a_diagonal_matrix_takes_any_rank(rng, boundary):
    x, matrix = data(rng, 31), CASES["line"].matrix
    plane = [[*matrix[0][:1], 0, matrix[0][1]], [0, 1, 0]]
    cells = reference.of_matrix(plane, (13, 1), "area")
    exact = Operator(cells, (31, 1), (13, 1), "area", boundary)(x[:, None], 0.75)[:, 0]
    assert_matches(warp("line", x, mode="area", boundary=boundary, fill=0.75), exact)
    x = data(rng, (4, 6, 9))
    matrix = [[2, 0, 0, 0.5], [0, 3, 0, 1], [0, 0, 3, 1]]
    y = pyinterp.warp(x, matrix, (2, 2, 3), mode="area", boundary=boundary, conserve=True)
    assert_matches(y, x.reshape(2, 2, 2, 3, 3, 3).sum((1, 3, 5), float))


@pytest.mark.parametrize("conserve", [False, True])
def test_area_carries_an_axis_that_is_left_alone(rng, conserve):
    source, target, matrix = CASES["stack"]
    x, cells = data(rng, source), reference.of_matrix(np.array(matrix)[1:, 1:], target[1:], "area")
    exact = Operator(cells, source[1:], target[1:], "area", conserve=conserve)
    y = warp("stack", x, mode="area", conserve=conserve)
    assert_matches(y, np.stack([exact(plane) for plane in x]))


@pytest.mark.parametrize("mode", ["linear", "lanczos2", "spline3", "area"])
def test_a_grid_takes_its_steps_from_neighbours(isa, rng, mode):
    x, coords = data(rng, (21, 23)), reference.curved_grid().astype("float32")
    footprints = reference.of_grid(coords.astype(float), mode)
    for boundary in ("fade", "cut", "wrap"):
        exact = Operator(footprints, x.shape, (7, 8), mode, boundary)(x, 0.75)
        for given in (coords, layouts.fortran(coords.astype(float))):
            options = {"mode": mode, "boundary": boundary, "fill": 0.75, "antialias": True}
            assert_matches(pyinterp.sample(x.astype(float), given, **options), exact, **SLACK)


@pytest.mark.parametrize("case", ["line", "volume", "four axes"])
def test_grids_of_other_ranks(rng, case):
    source, target, matrix = CASES[case]
    coords = reference.mapped(matrix, reference.indices(target))[0]
    x, coords = data(rng, source), coords + rng.uniform(-0.2, 0.2, coords.shape)
    exact = Operator(reference.of_grid(coords), source, target)(x)
    check_both_precisions(lambda x: pyinterp.sample(x, coords, antialias=True), exact, x)


@pytest.mark.parametrize("mode", ["cubic", "area"])
@pytest.mark.parametrize("case", ["oblique", "projective", "diagonal"])
def test_a_displacement_moves_a_filter_and_bends_a_cell(rng, case, mode):
    source, target, matrix = CASES[case]
    x, displacement = data(rng, source), rng.uniform(-0.15, 0.15, (*target, 2)) + 0.6
    exact = Operator(reference.of_matrix(matrix, target, mode, displacement), source, target, mode)
    check_both_precisions(
        lambda x: warp(case, x, displacement=displacement, mode=mode), exact(x), x
    )


def test_a_cell_may_be_concave_or_tiny(rng):
    x = data(rng, (9, 9)).astype(float)
    concave = reference.indices((5, 5)) * 2 + 0.1
    concave[1:3, 1:3] += [[[0, 0], [1.5, 1.5]], [[1.5, 1.5], [1.5, 1.5]]]
    for coords in (concave, reference.indices((5, 5)) @ [[0.02, 0.01], [-0.01, 0.03]] + 3.443):
        exact = Operator(reference.of_grid(coords, "area"), x.shape, (5, 5), "area")(x)
        # A cell's corners are rounded by 1e-14 of a tiny one's side.
        assert_matches(pyinterp.sample(x, coords, mode="area"), exact, slack=4)


@pytest.mark.parametrize("dtype", dtypes.ALL)
def test_every_dtype(isa, rng, dtype):
    x = dtypes.random_array(rng, (21, 23, 2), dtype)
    fill = np.array([1, 0]) + (0.5j if x.dtype.kind == "c" else 0)
    for mode in ("cubic", "area"):
        y = warp("oblique", x, mode=mode, fill=fill, boundary="constant", antialias=True)
        assert y.dtype == x.dtype
        assert_matches(y, operator("oblique", mode, "constant")(x, fill))


@pytest.mark.parametrize(
    ("source", "target"), [("uint8", "float64"), ("float64", "uint8"), ("bool", "float32")]
)
def test_another_dtype_for_the_result(rng, source, target):
    x = (rng.random((21, 23)) < 0.5 if source == "bool" else rng.uniform(0, 255, (21, 23))).astype(
        source
    )
    y = warp("turned", x, mode="lanczos3", dtype=target)
    assert y.dtype == target
    assert_matches(y, operator("turned", "lanczos3")(x))


def test_integers_are_rounded_to_the_nearest_level(isa, rng):
    x = dtypes.random_array(rng, (21, 23), "int16")
    for mode, conserve in [("lanczos3", False), ("area", False), ("area", True)]:
        exact = operator("turned", mode, "fade", conserve)(x).clip(-(2**15), 2**15 - 1)
        assert abs(warp("turned", x, mode=mode, conserve=conserve) - exact).max() < 0.51


@pytest.mark.parametrize("layout", layouts.ALL)
def test_any_layout_of_the_source(rng, layout):
    for case, mode, dtype in [("projective", "cubic", "float32"), ("turned", "area", "uint16")]:
        x = dtypes.random_array(rng, (21, 23, 3), dtype)
        assert_matches(warp(case, layout(x), mode=mode), operator(case, mode)(x))


@pytest.mark.parametrize("layout", layouts.WRITABLE)
def test_any_layout_of_out(rng, layout):
    x = data(rng, (21, 23, 3))
    for case in ("turned", "permuted"):
        for options in ({"mode": "cubic"}, {"mode": "area", "conserve": True}):
            out = layout(np.full((*CASES[case].target, 3), np.nan, "float32"))
            assert warp(case, x, out=out, **options) is out
            assert_matches(out, operator(case, **options)(x))


@pytest.mark.parametrize("mode", ["linear", "area"])
def test_many_channels_around_and_between_axes_in_any_order(isa, rng, mode):
    x, fill = data(rng, (21, 23, 2, 3, 7)), rng.uniform(-1, 1, (2, 1, 7))
    _, target, matrix = CASES["oblique"]
    order = (2, 1, 3, 0, 4)
    y = pyinterp.warp(
        x.transpose(order).copy(), matrix, target, axes=(3, 1), mode=mode,
        fill=fill,
    )  # fmt: skip
    assert_matches(y, operator("oblique", mode)(x, fill).transpose(order))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("mode", ["linear", "lanczos3", "area"])
def test_values_near_the_largest_float(isa, rng, mode, dtype):
    largest = np.finfo(dtype).max
    for x, fill in [(np.ones((21, 23)), 1), (rng.uniform(-0.6, 0.6, (21, 23)), 0.5)]:
        for case in ("turned", "projective"):
            y = warp(
                case,
                (x * largest).astype(dtype),
                mode=mode,
                fill=fill * largest,
                boundary="constant",
            )
            assert_matches(y / largest, operator(case, mode, "constant")(x, fill))


@pytest.mark.parametrize("mode", ["cubic", "area"])
@pytest.mark.parametrize(
    ("source", "target"), [((1, 9), (3, 4)), ((9, 1), (3, 1)), ((1, 1), (2, 2)), ((2, 9), (1, 1))]
)
def test_axes_of_length_one(rng, source, target, mode):
    x, matrix = data(rng, source), [[0.413, 0.207, -0.23], [-0.311, 2.113, 0.17]]
    footprints = reference.of_matrix(matrix, target, mode)
    for boundary in BOUNDARIES:
        y = pyinterp.warp(x, matrix, target, mode=mode, boundary=boundary, fill=0.75)
        assert_matches(y, Operator(footprints, source, target, mode, boundary)(x, 0.75))


@pytest.mark.parametrize("options", [{"antialias": True}, {"mode": "area", "conserve": True}])
def test_empty_arrays(options):
    x, matrix = np.ones((5, 6, 2)), CASES["projective"].matrix
    assert pyinterp.warp(x, matrix, (0, 3), axes=(0, 1), **options).shape == (0, 3, 2)
    assert pyinterp.warp(x[..., :0], matrix, (4, 3), axes=(0, 1), **options).shape == (4, 3, 0)
    coords = np.zeros((3, 0, 2))
    assert pyinterp.sample(x, coords, axes=(0, 1), **options).shape == (3, 0, 2)
    assert_same_bits(pyinterp.splat(np.ones((3, 0)), coords, (5, 6), **options), np.zeros((5, 6)))


@pytest.mark.parametrize(
    ("mode", "matrix"),
    [
        ("linear", [[101.3, -40.7, 120.2], [40.7, 101.3, 60.4]]),
        ("cubic", [[70.3, 0.7, 90.2], [69.7, -0.6, 100.4]]),
        ("area", [[150.3, 3.7, 40.2], [9.7, 2.6, 100.4]]),
    ],
)
def test_footprints_that_need_several_windows(isa, rng, mode, matrix):
    x, y = data(rng, (260, 250)), rng.uniform(-1, 1, (2, 2))
    exact = Operator(reference.of_matrix(matrix, (2, 2), mode), x.shape, (2, 2), mode, "reflect")
    options = {"mode": mode, "boundary": "reflect"}
    check_both_precisions(lambda x: pyinterp.warp(x, matrix, (2, 2), **options), exact(x), x)
    coords = reference.mapped(matrix, reference.indices((2, 2)))[0]
    assert_matches(
        pyinterp.splat(y, coords, x.shape, antialias=True, **options), exact.transposed(y)
    )
