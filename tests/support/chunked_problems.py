"""Random calls, and their comparison with the same call in memory."""

import functools
import itertools
from typing import Any, NamedTuple

import numpy as np
import pytest

from .draws import pick

da = pytest.importorskip("dask.array", reason="no Dask")

import dask  # noqa: E402

import pyinterp  # noqa: E402
import pyinterp.dask  # noqa: E402

BOUNDARIES = ["constant", "edge", "reflect", "symmetric", "wrap", "renormalize", "fade", "cut"]
SPLINES = ["spline2", "spline3", "spline4", "spline5"]
LOCAL_MODES = ["nearest", "linear", "cubic", "lanczos2", "lanczos3", "lanczos4", "lanczos5"]
LOCAL_MODES += ["bspline2", "bspline5"]
DTYPES = ["f8", "f8", "f4", "f4", ">f4", "f2", "u1", "i2", "i4", "i8", "c8"]


class Store:
    """The least that an array on disk offers. It keeps a list of what was read."""

    numbers = itertools.count()

    def __init__(self, array, chunks):
        self.array, self.shape, self.dtype = array, array.shape, array.dtype
        self.chunks, self.ndim, self.reads = chunks, array.ndim, []
        self.name = f"store-{next(self.numbers)}"

    def __dask_tokenize__(self):
        return self.name

    def __getitem__(self, index):
        piece = self.array[index]
        if piece.size:
            self.reads.append(index)
        return piece


class Problem(NamedTuple):
    operation: str
    x: Any
    options: dict[str, Any]
    # The same as the lazy operation gets them.
    lazy_x: Any
    lazy_options: dict[str, Any]
    budget: int


def uneven_chunks(rng, length, most):
    cuts = rng.integers(0, length + 1, rng.integers(most))
    return tuple(np.diff([0, *sorted({*cuts.tolist()} - {0, length}), length]).tolist())


def lazily(rng, array, most=4):
    """Return an array as a Dask array or as a store."""
    if np.ma.isMaskedArray(array) or rng.random() < 0.6:
        return da.from_array(array, tuple(uneven_chunks(rng, n, most) for n in array.shape))
    return Store(array, tuple(int(rng.integers(1, n + 1)) for n in array.shape))


def random_mode(rng, extra=()):
    return pick(rng, [*LOCAL_MODES, *SPLINES, *extra, "nearest", "nearest", "linear", "label"])


def random_data(rng, mode, ranks=(1, 2, 2, 3)):
    """Return an array, the axes to resample, and the options that all operations share."""
    rank = pick(rng, ranks)
    # A spline's halo is up to 50 samples, and only a longer axis has a window that is a part of it.
    longest = [400, 160, 24][rank - 1] if mode in SPLINES else [200, 48, 20][rank - 1]
    lengths = [int(rng.integers(1, pick(rng, [4, longest, longest, longest]))) for _ in range(rank)]
    carried = rng.integers(1, 4, pick(rng, [0, 0, 1, 2])).tolist()
    order = rng.permutation(rank + len(carried))
    shape = tuple([*lengths, *carried][k] for k in order)
    axes = tuple(np.argsort(order)[:rank].tolist())

    dtype = np.dtype(pick(rng, [d for d in DTYPES if mode != "label" or d != "c8"]))
    x = rng.integers(0, 4, shape) if mode == "label" else rng.uniform(0, 100, shape)
    x = (x + 1j * rng.uniform(0, 100, shape) if dtype.kind == "c" else x).astype(dtype)
    options = {
        "axes": axes,
        "mode": mode,
        "boundary": pick(rng, [pick(rng, BOUNDARIES), [pick(rng, BOUNDARIES) for _ in axes]]),
        "fill": pick(rng, [0, 3]),
        "nan": pick(rng, ["propagate", "propagate", "omit"]),
    }
    if mode in LOCAL_MODES and rng.random() < 0.2:
        options["mode"] = [pick(rng, LOCAL_MODES) for _ in axes]
    if mode == "area" and rng.random() < 0.5:
        options["conserve"] = True
    if mode != "label" and dtype.kind != "c" and rng.random() < 0.2:
        options["dtype"] = pick(rng, ["f4", "f8", "i2"])
    # Only in memory does a spline spread a hole over the whole array.
    if (mode not in SPLINES or options["nan"] == "omit") and rng.random() < 0.4:
        holes = rng.random(shape) < 0.03
        if dtype.kind in "fc" and rng.random() < 0.5:
            x[holes] = np.nan
        else:
            x = np.ma.MaskedArray(x, holes, fill_value=77)
        if np.dtype(options.get("dtype", dtype)).kind in "fc" and rng.random() < 0.3:
            options["fill"] = np.nan
    return x, axes, options


