"""The peers that sample a whole batch in one call, on a grid made beforehand."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from harness.records import Form

from ..arrays import channels_last
from ..onnx_session import session_call
from ..torch_dtypes import through_float32
from .job import PointJob, SampleJob, WarpJob
from .torch_splits import splits


def pytorch(job: PointJob, threads: int) -> Iterator[Form]:
    import torch

    if not _has_torch_options(job) or (job.filter == "cubic" and job.rank == 3):
        return
    torch.set_num_threads(threads)
    x, grid = torch.from_numpy(job.input()), torch.from_numpy(job.grid())
    grid = grid.expand(len(x), *grid.shape[1:])
    grid_sample = _grid_sample(job)
    for split in splits(job, threads):
        call = partial(grid_sample, *split.inputs(x, grid))
        yield Form(f"grid_sample{split.name}", call, split.join)
    if isinstance(job, WarpJob) and not job.tilt:
        # Only this form counts affine_grid, as a matrix that changes between calls requires.
        # The race goes by the fastest form, so there PyTorch gets its grid for free.
        theta = torch.from_numpy(job.theta())
        yield Form("affine_grid and grid_sample", lambda: grid_sample(x, _affine_grid(job, theta)))


def pytorch_pullback(job: SampleJob, threads: int) -> Iterator[Form]:
    import torch

    inputs = [torch.from_numpy(array).requires_grad_() for array in (job.input(), job.grid())]
    yield from _pullbacks(job, threads, inputs, inputs[1])


def pytorch_warp_pullback(job: WarpJob, threads: int) -> Iterator[Form]:
    import torch

    inputs = [torch.from_numpy(array).requires_grad_() for array in (job.input(), job.matrix())]
    left, right = map(torch.from_numpy, job.theta_factors())
    theta = left @ torch.cat([inputs[1], torch.from_numpy(job.square_matrix()[-1:])]) @ right
    grid = _affine_grid(job, theta[None].to(getattr(torch, job.grid_dtype)))
    yield from _pullbacks(job, threads, inputs, grid)


def _pullbacks(job: Any, threads: int, inputs: list[Any], grid: Any) -> Iterator[Form]:
    import torch

    torch.set_num_threads(threads)
    output_gradient = torch.from_numpy(job.output_gradient())
    for split in splits(job, threads):
        y = _grid_sample(job)(*split.inputs(inputs[0], grid))
        call = partial(
            torch.autograd.grad, y, inputs, split.cut(output_gradient), retain_graph=True
        )
        yield Form(f"grad{split.name}", call, job.join_gradients)


def onnx_runtime(job: PointJob, threads: int) -> Iterator[Form]:
    from onnx import helper

    if not _has_torch_options(job) or job.dtype not in ("float16", "float32", "float64"):
        return
    if job.rank == 1 or (job.filter == "cubic" and job.rank == 3):
        return
    x, grid = job.input(), job.grid()
    grid = np.repeat(grid, len(x) // len(grid), axis=0)
    sample = partial(
        helper.make_node,
        "GridSample",
        mode=job.filter,
        padding_mode=job.padding,
        align_corners=int(job.align_corners),
    )
    if job.channels_last:
        # GridSample takes planes only. Its result stays in planes, as PyTorch's does.
        x, order = channels_last(x), [0, job.rank + 1, *range(1, job.rank + 1)]
        to_planes = helper.make_node("Transpose", ["x"], ["planes"], perm=order)
        nodes = [to_planes, sample(["planes", "grid"], ["y"])]
    else:
        nodes = [sample(["x", "grid"], ["y"])]
    call = session_call(nodes, {"x": x, "grid": grid}, job.output_shape, 20, threads)
    yield Form("GridSample", call)


def _has_torch_options(job: PointJob) -> bool:
    return job.padding != "wrap" and job.filter != "lanczos4"


def _grid_sample(job: PointJob) -> Callable[[Any, Any], Any]:
    from torch.nn import functional

    on_images = partial(functional.grid_sample, **job.torch_options)

    def on_signals(x: Any, grid: Any) -> Any:
        # A signal is an image of one row, and the grid's second coordinate is that row's centre.
        return on_images(x.unsqueeze(2), functional.pad(grid, (0, 1)).unsqueeze(1)).squeeze(2)

    function = on_signals if job.rank == 1 else on_images
    # The grid must have the data's dtype.
    return function if job.dtype == job.grid_dtype else through_float32(function)


def _affine_grid(job: WarpJob, theta: Any) -> Any:
    from torch.nn.functional import affine_grid

    grid = affine_grid(theta, (1, *job.output_shape[1:]), job.align_corners)
    return grid.expand(job.shape[0], *grid.shape[1:])
