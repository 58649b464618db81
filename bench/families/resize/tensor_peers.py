"""The peers that resize a whole batch in one call."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from harness.records import Array, Form

from ..arrays import channels_first, channels_last
from ..onnx_session import session_call
from ..torch_dtypes import through_float32
from .job import ResizeJob


def pytorch(job: ResizeJob, threads: int) -> Iterator[Form]:
    import torch

    torch.set_num_threads(threads)
    x = torch.from_numpy(job.input())
    for name, function in _pytorch_functions(job):
        yield Form(name, partial(function, x))


def pytorch_pullback(job: ResizeJob, threads: int) -> Iterator[Form]:
    import torch

    torch.set_num_threads(threads)
    x = torch.from_numpy(job.input()).requires_grad_()
    output_gradient = torch.from_numpy(job.output_gradient())
    for name, function in _pytorch_functions(job):
        call = partial(torch.autograd.grad, function(x), x, output_gradient, retain_graph=True)
        yield Form(name, call, lambda gradients: gradients[0].numpy())


def _pytorch_functions(job: ResizeJob) -> Iterator[tuple[str, Callable[[Any], Any]]]:
    """Each way to do the job, in the job's dtype if PyTorch has that, and through float32."""
    import torch
    from torch.nn import functional

    if job.boundary or job.filter == "lanczos4" or (job.filter == "area" and not job.blocks):
        return
    functions: dict[str, Callable[[Any], Any]] = {}
    if job.rank == 2 or not (job.antialias or job.filter == "cubic"):
        interpolate = partial(functional.interpolate, size=job.size, **job.torch_options)
        functions["interpolate"] = interpolate
    if job.rank == 1:
        options = job.torch_options | {"size": (1, *job.size)}
        if job.filter in ("linear", "cubic"):
            options["mode"] = "bi" + job.filter
        as_rows = partial(functional.interpolate, **options)
        functions["signals as rows"] = lambda x: as_rows(x.unsqueeze(2)).squeeze(2)
    if job.blocks:
        pool = getattr(functional, f"avg_pool{job.rank}d")
        functions["avg_pool"] = partial(pool, kernel_size=job.blocks)

    one_plane = torch.zeros((1, 1, *job.shape[2:]), dtype=getattr(torch, job.dtype))
    for name, function in functions.items():
        is_wide = job.dtype in ("float32", "float64")
        if is_wide or _is_implemented(function, one_plane):
            yield name, function
        if not is_wide:
            yield f"{name}, through float32", through_float32(function)


def _is_implemented(function: Callable[[Any], Any], x: Any) -> bool:
    try:
        function(x)
    except NotImplementedError:
        return False
    return True


def onnx_runtime(job: ResizeJob, threads: int) -> Iterator[Form]:
    from onnx import helper

    if job.boundary or job.dtype in ("float64", "uint16"):
        return
    if job.blocks and job.dtype != "uint8" and not job.channels_last:
        pool = helper.make_node(
            "AveragePool", ["x"], ["y"], kernel_shape=job.blocks, strides=job.blocks
        )
        yield Form(
            "AveragePool", session_call([pool], {"x": job.input()}, job.output_shape, 19, threads)
        )
    if not _has_onnx_kernel(job):
        return
    x = job.input()
    if job.channels_last:
        output_shape = (job.shape[0], *job.size, job.shape[1])
        call = _resize_session(job, channels_last(x), output_shape, threads)
        yield Form("NHWC", call, channels_first)
    elif job.rank == 1:
        # Its linear kernels take two or three spatial axes.
        call = _resize_session(job, x[:, :, None], (*job.shape[:2], 1, *job.size), threads)
        yield Form("signals as rows", call, lambda result: result[:, :, 0])
    else:
        yield Form("NCHW", _resize_session(job, x, job.output_shape, threads))


def _has_onnx_kernel(job: ResizeJob) -> bool:
    if job.filter == "linear":
        return job.rank == 2 or not job.channels_last
    if job.filter == "cubic":
        is_planar_float = job.dtype != "uint8" and not job.channels_last
        return job.rank < 3 and (is_planar_float or (job.antialias and job.rank == 2))
    return job.copies


def _resize_session(
    job: ResizeJob, x: Array, output_shape: tuple[int, ...], threads: int
) -> Callable[[], Array]:
    from onnx import TensorProto, helper

    positions = "asymmetric" if job.filter == "nearest" else "half_pixel"
    node = helper.make_node(
        "Resize",
        ["x", "", "", "sizes"],
        ["y"],
        mode="nearest" if job.copies else job.filter,
        coordinate_transformation_mode="align_corners" if job.align_corners else positions,
        nearest_mode="round_prefer_ceil" if job.filter == "nearest-exact" else "floor",
        antialias=int(job.antialias),
        exclude_outside=int(job.antialias),
        cubic_coeff_a=-0.5 if job.antialias else -0.75,
    )
    sizes = helper.make_tensor("sizes", TensorProto.INT64, [x.ndim], output_shape)
    return session_call([node], {"x": x}, output_shape, 19, threads, [sizes])
