"""The table of operations. Adding a record gives an operation every suite in tests/generic."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pytest

import pyinterp

from . import dtypes, geometry, point_reference, reference


@dataclass(frozen=True)
class Input:
    """One positional array argument. The first of an operation is its data."""

    name: str
    differentiable: bool = True
    # The output is an affine function of this input while the others are fixed.
    linear: bool = True
    # It takes the dtype under test. Coordinates do not: they stay as their sample made them.
    typed: bool = True
    # About how many pixels a position moves when an element of this input changes by 1.
    leverage: float = 1


class Sample:
    """The arguments of one call.

    Each input is a shape, to be filled with random data, or a function from a generator to an
    array. `batch` gives, for each input, an axis that may be empty (or None). `copies` says that
    each output is one element of the data. Other keywords go to the operation.
    """

    def __init__(self, name, *inputs, batch=None, copies=False, **options):
        self.name = name
        self.inputs = inputs
        self.batch = batch
        self.copies = copies
        self.options = options


@dataclass(frozen=True)
class Operation:
    function: Callable
    # Takes the same arguments, and returns the result in float64 or complex128.
    reference: Callable
    inputs: Sequence[Input]
    samples: Sequence[Sample]
    # Enough elements for every thread to get work.
    large_samples: Sequence[Sample]
    dtypes: Sequence[str] = tuple(dtypes.ALL)
    # Which of `dtype` and `out` it takes.
    keywords: Sequence[str] = ()
    # Each axis of the output stands for the same axis of the data.
    keeps_axes: bool = True


@dataclass(frozen=True)
class Case:
    """An operation with one of its samples: what a generic test receives."""

    operation: Operation
    sample: Sample

    def __str__(self):
        return f"{self.operation.function.__name__}-{self.sample.name}"

    def arrays(self, rng, dtype="float64"):
        arrays = []
        for spec, source in zip(self.operation.inputs, self.sample.inputs, strict=True):
            kind = dtypes.resolve(dtype if spec.typed else "float64")
            if callable(source):
                arrays.append(source(rng).astype(kind) if spec.typed else source(rng))
            else:
                arrays.append(dtypes.random_array(rng, source, kind))
        return arrays

    def call(self, *arrays, **extra):
        return self.operation.function(*arrays, **self.sample.options, **extra)

    def reference(self, *arrays):
        return self.operation.reference(*arrays, **self.sample.options)

    def supported(self, names):
        return [name for name in names if name in self.operation.dtypes]

    @property
    def differentiable(self):
        return [i for i, spec in enumerate(self.operation.inputs) if spec.differentiable]

    @property
    def linear(self):
        return [i for i in self.differentiable if self.operation.inputs[i].linear]

    def function_of(self, indices, arrays, function=None):
        """The call as a function of the inputs at `indices`, the others fixed at `arrays`."""

        def partial(*values):
            chosen = dict(zip(indices, values, strict=True))
            return (function or self.call)(*(chosen.get(i, a) for i, a in enumerate(arrays)))

        return partial

    def vjp(self, arrays):
        """The output, and the pullback to every differentiable input."""
        function = self.function_of(self.differentiable, arrays)
        return pyinterp.vjp(function, *(arrays[i] for i in self.differentiable))


def planar(name, shape, size, **options):
    """A `resize` sample whose last axes are resized."""
    axes = tuple(range(-len(size), 0))
    return Sample(name, shape, size=size, axes=axes, batch=(0,), **options)


def interleaved(name, shape, size, **options):
    """A `resize` sample with channels innermost."""
    axes = tuple(range(-len(size) - 1, -1))
    return Sample(name, shape, size=size, axes=axes, batch=(-1,), **options)


def batched(name, shape, **options):
    return Sample(name, shape, batch=(0,), **options)


RESIZE = Operation(
    pyinterp.resize,
    reference.resize,
    inputs=[Input("x")],
    keywords=["dtype", "out"],
    samples=[
        Sample("signal", (53,), size=(20,), mode="lanczos5"),
        Sample("volume", (6, 11, 9), size=(9, 4, 19)),
        Sample("scale", (9, 14), scale=(1.7, 0.6), mode="cubic"),
        Sample("scattered_axes", (3, 5, 2, 7, 2), size=(4, 8), axes=(3, 1), batch=(2,)),
        planar("enlarge", (2, 3, 7, 9), (15, 37)),
        planar("shrink", (2, 3, 23, 41), (7, 11), mode="cubic"),
        planar("aliased", (2, 23, 41), (7, 11), mode="cubic", antialias=False, cubic_a=-0.75),
        planar("area", (2, 14, 9), (5, 20), mode="area"),
        planar("nearest", (2, 13, 9), (5, 35), mode="nearest", copies=True),
        planar("identity", (2, 5, 19), (5, 19), mode="lanczos3", copies=True),
        planar("rows_only", (2, 5, 19), (12, 19), mode="cubic"),
        planar("from_one_pixel", (2, 1, 1), (3, 10), mode="cubic"),
        planar("to_one_pixel", (2, 9, 21), (1, 1)),
        planar("on_the_samples", (2, 6, 9), (18, 27), mode="lanczos3"),
        planar("on_the_filter_zeros", (2, 18, 39), (6, 13), mode="cubic"),
        planar("corners", (2, 5, 11), (9, 21), align="corners", boundary="edge"),
        planar("fill", (2, 7, 9), (10, 5), mode="cubic", boundary="constant", fill=0.75),
        planar("wrap", (2, 11, 19), (17, 9), mode="lanczos2", boundary="wrap"),
        planar("box", (2, 12, 25), (9, 10), box=[(2.25, 7.5), (-3.5, 27)], boundary="reflect"),
        planar("per_axis", (2, 8, 9), (5, 20), mode=("area", "cubic"), boundary=("wrap", "edge")),
        interleaved("rgb_shrink", (29, 37, 3), (11, 17), mode="lanczos3"),
        interleaved("rgba_enlarge", (2, 6, 7, 4), (18, 21), mode="cubic"),
        interleaved("rgb_nearest", (9, 7, 3), (4, 23), mode="nearest", copies=True),
        interleaved("features", (5, 6, 19), (10, 4), align="asymmetric", boundary="symmetric"),
    ],
    large_samples=[
        Sample("signal", (400_000,), size=(700_001,)),
        Sample("volume", (90, 100, 110), size=(70, 130, 100)),
        planar("one_plane", (1, 1000, 1100), (333, 471), mode="lanczos3"),
        planar("many_planes", (70, 50, 60), (110, 130), mode="cubic"),
        planar("wrap", (2, 500, 700), (810, 400), boundary="wrap"),
        planar("to_one_pixel", (1, 1000, 1100), (1, 1), mode="area"),
        planar("from_four_pixels", (1, 2, 2), (1000, 1100)),
        interleaved("rgb", (500, 700, 3), (790, 310), mode="cubic"),
        interleaved("features", (60, 70, 65), (120, 140)),
    ],
)

INTERPOLATE = Operation(
    pyinterp.interpolate,
    reference.interpolate,
    inputs=[Input("input")],
    samples=[
        batched("nearest", (2, 3, 7, 9), size=(10, 20), copies=True),
        batched("nearest_exact", (2, 2, 26), scale_factor=0.7, mode="nearest-exact", copies=True),
        batched("linear", (2, 3, 11), scale_factor=2.3, mode="linear"),
        batched("corners", (2, 3, 5, 6), size=(9, 21), mode="bilinear", align_corners=True),
        batched("bicubic", (2, 3, 7, 9), size=(12, 5), mode="bicubic"),
        batched("antialias", (1, 3, 19, 23), size=(6, 9), mode="bicubic", antialias=True),
        batched("tricubic", (1, 2, 4, 7, 5), size=(6, 3, 9), mode="tricubic"),
        batched("area", (2, 2, 13, 5), size=(5, 8), mode="area"),
        batched("lanczos", (1, 2, 5, 4, 6, 3), size=(3, 6, 4, 5), mode="lanczos"),
    ],
    large_samples=[
        batched("bilinear", (2, 32, 64, 64), scale_factor=2, mode="bilinear"),
        batched("nearest", (1, 3, 400, 500), size=(700, 450)),
    ],
)

UPSCALE2D = Operation(
    pyinterp.upscale2d,
    reference.upscale2d,
    inputs=[Input("input")],
    samples=[
        batched("nearest", (3, 4, 5), size=(9, 17), copies=True),
        batched("bilinear", (2, 3, 4, 5), size=(7, 17), method="bilinear"),
    ],
    large_samples=[batched("bilinear", (4, 200, 300), size=(450, 601), method="bilinear")],
)

COORDS = Input("coords", linear=False, typed=False)
DISPLACEMENT = Input("displacement", linear=False, typed=False)
MATRIX = Input("matrix", linear=False, typed=False, leverage=100)
GRID = Input("grid", linear=False, typed=False, leverage=10)


def sampled(name, shape, points, axes, **options):
    """A `sample` sample whose points are scattered over the array and a little beyond it."""
    coords = geometry.coords(points, [shape[axis] for axis in axes])
    return Sample(name, shape, coords, axes=axes, batch=(None, 0), **options)


def splatted(name, values, points, shape, axes, **options):
    coords = geometry.coords(points, [shape[axis] for axis in axes])
    return Sample(name, values, coords, shape=shape, axes=axes, **options)


def warped(name, data, shape, axes, projective=False, **options):
    return Sample(name, data, geometry.matrix(shape, projective), shape=shape, axes=axes, **options)


def gridded(name, shape, points, batch=(0, 0), **options):
    grid = geometry.grid(points, shape[2:], options.get("align_corners", False))
    return Sample(name, shape, grid, batch=batch, **options)


def by_displacement(warp):
    """`warp`, with every array as a positional argument."""

    def warp_displacement(x, displacement, **options):
        return warp(x, displacement=displacement, **options)

    return warp_displacement


def by_both(warp):
    def warp_matrix_and_displacement(x, matrix, displacement, **options):
        return warp(x, matrix, displacement=displacement, **options)

    return warp_matrix_and_displacement


SAMPLE = Operation(
    pyinterp.sample,
    point_reference.sample,
    inputs=[Input("x"), COORDS],
    keywords=["dtype", "out"],
    keeps_axes=False,
    samples=[
        sampled("planes", (2, 9, 11), (5, 9), (1, 2), fill=0.75),
        sampled("signal", (23,), (37,), (0,), mode="lanczos3", boundary="renormalize"),
        sampled("rgb", (8, 9, 3), (41,), (0, 1), mode="cubic", boundary=("wrap", "edge")),
        sampled("features", (4, 5, 6, 19), (3, 7), (0, 1, 2), boundary="symmetric"),
        sampled("four_axes", (3, 4, 2, 5, 3), (21,), (1, 4, 0, 3), boundary="reflect"),
        sampled("nearest", (2, 7, 9), (35,), (1, 2), mode="nearest", boundary="edge", copies=True),
    ],
    large_samples=[
        sampled("signal", (50_000,), (150_000,), (0,), boundary="wrap"),
        sampled("one_plane", (300, 400), (100_000,), (0, 1)),
        sampled("four_pixels", (2, 2), (100_000,), (0, 1), boundary="edge"),
        sampled("features", (40, 50, 33), (100, 110), (0, 1), boundary="reflect"),
    ],
)

SPLAT = Operation(
    pyinterp.splat,
    point_reference.splat,
    inputs=[Input("values"), COORDS],
    keeps_axes=False,
    samples=[
        splatted("planes", (2, 5, 9), (5, 9), (2, 7, 8), (1, 2)),
        splatted("rgb", (41, 3), (41,), (8, 9, 3), (0, 1), mode="cubic", boundary="wrap"),
        splatted("volume", (53,), (53,), (4, 5, 6), (2, 0, 1), boundary="renormalize"),
    ],
    large_samples=[
        splatted("one_plane", (100_000,), (100_000,), (300, 400), (0, 1), boundary="wrap"),
        Sample("rgb", (250, 300, 3), geometry.flow((250, 300)), shape=(250, 300, 3), axes=(0, 1)),
    ],
)

WARP = Operation(
    pyinterp.warp,
    point_reference.warp,
    inputs=[Input("x"), MATRIX],
    keywords=["dtype", "out"],
    samples=[
        warped("affine", (2, 9, 19), (7, 21), (1, 2), fill=0.75, batch=(0, None)),
        warped("projective", (9, 11, 3), (8, 10), (0, 1), True, mode="cubic", batch=(2, None)),
        warped("rgba", (9, 11, 4), (6, 13), (0, 1), boundary="edge"),
        warped("volume", (5, 6, 9), (4, 5, 9), None, True, boundary="reflect"),
        warped("swapped_axes", (9, 2, 7), (6, 8), (2, 0), mode="lanczos2", boundary="wrap"),
        warped("nearest", (7, 9, 3), (6, 11), (0, 1), mode="nearest", boundary="wrap", copies=True),
    ],
    large_samples=[
        Sample("one_plane", (400, 500), geometry.fixed([0.83, -0.51, 150], [0.52, 0.87, -70])),
        Sample(
            "projective_rgb",
            (250, 300, 3),
            geometry.fixed([0.1, 1.1, -9], [-0.9, 0.2, 260], [4e-4, -3e-4, 1]),
            axes=(0, 1),
            mode="cubic",
            boundary="reflect",
        ),
    ],
)

WARP_BY_DISPLACEMENT = Operation(
    by_displacement(pyinterp.warp),
    by_displacement(point_reference.warp),
    inputs=[Input("x"), DISPLACEMENT],
    keywords=["dtype", "out"],
    samples=[Sample("volume", (5, 6, 9), geometry.displacement((4, 6, 10)), mode="cubic")],
    large_samples=[Sample("volume", (40, 45, 50), geometry.displacement((40, 45, 50)))],
)

WARP_BY_BOTH = Operation(
    by_both(pyinterp.warp),
    by_both(point_reference.warp),
    inputs=[Input("x"), MATRIX, DISPLACEMENT],
    keywords=["dtype", "out"],
    samples=[
        Sample(
            "planes",
            (2, 8, 11),
            geometry.fixed([0.9, 0.3, -1.2], [-0.2, 1.1, 0.4]),
            geometry.displacement((7, 10)),
            axes=(1, 2),
            batch=(0, None, None),
        )
    ],
    large_samples=[],
)

GRID_SAMPLE = Operation(
    pyinterp.grid_sample,
    point_reference.grid_sample,
    inputs=[Input("input"), GRID],
    keeps_axes=False,
    samples=[
        gridded("bilinear", (2, 3, 7, 9), (2, 5, 9)),
        gridded("one_image", (1, 2, 6, 7), (2, 4, 5), (None, 0), mode="bicubic"),
        gridded("one_grid", (2, 2, 4, 5, 6), (1, 3, 2, 5), (0, None), padding_mode="border"),
        gridded("signal", (2, 3, 9), (2, 19), padding_mode="reflection", align_corners=True),
    ],
    large_samples=[
        gridded("one_image", (1, 3, 150, 200), (3, 130, 140), padding_mode="border"),
        gridded("one_grid", (5, 8, 60, 70), (1, 80, 90)),
    ],
)

AFFINE_GRID = Operation(
    pyinterp.affine_grid,
    point_reference.affine_grid,
    inputs=[Input("theta")],
    dtypes=dtypes.FLOATS,
    keeps_axes=False,
    samples=[
        Sample("plane", (2, 2, 3), size=(2, 3, 6, 10)),
        Sample("volume", (2, 3, 4), size=(2, 1, 4, 2, 6), align_corners=True),
    ],
    large_samples=[Sample("plane", (2, 2, 3), size=(2, 1, 300, 400))],
)

OPERATIONS = [
    RESIZE,
    INTERPOLATE,
    UPSCALE2D,
    SAMPLE,
    SPLAT,
    WARP,
    WARP_BY_DISPLACEMENT,
    WARP_BY_BOTH,
    GRID_SAMPLE,
    AFFINE_GRID,
]

CASES = [Case(op, sample) for op in OPERATIONS for sample in op.samples]
LARGE_CASES = [Case(op, sample) for op in OPERATIONS for sample in op.large_samples]
FIRST_CASES = [Case(op, op.samples[0]) for op in OPERATIONS]


def taking(keyword, cases=CASES):
    return [case for case in cases if keyword in case.operation.keywords]


def for_each(cases, dtype_names=None):
    """Parametrise a test by `case`, and by those of `dtype_names` that the case supports."""
    if dtype_names is None:
        return pytest.mark.parametrize("case", cases, ids=str)
    pairs = [(case, name) for case in cases for name in case.supported(dtype_names)]
    return pytest.mark.parametrize(("case", "dtype"), pairs, ids=str)
