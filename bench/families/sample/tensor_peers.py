"""The peers that sample a whole batch in one call, on a grid made beforehand."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from harness.records import Form

from ..arrays import channels_last
from ..onnx_session import session_call
from .job import PointJob, SampleJob, WarpJob


def pytorch(job: PointJob, threads: int) -> Iterator[Form]:
    import torch

    if job.dtype == "uint8":
        return
    torch.set_num_threads(threads)
    x, grid = torch.from_numpy(job.input()), torch.from_numpy(job.grid())
    grid_sample = partial(torch.nn.functional.grid_sample, **job.torch_options)
    yield Form("grid_sample", partial(grid_sample, x, grid))
    if _gains_from_slabs(job, threads):
        yield Form(
            "grid_sample, a slab per thread",
            partial(grid_sample, *_as_slabs(x, grid, threads)),
            lambda slabs: torch.cat(list(slabs), dim=1)[None].numpy(),
        )
    if isinstance(job, WarpJob):
        # Only this form counts affine_grid, as a matrix that changes between calls requires.
        # The race goes by the fastest form, so there PyTorch gets its grid for free.
        theta = torch.from_numpy(job.theta())
        affine_grid = partial(torch.nn.functional.affine_grid, theta, job.shape, False)
        yield Form("affine_grid and grid_sample", lambda: grid_sample(x, affine_grid()))


def pytorch_pullback(job: SampleJob, threads: int) -> Iterator[Form]:
    import torch

    torch.set_num_threads(threads)
    inputs = [torch.from_numpy(array).requires_grad_() for array in (job.input(), job.grid())]
    output_gradient = torch.from_numpy(job.output_gradient())
    grid_sample = partial(torch.nn.functional.grid_sample, **job.torch_options)
    grad = partial(torch.autograd.grad, retain_graph=True)
    y = grid_sample(*inputs)
    yield Form("grad", partial(grad, y, inputs, output_gradient), job.join_gradients)
    if _gains_from_slabs(job, threads):
        slabs = grid_sample(*_as_slabs(*inputs, threads))
        slab_gradients = torch.cat(output_gradient.chunk(threads, dim=2))
        call = partial(grad, slabs, inputs, slab_gradients)
        yield Form("grad, a slab per thread", call, job.join_gradients)


def onnx_runtime(job: PointJob, threads: int) -> Iterator[Form]:
    from onnx import helper

    if job.dtype == "uint8":
        return
    x, grid = job.input(), job.grid()
    sample = partial(helper.make_node, "GridSample", mode=job.filter, padding_mode=job.padding)
    if job.channels_last:
        # GridSample takes planes only. Its result stays in planes, as PyTorch's does.
        x = channels_last(x)
        to_planes = helper.make_node("Transpose", ["x"], ["planes"], perm=[0, 3, 1, 2])
        nodes = [to_planes, sample(["planes", "grid"], ["y"])]
    else:
        nodes = [sample(["x", "grid"], ["y"])]
    yield Form("GridSample", session_call(nodes, {"x": x, "grid": grid}, job.shape, 20, threads))


def _gains_from_slabs(job: PointJob, threads: int) -> bool:
    """PyTorch shares out the batch alone, so a single image runs on one thread."""
    return job.shape[0] == 1 and threads > 1 and job.size[0] % threads == 0


def _as_slabs(x: Any, grid: Any, count: int) -> tuple[Any, Any]:
    """Views of one image as a batch, each item of which gives a slab of the output."""
    return x.expand(count, *x.shape[1:]), grid.view(count, -1, *grid.shape[2:])
