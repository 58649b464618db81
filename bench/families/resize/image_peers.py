"""The peers that resize one image at a time, and so loop over a batch.

A form is the library's own resize on the library's own threads, called once per image or plane.
Inputs are converted to the library's image type beforehand, and results stay in it.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from harness.records import Array, Form

from ..arrays import channels_first, contiguous_pieces
from .job import ResizeJob


def opencv(job: ResizeJob, threads: int) -> Iterator[Form]:
    import cv2

    if job.antialias or job.rank > 2 or job.filter == "lanczos3":
        return
    cv2.setNumThreads(threads)
    if job.rank == 1:
        # All signals are the rows of one image, whose height stays.
        images = [job.input().reshape(-1, job.shape[-1])]
        height, width = len(images[0]), job.size[0]
    else:
        images = _images(job)
        height, width = job.size
    output_shape = (len(images), height, width, *images[0].shape[2:])

    def resize_all(flag: int) -> Array:
        output = np.empty(output_shape, job.dtype)
        for index, image in enumerate(images):
            cv2.resize(image, (width, height), output[index], 0, 0, flag)
        return output

    flags = ["INTER_" + job.filter.upper()]
    if job.filter == "linear" and job.dtype == "uint8":
        flags.append("INTER_LINEAR_EXACT")
    for use_ipp in (True, False):
        cv2.ipp.setUseIPP(use_ipp)
        for flag in flags:
            name = f"{flag}, IPP {'on' if use_ipp else 'off'}"
            yield Form(name, partial(resize_all, getattr(cv2, flag)), partial(_assemble, job))


def pillow(job: ResizeJob, threads: int) -> Iterator[Form]:
    from PIL import Image

    if not _has_pillow_filter(job) or not _has_pillow_pixels(job):
        return
    images = [Image.fromarray(image) for image in _images(job)]
    resample = {
        "nearest": Image.Resampling.NEAREST,
        "linear": Image.Resampling.BILINEAR,
        "cubic": Image.Resampling.BICUBIC,
        "lanczos3": Image.Resampling.LANCZOS,
    }[job.filter]
    height, width = job.size
    yield Form(
        "resize",
        lambda: [image.resize((width, height), resample) for image in images],
        partial(_assemble, job),
    )


def fast_image_resize(job: ResizeJob, threads: int) -> Iterator[Form]:
    import cykooz_resizer as fir
    from PIL import Image

    if not _has_pillow_pixels(job) or not (_has_pillow_filter(job) or job.filter == "linear"):
        return
    arrays = _images(job)
    height, width = job.size
    resizer = fir.Resizer()

    pixel_type = fir.PixelType.U8x3 if job.channels_last else fir.PixelType.F32
    buffers = [fir.ImageData(a.shape[1], a.shape[0], pixel_type, a.tobytes()) for a in arrays]
    images = [Image.fromarray(array) for array in arrays]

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
    for pool_size in dict.fromkeys((1, threads)):
        options = _fast_image_resize_options(job, pool_size)
        yield Form(f"buffers, pool of {pool_size}", partial(resize_buffers, options), read_buffers)
        if job.channels_last:
            # Pillow pads RGB to four bytes, which selects other kernels.
            name = f"Pillow images, pool of {pool_size}"
            yield Form(name, partial(resize_images, options), partial(_assemble, job))


def scipy(job: ResizeJob, threads: int) -> Iterator[Form]:
    from scipy import ndimage

    if job.antialias or job.filter not in ("nearest", "linear"):
        return
    x = job.input()
    zoom = np.divide(job.size, job.shape[2:])
    order = int(job.filter == "linear")

    def zoom_planes() -> Array:
        # One call for all axes would interpolate along the batch and the channels too.
        output = np.empty_like(x, shape=job.output_shape)
        for plane in np.ndindex(job.shape[:2]):
            ndimage.zoom(x[plane], zoom, output[plane], order, mode="nearest", grid_mode=True)
        return output

    yield Form("zoom", zoom_planes)


def _fast_image_resize_options(job: ResizeJob, pool_size: int) -> Any:
    import cykooz_resizer as fir

    options = fir.ResizeOptions(
        use_alpha=False, thread_pool=fir.ResizerThreadPool(pool_size) if pool_size > 1 else None
    )
    if job.filter == "nearest":
        options.resize_alg = fir.ResizeAlg.nearest()
        return options
    filter_type = {
        "linear": fir.FilterType.bilinear,
        "cubic": fir.FilterType.catmull_rom,
        "lanczos3": fir.FilterType.lanczos3,
    }[job.filter]
    algorithm = fir.Algorithm.convolution if job.antialias else fir.Algorithm.interpolation
    # ResizeAlg has no constructor for `interpolation`. The last argument is for supersampling.
    options.rust_options = options.rust_options.set_resize_alg(
        algorithm.value, filter_type.value, 2
    )
    return options


def _has_pillow_filter(job: ResizeJob) -> bool:
    """Pillow always antialiases, and its cubic has a = -0.5."""
    grows = all(new >= old for old, new in zip(job.shape[2:], job.size, strict=True))
    return job.antialias or job.filter == "nearest" or (job.filter == "linear" and grows)


def _has_pillow_pixels(job: ResizeJob) -> bool:
    """8-bit RGB images, or float32 planes."""
    if job.channels_last:
        return (job.rank, job.dtype, job.shape[1]) == (2, "uint8", 3)
    return (job.rank, job.dtype) == (2, "float32")


def _images(job: ResizeJob) -> list[Array]:
    return contiguous_pieces(job.input(), job.channels_last)


def _assemble(job: ResizeJob, images: Sequence[Any]) -> Array:
    """The inverse of `_images`, for the output."""
    stacked = np.stack([np.asarray(image) for image in images])
    if job.channels_last:
        return channels_first(stacked.reshape(job.shape[0], *job.size, job.shape[1]))
    return stacked.reshape(job.output_shape)