def items_of(rng, x, options, draw):
    """Draw a geometry. If the call has a batch, which it may get here, draw one for each item."""
    carried = [axis for axis in range(x.ndim) if axis not in options["axes"]]
    if "batch" not in options:
        options["batch"] = pick(rng, [None, *carried])
    if options["batch"] is None:
        return draw()
    items = [draw() for _ in range(x.shape[options["batch"]])]
    return np.stack([item if np.shape(item) == np.shape(items[0]) else items[0] for item in items])


def finished(rng, operation, x, options, shape):
    lazy = dict(options)
    for name in ("coords", "displacement"):
        if name in options and rng.random() < 0.6:
            lazy[name] = lazily(rng, options[name], 3)
    if rng.random() < 0.7:
        lazy["chunks"] = tuple(uneven_chunks(rng, n, 9 if len(shape) == 1 else 4) for n in shape)
    budget = pick(rng, [2**27, 2**27, max(x.size, np.prod(shape, dtype=int)) * 8 + 256])
    return Problem(operation, x, options, lazily(rng, x), lazy, int(budget))


def random_resize(rng):
    x, axes, options = random_data(rng, random_mode(rng, ["area", "area"]))
    lengths = [x.shape[axis] for axis in axes]
    options["size"] = [
        max(1, round(n * pick(rng, [0.05, 0.25, 0.5, 1, 1.5, 2, rng.uniform(0.1, 2)])))
        for n in lengths
    ]
    options["align"] = pick(rng, ["half_pixel", "corners", "asymmetric"])
    options["antialias"] = rng.random() < 0.6
    if options["mode"] in LOCAL_MODES and rng.random() < 0.2:
        options["mode"] = [pick(rng, [*LOCAL_MODES, "area"]) for _ in axes]
    if rng.random() < 0.4:
        rules = np.broadcast_to(options["boundary"], len(axes))
        pairs = list(zip(lengths, rules, strict=True))
        options["box"] = items_of(rng, x, options, lambda: [random_box(rng, *p) for p in pairs])
    shape = dict(enumerate(x.shape)) | dict(zip(axes, options["size"], strict=True))
    return finished(rng, "resize", x, options, tuple(shape.values()))


def random_box(rng, length, boundary):
    low, high = (0, length) if boundary == "renormalize" else (-3 * length, 3 * length)
    start = rng.uniform(low, high - 1)
    edges = np.array([start, rng.uniform(start + 1, min(high, start + 2 * length + 1))])
    return pick(rng, [edges, np.floor(edges), np.floor(edges * 4) / 4]).tolist()


def random_matrix(rng, inputs):
    """Some put whole lines of points on a tie, or within a rounding error of one."""
    rank = len(inputs)
    linear = np.eye(rank)
    kind = rng.integers(4)
    if kind == 0:
        linear = linear[rng.permutation(rank)] * pick(rng, [1, -1, 0.5, 0.1, 1 / 3, 1.5, 3])
    elif kind == 1 and rank > 1:
        angle = np.radians(pick(rng, [30, 45, 90, 180, rng.uniform(0, 360)]))
        linear[-2:, -2:] = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    else:
        linear += rng.normal(0, 0.3, (rank, rank))
    offset = rng.normal(0, inputs) * pick(rng, [0, 0.2, 0.2, 1, 3])
    matrix = np.column_stack([linear, pick(rng, [offset, offset.round(), offset.round() + 0.5])])
    if kind == 3:  # The larger slopes bring the horizon into the picture.
        slopes = rng.normal(0, pick(rng, [0.2, 2]), rank) / inputs
        matrix = np.vstack([matrix, [*slopes, 1]]) * pick(rng, [1, -2])
    return matrix


def with_wild_positions(rng, positions, far=1e30):
    if rng.random() < 0.4:
        wild = rng.random(positions.shape) < pick(rng, [0.02, 0.02, 0.9])
        positions[wild] = rng.choice([np.nan, np.inf, -np.inf, far, -far, -700], wild.sum())
    return positions.astype(pick(rng, ["f4", "f8"]))


def random_point_data(rng):
    mode = random_mode(rng, ["area"] * 3)
    return random_data(rng, mode, [2]) if mode == "area" else random_data(rng, mode)


