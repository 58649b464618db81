"""What is read, and how large tasks and graphs are."""

import math

import numpy as np
import pytest

da = pytest.importorskip("dask.array", reason="no Dask")

import dask  # noqa: E402
from support.chunked_problems import Store  # noqa: E402

import pyinterp  # noqa: E402
import pyinterp.dask  # noqa: E402
from pyinterp.dask import _tasks  # noqa: E402

SIDE, GRAIN = 100, 10
TURN = [[0.8, -0.6, 0], [0.6, 0.8, 0]]
HORIZON = [[1, 0, 0], [0, 1, 0], [-0.1, 0, 1]]


@pytest.fixture
def store(rng):
    return Store(rng.random((SIDE, SIDE)), (GRAIN, GRAIN))


@pytest.fixture(params=["store", "dask"])
def x(request, store):
    return store if request.param == "store" else da.from_array(store, GRAIN, name=False)


@pytest.fixture
def windows(monkeypatch):
    """The bytes of each window that a kernel gets, and of its result."""
    sizes, run = [], _tasks.run

    def recorded(spec, window, *positions, **named):
        result = run(spec, window, *positions, **named)
        sizes.append((window.nbytes, result.nbytes))
        return result

    monkeypatch.setattr(_tasks, "run", recorded)
    return sizes


