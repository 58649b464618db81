"""The operations of the separable engine."""

import pyinterp

from .. import reference
from .records import Input, Operation, Sample


def resized(name, shape, **options):
    """A `resize` sample that is antialiased for every dtype, as bools by default are not."""
    return Sample(name, shape, **{"antialias": True} | options)


def planar(name, shape, size, **options):
    """A `resize` sample whose last axes are resized."""
    axes = tuple(range(-len(size), 0))
    return resized(name, shape, size=size, axes=axes, batch=(0,), **options)


def interleaved(name, shape, size, **options):
    """A `resize` sample with channels innermost."""
    axes = tuple(range(-len(size) - 1, -1))
    return resized(name, shape, size=size, axes=axes, batch=(-1,), **options)


def batched(name, shape, **options):
    return Sample(name, shape, batch=(0,), **options)


RESIZE = Operation(
    pyinterp.resize,
    reference.resize,
    inputs=[Input("x")],
    keywords=["dtype", "out"],
    follows_masks=True,
    samples=[
        resized("signal", (53,), size=(20,), mode="lanczos5"),
        resized("volume", (6, 11, 9), size=(9, 4, 19)),
        resized("scale", (9, 14), scale=(1.7, 0.6), mode="cubic"),
        resized("scattered_axes", (3, 5, 2, 7, 2), size=(4, 8), axes=(3, 1), batch=(2,)),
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
        planar("spline3", (2, 7, 9), (10, 20), mode="spline3", boundary="constant", fill=0.75),
        interleaved("rgb_splines", (13, 6, 3), (5, 11), mode=("spline2", "spline5")),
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

OPERATIONS = [RESIZE, INTERPOLATE, UPSCALE2D]
