"""Antialiasing, cells and batches: their values in any chunks, and what they read."""

import inspect

import numpy as np
import pytest

da = pytest.importorskip("dask.array", reason="no Dask")

import dask  # noqa: E402
from support.chunked_problems import Store, assert_same_to_rounding  # noqa: E402

import pyinterp  # noqa: E402
import pyinterp.dask  # noqa: E402

TURN = np.array([[2.4, -1.8, 0], [1.8, 2.4, 0]])
PAGE = np.array([[1.2, 0.1, 0], [0.1, 1.2, 0], [-0.012, 0, 1]])


@pytest.fixture(autouse=True)
def without_threads():
    with dask.config.set(scheduler="sync"):
        yield


def sizes_read(store):
    return [store.array[index].size for index in store.reads]


@pytest.mark.parametrize("name", pyinterp.dask.__all__)
def test_arguments_and_defaults_are_those_in_memory(name):
    def listed(module, *others):
        parameters = inspect.signature(getattr(module, name)).parameters.values()
        return [(p.name, p.kind, p.default) for p in parameters if p.name not in others]

    assert listed(pyinterp.dask, "chunks", "max_displacement") == listed(pyinterp, "out")


@pytest.mark.parametrize("rows", [2, 3], ids=["affine", "square"])
@pytest.mark.parametrize("mode", ["spline3", "label", "area", ("area", "cubic")], ids=str)
def test_a_diagonal_matrix_reads_what_its_resize_does(mode, rows, rng):
    x = rng.integers(0, 100, (300, 200)).astype(float)
    matrix = np.array([[0, -2.5, 290], [0.8, 0, 1.3], [0, 0, 1]])[:rows]
    options = {"shape": (200, 110), "mode": mode, "antialias": True}
    lazy = pyinterp.dask.warp(x, matrix, chunks="150kB", **options)
    assert lazy.npartitions > 3
    assert_same_to_rounding(lazy.compute(), pyinterp.warp(x, matrix, **options))


@pytest.mark.parametrize("mode", ["area", "spline3"])
def test_an_axis_that_is_left_alone_is_carried(mode, rng):
    x, matrix = rng.uniform(0, 100, (4, 30, 30)), np.eye(3, 4)
    matrix[1:, 1:] = TURN
    options = {"shape": (4, 9, 9), "centered": True, "mode": mode}
    lazy = pyinterp.dask.warp(da.from_array(x, (1, 9, 9)), matrix, chunks=(3, 4, 4), **options)
    assert_same_to_rounding(lazy.compute(), pyinterp.warp(x, matrix, **options))


@pytest.mark.parametrize("chunks", [7, "20kB"])
def test_amounts_keep_their_total(chunks, rng):
    x, options = rng.uniform(0, 1, (60, 60)), {"mode": "area", "conserve": True, "chunks": chunks}
    grid = np.moveaxis(np.indices((30, 30)), 0, -1) * 3.0 - 12 + rng.uniform(-0.5, 0.5, (30, 30, 2))
    for lazy in (
        pyinterp.dask.resize(x, (2, 2), **options),
        pyinterp.dask.warp(x, TURN, (32, 32), centered=True, **options),
        pyinterp.dask.sample(x, da.from_array(grid, 11), **options),
    ):
        np.testing.assert_allclose(lazy.sum().compute(), x.sum(), rtol=1e-12)


@pytest.mark.parametrize("mode", ["cubic", "area"])
@pytest.mark.parametrize("is_displaced", [False, True], ids=["matrix", "displaced"])
def test_a_perspective_computes_each_chunk_once(mode, is_displaced, rng):
    store, options = Store(rng.uniform(0, 100, (90, 90)), (10, 10)), {"mode": mode}
    limit = {}
    if is_displaced:
        options["displacement"] = rng.choice([-3.0, 3], (40, 40, 2))
        limit = {"displacement": da.from_array(options["displacement"]), "max_displacement": 3}
    x = da.from_array(store, 10, name=False)
    lazy = pyinterp.dask.warp(x, PAGE, (40, 40), chunks=8, **options | limit)
    assert_same_to_rounding(lazy.compute(), pyinterp.warp(store.array, PAGE, (40, 40), **options))
    assert len(store.reads) == len(set(map(str, store.reads)))


