"""Zarr, HDF5 and xarray data, and the names that Dask knows results by."""

import numpy as np
import pytest
from support.processes import in_fresh_process

da = pytest.importorskip("dask.array", reason="no Dask")

import dask  # noqa: E402
from support.chunked_problems import assert_same_to_rounding  # noqa: E402

import pyinterp  # noqa: E402
import pyinterp.dask  # noqa: E402
from pyinterp.dask._sources import source_of  # noqa: E402

TURN = [[0.8, -0.6, 0], [0.6, 0.8, 0]]


@pytest.fixture
def image(rng):
    return rng.uniform(0, 100, (40, 50)).astype("f4")


def assert_resamples_like(x, image, keeps_its_name=True):
    for name, options in (
        ("resize", {"scale": 0.6, "boundary": "wrap"}),
        ("warp", {"matrix": TURN, "centered": True}),
        ("sample", {"coords": [[1.5, 2], [30, 44.25]]}),
    ):
        lazy = getattr(pyinterp.dask, name)(x, chunks=20, **options)
        again = getattr(pyinterp.dask, name)(x, chunks=20, **options)
        assert (lazy.name == again.name) == keeps_its_name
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
    assert_resamples_like(labelled, image, keeps_its_name=False)
    assert_resamples_like(labelled.chunk(16), image)


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
def test_xarray_data_on_disk_is_not_loaded_whole(image, rng, tmp_path, monkeypatch):
    xarray = pytest.importorskip("xarray", reason="no xarray")
    zarr = pytest.importorskip("zarr", reason="no Zarr")
    field = rng.normal(0, 1, (*image.shape, 2))
    dataset = xarray.Dataset({"image": (("y", "x"), image), "field": (("y", "x", "k"), field)})
    dataset.to_zarr(tmp_path / "z", encoding={"image": {"chunks": (8, 25)}})
    opened = xarray.open_dataset(tmp_path / "z", engine="zarr")
    with monkeypatch.context() as patch:
        patch.setattr(zarr.Array, "__getitem__", lambda *_: pytest.fail("read before compute"))
        lazy = pyinterp.dask.warp(opened["image"], displacement=opened["field"], chunks=20)
    assert_same_to_rounding(lazy.compute(), pyinterp.warp(image, displacement=field))
    assert not any(each._in_memory for each in opened.variables.values())
    assert source_of(opened["image"].T).grain == (25, 8)


def test_a_memory_map_and_a_list_are_read(image, tmp_path):
    np.save(tmp_path / "x.npy", image)
    assert_resamples_like(np.load(tmp_path / "x.npy", mmap_mode="r"), image)
    assert_resamples_like(image.tolist(), image.astype(float), keeps_its_name=False)


def test_views_of_a_memory_map_have_their_own_names(image, tmp_path):
    np.save(tmp_path / "x.npy", image)
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    views = mapped[:20], mapped[20:], mapped[::2], mapped[:20] + 1, mapped[:20] + 2
    assert len({pyinterp.dask.resize(view, scale=2).name for view in views}) == len(views)


def test_a_rewritten_memory_map_gets_a_new_name(tmp_path):
    mapped = np.lib.format.open_memmap(tmp_path / "x.npy", "w+", "f4", (4,))
    mapped[:] = 1
    before = pyinterp.dask.resize(mapped, 2).persist()
    mapped[:] = 3
    assert (pyinterp.dask.resize(mapped, 2) - before).compute().tolist() == [2, 2]


def test_an_array_that_changes_does_not_stand_in_for_what_it_was():
    buffer = np.zeros(4)
    changed = pyinterp.dask.resize(buffer, 2)
    buffer[:] = 7
    results = dask.compute(changed, pyinterp.dask.resize(np.zeros(4), 2))
    assert np.array(results).tolist() == [[7, 7], [0, 0]]


def test_assignment_to_a_dask_array_does_not_reach_an_earlier_result():
    x = da.zeros((4, 4))
    lazy = pyinterp.dask.sample(x, da.from_array(np.array([[1.0, 2.0]])))
    x[1, 2] = 5
    assert lazy.compute() == 0


@pytest.mark.parametrize("wrap", [np.asarray, lambda x: da.from_array(x, 8)], ids=["store", "dask"])
def test_positions_that_change_after_the_call_do_not_reach_the_result(image, wrap):
    coords = np.array([[1.0, 2.0]])
    lazy = pyinterp.dask.sample(wrap(image), coords)
    coords += 30
    assert lazy.compute() == image[1, 2]


def names_of_results():
    import dask.array as da
    import numpy as np

    from pyinterp.dask import resize, sample, warp

    x, coords = da.ones((8, 8), chunks=4), np.ones((3, 2))
    results = [
        *(resize(data, scale=2) for data in (x, x + 1)),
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
