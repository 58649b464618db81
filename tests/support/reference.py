"""The oracle: slow, obvious resampling that shares no code with the library.

Positions are exact fractions, and each axis is a dense float64 matrix.
"""

import math
import operator
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import numpy as np

from . import spline_reference

HALF = Fraction(1, 2)
RADIUS = {"linear": 1, "cubic": 2, "lanczos2": 2, "lanczos3": 3, "lanczos4": 4, "lanczos5": 5}
FILTERS = list(RADIUS)
MODES = ["nearest", "area", *FILTERS]
# These do not keep the samples.
BSPLINES = [f"b{mode}" for mode in spline_reference.MODES]
RADIUS |= dict(zip(BSPLINES, [2, 2, 3, 3], strict=True))
ALIGNMENTS = ["half_pixel", "corners", "asymmetric"]
PADDINGS = ["constant", "edge", "reflect", "symmetric", "wrap"]
# Under these the array goes on beyond its ends, and the position alone lets the fill in.
ENDINGS = ["fade", "cut"]
BOUNDARIES = ["renormalize", *PADDINGS, *ENDINGS]


def sinc(x):
    """sin(pi x) / (pi x) for x >= 0; to 50 digits if `x` is a Fraction."""
    if x == int(x):
        return int(x == 0)
    if isinstance(x, float):
        return math.sin(math.pi * x) / (math.pi * x)
    import mpmath

    with mpmath.workdps(50):
        return Fraction(str(mpmath.sincpi(mpmath.mpf(x.numerator) / x.denominator)))


