"""Shrink and rotate Zarr volumes that are larger than the memory of the Dask workers.

Each job reads a float32 volume from disk and writes its result there, on a fresh cluster of two
worker processes. The run fails if their peaks of resident memory add up to more than the limit, or
if a result is wrong. Needs Linux, dask[array,distributed], zarr and dask-image, and disk space for
twice the largest volume.
"""

import argparse
import logging
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
import zarr
from dask_image import ndinterp
from distributed import Client, LocalCluster
from families.sample.job import OBLIQUE_TURNS, WarpJob
from harness.tables import describe_machine, markdown_table

import pyinterp
import pyinterp.dask

GB = 10**9
WORKERS = 2
LIMIT_BYTES = 2 * GB
STORED_CHUNK = 64
# With Zarr's default, Zstandard, nine tenths of our time would be the codec's.
CODEC = zarr.codecs.BloscCodec(cname="lz4", shuffle="shuffle")
# The chunks that dask-image writes, and those of a Dask array that is read from the store.
DASK_CHUNK = 128
# Of data from 0 to 1.
TOLERANCE = 1e-5

Job = Callable[[zarr.Array], da.Array]


class Measurement(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def rotation(shape: tuple[int, ...]) -> np.ndarray:
    """About the centre, and about no axis of the volume."""
    return WarpJob((1, 1, *shape), turns=OBLIQUE_TURNS).matrix()


def as_dask(volume: zarr.Array) -> da.Array:
    return da.from_zarr(volume, chunks=DASK_CHUNK)


def shrink(volume: Any, **options: Any) -> da.Array:
    return pyinterp.dask.resize(volume, scale=0.5, **options)


def rotate(volume: Any) -> da.Array:
    return pyinterp.dask.warp(volume, rotation(volume.shape), boundary="constant")


def their_transform(volume: zarr.Array, matrix: np.ndarray, side: int) -> da.Array:
    return ndinterp.affine_transform(
        as_dask(volume),
        matrix[:, :3],
        matrix[:, 3],
        output_shape=(side,) * 3,
        output_chunks=(DASK_CHUNK,) * 3,
        order=1,
    )


def their_shrink(volume: zarr.Array) -> da.Array:
    matrix = np.column_stack([2 * np.eye(3), np.full(3, 0.5)])
    return their_transform(volume, matrix, volume.shape[0] // 2)


JOBS: dict[str, Job] = {
    "shrink": shrink,
    "rotate": rotate,
    "shrink, rotate": lambda volume: rotate(shrink(volume)),
    "shrink a Dask array": lambda volume: shrink(as_dask(volume)),
    "rotate a Dask array": lambda volume: rotate(as_dask(volume)),
}
# dask-image has no antialiasing, so neither shrink has it here.
RACES: dict[str, tuple[Job, Job]] = {
    "shrink": (lambda volume: shrink(volume, antialias=False), their_shrink),
    "rotate": (rotate, lambda v: their_transform(v, rotation(v.shape), v.shape[0])),
}


def write(lazy: da.Array, path: Path, chunks: tuple[int, ...] = ()) -> zarr.Array:
    """Each task writes whole chunks, so there is no lock."""
    stored = zarr.create_array(
        path, shape=lazy.shape, dtype=lazy.dtype, chunks=chunks or lazy.chunksize, compressors=CODEC
    )
    da.store(lazy, stored, lock=False)
    return stored


def make_volume(gigabytes: float, path: Path) -> zarr.Array:
    """Noise of 12 bits, which compresses to about half."""
    side = 2 * round((gigabytes * GB / 4) ** (1 / 3) / 2)
    levels = da.random.default_rng(0).integers(4096, size=(side,) * 3, chunks=256, dtype="u2")
    return write(levels.astype("f4") / 4096, path, (STORED_CHUNK,) * 3)


def usage() -> tuple[float, int]:
    """The CPU seconds of this process so far, and its peak resident bytes."""
    peak = re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())
    return time.process_time(), int(peak[1]) * 1024


def warm_up() -> None:
    """Import what the tasks need, which takes a second or so."""
    tiny = zarr.create_array({}, data=np.zeros((4, 4, 4), "f4"), compressors=CODEC)
    da.compute(*(job(tiny) for job in RACES["rotate"]), scheduler="sync")


def measure(job: Job, volume: zarr.Array, path: Path) -> Measurement:
    """From building the graph to the last write. CPU time includes the scheduler's."""
    with (
        LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            memory_limit=LIMIT_BYTES // WORKERS,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # Its health checks.
            local_directory=path.parent,
            silence_logs=logging.ERROR,
        ) as cluster,
        Client(cluster) as client,
    ):
        client.run(warm_up)
        before = client.run(usage)
        start, own_cpu = time.perf_counter(), time.process_time()
        write(job(volume), path)
        seconds, own_cpu = time.perf_counter() - start, time.process_time() - own_cpu
        after = client.run(usage)
    if after.keys() != before.keys():
        sys.exit("a worker ran out of memory and was restarted")
    cpu_seconds = own_cpu + sum(after[worker][0] - before[worker][0] for worker in after)
    return Measurement(seconds, cpu_seconds, sum(peak for _, peak in after.values()))


