"""Random problems, and SciPy's answers to them.

Where SciPy's answer is spoilt by a fault that the manual lists, it is asked in a way that avoids
the fault. `test_ndimage_differences.py` pins each of those.
"""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import ndimage as scipy_ndimage
from scipy import special

from .checks import SINGLE_TOLERANCE

MODES = (
    *("constant", "grid-constant", "nearest", "mirror"),
    *("reflect", "grid-mirror", "wrap", "grid-wrap"),
)
TOLERANCE = 1e-9
# From this length on, the error in the start of SciPy's "reflect" recursion is below 1e-14.
LONG_AXIS = 20


@dataclass(frozen=True)
class Problem:
    function: str
    x: np.ndarray
    options: dict[str, Any]
    # Where the outputs lie, as `map_coordinates` takes them.
    positions: np.ndarray
    # The axes that are interpolated.
    axes: tuple[int, ...]
    # Whether SciPy finds these very positions.
    scipy_is_exact: bool = True
    # The axes whose positions depend, in their last bits, on the order of a sum.
    rounded_axes: tuple[int, ...] = ()

    def __str__(self):
        options = {name: np.asarray(value).tolist() for name, value in self.options.items()}
        return f"{self.function} of {self.x.dtype} {self.x.shape} with {options}"

    def solved_by(self, module, **changes):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "It is recommended to use mode")
            return getattr(module, self.function)(self.x, **self.options | changes)


def random_shape(rng, rank):
    longest = [60, 26, 9, 5][rank - 1]
    return tuple(int(rng.integers(1, rng.choice([4, longest, longest]) + 1)) for _ in range(rank))


def distances(rng, shape):
    """Mostly near, sometimes far; and often whole or half, where taps vanish and ties lie."""
    values = rng.uniform(-1, 1, shape) * rng.choice([1, 3, 3, 20, 1000])
    parts = rng.choice([0, 0, 1, 2, 8])
    return np.round(values * parts) / parts if parts else values


def affine_positions(matrix, offset, shape):
    indices = np.indices(shape, float)
    return np.tensordot(matrix, indices, 1) + np.reshape(offset, (-1, *[1] * len(shape)))


def rounded_axes(matrix):
    return tuple(axis for axis, row in enumerate(matrix) if np.any(row * 4 % 1))


def zoom(rng, x):
    grid_mode = bool(rng.integers(2))
    factors = [rng.choice([1, 2, 0.5, 1.5, *rng.uniform(0.2, 2.5, 3)]) for _ in x.shape]
    lines = []
    for n, factor in zip(x.shape, factors, strict=True):
        m = round(n * factor)
        i = np.arange(m)
        # One division of whole numbers, so that a tie or an end is exact.
        lines.append(((2 * i + 1) * n - m) / (2 * m) if grid_mode else i * (n - 1) / max(m - 1, 1))
    positions = np.stack(np.meshgrid(*lines, indexing="ij"))
    options = {"zoom": factors, "grid_mode": grid_mode}
    return Problem("zoom", x, options, positions, tuple(range(x.ndim)), scipy_is_exact=False)


def shift(rng, x):
    by = distances(rng, x.ndim) * (rng.random(x.ndim) < 0.8)
    by = by[0] if rng.random() < 0.2 else by
    positions = affine_positions(np.eye(x.ndim), -by * np.ones(x.ndim), x.shape)
    return Problem("shift", x, {"shift": by}, positions, tuple(range(x.ndim)))


def rotate(rng, x):
    x = x if x.ndim > 1 else np.stack([x, x[::-1], 2 * x])
    angle = rng.choice(
        [*rng.uniform(-400, 400, 2), 15 * rng.integers(-50, 50), 90 * rng.integers(5)]
    )
    axes = rng.permutation(x.ndim)[:2]
    options = {"angle": angle, "axes": tuple(axes - x.ndim * rng.integers(2, size=2))}
    options["reshape"] = bool(rng.integers(2))
    shape = np.array(scipy_ndimage.rotate(x, **options, order=0).shape)
    cos, sin, plane = special.cosdg(angle), special.sindg(angle), sorted(axes)
    matrix = np.eye(x.ndim)
    matrix[np.ix_(plane, plane)] = [[cos, sin], [-sin, cos]]
    offset = (np.array(x.shape) - 1) / 2 - matrix @ (shape - 1) / 2
    positions = affine_positions(matrix, offset, shape)
    return Problem("rotate", x, options, positions, tuple(plane), True, rounded_axes(matrix))


