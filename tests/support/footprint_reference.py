"""The oracle for antialiasing and `area`: each point's weights, straight from the definitions.

`filtered` and `cells` give a list of footprints on an endless lattice, and `Operator` folds them
onto an array as one dense matrix.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

# Where a footprint cuts off the cardinal function of an interpolating spline.
SPLINE_RADIUS = {"spline2": 5, "spline3": 7, "spline4": 9, "spline5": 10}
RADIUS = {
    **{"nearest": 1, "linear": 1, "cubic": 2},
    **{f"lanczos{n}": n for n in range(2, 6)},
    **{f"bspline{n}": (n + 1) / 2 for n in range(2, 6)},
    **SPLINE_RADIUS,
}
FILTERS = [mode for mode in RADIUS if mode != "nearest"]
BOUNDARIES = ["fade", "cut", "constant", "edge", "reflect", "symmetric", "wrap", "renormalize"]


class Footprint(NamedTuple):
    centre: np.ndarray
    taps: np.ndarray  # (count, rank)
    weights: np.ndarray


def each(value, count):
    return [value] * count if isinstance(value, str) else list(value)


@functools.cache
def spline_coefficients(mode):
    impulse = np.eye(201)[100]
    return impulse if mode[0] == "b" else ndimage.spline_filter1d(impulse, int(mode[-1]))


def kernel(mode, offset, radius):
    d = np.abs(offset)
    if "spline" in mode:
        at = [100 + np.minimum(d, 90)]
        value = ndimage.map_coordinates(
            spline_coefficients(mode), at, order=int(mode[-1]), prefilter=False
        )
    elif mode == "cubic":
        value = np.where(d < 1, 1.5 * d**3 - 2.5 * d**2 + 1, -0.5 * d**3 + 2.5 * d**2 - 4 * d + 2)
    elif "lanczos" in mode:
        value = np.sinc(d) * np.sinc(d / radius)
    else:
        value = 1 - d
    return np.where(d < radius, value, 0)


def width(step):
    t = np.clip((step - 1.25) / 0.25, 0, 1)
    return 1 + t * t * (3 - 2 * t) * (step - 1)


def indices(shape):
    return np.moveaxis(np.indices(shape, float), 0, -1)


def mapped(matrix, points):
    """The positions of `points` under an affine or projective matrix, and its Jacobians there."""
    rank, matrix = points.shape[-1], np.asarray(matrix, float)
    last = matrix[rank] if len(matrix) > rank else np.eye(rank + 1)[rank]
    divisor = (points @ last[:rank] + last[rank])[..., None]
    positions = (points @ matrix[:rank, :rank].T + matrix[:rank, rank]) / divisor
    jacobians = matrix[:rank, :rank] - positions[..., None] * last[:rank]
    return positions, jacobians / divisor[..., None]


def grid_jacobians(coords):
    """Central differences, but one-sided at the ends and beside points that are not finite."""
    rank = coords.shape[-1]
    jacobians = np.zeros((*coords.shape, rank))
    has = {index for index in np.ndindex(coords.shape[:-1]) if np.isfinite(coords[index]).all()}
    for index in has:
        for d in range(rank):
            line = [(*index[:d], index[d] + k, *index[d + 1 :]) for k in (-1, 0, 1)]
            line = [at for at in line if at in has]
            jacobians[index][:, d] = (coords[line[-1]] - coords[line[0]]) / max(len(line) - 1, 1)
    return jacobians


def lattice(low, high):
    lines = [np.arange(math.floor(a), math.ceil(b) + 1) for a, b in zip(low, high, strict=True)]
    return np.stack(np.meshgrid(*lines, indexing="ij"), -1).reshape(-1, len(lines))


def filtered(positions, jacobians, mode, radius=None):
    """`radius` replaces that of the filters, to see more of a spline."""
    rank = positions.shape[-1]
    modes = each(mode, rank)
    radii = np.array([radius or RADIUS[name] for name in modes])
    selects = np.array([name == "nearest" for name in modes])
    footprints = []
    for centre, jacobian in zip(
        positions.reshape(-1, rank), jacobians.reshape(-1, rank, rank), strict=True
    ):
        centre = np.where(selects, np.floor(centre + 0.5), centre)
        u, steps, _ = np.linalg.svd(jacobian * ~selects[:, None])
        reach = np.abs(u * width(steps) @ u.T) @ radii
        taps = lattice(centre - reach, centre + reach)
        offsets = (taps - centre) @ (u / width(steps) @ u.T)
        is_near = (np.abs(offsets) < radii - 1e-13).all(1)
        taps, offsets = taps[is_near], offsets[is_near]
        weights = np.prod([kernel(modes[k], offsets[:, k], radii[k]) for k in range(rank)], 0)
        footprints.append(Footprint(centre, taps, weights))
    return footprints


def clipped(polygon, axis, sample):
    """The part of a polygon within a sample's cell on one axis, by Sutherland and Hodgman."""
    for sign in (-1, 1):
        depths = [0.5 - sign * (corner[axis] - sample) for corner in polygon]
        kept = []
        for k, (b, after) in enumerate(zip(polygon, depths, strict=True)):
            a, before = polygon[k - 1], depths[k - 1]
            if (before < 0) != (after < 0):
                t = before / (before - after)
                kept.append((a[0] + t * (b[0] - a[0]), a[1] + t * (b[1] - a[1])))
            if after >= 0:
                kept.append(b)
        polygon = kept
    return polygon


