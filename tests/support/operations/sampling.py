"""The operations of the point engine."""

import pyinterp

from .. import dtypes, geometry, point_reference
from .records import Input, Operation, Sample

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
    matrix = geometry.matrix(shape, projective)
    return Sample(name, data, matrix, shape=shape, axes=axes, antialias=False, **options)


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
    follows_masks=True,
    keeps_axes=False,
    samples=[
        sampled("planes", (2, 9, 11), (5, 9), (1, 2), fill=0.75),
        sampled("signal", (23,), (37,), (0,), mode="lanczos3", boundary="renormalize"),
        sampled("rgb", (8, 9, 3), (41,), (0, 1), mode="cubic", boundary=("wrap", "edge")),
        sampled("features", (4, 5, 6, 19), (3, 7), (0, 1, 2), boundary="symmetric"),
        sampled("four_axes", (3, 4, 2, 5, 3), (21,), (1, 4, 0, 3), boundary="reflect"),
        sampled("nearest", (2, 7, 9), (35,), (1, 2), mode="nearest", boundary="edge", copies=True),
        sampled("spline4", (2, 7, 9), (35,), (1, 2), mode="spline4", boundary=("edge", "wrap")),
        sampled("mixed", (7, 9, 2), (35,), (0, 1), mode=("bspline3", "nearest"), boundary="cut"),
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
    follows_masks=True,
    samples=[
        splatted("planes", (2, 5, 9), (5, 9), (2, 7, 8), (1, 2)),
        splatted("rgb", (41, 3), (41,), (8, 9, 3), (0, 1), mode="cubic", boundary="wrap"),
        splatted("volume", (53,), (53,), (4, 5, 6), (2, 0, 1), boundary="renormalize"),
        splatted("spline2", (41, 3), (41,), (8, 9, 3), (0, 1), mode="spline2", boundary="constant"),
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
    follows_masks=True,
    samples=[
        warped("affine", (2, 9, 19), (7, 21), (1, 2), fill=0.75, batch=(0, None)),
        warped(
            "projective",
            (9, 11, 3),
            (8, 10),
            (0, 1),
            True,
            mode="cubic",
            boundary="constant",
            batch=(2, None),
        ),
        warped("faded", (9, 11, 3), (8, 10), (0, 1), mode="cubic"),
        warped("rgba", (9, 11, 4), (6, 13), (0, 1), boundary="edge"),
        warped("volume", (5, 6, 9), (4, 5, 9), None, True, boundary="reflect"),
        warped("swapped_axes", (9, 2, 7), (6, 8), (2, 0), mode="lanczos2", boundary="wrap"),
        warped("nearest", (7, 9, 3), (6, 11), (0, 1), mode="nearest", boundary="wrap", copies=True),
        warped("spline3", (9, 11, 3), (6, 13), (0, 1), mode="spline3", boundary="reflect"),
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
            antialias=False,
        ),
    ],
)

WARP_BY_DISPLACEMENT = Operation(
    by_displacement(pyinterp.warp),
    by_displacement(point_reference.warp),
    inputs=[Input("x"), DISPLACEMENT],
    keywords=["dtype", "out"],
    follows_masks=True,
    samples=[Sample("volume", (5, 6, 9), geometry.displacement((4, 6, 10)), mode="cubic")],
    large_samples=[Sample("volume", (40, 45, 50), geometry.displacement((40, 45, 50)))],
)

WARP_BY_BOTH = Operation(
    by_both(pyinterp.warp),
    by_both(point_reference.warp),
    inputs=[Input("x"), MATRIX, DISPLACEMENT],
    keywords=["dtype", "out"],
    follows_masks=True,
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

OPERATIONS = [SAMPLE, SPLAT, WARP, WARP_BY_DISPLACEMENT, WARP_BY_BOTH, GRID_SAMPLE, AFFINE_GRID]