def entries(rng, shape):
    values = rng.uniform(-2, 2, shape)
    parts = rng.choice([0, 0, 1, 4])
    return np.round(values * parts) / parts if parts else values


def diagonal_transform(rng, x):
    steps, shape = entries(rng, x.ndim), random_shape(rng, x.ndim)
    offset = distances(rng, x.ndim) + (steps < 0) * (np.array(x.shape) - 1)
    is_flat = steps.all() and rng.random() < 0.5
    options = {"matrix": steps if is_flat else np.diag(steps), "offset": offset}
    options["output_shape"] = shape
    positions = affine_positions(np.diag(steps), offset, shape)
    axes, is_exact = tuple(range(x.ndim)), not is_flat
    return Problem("affine_transform", x, options, positions, axes, is_exact, rounded_axes(steps))


def affine_transform(rng, x):
    # SciPy reads a matrix with one more column than rows as holding the offset.
    rank = rng.choice([x.ndim] * 6 + [r for r in range(1, 5) if r != x.ndim + 1])
    shape = list(random_shape(rng, rank))
    matrix, offset = entries(rng, (x.ndim, rank)), distances(rng, x.ndim)
    options = {"matrix": matrix, "offset": offset}
    if rank == x.ndim:
        for axis in np.flatnonzero(rng.random(rank) < 0.25):  # These are left alone.
            matrix[axis] = matrix[:, axis] = np.eye(rank)[axis]
            offset[axis], shape[axis] = 0, x.shape[axis]
        whole = np.block([[matrix, offset[:, None]], [np.eye(rank + 1)[-1]]])
        options = [options, {"matrix": whole}, {"matrix": whole[:-1]}][rng.integers(3)]
    options["output_shape"] = tuple(shape)
    positions = affine_positions(matrix, offset, shape)
    axes = tuple(range(x.ndim))
    return Problem("affine_transform", x, options, positions, axes, True, rounded_axes(matrix))


def map_coordinates(rng, x):
    shape = [(200,), (9, 13), (3, 1, 17)][rng.integers(3)]
    positions = np.stack(
        [
            rng.integers(n, size=shape) + distances(rng, shape) * (rng.random(shape) < 0.7)
            for n in x.shape
        ]
    )
    coordinates = positions.astype(rng.choice(["float64", "float64", "float32", "int32"]))
    options = {"coordinates": coordinates}
    return Problem("map_coordinates", x, options, coordinates.astype(float), tuple(range(x.ndim)))


KINDS = (zoom, shift, rotate, diagonal_transform, affine_transform, map_coordinates)


def random_problem(rng, kind, rank, order, mode, prefilter, dtype="float64"):
    shape, dtype = random_shape(rng, rank), np.dtype(dtype)
    if dtype.kind in "iu":
        low, high = max(np.iinfo(dtype).min, -(10**6)), min(np.iinfo(dtype).max, 10**6)
        x, cval = rng.integers(low, high, shape, dtype, endpoint=True), int(rng.integers(100))
    else:
        x, cval = rng.standard_normal(shape), rng.choice([0, 1.75])
        if dtype.kind == "c":
            x, cval = x + 1j * rng.standard_normal(shape), cval * (1 - 2j)
    problem = kind(rng, x.astype(dtype, order=rng.choice(["C", "C", "F"])))
    problem.options.update(order=order, mode=mode, prefilter=prefilter, cval=cval)
    return problem


def reflect_coefficients(x, order, axes):
    """SciPy's, for a line so much longer that its ends do not matter."""
    x = x.astype(np.result_type(x, float))
    for axis in axes:
        widths = [(2 * LONG_AXIS,) * 2 if each == axis else (0, 0) for each in range(x.ndim)]
        long = scipy_ndimage.spline_filter1d(np.pad(x, widths, "symmetric"), order, axis, x.dtype)
        x = long.take(2 * LONG_AXIS + np.arange(x.shape[axis]), axis)
    return x