def kernel(mode, x, a):
    """The filter's value at the distance `x`, which is inside its support."""
    if mode == "linear":
        return 1 - x
    if mode == "cubic":
        return (x - 1) * ((a + 2) * x * x - x - 1) if x < 1 else a * (x - 1) * (x - 2) ** 2
    if mode in BSPLINES:
        n = int(mode[-1])
        bases = [max(Fraction(n + 1, 2) - k - x, 0) for k in range(n // 2 + 1)]
        terms = [(-1) ** k * math.comb(n + 1, k) * base**n for k, base in enumerate(bases)]
        return type(x)(sum(terms)) / math.factorial(n)
    return sinc(x) * sinc(x / RADIUS[mode])


def rules_of(mode, boundary):
    """The boundary of the taps; and the one of `ENDINGS` that positions are under, or None."""
    if boundary not in ENDINGS:
        return boundary, None
    if boundary == "fade" and mode in ("nearest", "area"):
        return "constant", None
    if mode == "area":
        return "renormalize", boundary
    return "reflect" if mode in spline_reference.MODES else "edge", boundary


def fold(j, n, boundary):
    """The sample that tap `j` reads, or `n` if it reads none."""
    if 0 <= j < n:
        return j
    if boundary == "edge":
        return min(max(j, 0), n - 1)
    if boundary == "wrap":
        return j % n
    if boundary == "symmetric":
        j %= 2 * n
        return min(j, 2 * n - 1 - j)
    if boundary == "reflect":
        j %= max(2 * n - 2, 1)
        return min(j, 2 * n - 2 - j)
    return n


@dataclass(frozen=True)
class Axis:
    """A map from `n` samples to `m`, whose output `i` lies at `first + i * step`."""

    n: int
    m: int
    first: Fraction
    step: Fraction
    mode: str
    antialias: bool = False
    boundary: str = "edge"
    cubic_a: float = -0.5

    def position(self, i):
        return self.first + i * self.step

    def taps(self, i, number):
        """Weights by index, before the boundary and before they are normalised."""
        position = self.position(i)
        if self.mode == "nearest" or (self.mode == "area" and self.step == 0):
            return {math.floor(position + HALF): number(1)}
        if self.mode == "adaptive_pool":
            window = range(math.floor(i * self.step), math.ceil((i + 1) * self.step))
            return dict.fromkeys(window, number(1))
        if self.mode == "area":
            low, high = position + HALF - self.step / 2, position + HALF + self.step / 2
            window = range(math.floor(low), math.ceil(high))
            return {j: number(min(high, j + 1) - max(low, j)) for j in window}
        width = max(self.step, 1) if self.antialias else 1
        reach = RADIUS[self.mode] * width
        window = range(math.floor(position - reach) + 1, math.ceil(position + reach))
        a = number(self.cubic_a)
        # Whole numbers over one denominator are as exact as Fractions, and much faster.
        unit = position.denominator * width.denominator
        centre, width = int(position * unit), int(width * unit)
        divide = operator.truediv if number is float else Fraction
        return {j: kernel(self.mode, divide(abs(j * unit - centre), width), a) for j in window}

    def cover(self, i):
        """The share of output `i` that its taps have. The fill has the rest."""
        position, (_, ending) = self.position(i), rules_of(self.mode, self.boundary)
        if ending == "fade":
            return max(0, min(position + 1, self.n - position, 1))
        return int(ending is None or -HALF <= position < self.n - HALF)

    def row(self, i, number=float):
        """The weights of output `i` by input index. Index `n` stands for the fill value."""
        taps = self.taps(i, number)
        boundary, cover = rules_of(self.mode, self.boundary)[0], number(self.cover(i))
        if boundary == "renormalize":
            inside = {j: w for j, w in taps.items() if 0 <= j < self.n and w != 0}
            taps = inside or {0 if self.position(i) < 0 else self.n - 1: number(1)}
        row = defaultdict(number)
        for j, weight in taps.items():
            row[fold(j, self.n, boundary)] += weight
        total = (math.fsum if number is float else sum)(row.values())
        row = {j: cover * weight / total for j, weight in row.items()}
        return row if cover == 1 else row | {self.n: 1 - cover}


def covered(rows, cover):
    """Leave each row the share `cover`, and give the rest to the fill."""
    rows = rows * cover[:, None]
    rows[:, -1] += 1 - cover
    return rows


def spline_matrix(axis):
    whole, fraction = zip(*(divmod(axis.position(i), 1) for i in range(axis.m)), strict=True)
    boundary, _ = rules_of(axis.mode, axis.boundary)
    rule = (axis.mode, axis.n, boundary, np.array(whole), np.array(fraction, float))
    cover = np.array([axis.cover(i) for i in range(axis.m)], float)
    if axis.antialias and axis.step > 1:
        return covered(spline_reference.widened_weights(*rule, float(axis.step)), cover)
    return covered(spline_reference.weights(*rule), cover)


@lru_cache(maxsize=256)
def matrix(axis, number=float):
    """The (m, n + 1) matrix of an axis. Its last column multiplies the fill value."""
    if axis.mode in spline_reference.MODES:
        return spline_matrix(axis)
    weights = np.zeros((axis.m, axis.n + 1), np.float64 if number is float else object)
    for i in range(axis.m):
        for j, weight in axis.row(i, number).items():
            weights[i, j] = weight
    return weights


def widen(x):
    x = np.asarray(x)
    return x.astype(np.complex128 if x.dtype.kind == "c" else np.float64)


def along(dim, weights, x):
    return np.moveaxis(np.tensordot(weights, x, (1, dim)), 0, dim)


@dataclass(frozen=True)
class Separable:
    """One `Axis` for each resampled dimension."""

    axes: dict[int, Axis]
    fill: complex = 0

    def passes(self):
        """Shrinking axes first, so that no intermediate outgrows both input and output."""
        return sorted(self.axes.items(), key=lambda item: item[1].m / item[1].n)

    def forward(self, x, number=float):
        """The result in float64, or as exact Fractions for integer data and `number=Fraction`."""
        x = widen(x) if number is float else x.astype(object)
        for dim, axis in self.passes():
            border = np.full((*x.shape[:dim], 1, *x.shape[dim + 1 :]), self.fill, x.dtype)
            x = along(dim, matrix(axis, number), np.concatenate([x, border], dim))
        return x

    def transpose(self, dy):
        dy = widen(dy)
        for dim, axis in reversed(self.passes()):
            dy = along(dim, matrix(axis)[:, :-1].T, dy)
        return dy


def each(value, count):
    return list(value) if isinstance(value, (list, tuple)) else [value] * count


def resize_map(
    shape,
    size=None,
    *,
    scale=None,
    axes=None,
    mode="linear",
    antialias=True,
    align="half_pixel",
    boundary="renormalize",
    fill=0,
    cubic_a=-0.5,
    box=None,
):
    dims = range(len(shape)) if axes is None else [dim % len(shape) for dim in each(axes, 1)]
    columns = [each(value, len(dims)) for value in (size, scale, mode, boundary, box)]
    result = {}
    for dim, m, factor, axis_mode, axis_boundary, span in zip(dims, *columns, strict=True):
        start, stop = map(Fraction, span or (0, shape[dim]))
        length = stop - start
        if m is None:
            m = max(1, round(float(length) * factor))
        step = (length - 1) / (m - 1) if align == "corners" and m > 1 else length / m
        first = start + step / 2 - HALF if align == "half_pixel" else start
        result[dim] = Axis(shape[dim], m, first, step, axis_mode, antialias, axis_boundary, cubic_a)
    return Separable(result, fill)


def interpolate_axis(n, m, step, mode, align_corners, antialias):
    if mode == "nearest":
        return Axis(n, m, -HALF, step, "nearest")
    if mode == "nearest-exact":
        return Axis(n, m, step / 2 - HALF, step, "nearest")
    if mode == "area":
        return Axis(n, m, Fraction(0), Fraction(n, m), "adaptive_pool")
    first = step / 2 - HALF
    if align_corners:
        first, step = Fraction(0), Fraction(n - 1, m - 1) if m > 1 else Fraction(n)
    if mode == "lanczos":
        return Axis(n, m, first, step, "lanczos3", antialias, "renormalize")
    mode = mode.removeprefix("bi").removeprefix("tri")
    if antialias:
        return Axis(n, m, first, step, mode, True, "renormalize", -0.5)
    return Axis(n, m, first, step, mode, False, "edge", -0.75)


def interpolate_map(
    shape,
    size=None,
    scale_factor=None,
    mode="nearest",
    align_corners=None,
    recompute_scale_factor=None,
    antialias=False,
):
    dims = range(2, len(shape))
    columns = [each(value, len(dims)) for value in (size, scale_factor)]
    result = {}
    for dim, m, factor in zip(dims, *columns, strict=True):
        n = shape[dim]
        if factor is not None:
            m = math.floor(n * factor)  # In floats, so that the shape is PyTorch's.
            factor = Fraction(factor).limit_denominator(10**6)
        step = Fraction(n, m) if factor is None or recompute_scale_factor else 1 / factor
        result[dim] = interpolate_axis(n, m, step, mode, align_corners, antialias)
    return Separable(result)


def resize(x, *args, **options):
    return resize_map(np.shape(x), *args, **options).forward(x)


def interpolate(x, *args, **options):
    return interpolate_map(np.shape(x), *args, **options).forward(x)


def upscale2d(x, size, method="nearest"):
    batch = np.reshape(x, (math.prod(np.shape(x)[:-3]), *np.shape(x)[-3:]))
    y = interpolate(batch, size, mode=method, align_corners=method == "bilinear")
    return y.reshape(*np.shape(x)[:-2], *size)


def largest_coefficient(x, mode, axes):
    """About the size of the numbers that are summed, which is what rounding errors scale with."""
    coefficients = widen(x)
    for axis, name in zip(axes, each(mode, len(axes)), strict=True):
        if name not in spline_reference.MODES:
            continue
        n = x.shape[axis]
        rows = spline_reference.padded_coefficients(name, n, "reflect")[spline_reference.REACH :]
        coefficients = along(axis, rows[:n, :n], coefficients)
    return np.abs(coefficients).max(initial=1)