def error_at_centre(name: str, volume: zarr.Array, result: zarr.Array) -> float:
    """Against the same job in memory, on a cube about the centre that crosses several chunks."""

    def centre(array: Any, side: int) -> np.ndarray:
        start = max(array.shape[0] - side, 0) // 2
        return array[(slice(start, array.shape[0] - start),) * 3]

    # The margin is even, so that a shrink of the cube has the samples of the whole one.
    margin = max(volume.shape[0] - 320, 0) // 4 * 2
    expected = centre(volume, volume.shape[0] - 2 * margin)
    if "shrink" in name:
        expected = pyinterp.resize(expected, scale=0.5)
    if "rotate" in name:
        expected = pyinterp.warp(expected, rotation(expected.shape), boundary="constant")
    side = expected.shape[0] // 4 * 2 + expected.shape[0] % 2
    return float(abs(centre(result, side) - centre(expected, side)).max())


def cells(measured: Measurement) -> list[str]:
    seconds, cpu_seconds, peak_bytes = measured
    return [f"{seconds:.1f}", f"{cpu_seconds:.1f}", f"{peak_bytes / GB:.2f}"]


def scale_up(sizes: list[float], names: list[str], folder: Path) -> bool:
    rows, passed = [], True
    for size in sizes:
        volume = make_volume(size, folder / "volume")
        gigabytes = volume.nbytes / GB
        for name in names:
            measured = measure(JOBS[name], volume, folder / "result")
            error = error_at_centre(name, volume, zarr.open_array(folder / "result", mode="r"))
            shutil.rmtree(folder / "result")
            passed &= measured.peak_bytes <= LIMIT_BYTES and error <= TOLERANCE
            per_gigabyte = f"{measured.cpu_seconds / gigabytes:.1f}"
            rows.append([name, f"{gigabytes:.2f}", *cells(measured), per_gigabyte, f"{error:.0e}"])
            print(*rows[-1], sep=" | ", file=sys.stderr)
        shutil.rmtree(folder / "volume")
    header = ["Job", "GB", "Wall s", "CPU s", "Workers' peak GB", "CPU s per GB", "Error"]
    print(markdown_table(header, sorted(rows, key=lambda row: names.index(row[0]))), end="\n\n")
    return passed


def race(size: float, folder: Path) -> bool:
    rows, passed = [], True
    volume = make_volume(size, folder / "volume")
    for name, jobs in RACES.items():
        paths = folder / "ours", folder / "theirs"
        ours, theirs = (measure(job, volume, path) for job, path in zip(jobs, paths, strict=True))
        our_values, their_values = (da.from_zarr(path) for path in paths)
        # Within a sample of the faces SciPy's "constant" gives 0, where ours blends with 0.
        difference = da.where(their_values == 0, 0, abs(our_values - their_values)).max()
        compared = (their_values != 0).sum() / (our_values != 0).sum()
        difference, compared = da.compute(difference, compared)
        for path in paths:
            shutil.rmtree(path)
        passed &= difference <= TOLERANCE and compared > 0.9
        ratio = f"{theirs.seconds / ours.seconds:.1f}"
        job = f"{name}, {volume.nbytes / GB:.2f} GB"
        rows.append([job, "pyinterp", *cells(ours), ratio, f"{difference:.0e} on {compared:.1%}"])
        rows.append([job, "dask-image", *cells(theirs), "", ""])
    shutil.rmtree(folder / "volume")
    header = ["Job", "Library", "Wall s", "CPU s", "Workers' peak GB", "Speed-up", "Difference"]
    print(markdown_table(header, rows), end="\n\n")
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, nargs="*", default=[1, 2, 4, 8])
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--race-gigabytes", type=float, default=1, help="0 leaves dask-image out")
    parser.add_argument("--folder", type=Path, default=tempfile.gettempdir(), help="on a disk")
    options = parser.parse_args()
    needed = 2 * GB * max([*options.gigabytes, 1.5 * options.race_gigabytes])
    if (free := shutil.disk_usage(options.folder).free) < needed:
        sys.exit(f"{options.folder} has {free / GB:.1f} GB free; {needed / GB:.1f} GB are needed")

    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        passed = not options.gigabytes or scale_up(options.gigabytes, options.jobs, Path(folder))
        if options.race_gigabytes:
            passed &= race(options.race_gigabytes, Path(folder))
    print(f"{describe_machine()}; {WORKERS} workers of one thread, {LIMIT_BYTES / GB:g} GB in all")
    if not passed:
        sys.exit("a job went over the memory limit, or gave a wrong result")


if __name__ == "__main__":
    main()
