"""Zarr, HDF5 and xarray data, and the names that Dask knows results by."""

import numpy as np
import pytest
from support.processes import in_fresh_process

da = pytest.importorskip("dask.array", reason="no Dask")

from chunked_problems import assert_same_to_rounding  # noqa: E402

import pyinterp  # noqa: E402
import pyinterp.dask  # noqa: E402

TURN = [[0.8, -0.6, 0], [0.6, 0.8, 0]]


@pytest.fixture
def image(rng):
    return rng.uniform(0, 100, (40, 50)).astype("f4")


def assert_resamples_like(x, image):
    for name, options in (
        ("resize", {"scale": 0.6, "boundary": "wrap"}),
        ("warp", {"matrix": TURN, "centered": True}),
        ("sample", {"coords": [[1.5, 2], [30, 44.25]]}),
    ):
        lazy = getattr(pyinterp.dask, name)(x, chunks=20, **options)
        assert lazy.name == getattr(pyinterp.dask, name)(x, chunks=20, **options).name
        assert_same_to_rounding(lazy.compute(), getattr(pyinterp, name)(image, **options))


def test_zarr_is_read_and_written(image, tmp_path):
    zarr = pytest.importorskip("zarr", reason="no Zarr")
    da.from_array(image, 16).to_zarr(tmp_path / "x")
    stored = zarr.open_array(tmp_path / "x", mode="r")
    assert_resamples_like(stored, image)
    assert_resamples_like(da.from_zarr(stored), image)
    pyinterp.dask.resize(stored, scale=1.5, chunks="16kB").to_zarr(tmp_path / "y")
    written = zarr.open_array(tmp_path / "y", mode="r")
    assert written.nchunks > 1
    assert_same_to_rounding(written[:], pyinterp.resize(image, scale=1.5))


def test_a_corrupt_zarr_chunk_raises(image, tmp_path):
    zarr = pytest.importorskip("zarr", reason="no Zarr")
    da.from_array(image, 16).to_zarr(tmp_path / "x")
    chunk = max(path for path in tmp_path.rglob("[0-9]*") if path.is_file())
    chunk.write_bytes(b"not a chunk")
    with pytest.raises(RuntimeError, match=r"(?i)decompress"):
        pyinterp.dask.resize(zarr.open_array(tmp_path / "x", mode="r"), scale=0.5).compute()


@pytest.mark.parametrize("chunks", [None, (16, 16)], ids=["contiguous", "chunked"])
def test_hdf5_is_read(image, tmp_path, chunks):
    h5py = pytest.importorskip("h5py", reason="no h5py")
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file.create_dataset("x", data=image, chunks=chunks)
        file.create_dataset("y", data=image[::-1], chunks=chunks)
    with h5py.File(tmp_path / "x.h5") as file:
        assert_resamples_like(file["x"], image)
        assert len({pyinterp.dask.resize(file[name], scale=2).name for name in "xy"}) == 2


def test_xarray_is_read_with_or_without_chunks(image):
    xarray = pytest.importorskip("xarray", reason="no xarray")
    labelled = xarray.DataArray(image, dims=("y", "x"))
    assert_resamples_like(labelled, image)
    assert_resamples_like(labelled.chunk(16), image)


def test_a_memory_map_and_a_list_are_read(image, tmp_path):
    np.save(tmp_path / "x.npy", image)
    assert_resamples_like(np.load(tmp_path / "x.npy", mmap_mode="r"), image)
    assert_resamples_like(image.tolist(), image.astype(float))


def test_views_of_a_memory_map_have_their_own_names(image, tmp_path):
    np.save(tmp_path / "x.npy", image)
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    views = mapped[:20], mapped[20:], mapped[::2], mapped[:20] + 1, mapped[:20] + 2
    assert len({pyinterp.dask.resize(view, scale=2).name for view in views}) == len(views)


def test_positions_that_change_after_the_call_do_not_miss_their_window(image):
    coords = np.array([[1.0, 2.0]])
    lazy = pyinterp.dask.sample(da.from_array(image, 8), coords)
    coords += 30
    assert lazy.compute() == image[1, 2]


def names_of_results():
    import dask.array as da
    import numpy as np

    from pyinterp.dask import resize, sample, warp

    x, coords = da.ones((8, 8), chunks=4), np.ones((3, 2))
    results = [
        *(resize(data, scale=2) for data in (x, x + 1, np.ones((8, 8)), np.zeros((8, 8)))),
        *(
            resize(x, scale=2, **{k: v})
            for k, v in [("mode", "cubic"), ("chunks", 3), ("dtype", "f4")]
        ),
        *(warp(x, [[1, 0, shift], [0, 1, 0]], fill=np.nan) for shift in (0.5, 0.5 + 1e-15)),
        *(sample(x, c) for c in (coords, coords + 1, da.from_array(coords), da.zeros((3, 2)))),
    ]
    return [result.name for result in results]


def test_names_differ_between_calls_but_not_between_processes():
    names = names_of_results()
    assert len(set(names)) == len(names)
    assert in_fresh_process(names_of_results) == names
