"""The peers that sample one image at a time, and so loop over a batch into one output."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
from harness.records import Array, Form

from .. import peer_facts
from ..arrays import contiguous_pieces, from_pieces
from ..pillow_images import has_pillow_mode, pillow_image
from .job import PointJob, WarpJob

# Its maps hold 16-bit indices.
OPENCV_MAX_LENGTH = 2**15 - 2
# Turns a homogeneous matrix on (row, column) into one on (x, y).
COLUMNS_FIRST = np.ix_((1, 0, 2), (1, 0, 2))


def opencv(job: PointJob, threads: int) -> Iterator[Form]:
    import cv2

    if job.rank != 2 or job.dtype == "float16" or max(job.output_size) > OPENCV_MAX_LENGTH:
        return
    if not peer_facts.opencv_warps(_channels(job), job.filter):
        return
    cv2.setNumThreads(threads)
    images = contiguous_pieces(job.input(), job.channels_last)
    float_maps = [(columns, rows) for rows, columns in job.positions().astype(np.float32)]
    images_per_map = len(images) // len(float_maps)
    flag = getattr(cv2, "INTER_" + job.filter.upper())
    border = getattr(cv2, peer_facts.OPENCV_BORDERS[job.boundary])
    output_shape = (len(images), *job.output_size, *images[0].shape[2:])

    def remap_all(maps: list[tuple[Array, Array]]) -> Array:
        output = np.empty(output_shape, job.dtype)
        for index, image in enumerate(images):
            cv2.remap(image, *maps[index // images_per_map], flag, output[index], border)
        return output

    def warp_all(warp: Any, matrix: Array) -> Array:
        output = np.empty(output_shape, job.dtype)
        size, flags = job.output_size[::-1], flag | cv2.WARP_INVERSE_MAP
        for index, image in enumerate(images):
            warp(image, matrix, size, output[index], flags, border)
        return output

    assemble = partial(_assemble, job)
    tolerance = peer_facts.opencv_warp_tolerance(_channels(job), job.dtype, job.filter)
    forms = [Form("remap", partial(remap_all, float_maps), assemble, tolerance)]
    is_nearest = job.filter == "nearest"
    # On float data, fixed-point weights are no faster.
    if is_nearest or job.dtype == "uint8":
        fixed_maps = [
            cv2.convertMaps(*pair, cv2.CV_16SC2, nninterpolation=is_nearest) for pair in float_maps
        ]
        rounded = None if is_nearest else peer_facts.OPENCV_ROUNDED_TOLERANCE
        forms.append(Form("remap, fixed point", partial(remap_all, fixed_maps), assemble, rounded))
    if isinstance(job, WarpJob):
        name = "warpPerspective" if job.tilt else "warpAffine"
        matrix = job.square_matrix()[COLUMNS_FIRST][: len(job.matrix())]
        forms.append(Form(name, partial(warp_all, getattr(cv2, name), matrix), assemble, tolerance))

    for use_ipp in (True, False):
        cv2.ipp.setUseIPP(use_ipp)
        for form in forms:
            yield replace(form, name=f"{form.name}, IPP {'on' if use_ipp else 'off'}")


def pillow(job: PointJob, threads: int) -> Iterator[Form]:
    from PIL import Image

    # Its other filters do not blend the image's border with the fill.
    if not isinstance(job, WarpJob) or (job.rank, job.filter, job.padding) != (
        2,
        "nearest",
        "zeros",
    ):
        return
    if not has_pillow_mode(job.dtype, _channels(job)):
        return
    images = [*map(pillow_image, contiguous_pieces(job.input(), job.channels_last))]
    # Its positions count from a pixel's corner.
    to_corner = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    matrix = to_corner @ job.square_matrix()[COLUMNS_FIRST] @ np.linalg.inv(to_corner)
    method = Image.Transform.PERSPECTIVE if job.tilt else Image.Transform.AFFINE
    entries = (matrix / matrix[2, 2]).ravel()[: 8 if job.tilt else 6].tolist()
    yield Form(
        "transform",
        lambda: [image.transform(job.output_size[::-1], method, entries) for image in images],
        partial(_assemble, job),
        # Its steps have 16 bits of fraction, so it drifts along each axis.
        tolerance=2 * sum(job.output_size) / 2**16,
    )


def scipy(job: PointJob, threads: int) -> Iterator[Form]:
    from scipy import ndimage

    # Its cubic is another filter.
    if job.filter not in ("nearest", "linear") or job.dtype == "float16":
        return
    x = job.input()
    options = {"order": int(job.filter == "linear"), "mode": peer_facts.SCIPY_MODES[job.boundary]}
    is_affine = isinstance(job, WarpJob) and not job.tilt
    function = ndimage.affine_transform if is_affine else ndimage.map_coordinates

    @cache  # Most of these forms are never called.
    def geometries() -> Array:
        return job.matrix()[None] if is_affine else job.positions()

    def sample_planes() -> Array:
        output = np.empty_like(x, shape=job.output_shape)
        for plane in np.ndindex(job.shape[:2]):
            geometry = geometries()[plane[0] % len(geometries())]
            function(x[plane], geometry, output=output[plane], **options)
        return output

    least_seconds = peer_facts.SCIPY_LEAST_SECONDS_PER_OUTPUT * math.prod(job.output_shape)
    yield Form(function.__name__, sample_planes, least_seconds=least_seconds)


def _channels(job: PointJob) -> int:
    """Of each contiguous piece."""
    return job.shape[1] if job.channels_last else 1


def _assemble(job: PointJob, images: Any) -> Array:
    return from_pieces(images, job.output_shape, job.channels_last)
