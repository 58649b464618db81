"""Calls of `resize`, `sample`, `warp` and `splat`, and of their forms for Dask."""

import contextlib

import numpy as np

from .call import Call
from .draw import FLOATS, HALVES, INTEGERS, as_dtype, is_inexact

LANCZOS = ("lanczos2", "lanczos3", "lanczos4", "lanczos5")
SPLINES = ("spline2", "spline3", "spline4", "spline5")
BSPLINES = ("bspline2", "bspline3", "bspline4", "bspline5")
BOUNDARIES = ("constant", "edge", "reflect", "symmetric", "wrap", "renormalize", "fade", "cut")
FILLED = ("constant", "fade", "cut")


class Source:
    """An array with the axes to resample, and the keywords that all operations share."""

    def __init__(self, draw, differentiated, modes=()):
        self.draw = draw
        families = (LANCZOS, SPLINES, SPLINES, BSPLINES)
        mode = draw.pick("nearest", "linear", "linear", "cubic", *families, *modes)
        self.mode = draw.tag(mode if isinstance(mode, str) else draw.pick(*mode))
        self.dtype = draw.dtype(differentiated)
        if self.mode == "label" and draw.chance(0.8):
            self.dtype = as_dtype(draw.pick(*INTEGERS))
        draw.tag(str(self.dtype))
        self.lengths = draw.lengths(draw.pick(1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4))
        self.count = len(self.lengths)
        carried = [draw.pick(1, 2, 3, 3, 4, 4, 5, 17) for _ in range(draw.pick(0, 1, 1, 1, 2))]
        if np.prod(self.lengths) > 3000:
            carried = [min(n, 4) for n in carried[:1]]
        rank = self.count + len(carried)
        axes = draw.random.sample(range(rank), self.count)
        self.axes = tuple(sorted(axes) if draw.chance(0.8) else axes)
        self.others = [axis for axis in range(rank) if axis not in axes]
        length_of = dict(zip((*self.axes, *self.others), (*self.lengths, *carried), strict=True))
        self.shape = tuple(length_of[axis] for axis in range(rank))
        self.carried = tuple(carried)
        self.differentiated = differentiated

    def filter_keywords(self):
        draw = self.draw
        keywords = {"axes": self.axes, "mode": self.mode}
        if draw.chance(0.2):
            keywords["boundary"] = tuple(draw.pick(*BOUNDARIES) for _ in self.axes)
        elif draw.chance(0.85):
            keywords["boundary"] = draw.pick("constant", *BOUNDARIES)
        if self.mode == "cubic":
            keywords |= draw.some(0.5, cubic_a=(-0.75, -1.0, 0.0))
        if draw.chance(0.25):
            keywords["nan"] = draw.tag("omit")
        return keywords

    def data(self, shape, keywords):
        draw = self.draw
        hole_chance = 0.85 if "nan" in keywords else 0.25
        x = draw.data(shape, self.dtype, self.mode == "label", hole_chance)
        may_mask = not (self.differentiated or draw.on_device)
        mask_chance = 0.5 if "nan" in keywords else 0.15
        return draw.with_missing(x) if may_mask and draw.chance(mask_chance) else x

    def arguments(self):
        draw = self.draw
        keywords = self.filter_keywords()
        if "nan" in keywords:
            keywords |= draw.some(0.6, min_weight=(0, 0.1, 0.9, 1))
        if any(name in keywords.get("boundary", "") for name in FILLED) and draw.chance(0.7):
            keywords["fill"] = self.fill()
        else:
            keywords |= draw.some(0.05, fill=(1,))
        channels = [axis for axis in self.others if self.shape[axis] > 1]
        may_weigh = self.dtype.kind not in "bc" and self.mode != "label"
        x = self.data(self.shape, keywords)
        if channels and may_weigh and draw.chance(0.15):
            draw.tag("alpha")
            keywords["alpha"] = draw.pick(*channels)
            opacity = np.moveaxis(np.asarray(x), keywords["alpha"], 0)[-1]
            opacity[...] = np.abs(opacity)
            opacity[draw.flags(opacity.shape, 0.2)] = 0
        if self.dtype.kind != "c" and draw.chance(0.2):
            names = FLOATS * 3 + HALVES + (() if self.differentiated else (*INTEGERS, "bool"))
            keywords["dtype"] = as_dtype(draw.pick(*names))
            draw.tag(f"to-{keywords['dtype']}")
        return {"x": x, **keywords}

    def fill(self):
        draw = self.draw
        if self.dtype.kind == "b":
            return draw.pick(False, True)
        if self.carried and draw.chance(0.35):
            draw.tag("fills")
            fills = draw.numbers.randint(0, 100, draw.pick(self.carried, self.carried[-1:])) * 1.0
            if is_inexact(self.dtype) and draw.chance(0.3):
                fills.flat[0] = np.nan
            return fills.tolist()
        if is_inexact(self.dtype) and draw.chance(0.4):
            draw.tag("nanfill")
            return draw.pick(np.nan, np.nan, np.nan, np.inf)
        return draw.pick(0, 3, 100, 2.5 if is_inexact(self.dtype) else 7)

    def call(self, function, arguments, *watched):
        if self.differentiated:
            return Call(function, arguments, tuple(name for name in watched if name in arguments))
        return Call(function, arguments, (), self.make_out if self.draw.chance(0.15) else None)

    def make_out(self, result):
        out = self.draw.laid_out(np.ones(result.shape, result.dtype))
        return np.ma.MaskedArray(out) if np.ma.isMaskedArray(result) else out


