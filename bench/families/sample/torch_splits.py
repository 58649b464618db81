"""PyTorch's `grid_sample` shares out the batch alone, so one image is better given as several."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from harness.records import Array

from .job import PointJob


class Split(NamedTuple):
    """None of its functions is timed."""

    name: str
    inputs: Callable[[Any, Any], tuple[Any, Any]]
    """Makes batches of the data and the grid."""
    cut: Callable[[Any], Any]
    """Makes a batch of the output's gradient."""
    join: Callable[[Any], Array]
    """Makes one image of the output."""


def splits(job: PointJob, threads: int) -> Iterator[Split]:
    import torch

    def repeated(tensor: Any) -> Any:
        return tensor.expand(threads, *tensor.shape[1:])

    def cut(tensor: Any, axis: int) -> Any:
        """Into equal parts, the last of which is filled up with zeros."""
        if missing := -tensor.shape[axis] % threads:
            zeros = tensor.new_zeros((*tensor.shape[:axis], missing, *tensor.shape[axis + 1 :]))
            tensor = torch.cat([tensor, zeros], axis)
        return tensor.unflatten(axis, (threads, -1)).squeeze(0).movedim(axis - 1, 0)

    yield Split("", lambda x, grid: (x, grid), lambda gradient: gradient, np.asarray)
    if job.shape[0] > 1 or threads == 1:
        return
    yield Split(
        ", a slab per thread",
        lambda x, grid: (repeated(x), cut(grid, 1)),
        lambda gradient: cut(gradient, 2).contiguous(),
        lambda y: np.concatenate(y.numpy(), axis=1)[None, :, : job.output_size[0]],
    )
    if job.shape[1] % threads == 0:
        yield Split(
            ", channels shared out",
            lambda x, grid: (cut(x, 1), repeated(grid)),
            lambda gradient: cut(gradient, 1),
            lambda y: y.numpy().reshape(job.output_shape),
        )
