"""Bad arguments raise when the graph is built, and a failed chunk raises when it is computed."""

import numpy as np
import pytest
from support.refusals import assert_mentions, refusals

da = pytest.importorskip("dask.array", reason="no Dask")

import dask  # noqa: E402
from support.chunked_problems import Store  # noqa: E402

import pyinterp  # noqa: E402
import pyinterp.dask  # noqa: E402

X = da.ones((8, 6), chunks=4)
CALLS = {
    "resize": lambda x, **options: pyinterp.dask.resize(x, scale=2, **options),
    "warp": lambda x, **options: pyinterp.dask.warp(x, [[0.9, 0, 0], [0, 0.9, 0]], **options),
    "sample": lambda x, **options: pyinterp.dask.sample(
        x, da.from_array(np.indices((8, 6)).transpose(1, 2, 0)), **options
    ),
}
every_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


@every_call
@refusals(
    ({"mode": "bilinear"}, ValueError, "mode", "'bilinear'", "'linear'"),
    ({"axes": (0, 2)}, ValueError, "axes", "out of range"),
    ({"dtype": "U3"}, TypeError, "dtype"),
    ({"chunks": 0}, ValueError, "chunks=0", "positive"),
    ({"chunks": 2.5}, TypeError, "chunks", "2.5"),
    ({"chunks": (2, 2, 2)}, ValueError, "chunks", "3 entries"),
    ({"chunks": ((1, 1), 3)}, ValueError, "chunks", "(1, 1)", "add up"),
    ({"chunks": {2: 4}}, ValueError, "chunks", "axes"),
    ({"chunks": "large"}, ValueError, "chunks", "'large'", "64MiB"),
    ({"out": None}, TypeError, "out"),
)
def test_bad_arguments_raise_at_once(call, options, error, words):
    with pytest.raises(error) as caught:
        call(X, **options)
    assert_mentions(caught, words)


@refusals(
    ({"matrix": np.eye(2)}, ValueError, "matrix", "(2, 3)"),
    ({"matrix": [[1, 0, np.nan], [0, 1, 0]]}, ValueError, "matrix", "finite"),
    ({"displacement": da.zeros((8, 6, 3))}, ValueError, "displacement", "(8, 6, 2)"),
    ({"displacement": da.zeros((8, 6, 2), dtype=complex)}, TypeError, "displacement", "real"),
    ({"displacement": da.ma.masked_equal(da.ones((8, 6, 2)), 1)}, TypeError, "masked"),
)
def test_bad_positions_raise_at_once(options, error, words):
    with pytest.raises(error) as caught:
        pyinterp.dask.warp(X, **options)
    assert_mentions(caught, words)


def test_the_limits_of_the_kernels_raise_at_once():
    with pytest.raises(ValueError, match="taps"):
        pyinterp.dask.sample(da.ones((12,) * 6), da.zeros((1, 6)), mode="lanczos5")
    with pytest.raises(ValueError, match="taps"):
        pyinterp.dask.resize(da.ones(2**30, chunks=2**27), 1)


@every_call
def test_unknown_chunk_sizes_say_what_to_do(call):
    with pytest.raises(ValueError, match=r"x has unknown chunk sizes.*x\.compute_chunk_sizes\(\)"):
        call(X[X[:, 0] > 0])


def test_unknown_chunk_sizes_of_positions_say_what_to_do():
    coords = da.ones((5, 2))
    with pytest.raises(ValueError, match=r"coords\.compute_chunk_sizes\(\)"):
        pyinterp.dask.sample(X, coords[coords[:, 0] > 0])


@every_call
def test_a_tensor_or_a_delayed_is_refused(call):
    with pyinterp.Tape() as tape, pytest.raises(TypeError, match="no gradients"):
        call(tape.watch(np.ones((8, 6))))
    with pytest.raises(TypeError, match="x must be an array"):
        call(dask.delayed(np.ones)((8, 6)))


@every_call
def test_a_path_says_to_open_it(call, tmp_path):
    for path in ("a.zarr", tmp_path / "a.zarr"):
        with pytest.raises(TypeError, match=r"x must be an opened array.*a\.zarr"):
            call(path)


@every_call
def test_numpy_integers_name_the_axes_of_chunks(call):
    assert call(X, chunks={np.int64(0): 5}).chunks == call(X, chunks={0: 5}).chunks


class Damaged(Store):
    def __getitem__(self, index):
        if index[0].stop > 4 and index[1].stop > 4:
            raise OSError("bad sector")
        return super().__getitem__(index)


@every_call
@pytest.mark.parametrize("wrap", [lambda x: x, da.from_array], ids=["store", "dask"])
def test_a_failed_chunk_raises_and_is_not_written(call, wrap):
    lazy = call(wrap(Damaged(np.ones((8, 6)), (4, 4))), boundary="edge", chunks=2)
    target = np.full(lazy.shape, -1.0)
    with pytest.raises(OSError, match="bad sector"):
        da.store(lazy, target)
    assert target[-1, -1] == -1
    assert set(np.unique(target.round(9))) <= {-1, 1}


@every_call
@pytest.mark.parametrize("change", [lambda c: c[:1], lambda c: np.pad(c, 1)], ids=["less", "more"])
def test_a_chunk_of_the_wrong_shape_raises(call, change):
    lazy = call(X.map_blocks(change, meta=X._meta))
    with pytest.raises(ValueError, match="a chunk of x has the shape"):
        lazy.compute()


@every_call
def test_a_store_that_is_smaller_than_it_says_raises(call):
    store = Store(np.ones((8, 5)), (4, 4))
    store.shape = (8, 6)
    with pytest.raises(ValueError, match="a piece of x has the shape"):
        call(store).compute()


def test_a_mask_that_shows_only_at_compute_time_is_not_ignored():
    def hide(array):
        return array.map_blocks(np.ma.masked_equal, 1, meta=array._meta)

    assert pyinterp.dask.resize(hide(X), scale=2).compute().mask.all()
    with pytest.raises(TypeError, match="coords is a masked array"):
        pyinterp.dask.sample(X, hide(da.ones((3, 2)))).compute()
