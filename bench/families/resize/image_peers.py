"""The peers that resize one image at a time, and so loop over a batch.

A form is the library's own resize on the library's own threads, called once per image or plane.
Inputs are converted to the library's image type beforehand, and results stay in it.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from harness.records import Array, Form

from .. import peer_facts
from ..arrays import contiguous_pieces, from_pieces
from ..pillow_images import has_pillow_mode, pillow_image
from .job import ResizeJob

OPENCV_FLAGS = {
    "nearest": "INTER_NEAREST",
    "nearest-exact": "INTER_NEAREST_EXACT",
    "linear": "INTER_LINEAR",
    "cubic": "INTER_CUBIC",
    "lanczos4": "INTER_LANCZOS4",
    "area": "INTER_AREA",
}
# Pillow's name and fast_image_resize's.
ANTIALIASING_FILTERS = {
    "nearest-exact": ("NEAREST", None),
    "linear": ("BILINEAR", "bilinear"),
    "cubic": ("BICUBIC", "catmull_rom"),
    "lanczos3": ("LANCZOS", "lanczos3"),
    "area": ("BOX", "box"),
}


def opencv(job: ResizeJob, threads: int) -> Iterator[Form]:
    import cv2

    antialiases = job.antialias and not (job.filter == "linear" and job.grows)
    if antialiases or job.rank > 2 or job.dtype == "float16":
        return
    if _channels(job) > peer_facts.OPENCV_MAX_CHANNELS and job.rank == 2:
        return
    cv2.setNumThreads(threads)
    forms = _opencv_warps(job) if job.align_corners or job.boundary else _opencv_resizes(job)
    for use_ipp in (True, False):
        cv2.ipp.setUseIPP(use_ipp)
        for form in forms:
            yield replace(form, name=f"{form.name}, IPP {'on' if use_ipp else 'off'}")


def _opencv_resizes(job: ResizeJob) -> list[Form]:
    import cv2

    if job.rank == 2:
        images, (height, width) = _images(job), job.size
    elif job.channels_last:
        # Time runs down the rows of an image, whose width stays.
        images, (height, width) = _images(job), (*job.size, job.shape[1])
    else:
        # All signals are the rows of one image, whose height stays.
        images = [job.input().reshape(-1, job.shape[-1])]
        height, width = len(images[0]), job.size[0]
    output_shape = (len(images), height, width, *images[0].shape[2:])

    def resize_all(flag: int) -> Array:
        output = np.empty(output_shape, job.dtype)
        for index, image in enumerate(images):
            cv2.resize(image, (width, height), output[index], 0, 0, flag)
        return output

    flags = [flag for name, flag in OPENCV_FLAGS.items() if job.has_filter(name)]
    if job.filter == "linear" and job.dtype == "uint8":
        flags.append("INTER_LINEAR_EXACT")
    if job.filter == "area" and _channels(job) > 4 and not job.blocks:
        return []
    # Its step has 16 bits of fraction, so it drifts along a row.
    tolerances = {"INTER_NEAREST_EXACT": job.tied_share(max(job.size) / 2**16)}
    assemble = partial(_assemble, job)
    return [
        Form(flag, partial(resize_all, getattr(cv2, flag)), assemble, tolerances.get(flag))
        for flag in flags
    ]


def _opencv_warps(job: ResizeJob) -> list[Form]:
    """For the positions and the boundaries that its resize lacks."""
    import cv2

    if job.rank != 2 or not peer_facts.opencv_warps(_channels(job), job.filter):
        return []
    images = _images(job)
    corners = job.align_corners
    steps = np.array([(old - corners) / max(1, new - corners) for old, new in job.lengths[::-1]])
    matrix = np.column_stack([np.diag(steps), 0 * steps if corners else (steps - 1) / 2])
    flags = getattr(cv2, OPENCV_FLAGS[job.filter]) | cv2.WARP_INVERSE_MAP
    border = getattr(cv2, peer_facts.OPENCV_BORDERS[job.boundary or "edge"])
    size = job.size[::-1]

    def warp_all() -> Array:
        output = np.empty((len(images), *job.size, *images[0].shape[2:]), job.dtype)
        for index, image in enumerate(images):
            cv2.warpAffine(image, matrix, size, output[index], flags, border)
        return output

    tolerance = peer_facts.opencv_warp_tolerance(_channels(job), job.dtype, job.filter)
    return [Form("warpAffine", warp_all, partial(_assemble, job), tolerance)]


def pillow(job: ResizeJob, threads: int) -> Iterator[Form]:
    from PIL import Image

    name = _antialiasing_filter(job)
    if not name or job.rank != 2 or not has_pillow_mode(job.dtype, _channels(job)):
        return
    images = [*map(Image.fromarray if job.has_alpha else pillow_image, _images(job))]
    resample, size = Image.Resampling[ANTIALIASING_FILTERS[name][0]], job.size[::-1]
    assemble = partial(_assemble, job)
    yield Form("resize", lambda: [image.resize(size, resample) for image in images], assemble)
    if job.blocks and job.dtype != "uint16":
        factors = job.blocks[::-1]
        yield Form("reduce", lambda: [image.reduce(factors) for image in images], assemble)


def fast_image_resize(job: ResizeJob, threads: int) -> Iterator[Form]:
    import cykooz_resizer as fir
    from PIL import Image

    name = "linear" if job.has_filter("linear") else _antialiasing_filter(job)
    item = {"uint8": "U8", "uint16": "U16", "float32": "F32"}.get(job.dtype)
    channels = _channels(job)
    if not name or not item or job.rank != 2 or channels > 4:
        return
    arrays = _images(job)
    height, width = job.size
    resizer = fir.Resizer()

    pixel_type = fir.PixelType[item if channels == 1 else f"{item}x{channels}"]
    buffers = [fir.ImageData(a.shape[1], a.shape[0], pixel_type, a.tobytes()) for a in arrays]
    # Pillow pads RGB to four bytes, which selects other kernels.
    images = [*map(Image.fromarray, arrays)] if pixel_type is fir.PixelType.U8x3 else []

    def resize_buffers(options: Any) -> list[Any]:
        outputs = [fir.ImageData(width, height, pixel_type) for _ in buffers]
        for buffer, output in zip(buffers, outputs, strict=True):
            resizer.resize(buffer, output, options)
        return outputs

    def read_buffers(outputs: list[Any]) -> Array:
        return _assemble(job, [np.frombuffer(o.get_buffer(), job.dtype) for o in outputs])

    def resize_images(options: Any) -> list[Any]:
        outputs = [Image.new(image.mode, (width, height), None) for image in images]
        for image, output in zip(images, outputs, strict=True):
            resizer.resize_pil(image, output, options)
        return outputs

    # Waking the pool costs more than it saves on small planes.
    for pool_size in dict.fromkeys((threads, 1)):
        options = fast_image_resize_options(name, job, pool_size)
        yield Form(f"buffers, pool of {pool_size}", partial(resize_buffers, options), read_buffers)
        if images:
            call = partial(resize_images, options)
            yield Form(f"Pillow images, pool of {pool_size}", call, partial(_assemble, job))


def scipy(job: ResizeJob, threads: int) -> Iterator[Form]:
    from scipy import ndimage

    is_linear = job.filter == "linear" and (job.grows or not job.antialias)
    if not (is_linear or job.has_filter("nearest-exact")) or job.dtype == "float16":
        return
    x = job.input()
    zoom = partial(
        ndimage.zoom,
        zoom=np.divide(job.size, job.shape[2:]),
        order=int(is_linear),
        mode=peer_facts.SCIPY_MODES[job.boundary or "edge"],
        grid_mode=not job.align_corners,
    )

    def zoom_planes() -> Array:
        # One call for all axes would interpolate along the batch and the channels too.
        output = np.empty_like(x, shape=job.output_shape)
        for plane in np.ndindex(job.shape[:2]):
            zoom(x[plane], output=output[plane])
        return output

    least_seconds = peer_facts.SCIPY_LEAST_SECONDS_PER_OUTPUT * math.prod(job.output_shape)
    yield Form("zoom", zoom_planes, least_seconds=least_seconds)


def fast_image_resize_options(name: str, job: ResizeJob, pool_size: int) -> Any:
    import cykooz_resizer as fir

    options = fir.ResizeOptions(
        use_alpha=job.has_alpha,
        thread_pool=fir.ResizerThreadPool(pool_size) if pool_size > 1 else None,
    )
    filter_name = ANTIALIASING_FILTERS[name][1]
    if filter_name is None:
        options.resize_alg = fir.ResizeAlg.nearest()
        return options
    widens = job.antialias or name == "area"
    algorithm = fir.Algorithm.convolution if widens else fir.Algorithm.interpolation
    # ResizeAlg has no constructor for `interpolation`. The last argument is for supersampling.
    options.rust_options = options.rust_options.set_resize_alg(
        algorithm.value, fir.FilterType[filter_name].value, 2
    )
    return options


def _antialiasing_filter(job: ResizeJob) -> str | None:
    """Pillow always antialiases, its cubic has a = -0.5, and its box counts samples whole."""
    if job.antialias or job.copies or job.blocks or (job.filter == "linear" and job.grows):
        return next(filter(job.has_filter, ANTIALIASING_FILTERS), None)
    return None


def _channels(job: ResizeJob) -> int:
    """Of each of `_images`."""
    return job.shape[1] if job.channels_last else 1


def _images(job: ResizeJob) -> list[Array]:
    return contiguous_pieces(job.input(), job.channels_last)


def _assemble(job: ResizeJob, images: Any) -> Array:
    return from_pieces(images, job.output_shape, job.channels_last)
