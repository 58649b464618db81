"""One chunk of `sample` or `warp`: the windows that it reads, and its part for each."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._core.points import Sampling
from .._layout import Shape
from ..ops import arrays
from ..ops.arrays import Array
from . import _tasks
from ._chunks import half
from ._positions import brought_near, grouped, nudged, positions_of, tie_nudges
from ._sources import Source, joined
from ._windows import ReadAxis, Region

Box = tuple[range, ...]
Bounds = Sequence[tuple[float, float]]

# Bounds are widened by this many samples, and by this share of the terms that were added up, as the
# kernels may round differently.
_SLACK, _RELATIVE_SLACK = 2**-10, 2**-44
# A divisor that cancels to less than this share of its terms counts as on the horizon.
_HORIZON = 2**-20


class Part(NamedTuple):
    """Points that read one region: a whole chunk, or those at the flat indices `chosen`."""

    job: Sampling
    region: Region
    coords: Array | None
    matrix: Array | None
    chosen: Array | None = None
    # The axes that the whole has more than one point on, and so must a part with a `first_index`.
    long_axes: Shape = ()

    def run(self, window: Array) -> Array:
        job = self.job
        # Whole shifts that come last leave each position's fraction, and so its ties, as they are.
        axes = tuple(a._replace(offset=-self.region.windows[a.axis].shift) for a in job.axes)
        shape = list(job.values_shape)
        for axis in self.long_axes:
            shape[axis] = max(shape[axis], 2)
        points = [shape[axis] for axis in job.point_axes]
        coords = self._no_offsets(points) if self.coords is None else self.coords
        coords = np.broadcast_to(coords, (*points, len(axes)))
        part = job._replace(
            data_shape=self.region.shape,
            values_shape=tuple(shape),
            axes=axes,
            whole_size=max(job.data_shape[axis.axis] for axis in axes),
        )
        values = _tasks.run(part, self.region, window, coords, self.matrix)
        if values.shape == job.values_shape:
            return values
        return values[tuple(map(slice, job.values_shape))].copy()

    def run_displaced(self, window: Array, displacement: Array) -> Array:
        return self._replace(coords=displacement).run(window)

    def _no_offsets(self, points: Sequence[int]) -> Array:
        """Return the coords for a warp that has none. They are what carries the shifts."""
        job = self.job
        if job.filter != "nearest":
            return np.zeros((), np.float32)
        runs = [range(first, first + n) for first, n in zip(job.first_index, points, strict=True)]
        return tie_nudges(job, lambda: positions_of(self.matrix, runs, None))


class Points(NamedTuple):
    """A whole `sample` or `warp`. A window should have at most `most_items` samples."""

    job: Sampling
    matrix: Array | None
    reads: tuple[ReadAxis, ...]
    grain: Shape
    most_items: int

    def part_from_corners(self, box: Box, margins: Array | None = None) -> Part | None:
        """Return a chunk of a warp, unless it must be split by points.

        Its window holds the positions of the matrix, displaced by up to `margins`.
        """
        assert self.matrix is not None
        rank = len(self.reads)
        ends = ((box[axis][0], box[axis][-1]) for axis in self.job.point_axes)
        corners = np.array(list(itertools.product(*ends, [1])), float).T
        with np.errstate(all="ignore"):
            positions = self.matrix @ corners
            slack = _SLACK + _RELATIVE_SLACK * (terms := abs(self.matrix) @ corners)
            if is_projective := len(self.matrix) > rank:
                divisors = positions[rank] / terms[rank]
                if not ((divisors > _HORIZON).all() or (divisors < -_HORIZON).all()):
                    return None
                slack = (slack[:rank] - _SLACK) / abs(positions[rank] * divisors) + _SLACK
                positions = positions[:rank] / positions[rank]
            if margins is not None:
                slack = slack + margins[:, None] * (1 + _RELATIVE_SLACK)
            lowest = np.nan_to_num((positions - slack).min(1), nan=-np.inf).tolist()
            highest = np.nan_to_num((positions + slack).max(1), nan=np.inf).tolist()
        region = self._region(box, list(zip(lowest, highest, strict=True)))
        if is_projective and math.prod(region.shape) > self.most_items:
            return None
        return self._whole(box, region, None)

    def parts(self, box: Box, coords: Any) -> Iterator[Part]:
        """Find each position of a chunk, and split the chunk if they are scattered."""
        if coords is not None:
            coords = arrays.as_positions(
                "coords" if self.matrix is None else "displacement", coords
            )
        positions = positions_of(self.matrix, [box[axis] for axis in self.job.point_axes], coords)
        matters = self._matters(positions)
        region = self._region(box, self._bounds(box, positions, matters))
        stored = math.prod(-(-region.shape[a.axis] // self.grain[a.axis]) for a in self.job.axes)
        is_sparse = max(self.grain) > 1 and 1 < int(np.count_nonzero(matters)) < stored
        if math.prod(region.shape) <= self.most_items and not is_sparse:
            yield self._whole(box, region, coords)
            return
        if coords is None and self.job.filter == "nearest":
            positions = nudged(self.job, positions)
        flat = [brought_near(p, read) for p, read in zip(positions, self.reads, strict=True)]
        matters = np.ravel(matters)
        del positions
        for chosen in grouped(flat, matters, self._tile(box, is_sparse)):
            near = [each[chosen] for each in flat]
            region = self._region(box, self._bounds(None, near, matters[chosen]))
            job = self._listing(box, len(chosen))
            yield Part(job, region, np.stack(near, -1), None, chosen)

    def join(self, box: Box, chosen: Sequence[Array | None], pieces: Sequence[Array]) -> Array:
        """Return the chunk, from the values of its parts."""
        if chosen[0] is None:
            return pieces[0]
        order = (*self.job.point_axes, *(axis for _, axis in self.job.carried))
        points = math.prod(len(box[axis]) for axis in self.job.point_axes)
        values = joined((points, *pieces[0].shape[1:]), chosen, pieces)
        return values.reshape([len(box[axis]) for axis in order]).transpose(np.argsort(order))

    def compute(self, box: Box, source: Source, coords: Any) -> Array:
        """Return a chunk whose windows were not known when the graph was built."""
        parts = self.parts(box, coords)
        done = [(part.chosen, part.run(source.read(part.region))) for part in parts]
        return self.join(box, *zip(*done, strict=True))

    def _whole(self, box: Box, region: Region, coords: Array | None) -> Part:
        axes = () if self.matrix is None else self.job.point_axes
        first = tuple(box[axis].start for axis in axes)
        long_axes = tuple(axis for axis in axes if self.job.values_shape[axis] > 1)
        job = self.job._replace(values_shape=tuple(map(len, box)), first_index=first)
        return Part(job, region, coords, self.matrix, None, long_axes)

    def _listing(self, box: Box, count: int) -> Sampling:
        """Return the job for a list of points, whose values have the carried axes last."""
        carried = self.job.carried
        return self.job._replace(
            values_shape=(count, *(len(box[axis]) for _, axis in carried)),
            point_axes=(0,),
            carried=tuple((axis, k) for k, (axis, _) in enumerate(carried, 1)),
        )

    def _region(self, box: Box, bounds: Bounds | None) -> Region:
        carried = {data_axis: box[axis] for data_axis, axis in self.job.carried}
        windows = {
            axis.axis: None if bounds is None else read.window(*bounds[axis.component])
            for axis, read in zip(self.job.axes, self.reads, strict=True)
        }
        return Region.of(carried, windows)

    def _matters(self, positions: Sequence[Array]) -> Array:
        """Find the points that read the data. The others give `fill` or NaN from any window."""
        matters = np.ones(positions[0].shape, bool)
        for position, read in zip(positions, self.reads, strict=True):
            if read.has_outside:
                before, after = read.felt
                matters &= (position > before - _SLACK) & (position < after + _SLACK)
            else:
                matters &= np.isfinite(position) if read.period else ~np.isnan(position)
        return matters

    def _bounds(self, box: Box | None, positions: Sequence[Array], matters: Array) -> Bounds | None:
        """`box` is given if the kernels will work the positions out again."""
        if not matters.any():
            return None
        slacks = np.full(len(positions), _SLACK)
        if box is not None and self.matrix is not None and len(self.matrix) == len(positions):
            farthest = [*(box[axis][-1] for axis in self.job.point_axes), 1]
            slacks += _RELATIVE_SLACK * abs(self.matrix) @ farthest
        if not matters.all():
            positions = [position[matters] for position in positions]
        return [
            (float(position.min()) - slack, float(position.max()) + slack)
            for position, slack in zip(positions, slacks.tolist(), strict=True)
        ]

    def _tile(self, box: Box, is_sparse: bool) -> list[int]:
        """Return the lengths of the boxes of the input by which scattered points are grouped."""
        grain = [self.grain[axis.axis] for axis in self.job.axes]
        tile = grain if is_sparse else [read.size for read in self.reads]
        halos = [2 * math.ceil(read.reach) + 1 for read in self.reads]
        most = self.most_items / math.prod(len(box[axis]) for _, axis in self.job.carried)
        while math.prod(map(sum, zip(tile, halos, strict=True))) > most:
            long = [k for k in range(len(tile)) if tile[k] > halos[k]]
            if not long:
                break
            k = max(long, key=lambda k: tile[k] / grain[k])
            tile[k] = half(tile[k], grain[k])
        return tile