def chunks_read(store, lazy):
    assert store.reads == [], "something was read before compute"
    lazy.compute(scheduler="sync")
    touched = np.zeros(store.shape, bool)
    for index in store.reads:
        touched[index] = True
    return {(int(i), int(j)) for i, j in np.argwhere(touched) // GRAIN}


def box(rows, columns):
    return {(i, j) for i in rows for j in columns}


def test_a_chunk_of_a_resize_reads_its_window_and_its_halo(x, store):
    lazy = pyinterp.dask.resize(x, scale=0.5, chunks=10)
    assert chunks_read(store, lazy.blocks[0, 2]) == box(range(3), range(3, 7))


def test_an_aligned_average_reads_no_halo(x, store):
    lazy = pyinterp.dask.resize(x, scale=0.5, mode="area", chunks=10)
    assert chunks_read(store, lazy.blocks[1, 2]) == box([2, 3], [4, 5])


def test_wrap_reads_the_two_ends_and_nothing_between(x, store):
    lazy = pyinterp.dask.resize(x, scale=2, boundary="wrap", chunks=10)
    assert chunks_read(store, lazy.blocks[0, -1]) == box([0, 9], [0, 9])


def test_a_mirror_image_reads_what_it_mirrors(x, store):
    lazy = pyinterp.dask.warp(x, [[1, 0, -38.5], [0, 1, 451.5]], boundary="symmetric", chunks=5)
    assert chunks_read(store, lazy.blocks[0, 0]) == {(3, 5)}


def test_a_chunk_of_a_rotation_reads_its_bounding_box(x, store):
    lazy = pyinterp.dask.warp(x, TURN, centered=True, chunks=10)
    # Its corners lie at rows 44.2 to 56.8 and columns 50.2 to 62.8.
    assert chunks_read(store, lazy.blocks[5, 5]) == box([4, 5], [5, 6])


def test_a_chunk_that_is_wholly_outside_reads_nothing(x, store):
    lazy = pyinterp.dask.warp(x, TURN, centered=True, fill=4, chunks=10).blocks[0, 0]
    assert chunks_read(store, lazy) == set()
    assert (lazy.compute() == 4).all()


@pytest.mark.parametrize("is_lazy", [False, True], ids=["at_hand", "lazy"])
def test_a_displacement_reads_where_it_points_but_for_wild_points(x, store, is_lazy):
    field = np.full((SIDE, SIDE, 2), [41.5, 72.5])
    field[0, :3, 0] = [np.nan, -np.inf, -9999]
    lazy = pyinterp.dask.warp(x, displacement=da.from_array(field) if is_lazy else field, chunks=5)
    assert chunks_read(store, lazy.blocks[0, 0]) == {(4, 7)}


@pytest.mark.parametrize("is_lazy", [False, True], ids=["at_hand", "lazy"])
def test_a_few_far_points_read_only_their_own_chunks(x, store, is_lazy):
    coords = np.array([[3.5, 4.5], [95.5, 94.5], [4.5, 93.5]])
    lazy = pyinterp.dask.sample(x, da.from_array(coords) if is_lazy else coords)
    assert chunks_read(store, lazy) == {(0, 0), (9, 9), (0, 9)}


@pytest.mark.parametrize("grain", [(100, 100), None], ids=["chunked", "contiguous"])
@pytest.mark.parametrize(
    ("operation", "options"),
    [
        ("resize", {"size": (4, 4), "mode": "nearest"}),
        ("resize", {"size": (4, 4), "antialias": False}),
        ("warp", {"matrix": [[1000, 0, 0.5], [0, 1000, 0.5]], "shape": (4, 4), "antialias": False}),
        ("sample", {"coords": [[0, 0], [3999, 3999]]}),
    ],
    ids=["nearest", "aliased", "stride", "two_points"],
)
def test_what_lies_between_far_samples_is_not_read(operation, options, grain, rng):
    array = np.lib.stride_tricks.sliding_window_view(rng.random(7999), 4000)
    store = Store(array, grain)
    lazy = getattr(pyinterp.dask, operation)(store, **options)
    np.testing.assert_allclose(lazy.compute(), getattr(pyinterp, operation)(array, **options))
    assert lazy.npartitions == 1
    assert sum(array[index].size for index in store.reads) <= 16 * lazy.size


def test_far_samples_need_only_their_own_chunks(x, store):
    lazy = pyinterp.dask.resize(x, (3, 3), mode="nearest")
    assert chunks_read(store, lazy) == box([1, 5, 8], [1, 5, 8])


def test_steps_that_wrap_round_do_not_get_a_task_each(store):
    lazy = pyinterp.dask.warp(store, [[50, 0, 0], [0, 50, 0]], boundary="wrap")
    assert len(lazy.dask) < 10


def test_lazy_positions_are_not_read_until_compute(x):
    coords = Store(np.full((8, 2), 4.5), (4, 2))
    lazy = pyinterp.dask.sample(x, coords, chunks=4)
    assert coords.reads == []
    lazy.blocks[1].compute()
    assert [index[0] for index in coords.reads] == [slice(4, 8)]


def test_each_chunk_of_a_dask_array_is_computed_once(store):
    x = da.from_array(store, GRAIN, name=False)
    pyinterp.dask.warp(x, TURN, centered=True, boundary="reflect").compute()
    assert len(store.reads) == len(set(map(str, store.reads)))


@pytest.mark.parametrize("chunks", ["auto", -1], ids=["auto", "one_chunk"])
@pytest.mark.parametrize(
    ("operation", "options"),
    [
        ("resize", {"scale": 0.3}),
        ("resize", {"scale": 1.5}),
        ("resize", {"size": (2, 2), "mode": "lanczos3"}),
        ("warp", {"matrix": TURN, "centered": True, "boundary": "wrap"}),
        ("warp", {"matrix": [[5, 0, 0], [0, 5, 0]], "shape": (20, 20)}),
        # With antialiasing, a single point beside this horizon reads all of the source.
        ("warp", {"matrix": HORIZON, "shape": (20, 20), "antialias": False}),
        ("sample", {"coords": np.random.default_rng(0).uniform(0, SIDE, (300, 2))}),
    ],
    ids=["shrink", "enlarge", "thumbnail", "rotate", "stride", "horizon", "scatter"],
)
def test_windows_and_chunks_keep_to_the_budget(x, windows, operation, options, chunks):
    budget = SIDE**2 * 8 // 5
    with dask.config.set({"array.chunk-size": budget}):
        lazy = getattr(pyinterp.dask, operation)(x, chunks=chunks, **options)
    lazy.compute(scheduler="sync")
    assert len(windows) > 2
    assert np.max(windows) <= budget


def test_default_chunks_follow_a_dask_array():
    x = da.zeros((6, 400, 400), chunks=((2, 4), 100, 100))
    assert pyinterp.dask.resize(x, scale=0.5, axes=(1, 2)).chunks == (
        (2, 4),
        (100,) * 2,
        (100,) * 2,
    )
    assert pyinterp.dask.resize(x, scale=2, axes=(1, 2)).numblocks == x.numblocks


def test_default_chunks_stay_regular_when_they_are_cut(rng):
    x = rng.random((30, 20, 20))
    options = {"scale": 2, "axes": (1, 2)}
    lazy = pyinterp.dask.resize(da.from_array(x, (15, 20, 20)), chunks="150kB", **options)
    assert lazy.chunks[0] == (8, 8, 8, 6)
    np.testing.assert_allclose(lazy.compute(), pyinterp.resize(x, **options))


def test_default_chunks_of_a_huge_store_are_regular_and_near_the_budget():
    x = Store(np.broadcast_to(np.uint16(0), (3000, 3000, 3000)), (64, 64, 64))
    lazy = pyinterp.dask.resize(x, scale=0.5)
    assert all(
        set(lengths[:-1]) == {lengths[0]} and lengths[0] % 64 == 0 for lengths in lazy.chunks
    )
    assert 2**25 < 9 * 2 * math.prod(lazy.chunksize) <= 2**27


@pytest.mark.parametrize("is_lazy", [False, True], ids=["matrix", "lazy_displacement"])
def test_a_graph_grows_in_proportion_to_the_chunks(is_lazy):
    def edges_per_chunk(side):
        x = da.zeros((side, side), chunks=10)
        field = da.zeros((side, side, 2), chunks=10) if is_lazy else None
        lazy = pyinterp.dask.warp(x, TURN, displacement=field, boundary="wrap")
        tasks = lazy.dask.layers[lazy.name].values()
        return sum(len(task.dependencies) for task in tasks) / lazy.npartitions

    assert edges_per_chunk(300) < 1.1 * edges_per_chunk(100) < 10
