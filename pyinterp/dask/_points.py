"""One chunk of `sample` or `warp`: the windows that it reads, and its part for each."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._core import native
from .._layout import Shape
from .._spec import DType, Spec
from ..ops import arrays
from ..ops.arrays import Array
from . import _tasks
from ._chunks import half
from ._sources import Source, joined
from ._windows import Box, Region


class Part(NamedTuple):
    """Points that read one region: a whole chunk, or those at the flat indices `chosen`."""

    spec: Spec
    region: Region
    coords: Array | None
    matrix: Array | None
    chosen: Array | None = None

    def run(self, window: Array) -> Array:
        return _tasks.run(self.spec, window, self.coords, self.matrix)

    def run_displaced(self, window: Array, displacement: Array) -> Array:
        return self._replace(coords=displacement).run(window)


class Points(NamedTuple):
    """A whole `sample` or `warp`. A window should have at most `most_items` samples."""

    spec: Spec
    dtype: DType
    matrix: Array | None
    grain: Shape
    most_items: int

    def part_from_corners(self, box: Box, margins: Array | None = None) -> Part | None:
        """Return a chunk of a warp, unless it must be split by points.

        Its window holds the positions of the matrix, displaced by up to `margins`.
        """
        assert self.matrix is not None
        found = native.input_window(self.spec, self.dtype, box, self.matrix, margins)
        if found is None:
            return None
        region = Region.of(found)
        if len(self.matrix) > len(self.spec.axes) and math.prod(region.shape) > self.most_items:
            return None
        return self.part(box, region, None)

    def parts(self, box: Box, coords: Any) -> Iterator[Part]:
        """Find each position of a chunk, and split the chunk if they are scattered."""
        spec, name = self.spec, "coords" if self.matrix is None else "displacement"
        coords = None if coords is None else arrays.as_positions(name, coords)
        found = native.input_window_of_points(spec, self.dtype, box, coords, self.matrix)
        region = Region.of(found)
        stored = math.prod(-(-region.shape[axis] // self.grain[axis]) for axis in spec.axes)
        is_sparse = max(self.grain) > 1 and 1 < region.points < stored
        if math.prod(region.shape) <= self.most_items and not is_sparse:
            yield self.part(box, region, coords)
            return
        positions, matters = native.list_points(spec, self.dtype, box, coords, self.matrix)
        for chosen in _grouped(positions, matters, self._tile(box, is_sparse)):
            listing, near = native.listing(spec, len(chosen)), positions.T[chosen]
            own = (range(len(chosen)), *(box[axis] for _, axis in spec.carried))
            region = Region.of(native.input_window_of_points(listing, self.dtype, own, near, None))
            yield Part(native.part_of(listing, own, region.windows), region, near, None, chosen)

    def part(self, box: Box, region: Region, coords: Array | None) -> Part:
        return Part(native.part_of(self.spec, box, region.windows), region, coords, self.matrix)

    def join(self, box: Box, chosen: Sequence[Array | None], pieces: Sequence[Array]) -> Array:
        """Return the chunk, from the values of its parts."""
        if chosen[0] is None:
            return pieces[0]
        order = (*self.spec.point_axes, *(axis for _, axis in self.spec.carried))
        points = math.prod(len(box[axis]) for axis in self.spec.point_axes)
        values = joined((points, *pieces[0].shape[1:]), chosen, pieces)
        return values.reshape([len(box[axis]) for axis in order]).transpose(np.argsort(order))

    def compute(self, box: Box, source: Source, coords: Any) -> Array:
        """Return a chunk whose windows were not known when the graph was built."""
        parts = self.parts(box, coords)
        done = [(part.chosen, part.run(source.read(part.region))) for part in parts]
        return self.join(box, *zip(*done, strict=True))

    def _tile(self, box: Box, is_sparse: bool) -> list[int]:
        """Return the lengths of the boxes of the input by which scattered points are grouped."""
        spec = self.spec
        grain = [self.grain[axis] for axis in spec.axes]
        tile = grain if is_sparse else [spec.source_shape[axis] for axis in spec.axes]
        halos = [2 * math.ceil(reach) + 1 for reach in native.reaches(spec, self.dtype)]
        most = self.most_items / math.prod(len(box[axis]) for _, axis in spec.carried)
        while math.prod(map(sum, zip(tile, halos, strict=True))) > most:
            long = [k for k in range(len(tile)) if tile[k] > halos[k]]
            if not long:
                break
            k = max(long, key=lambda k: tile[k] / grain[k])
            tile[k] = half(tile[k], grain[k])
        return tile


def _grouped(positions: Array, matters: Array, tile: Sequence[int]) -> list[Array]:
    """Return the indices of the points in each tile, and of those that read nothing."""
    cells = [np.where(matters, p // length, 0) for p, length in zip(positions, tile, strict=True)]
    keys = np.stack([*reversed(cells), matters])
    order = np.lexsort(keys)
    return np.split(order, np.flatnonzero(np.diff(keys[:, order]).any(axis=0)) + 1)