def random_warp(rng):
    x, axes, options = random_point_data(rng)
    inputs = np.array([x.shape[axis] for axis in axes])
    sizes = pick(rng, [inputs, rng.integers(1, 1.5 * inputs + 2)]).tolist()
    options |= {"shape": sizes, "centered": rng.random() < 0.6}
    if rng.random() < 0.85:
        options["matrix"] = items_of(rng, x, options, lambda: random_matrix(rng, inputs))
    # Footprints on three axes are slow near a horizon.
    if rng.random() < 0.25 or np.shape(options.get("matrix"))[-2:] == (4, 4):
        options["antialias"] = False
    if rng.random() < 0.35:
        draw = functools.partial(rng.normal, 0, pick(rng, [1, 1, 30]), (*sizes, len(axes)))
        field = items_of(rng, x, options, draw) if rng.random() < 0.7 else draw()
        options["displacement"] = with_wild_positions(rng, pick(rng, [field, field.round() / 2]))
    shape = dict(enumerate(x.shape)) | dict(zip(axes, sizes, strict=True))
    return finished(rng, "warp", x, options, tuple(shape.values()))


def random_sample(rng):
    x, axes, options = random_point_data(rng)
    inputs = np.array([x.shape[axis] for axis in axes])
    options["antialias"] = options["mode"] != "label" and len(axes) < 3 and rng.random() < 0.4
    is_grid = options["antialias"] or options["mode"] == "area"
    points = tuple(rng.integers(1, 14, len(axes) if is_grid else rng.integers(3)).tolist())
    if options["mode"] == "area":  # A cell's size comes from its neighbours.
        points = tuple(max(n, 2) for n in points)

    def scattered():
        centre = rng.uniform(-1, 2, len(axes)) * inputs if rng.random() < 0.5 else inputs / 2
        return rng.normal(centre, inputs * pick(rng, [0.03, 0.3, 2]), (*points, len(axes)))

    def bent():
        steps = (np.eye(len(axes)) + rng.normal(0, 0.3, (len(axes),) * 2)) * inputs / points
        start = rng.normal(0, 0.2 * inputs)
        straight = np.moveaxis(np.indices(points), 0, -1) @ steps + start
        return rng.normal(straight, pick(rng, [0.1, 2]))

    coords = items_of(rng, x, options, bent if is_grid else scattered)
    coords = pick(rng, [coords, (2 * coords).round() / 2])
    options["coords"] = with_wild_positions(rng, coords, 900 if options["antialias"] else 1e30)
    after = [n for axis, n in enumerate(x.shape) if axis > min(axes) and axis not in axes]
    return finished(rng, "sample", x, options, (*x.shape[: min(axes)], *points, *after))


MAKERS = {"resize": random_resize, "warp": random_warp, "sample": random_sample}


def check(problem):
    expected = getattr(pyinterp, problem.operation)(problem.x, **problem.options)
    with dask.config.set({"array.chunk-size": problem.budget}):
        lazy = getattr(pyinterp.dask, problem.operation)(problem.lazy_x, **problem.lazy_options)
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    assert lazy.chunks == problem.lazy_options.get("chunks", lazy.chunks)
    actual = np.asanyarray(lazy.compute(scheduler="sync"))
    copies = problem.options["mode"] in ("nearest", "label")
    largest = 100
    if problem.options.get("conserve"):
        amounts = abs(np.ma.filled(expected, 0).astype(complex))
        largest = amounts.max(where=np.isfinite(amounts), initial=100)
    assert_same_to_rounding(actual, expected, copies, largest)


def assert_same_to_rounding(actual, expected, copies=False, largest=100):
    """For values from 0 to `largest`. Copies must be exact."""
    assert actual.shape == expected.shape
    assert np.ma.isMaskedArray(actual) == np.ma.isMaskedArray(expected)
    np.testing.assert_array_equal(np.ma.getmaskarray(actual), np.ma.getmaskarray(expected))
    if np.ma.isMaskedArray(expected) and expected.ndim:
        assert actual.fill_value == expected.fill_value
    actual, expected = np.ma.filled(actual, 0), np.ma.filled(expected, 0)
    if copies:
        allowed = 0
    elif expected.dtype.kind in "iu":
        allowed = 1
    else:
        allowed = largest * {2: 2**-10, 4: 2**-18, 8: 2**-40}[expected.real.dtype.itemsize]
    np.testing.assert_allclose(actual.astype(complex), expected.astype(complex), 0, allowed)