def coefficients(x, order, mode, axes):
    is_short = any(x.shape[axis] < LONG_AXIS for axis in axes)
    if is_short and mode in ("reflect", "grid-mirror", "nearest"):
        return reflect_coefficients(x, order, axes)
    for axis in axes:
        x = scipy_ndimage.spline_filter1d(x, order, axis, mode=mode)
    return x


def is_near_a_jump(problem, axes):
    """Where the value jumps, so that the last bit of a position decides it."""
    near = np.zeros(problem.positions.shape[1:], bool)
    order, mode = problem.options["order"], problem.options["mode"]
    for axis in axes:
        p, last = problem.positions[axis], problem.x.shape[axis] - 1
        if order == 0:
            near |= np.abs(p % 1 - 0.5) < TOLERANCE
        if mode == "constant":
            near |= np.minimum(np.abs(p), np.abs(p - last)) < TOLERANCE
        if mode == "wrap" and last:
            near |= np.abs(p - np.round(p / last) * last) < TOLERANCE
    return near


def is_a_sample_beyond_the_padding(problem):
    """On an axis of whole positions we copy the edge or `cval`, which SciPy only comes close to."""
    beyond = np.zeros(problem.positions.shape[1:], bool)
    if problem.function != "map_coordinates":
        for p, n in zip(problem.positions, problem.x.shape, strict=True):
            if (p == np.round(p)).all():
                beyond |= (p < -10) | (p > n + 9)
    return beyond


def scipys_answer(problem, dtype):
    """Return it in `dtype`, and a mask of the points at which SciPy can give one."""
    options = problem.options
    is_prefiltered = options["prefilter"] and options["order"] > 1
    is_short = any(problem.x.shape[axis] < LONG_AXIS for axis in problem.axes)
    if is_prefiltered and is_short and options["mode"] in ("reflect", "grid-mirror"):
        coefficients = reflect_coefficients(problem.x, options["order"], problem.axes)
        problem = replace(problem, x=coefficients, options=options | {"prefilter": False})
    if options.get("grid_mode") and problem.x.dtype.kind == "c":
        real, imag = (
            replace(problem, x=part(problem.x)).solved_by(scipy_ndimage, cval=part(options["cval"]))
            for part in (np.real, np.imag)
        )
        answer = (real + 1j * imag).astype(dtype)
    else:
        answer = problem.solved_by(scipy_ndimage, output=np.dtype(dtype))
    known = ~is_near_a_jump(problem, problem.rounded_axes)
    if not problem.scipy_is_exact and (jumps := is_near_a_jump(problem, problem.axes)).any():
        settings = {name: problem.options[name] for name in ("order", "mode", "cval", "prefilter")}
        answer[jumps] = scipy_ndimage.map_coordinates(
            problem.x, problem.positions[:, jumps], answer.dtype, **settings
        )
    if is_prefiltered and options["mode"] in ("nearest", "grid-constant"):
        known &= ~is_a_sample_beyond_the_padding(problem)
    return answer, known


def assert_agrees(problem, actual, tolerance=TOLERANCE):
    """Return the number of values that were compared."""
    expected, known = scipys_answer(problem, problem.x.dtype)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), str(problem)
    if actual.dtype.kind in "iu":
        # A value within rounding of a half may go either way, unless its weights are exact.
        unrounded, _ = scipys_answer(problem, float)
        has_exact_positions = problem.scipy_is_exact and not problem.rounded_axes
        has_exact_weights = problem.options["order"] < 2 and has_exact_positions
        is_exact = has_exact_weights & (problem.positions * 8 % 1 == 0).all(axis=0)
        precision = SINGLE_TOLERANCE if actual.itemsize <= 2 else tolerance
        scale = max(np.abs(problem.x, dtype=float).max(), problem.options["cval"])
        is_open = ~is_exact & (np.abs(unrounded % 1 - 0.5) <= precision * scale)
        allowed = is_open.astype(int)
        actual, expected = actual.astype(float), expected.astype(float)
    else:
        allowed = tolerance
    wrong = known & ~(np.abs(actual - expected) <= allowed)
    if wrong.any():
        first = tuple(np.argwhere(wrong)[0].tolist())
        raise AssertionError(
            f"{wrong.sum()} of {wrong.size} values differ; at {first}, the position"
            f" {problem.positions[(..., *first)].tolist()}: {actual[first]}, and in SciPy"
            f" {expected[first]}; {str(problem)[:600]}"
        )
    return int(known.sum())
