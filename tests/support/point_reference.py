"""The oracle for sampling at points: slow, obvious, and sharing no code with the library.

Each axis is a dense float64 matrix with one row per point. Its derivative is the imaginary part
of the same formula at a complex position, so no derivative of a filter is written down.
"""

import math

import numpy as np

from . import spline_reference
from .reference import BSPLINES, FILTERS, RADIUS, covered, each, fold, rules_of, widen

MODES = ["nearest", *FILTERS]
PERIODIC = ["reflect", "symmetric", "wrap"]
PADDING_MODES = ["zeros", "border", "reflection", "wrap"]

# No filter reaches this far.
BEYOND = spline_reference.REACH + 4
IMAGINARY_STEP = 2.0**-100


def sinc(x):
    """sin(pi x) / (pi x): exactly 0 at the other integers, and with no cancellation near 0."""
    whole = np.round(x.real)
    series = np.polyval([1 / math.factorial(k) for k in range(23, 0, -2)], -((np.pi * x) ** 2))
    quotient = (1 - 2 * (whole % 2)) * np.sin(np.pi * (x - whole))
    return np.where(whole == 0, series, quotient / (np.pi * np.where(whole == 0, 1, x)))


def filter_taps(fraction, mode, a):
    """The offsets of the taps from floor(position), and their weights, not yet normalised."""
    if mode == "nearest":
        return np.arange(2), np.stack([fraction.real < 0.5, fraction.real >= 0.5], -1) * 1.0
    offsets = np.arange(1 - RADIUS[mode], RADIUS[mode] + 1)
    x = (fraction[:, None] - offsets) * np.where(offsets > 0, -1, 1)
    if mode == "linear":
        return offsets, 1 - x
    if mode == "cubic":
        inner, outer = (x - 1) * ((a + 2) * x * x - x - 1), a * (x - 1) * (x - 2) ** 2
        return offsets, np.where([False, True, True, False], inner, outer)
    if mode in BSPLINES:
        return offsets, spline_reference.basis(mode[1:], x)
    return offsets, sinc(x) * sinc(x / RADIUS[mode])


def axis_weights(positions, n, mode, boundary, cubic_a, step=0):
    """The (points, n + 1) weights at `positions + step`. The last column multiplies the fill."""
    boundary, ending = rules_of(mode, boundary)
    if ending:
        near = positions.clip(-2, n + 1)
        rows = axis_weights(near, n, mode, boundary, cubic_a, step)
        if ending == "cut":
            return covered(rows, 1.0 * ((near >= -0.5) & (near < n - 0.5)))
        shares = [0, near + step + 1, 1, n - near - step]
        return covered(rows, np.select([near < -1, near < 0, near < n - 1, near < n], shares))
    if boundary in PERIODIC:
        positions = np.fmod(positions, spline_reference.period(n, boundary))
    else:
        positions = positions.clip(-BEYOND, n + BEYOND)
    floor = np.floor(positions)
    if mode in spline_reference.MODES:
        fraction = positions - floor + step
        return spline_reference.weights(mode, n, boundary, floor.astype(int), fraction)
    offsets, weights = filter_taps(positions - floor + step, mode, cubic_a)
    taps = floor.astype(int)[:, None] + offsets
    rule = "edge" if (mode, boundary) == ("nearest", "renormalize") else boundary
    distinct, inverse = np.unique(taps.ravel(), return_inverse=True)
    columns = np.array([fold(j, n, rule) for j in distinct.tolist()], int)[inverse]
    rows = np.zeros((len(positions), n + 1), weights.dtype)
    np.add.at(rows, (np.arange(len(positions))[:, None], columns.reshape(taps.shape)), weights)
    if boundary == "renormalize":
        outside = (positions <= -1) | (positions >= n)
        rows[outside] = 0
        rows[:, n] = outside
    return rows / rows.sum(1, keepdims=True)