def area(polygon):
    p = [(y - polygon[0][0], x - polygon[0][1]) for y, x in polygon]
    return abs(sum(p[k - 1][0] * p[k][1] - p[k - 1][1] * p[k][0] for k in range(len(p)))) / 2


def matrix_corners(matrix, shape):
    return mapped(matrix, indices([n + 1 for n in shape]) - 0.5)[0]


def grid_corners(coords):
    c = np.pad(coords, [(1, 1), (1, 1), (0, 0)], "reflect", reflect_type="odd")
    return (c[1:, 1:] + c[1:, :-1] + c[:-1, 1:] + c[:-1, :-1]) / 4


def cells(positions, corners):
    footprints = []
    for i, j in np.ndindex(positions.shape[:2]):
        polygon = corners[[i, i, i + 1, i + 1], [j, j + 1, j + 1, j]]
        taps = lattice(polygon.min(0), polygon.max(0))
        rows = {row: clipped(polygon.tolist(), 0, row) for row in set(taps[:, 0].tolist())}
        weights = np.array([area(clipped(rows[row], 1, column)) for row, column in taps.tolist()])
        footprints.append(Footprint(positions[i, j], taps[weights > 0], weights[weights > 0]))
    return footprints


def folded(taps, n, rule):
    """The samples that taps read, or -1."""
    if rule == "edge":
        return taps.clip(0, n - 1)
    if rule == "wrap":
        return taps % n
    if rule == "symmetric":
        return np.minimum(taps % (2 * n), 2 * n - 1 - taps % (2 * n))
    if rule == "reflect":
        period = max(2 * n - 2, 1)
        return np.minimum(taps % period, period - taps % period)
    return np.where((taps >= 0) & (taps < n), taps, -1)


def tap_rule(mode, boundary, conserve):
    if mode == "area":
        is_lost = conserve and boundary not in ("wrap", "reflect", "symmetric")
        rule = {"fade": "constant", "cut": "renormalize"}.get(boundary, boundary)
        return "constant" if is_lost else rule
    if boundary in ("fade", "cut"):
        return "reflect" if mode in SPLINE_RADIUS else "edge"
    return boundary


def cover(position, n, mode, boundary):
    """The share of an output that its position leaves to the taps, and not to the fill."""
    if boundary == "fade" and mode != "area":
        return np.clip(min(position + 1, n - position), 0, 1)
    if boundary == "cut":
        return -0.5 <= position < n - 0.5
    return boundary != "renormalize" or -1 < position < n


class Operator:
    """From an array of the shape `source`, with any further axes last, to the shape `target`."""

    def __init__(self, footprints, source, target, mode="linear", boundary="fade", conserve=False):
        self.source, self.target = tuple(source), tuple(target)
        rank, size = len(source), math.prod(source)
        axes = list(zip(source, each(mode, rank), each(boundary, rank), strict=True))
        rules = [tap_rule(mode, boundary, conserve) for _, mode, boundary in axes]
        # The last column is the fill's.
        self.weights = np.zeros((len(footprints), size + 1))
        self.areas = np.array([weights.sum() if conserve else 1 for *_, weights in footprints])
        for row, (centre, taps, weights) in zip(self.weights, footprints, strict=True):
            samples = np.array([folded(taps[:, k], source[k], rules[k]) for k in range(rank)])
            weights = weights * (samples[[rule == "renormalize" for rule in rules]] >= 0).all(0)
            flat = np.ravel_multi_index(samples, source, mode="clip")
            kept = conserve or math.prod(cover(centre[k], *axes[k]) for k in range(rank))
            kept = float(kept) if weights.any() else 0
            if kept:
                np.add.at(row, np.where((samples < 0).any(0), size, flat), weights / weights.sum())
            row *= kept
            row[size] += 1 - kept

    def _with_fill(self, x, fill):
        x = np.asarray(x).astype(complex if np.iscomplexobj(x) else float)
        channels = x.shape[len(self.source) :]
        items = np.concatenate([x.reshape(-1, *channels), np.broadcast_to(fill, (1, *channels))])
        return items.reshape(len(items), -1), (*self.target, *channels)

    def __call__(self, x, fill=0, nan="propagate", min_weight=0.5):
        items, shape = self._with_fill(x, fill)
        holes = np.isnan(items)
        y = self.weights @ np.where(holes, 0, items)
        if nan == "omit":
            present = self.weights @ ~holes
            y *= 1 / np.where((present > 0) & (present >= min_weight - 1e-12), present, np.nan)
        else:
            y[(self.weights != 0) @ holes] = np.nan
        return (y * self.areas[:, None]).reshape(shape)

    def transposed(self, y):
        channels = y.shape[len(self.target) :]
        x = self.weights[:, :-1].T * self.areas @ y.reshape(len(self.weights), -1)
        return x.reshape(*self.source, *channels)


