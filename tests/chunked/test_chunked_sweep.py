"""Lazy results equal those in memory, however the input and the output are cut."""

import numpy as np
import pytest

da = pytest.importorskip("dask.array", reason="no Dask")

import dask  # noqa: E402
from support.chunked_problems import BOUNDARIES, MAKERS, assert_same_to_rounding, check  # noqa: E402

import pyinterp  # noqa: E402
import pyinterp.dask  # noqa: E402

CASES_PER_BATCH = 50


@pytest.fixture(autouse=True)
def without_threads():
    with dask.config.set(scheduler="sync"):
        yield


@pytest.mark.parametrize("batch", range(4))
@pytest.mark.parametrize("operation", MAKERS)
def test_random_calls_match(operation, batch):
    for seed in range(batch * CASES_PER_BATCH, (batch + 1) * CASES_PER_BATCH):
        check(MAKERS[operation](np.random.default_rng(seed)))


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("mode", ["nearest", "cubic"])
def test_every_window_of_a_short_axis_folds_as_the_axis_does(mode, boundary, rng):
    x = rng.uniform(0, 100, 9)
    options = {"matrix": [[0.5, -20]], "shape": 100, "mode": mode, "boundary": boundary, "fill": 5}
    for chunks in (1, 7):
        lazy = pyinterp.dask.warp(x, chunks=chunks, **options)
        assert_same_to_rounding(lazy.compute(), pyinterp.warp(x, **options), mode == "nearest")


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_widest_spline_leaves_no_seam(dtype, boundary):
    # The prefilter magnifies nothing more than this signal.
    x = np.resize(np.array([0, 100], dtype), 600)
    options = {"size": 700, "mode": "spline5", "boundary": boundary}
    actual = pyinterp.dask.resize(x, chunks=50, **options).compute()
    allowed = 100 * 8 * np.finfo(dtype).eps
    np.testing.assert_allclose(actual, pyinterp.resize(x, **options), rtol=0, atol=allowed)


@pytest.mark.parametrize("degrees", [30, 45, 90])
@pytest.mark.parametrize("chunks", [(13, 17), (64, 1), (1, 64)], ids=str)
def test_positions_within_rounding_of_a_tie_fall_as_in_memory(degrees, chunks):
    x = np.arange(64 * 63).reshape(64, 63)
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    options = {"shape": (64, 64), "centered": True, "mode": "nearest"}
    matrix = [[cos, -sin, 0], [sin, cos, 0]]
    lazy = pyinterp.dask.warp(x, matrix, chunks=chunks, **options)
    np.testing.assert_array_equal(lazy.compute(), pyinterp.warp(x, matrix, **options))


def test_a_first_chunk_of_one_column_rounds_its_positions_as_the_whole_does():
    # Row 25 lies within rounding of where "renormalize" gives way to the fill value.
    x, matrix = np.full((42, 3), 50.0), [[0, 1 / 3, -0.5], [1 / 3, 0, 0.5]]
    options = {"centered": True, "boundary": "renormalize"}
    lazy = pyinterp.dask.warp(x, matrix, chunks=(-1, 1), **options)
    assert_same_to_rounding(lazy.compute(), pyinterp.warp(x, matrix, **options))


@pytest.mark.parametrize("dtype", ["u1", "f4", "c16"])
@pytest.mark.parametrize("is_masked", [False, True], ids=["plain", "masked"])
def test_a_strong_shrink_goes_an_axis_at_a_time_and_rounds_once(dtype, is_masked, rng):
    x = rng.uniform(0, 100, (120, 100)).astype(dtype)
    if is_masked:
        x = np.ma.MaskedArray(x, np.arange(x.size).reshape(x.shape) == 0, fill_value=255)
    options = {"size": (8, 7), "mode": "lanczos3", "boundary": "constant", "fill": 9}
    lazy = pyinterp.dask.resize(da.from_array(x, 20), chunks="8kB", **options)
    assert sum(name.startswith("resize") for name in lazy.dask.layers) == 2
    actual, expected = lazy.compute(), pyinterp.resize(x, **options)
    assert_same_to_rounding(actual, expected)
    assert dtype != "u1" or (actual != expected).mean() < 0.05


def test_a_default_fill_value_does_not_become_a_chosen_one():
    x = np.ma.MaskedArray(np.arange(12, dtype="u1"), np.arange(12) == 5)
    assert x.fill_value == 999999  # Reading it stores it.
    (chunk,) = pyinterp.dask.resize(da.from_array(x, 4), 24, chunks=-1).to_delayed()
    np.testing.assert_array_equal(chunk.compute().data, pyinterp.resize(x, 24).data)


def test_lazy_operations_chain(rng):
    def chain(module, x, field, **limit):
        once = module.warp(module.resize(x, scale=0.5), displacement=field)
        return module.warp(once, displacement=field, mode="cubic", **limit)

    x, field = rng.uniform(0, 100, (40, 50)), rng.normal(0, 2, (20, 25, 2))
    lazy = chain(pyinterp.dask, da.from_array(x, 16), da.from_array(field, 8), max_displacement=10)
    assert_same_to_rounding(lazy.compute(scheduler="threads"), chain(pyinterp, x, field))


@pytest.mark.parametrize(
    ("operation", "shape", "options"),
    [
        ("resize", (0, 5), {"size": 3, "axes": 1}),
        ("resize", (), {"size": ()}),
        ("warp", (4, 5), {"shape": (0, 3)}),
        ("sample", (4, 5), {"coords": np.empty((0, 2))}),
        ("sample", (4, 5), {"coords": [1.5, 2]}),
    ],
)
def test_results_may_be_empty_or_have_no_axis(operation, shape, options):
    lazy = getattr(pyinterp.dask, operation)(da.ones(shape), **options)
    expected = getattr(pyinterp, operation)(np.ones(shape), **options)
    np.testing.assert_array_equal(lazy.compute(), expected, strict=True)


def test_chunks_of_no_length_are_passed_over(rng):
    x = rng.uniform(0, 100, (6, 4))
    lazy = pyinterp.dask.resize(da.from_array(x, ((0, 3, 0, 3, 0), (2, 0, 2))), 9, axes=0)
    assert_same_to_rounding(lazy.compute(), pyinterp.resize(x, 9, axes=0))
