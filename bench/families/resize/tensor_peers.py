"""The peers that resize a whole batch in one call."""

from collections.abc import Callable, Iterator
from functools import partial

from harness.records import Array, Form

from ..arrays import channels_first, channels_last
from ..onnx_session import session_call
from .job import ResizeJob


def pytorch(job: ResizeJob, threads: int) -> Iterator[Form]:
    import torch

    torch.set_num_threads(threads)
    x = torch.from_numpy(job.input())
    interpolate = partial(torch.nn.functional.interpolate, antialias=job.antialias)
    yield Form("interpolate", partial(interpolate, x, job.size, mode=job.torch_mode))
    if job.rank == 1 and job.filter == "linear":
        yield Form(
            "signals as rows",
            partial(interpolate, x[:, :, None], (1, *job.size), mode="bilinear"),
            lambda result: result.numpy()[:, :, 0],
        )


def pytorch_pullback(job: ResizeJob, threads: int) -> Iterator[Form]:
    import torch

    torch.set_num_threads(threads)
    x = torch.from_numpy(job.input()).requires_grad_()
    y = torch.nn.functional.interpolate(x, job.size, mode=job.torch_mode, antialias=job.antialias)
    output_gradient = torch.from_numpy(job.output_gradient())
    yield Form("grad", lambda: torch.autograd.grad(y, x, output_gradient, retain_graph=True)[0])


def onnx_runtime(job: ResizeJob, threads: int) -> Iterator[Form]:
    if job.filter == "lanczos3" or job.dtype == "float64":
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


def _resize_session(
    job: ResizeJob, x: Array, output_shape: tuple[int, ...], threads: int
) -> Callable[[], Array]:
    from onnx import TensorProto, helper

    nearest = job.filter == "nearest"
    node = helper.make_node(
        "Resize",
        ["x", "", "", "sizes"],
        ["y"],
        mode=job.filter,
        coordinate_transformation_mode="asymmetric" if nearest else "half_pixel",
        nearest_mode="floor",
        antialias=int(job.antialias),
        exclude_outside=int(job.antialias),
        cubic_coeff_a=-0.5 if job.antialias else -0.75,
    )
    sizes = helper.make_tensor("sizes", TensorProto.INT64, [x.ndim], output_shape)
    return session_call([node], {"x": x}, output_shape, 19, threads, [sizes])