def resize(draw, differentiated=False):
    source = Source(draw, differentiated, ["area"] + ["label"] * (not differentiated))
    arguments = source.arguments()
    if source.count > 1 and source.mode != "label" and draw.chance(0.15):
        others = ("nearest", "linear", "cubic", "area", "lanczos3", "spline3")
        arguments["mode"] = (source.mode, *(draw.pick(*others) for _ in source.axes[1:]))
        draw.tag("mixed")
    if draw.chance(0.25):
        arguments["scale"] = draw.pick(0.5, 2, 0.25, 1.5, 0.37, 1)
    else:
        factors = [draw.pick(1, 2, 0.5, 0.1, *[draw.uniform(0.2, 2.5)] * 5) for _ in source.axes]
        sizes = np.maximum(1, np.multiply(factors, source.lengths).astype(int))
        arguments["size"] = tuple(sizes.tolist())
    arguments |= draw.some(0.3, antialias=(True, False), align=("corners", "asymmetric"))
    if source.mode == "area" and "alpha" not in arguments:
        arguments |= draw.some(0.3, conserve=(True,))
    if draw.chance(0.2):
        draw.tag("box")
        margin = 0 if "renormalize" in arguments.get("boundary", "renormalize") else 0.5
        arguments["box"] = [_span(draw, n, margin) for n in source.lengths]
    return source.call("resize", arguments, "x")


def _span(draw, length, margin):
    start, stop = draw.uniform(-margin, 0.4) * length, draw.uniform(0.6, 1 + margin) * length
    return draw.pick(None, (start, stop), (start, stop), (int(start), int(stop) + 1))


def sample(draw, differentiated=False):
    source = Source(draw, differentiated, ["label"] * (not differentiated))
    arguments = source.arguments()
    arguments["coords"] = draw.positions(draw.lengths(draw.pick(1, 2, 2, 3)), source.lengths)
    return source.call("sample", arguments, "x", "coords")


def splat(draw, differentiated=False):
    source = Source(draw, differentiated or draw.chance(0.8))
    source.differentiated = differentiated
    keywords = source.filter_keywords()
    points = draw.lengths(draw.pick(1, 2))
    before = min(source.axes)
    values = source.data((*source.carried[:before], *points, *source.carried[before:]), keywords)
    coords = draw.positions(points, source.lengths)
    arguments = {"values": values, "coords": coords, "shape": source.shape, **keywords}
    return Call("splat", arguments, ("values", "coords") * differentiated)


def _matrix(draw, count):
    kinds = ("affine", "affine", "projective", "whole", "diagonal", "shift", "horizon")
    kind = draw.tag(draw.pick(*kinds))
    matrix = np.eye(count + 1)
    matrix[:count, count] = draw.normal(count, scale=2)
    if kind == "whole":
        matrix[:count, :count] = np.eye(count)[draw.numbers.permutation(count)] * draw.pick(
            1, -1, 2
        )
        matrix = np.round(matrix)
    elif kind == "diagonal":
        matrix[:count, :count] *= draw.pick(0.5, 2, draw.uniform(0.3, 3))
    elif kind != "shift":
        matrix[:count, :count] += draw.normal((count, count), scale=draw.pick(0.05, 0.5))
    if kind in ("projective", "horizon"):
        matrix[count, :count] = draw.normal(count, scale=0.003 if kind == "projective" else 0.2)
    elif draw.chance(0.7):
        matrix = matrix[:count]
    return matrix.astype(draw.pick("float64", *FLOATS))


def warp(draw, differentiated=False):
    source = Source(draw, differentiated, ["label"] * (not differentiated))
    arguments = source.arguments()
    shape = source.lengths
    if draw.chance(0.6):
        shape = arguments["shape"] = draw.lengths(source.count)
    if draw.chance(0.3):
        draw.tag("displaced")
        offsets = draw.normal((*shape, source.count), draw.pick(*FLOATS), draw.pick(0.3, 4))
        offsets = draw.spoiled(offsets, "nan") if draw.chance(0.1) else offsets
        arguments["displacement"] = draw.laid_out(offsets)
    if "displacement" not in arguments or draw.chance(0.5):
        arguments["matrix"] = _matrix(draw, source.count)
        arguments |= draw.some(0.35, centered=(True,), antialias=(False,))
    return source.call("warp", arguments, "x", "matrix", "displacement")


def in_chunks(draw, operation):
    import dask.array as da

    def halved(array):
        return da.from_array(array, [-(-n // draw.pick(1, 2)) for n in array.shape], asarray=False)

    call = operation(draw)
    arguments = dict(call.arguments)
    with contextlib.suppress(Exception):  # The lazy call will show it.
        shape = call().shape
        split = draw.random.sample(range(len(shape)), min(2, len(shape)))
        arguments["chunks"] = tuple(-(-n // 2) if i in split else n for i, n in enumerate(shape))
    if type(arguments["x"]) in (np.ndarray, np.ma.MaskedArray) and draw.chance(0.6):
        arguments["x"] = halved(arguments["x"])
    for name in ("coords", "displacement"):
        if name in arguments and draw.chance(0.4):
            arguments[name] = halved(arguments[name])
            if name == "displacement" and draw.chance(0.5):
                arguments["max_displacement"] = 25
    return Call(f"dask.{call.function}", arguments)
