"""The peers that sample one image at a time, and so loop over a batch into one output."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from harness.records import Array, Form

from ..arrays import channels_first, contiguous_pieces
from .job import PointJob, WarpJob

# With more channels than this, or with fixed-point maps, OpenCV rounds positions to 1/32 of a
# pixel. It races all the same, and is allowed 1/64 for each axis and a little for rounding values.
OPENCV_EXACT_CHANNELS = 4
OPENCV_ROUNDED_TOLERANCE = 0.04


def opencv(job: PointJob, threads: int) -> Iterator[Form]:
    import cv2

    if job.rank != 2:
        return
    cv2.setNumThreads(threads)
    images = contiguous_pieces(job.input(), job.channels_last)
    float_maps = [(columns, rows) for rows, columns in job.positions().astype(np.float32)]
    images_per_map = len(images) // len(float_maps)
    flag = getattr(cv2, "INTER_" + job.filter.upper())
    border = {"zeros": cv2.BORDER_CONSTANT, "border": cv2.BORDER_REPLICATE}[job.padding]

    def remap_all(maps: list[tuple[Array, Array]]) -> Array:
        output = np.empty((len(images), *images[0].shape), job.dtype)
        for index, image in enumerate(images):
            cv2.remap(image, *maps[index // images_per_map], flag, output[index], border)
        return output

    def assemble(output: Array) -> Array:
        if job.channels_last:
            return channels_first(output.reshape(job.shape[0], *job.size, job.shape[1]))
        return output.reshape(job.shape)

    rounds_positions = job.channels_last and job.shape[1] > OPENCV_EXACT_CHANNELS
    tolerance = OPENCV_ROUNDED_TOLERANCE if rounds_positions else None
    forms = [Form("remap", partial(remap_all, float_maps), assemble, tolerance)]
    if job.dtype == "uint8":
        # On float data, fixed-point maps are no faster.
        fixed_maps = [cv2.convertMaps(*pair, cv2.CV_16SC2) for pair in float_maps]
        call = partial(remap_all, fixed_maps)
        forms.append(Form("remap, fixed point", call, assemble, OPENCV_ROUNDED_TOLERANCE))
    if isinstance(job, WarpJob):
        (image,) = images
        columns_first = job.matrix()[np.ix_((1, 0), (1, 0, 2))]
        call = partial(
            cv2.warpAffine,
            image,
            columns_first,
            job.size[::-1],
            flags=flag | cv2.WARP_INVERSE_MAP,
            borderMode=border,
        )
        forms.append(Form("warpAffine", call, assemble, tolerance))

    for use_ipp in (True, False):
        cv2.ipp.setUseIPP(use_ipp)
        for form in forms:
            yield replace(form, name=f"{form.name}, IPP {'on' if use_ipp else 'off'}")


def scipy(job: PointJob, threads: int) -> Iterator[Form]:
    from scipy import ndimage

    # On images it is tens of times slower than OpenCV, and its cubic is another filter.
    if job.rank < 3 or job.filter != "linear":
        return
    (volume,) = contiguous_pieces(job.input(), job.channels_last)
    mode = {"zeros": "grid-constant", "border": "nearest"}[job.padding]
    if isinstance(job, WarpJob):
        function, geometry = ndimage.affine_transform, job.matrix()
    else:
        function, geometry = ndimage.map_coordinates, job.positions()[0]
    call = partial(function, volume, geometry, order=1, mode=mode)
    yield Form(function.__name__, call, lambda result: result.reshape(job.shape))