class Points:
    """Sampling an array of `shape` at `coords`.

    The points' axes stand where the first sampled axis stood or, if `in_place`, each where its
    own sampled axis stood.
    """

    def __init__(
        self,
        shape,
        coords,
        *,
        axes=None,
        mode="linear",
        boundary="fade",
        fill=0,
        cubic_a=-0.5,
        antialias=False,
        in_place=False,
    ):
        assert not antialias, "this oracle widens no filter"
        self.coords = widen(coords)
        self.axes = [a % len(shape) for a in (range(len(shape)) if axes is None else each(axes, 1))]
        self.lengths = [shape[axis] for axis in self.axes]
        self.carried = [n for axis, n in enumerate(shape) if axis not in self.axes]
        self.boundaries = each(boundary, len(self.axes))
        self.modes, self.fill, self.cubic_a = each(mode, len(self.axes)), fill, cubic_a
        self.point_shape = self.coords.shape[:-1]
        together = [min(self.axes) + k for k in range(len(self.point_shape))]
        self.point_axes = self.axes if in_place else together
        self.count, self.channels = math.prod(self.point_shape), math.prod(self.carried)

        positions = self.coords.reshape(self.count, len(self.axes))
        periodic = np.array([name in PERIODIC for name in self.boundaries])
        self.undefined = (np.isnan(positions) | (np.isinf(positions) & periodic)).any(1)
        self.positions = np.where(self.undefined[:, None], 0, positions)
        self.weights = [self.weights_along(k) for k in range(len(self.axes))]

    def weights_along(self, k, step=0):
        rule = (self.lengths[k], self.modes[k], self.boundaries[k], self.cubic_a)
        return axis_weights(self.positions[:, k], *rule, step) * ~self.undefined[:, None]

    def to_rows(self, y):
        """An array shaped like the output, as (points, channels)."""
        y = np.moveaxis(widen(y), self.point_axes, range(len(self.point_axes)))
        return y.reshape(self.count, self.channels)

    def from_rows(self, rows):
        y = rows.reshape((*self.point_shape, *self.carried))
        return np.moveaxis(y, range(len(self.point_axes)), self.point_axes)

    def contract(self, weights, x):
        x = np.moveaxis(widen(x), self.axes, range(len(self.axes)))
        padded = np.full([n + 1 for n in self.lengths] + self.carried, self.fill, x.dtype)
        padded[tuple(map(slice, self.lengths))] = x
        y = np.tensordot(weights[0], padded, 1)
        for matrix in weights[1:]:
            y = np.einsum("pj,pj...->p...", matrix, y)
        return y.reshape(self.count, self.channels)

    def forward(self, x, undefined=np.nan):
        rows = self.contract(self.weights, x)
        rows[self.undefined] = undefined
        return self.from_rows(rows)

    def transpose(self, dy):
        dx = self.to_rows(dy)
        for matrix in reversed(self.weights[1:]):
            dx = np.einsum("pj,p...->pj...", matrix[:, :-1], dx)
        dx = np.tensordot(self.weights[0][:, :-1].T, dx, 1).reshape(self.lengths + self.carried)
        return np.moveaxis(dx, range(len(self.axes)), self.axes)

    def coords_gradient(self, x, dy):
        columns = []
        for k in range(len(self.axes)):
            weights = list(self.weights)
            weights[k] = self.weights_along(k, IMAGINARY_STEP * 1j).imag / IMAGINARY_STEP
            columns.append((self.contract(weights, x) * self.to_rows(dy)).sum(1))
        return np.stack(columns, -1).reshape(self.coords.shape)


def homogeneous_indices(shape):
    return np.stack([*np.indices(shape, float), np.ones(shape)], -1)