@pytest.mark.parametrize("options", [{"antialias": True}, {"mode": "area"}], ids=str)
def test_a_grid_is_halved_until_its_windows_fit(options, rng):
    store = Store(rng.uniform(0, 100, (200, 200)), (10, 10))
    grid = np.moveaxis(np.indices((20, 20)), 0, -1) * 10.0 + rng.uniform(0, 3, (20, 20, 2))
    actual = pyinterp.dask.sample(store, grid, chunks="64kB", **options).compute()
    assert_same_to_rounding(actual, pyinterp.sample(store.array, grid, **options))
    assert max(sizes_read(store)) * 8 <= 64_000
    assert sum(sizes_read(store)) < 4 * store.array.size


@pytest.mark.parametrize("boundary", ["fade", "edge", "wrap"])
def test_a_horizon_reads_in_proportion_to_the_source(boundary, rng):
    store, options = Store(rng.uniform(0, 100, (300, 300)), (10, 10)), {"boundary": boundary}
    lazy = pyinterp.dask.warp(store, PAGE, (100, 60), chunks="300kB", **options)
    assert_same_to_rounding(lazy.compute(), pyinterp.warp(store.array, PAGE, (100, 60), **options))
    # Under "wrap" a chunk may show the source many times over, but need not read it as often.
    times = lazy.npartitions if boundary == "wrap" else 4
    assert sum(sizes_read(store)) <= times * store.array.size
    assert boundary != "fade" or max(sizes_read(store)) * 8 <= 300_000


@pytest.mark.parametrize(
    ("operation", "options"),
    [
        ("resize", {"size": (4, 4), "box": [[(2, 8), (2, 8)], [(32, 38), (32, 38)]]}),
        ("warp", {"shape": (4, 4), "matrix": [[[1, 0, o], [0, 1, o]] for o in (2.5, 32.5)]}),
        ("sample", {"coords": [[[2.5, 3]], [[32.5, 33]]]}),
    ],
)
@pytest.mark.parametrize("is_dask", [False, True], ids=["store", "dask"])
def test_each_item_reads_its_own_window(operation, options, is_dask, rng):
    store = Store(rng.uniform(0, 100, (2, 40, 40)), (1, 10, 10))
    x = da.from_array(store, store.chunks) if is_dask else store
    actual = getattr(pyinterp.dask, operation)(x, batch=0, **options).compute()
    assert_same_to_rounding(actual, getattr(pyinterp, operation)(store.array, batch=0, **options))
    assert {(item.start, rows.start // 10) for item, rows, _ in store.reads} == {(0, 0), (1, 3)}
    assert sum(sizes_read(store)) <= 200


def test_a_batch_of_strong_shrinks_goes_an_axis_at_a_time(rng):
    x, boxes = rng.uniform(0, 100, (120, 2, 100)), [[(0, 110), (5, 99)], [(9.5, 120), None]]
    options = {"size": (8, 7), "batch": 1, "box": boxes, "mode": "lanczos3"}
    lazy = pyinterp.dask.resize(da.from_array(x, 20), chunks="16kB", **options)
    assert sum(name.startswith("resize") for name in lazy.dask.layers) == 2
    assert_same_to_rounding(lazy.compute(), pyinterp.resize(x, **options))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"matrix": np.ones((3, 4)), "mode": "area"}, "exactly two axes"),
        ({"matrix": TURN, "axes": (1, 2), "mode": "label", "antialias": True}, "diagonal"),
        (
            {
                "matrix": 2 * np.eye(3, 4),
                "displacement": da.zeros((2, 6, 6, 3)),
                "mode": "label",
                "antialias": True,
            },
            "diagonal",
        ),
        ({"matrix": [TURN] * 3, "batch": 0}, "length 2"),
        ({"conserve": True}, "needs mode='area'"),
    ],
)
def test_what_cannot_be_done_raises_at_once(options, message):
    with pytest.raises(ValueError, match=message):
        pyinterp.dask.warp(da.ones((2, 6, 6)), **options)


def test_footprints_beyond_a_source_that_repeats_are_thinned_as_in_memory(rng):
    x, matrix = rng.uniform(0, 100, (600, 600)), [[90, 9, 750], [-9, 90, 750]]
    options = {"shape": (100, 80), "boundary": "wrap"}
    lazy = pyinterp.dask.warp(x, matrix, chunks=((2, 98), (2, 78)), **options)
    assert_same_to_rounding(lazy[:2, :2].compute(), pyinterp.warp(x, matrix, **options)[:2, :2])