def of_matrix(matrix, shape, mode="linear", displacement=None):
    positions, jacobians = mapped(matrix, indices(shape))
    if displacement is not None:
        positions = positions + displacement
    if mode != "area":
        return filtered(positions, jacobians, mode)
    corners = matrix_corners(matrix, shape)
    return cells(positions, corners + (0 if displacement is None else grid_corners(displacement)))


def of_grid(coords, mode="linear"):
    if mode == "area":
        return cells(coords, grid_corners(coords))
    return filtered(coords, grid_jacobians(coords), mode)


class Case(NamedTuple):
    source: tuple
    target: tuple
    matrix: list


# Each widens the filter somewhere, and has points outside. No position is a tie.
CASES = {
    "turned": Case((21, 23), (7, 8), [[2.613, -1.507, 6.23], [1.507, 2.613, -4.41]]),
    "oblique": Case((21, 23), (7, 8), [[3.217, -0.523, 1.31], [2.531, 0.913, -2.17]]),
    "mirrored": Case((21, 23), (7, 8), [[0.413, 2.907, -2.29], [3.119, -0.311, 1.43]]),
    "ramp": Case((10, 11), (7, 8), [[1.373, 0.207, -1.13], [-0.111, 1.293, 0.37]]),
    "projective": Case(
        (21, 23), (9, 8), [[1.113, 0.207, -1.09], [0.311, 1.053, -1.83], [-0.071, 0.004, 1]]
    ),
    "diagonal": Case((21, 23), (9, 8), [[2.713, 0, -1.27], [0, 1.373, 14.61]]),
    "permuted": Case((21, 23), (9, 8), [[0, -3.117, 21.33], [0.713, 0, -1.21]]),
    "several tiles": Case(
        (50, 61), (19, 43), [[2.113, 0.307, -2.09], [-0.411, 1.053, 1.83], [-0.003, -0.004, 1]]
    ),
    "line": Case((31,), (13,), [[2.713, -1.27]]),
    "projective line": Case((31,), (12,), [[1.113, -1.27], [-0.059, 1]]),
    "volume": Case(
        (7, 8, 9),
        (4, 3, 5),
        [[1.913, 0.307, 0.211, -1.13], [-0.409, 1.717, 0.203, 0.37], [0.511, 0.03, 1.113, -0.81]],
    ),
    "projective volume": Case(
        (7, 8, 9),
        (4, 3, 5),
        [
            [1.513, 0.307, 0.211, -1.13],
            [-0.409, 1.317, 0.203, 0.37],
            [0.511, 0.03, 1.113, -0.81],
            [-0.05, 0.01, -0.03, 1],
        ],
    ),
    "stack": Case(
        (4, 9, 8), (4, 4, 5), [[1, 0, 0, 0], [0, 1.913, 0.407, -0.83], [0, -0.511, 1.717, 0.61]]
    ),
    "four axes": Case(
        (5, 4, 6, 5),
        (3, 2, 3, 3),
        [
            [1.713, 0.307, 0.211, -0.1, -0.33],
            [-0.409, 1.317, 0.203, 0.3, 0.37],
            [0.511, 0.03, 2.113, 0.2, -0.81],
            [0.1, -0.4, 0.3, 0.9, 1.23],
        ],
    ),
}


@functools.cache
def footprints_of(case, mode):
    return of_matrix(CASES[case].matrix, CASES[case].target, mode)


@functools.cache
def operator(case, mode="linear", boundary="fade", conserve=False):
    source, target, _ = CASES[case]
    return Operator(footprints_of(case, mode), source, target, mode, boundary, conserve)


def curved_grid(shape=(7, 8)):
    """Its steps go from under 1 to over 3, and it leaves an array of 21 by 23 on three sides."""
    i, j = np.indices(shape)
    rows = -1.13 + 0.813 * i + 0.407 * i**2 + 0.7 * np.sin(j)
    return np.stack([rows, -1.37 + 1.113 * j + 0.263 * j**2 + 0.517 * i], -1)