def transformed(matrix, shape):
    """The position of each output index, and the number that it was divided by."""
    d = len(shape)
    product = homogeneous_indices(shape) @ widen(matrix).T
    divisor = product[..., d:] if len(matrix) > d else np.ones((*shape, 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        return product[..., :d] / divisor, divisor


def matrix_gradient(matrix, dcoords):
    """The gradient of `matrix`, given that of the positions."""
    shape = dcoords.shape[:-1]
    positions, divisor = transformed(matrix, shape)
    positions, divisor = np.where(divisor == 0, 0, positions), np.where(divisor == 0, 1, divisor)
    dproduct = np.concatenate([dcoords, -(dcoords * positions).sum(-1, keepdims=True)], -1)
    everywhere = [range(len(shape))] * 2
    return np.tensordot(dproduct / divisor, homogeneous_indices(shape), everywhere)[: len(matrix)]


def warp_points(x_shape, matrix=None, shape=None, *, displacement=None, axes=None, **options):
    if shape is None and displacement is not None:
        shape = np.shape(displacement)[:-1]
    elif shape is None:
        shape = x_shape if axes is None else [x_shape[axis] for axis in each(axes, 1)]
    matrix = np.eye(len(shape), len(shape) + 1) if matrix is None else matrix
    coords, _ = transformed(matrix, shape)
    if displacement is not None:
        coords = coords + widen(displacement)
    return Points(x_shape, coords, axes=axes, in_place=True, **options)


def sample(x, coords, **options):
    return Points(np.shape(x), coords, **options).forward(x)


def splat(values, coords, shape, **options):
    return Points(shape, coords, **options).transpose(values)


def warp(x, *args, **options):
    return warp_points(np.shape(x), *args, **options).forward(x)


def pixels_per_unit(lengths, align_corners):
    return (np.array(lengths) - align_corners) / 2


def grid_points(shape, grid, mode="bilinear", padding_mode="zeros", align_corners=False):
    """One image of `shape` (C, *spatial), sampled at its own grid."""
    n = np.array(shape[1:])
    coords = widen(grid)[..., ::-1] * pixels_per_unit(n, align_corners) + (n - 1) / 2
    mirror = "reflect" if align_corners else "symmetric"
    boundary = {"zeros": "constant", "border": "edge", "reflection": mirror, "wrap": "wrap"}
    if mode == "nearest":
        if boundary[padding_mode] == "symmetric":
            # PyTorch mirrors before it rounds, and this mirror swaps odd and even.
            coords = n - np.abs((coords + 0.5) % (2 * n) - n) - 0.5
        coords = np.round(coords)
    mode = mode.removeprefix("bi").removeprefix("tri")
    axes = list(range(1, len(shape)))
    return Points(
        shape, coords, axes=axes, mode=mode, boundary=boundary[padding_mode], cubic_a=-0.75
    )


def batch_pairs(x, grid):
    """For each output image, the index of its input and of its grid."""
    (count,) = np.broadcast_shapes((len(x),), (len(grid),))
    return [(k % len(x), k % len(grid)) for k in range(count)]


def grid_sample(x, grid, *args, **options):
    pairs = batch_pairs(x, grid)
    y = [grid_points(x.shape[1:], grid[j], *args, **options).forward(x[i]) for i, j in pairs]
    return np.reshape(y, (len(pairs), x.shape[1], *grid.shape[1:-1]))


def grid_sample_gradients(x, grid, dy, align_corners=False, **options):
    dx, dgrid = np.zeros(x.shape), np.zeros(grid.shape)
    scale = pixels_per_unit(x.shape[2:], align_corners)
    for (i, j), cotangent in zip(batch_pairs(x, grid), dy, strict=True):
        points = grid_points(x.shape[1:], grid[j], align_corners=align_corners, **options)
        dx[i] += points.transpose(cotangent)
        dgrid[j] += (points.coords_gradient(x[i], cotangent) * scale)[..., ::-1]
    return dx, dgrid


def affine_grid(theta, size, align_corners=False):
    lines = [(2 * np.arange(n) + 1 - n) / max(n - align_corners, 1) for n in size[2:]]
    base = np.stack([*np.meshgrid(*lines, indexing="ij")[::-1], np.ones(size[2:])], -1)
    return np.einsum("nij,...j->n...i", widen(theta), base)
