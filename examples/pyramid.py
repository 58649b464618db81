"""Build a multiscale pyramid of a Zarr volume that need not fit in memory.

Usage: python examples/pyramid.py [output.zarr] [--input volume.zarr] [--mode label]
Needs: pip install "pyinterp-kernels[dask]" zarr

The output is a Zarr group with the arrays "0", "1" and so on, each half the size of the one before.
Without --input, level 0 is a synthetic volume. Existing data is never overwritten.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import dask.array as da
import numpy as np
import zarr
from dask.diagnostics import ProgressBar

import pyinterp.dask

CHUNK = 64
SPACE = (-3, -2, -1)  # Any axes before these, such as time and channels, are carried along.


def synthetic_volume(side: int = 256) -> da.Array:
    """Smooth blobs, from enlarging a little noise."""
    noise = np.random.default_rng(0).uniform(10_000, 50_000, (12, 12, 12))
    return pyinterp.dask.resize(noise, (side,) * 3, mode="cubic", dtype="uint16", chunks=2 * CHUNK)


def write_level(group: zarr.Group, number: int, level: da.Array) -> zarr.Array:
    chunks = (*[1] * (level.ndim - 3), *(min(CHUNK, n) for n in level.shape[-3:]))
    stored = group.create_array(str(number), shape=level.shape, dtype=level.dtype, chunks=chunks)
    print(f"Level {number}: {level.shape}, {level.nbytes / 1e6:.1f} MB")
    with ProgressBar():
        # Each of Zarr's chunks lies within one of Dask's, so tasks can write without a lock.
        da.store(level, stored, lock=False)
    return stored


def build_pyramid(volume: da.Array, group: zarr.Group, mode: str) -> None:
    levels = [write_level(group, 0, volume.rechunk(dict.fromkeys(SPACE, 2 * CHUNK)))]
    while max(levels[-1].shape[-3:]) > CHUNK:
        # Each level is read back from disk, so no task holds more than its own window.
        chunks = dict.fromkeys(SPACE, 2 * CHUNK)
        half = pyinterp.dask.resize(levels[-1], scale=0.5, axes=SPACE, mode=mode, chunks=chunks)
        levels.append(write_level(group, len(levels), half))
    group.attrs["levels"] = [
        {"path": level.basename, "voxel_size": np.divide(volume.shape, level.shape).tolist()}
        for level in levels
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("output", nargs="?", type=Path, default=Path("pyramid.zarr"))
    parser.add_argument("--input", type=Path, help="a Zarr array of three or more axes")
    parser.add_argument("--mode", default="linear", help="as for resize; label for a segmentation")
    options = parser.parse_args()
    output = options.output
    if os.path.lexists(output):
        sys.exit(f"{output} exists; remove it, or name another output")

    try:
        volume = synthetic_volume() if options.input is None else da.from_zarr(options.input)
        pyinterp.dask.resize(volume, scale=0.5, axes=SPACE, mode=options.mode)  # Only checks.
    except (OSError, TypeError, ValueError) as error:
        sys.exit(f"cannot build a pyramid of {options.input or 'the volume'}: {error}")

    # Zarr reads a chunk that was never written as zeros, so only a finished pyramid gets its name.
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f"{output.name}.partial-", dir=output.parent) as folder:
        partial = Path(folder, "pyramid")
        build_pyramid(volume, zarr.create_group(partial), options.mode)
        partial.rename(output)  # This fails, if data has appeared there meanwhile.
    print(f"Wrote {output}")


if __name__ == "__main__":
    main()
