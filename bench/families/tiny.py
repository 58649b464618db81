"""Calls on arrays so small that only the cost of calling is left."""

from . import deconv, resize, sample
from .deconv.job import DeconvJob
from .resize.job import ResizeJob
from .sample.job import SampleJob, Turn, WarpJob

IMAGE = (1, 1, 8, 8)

WORKLOADS = [
    resize.image("resize", ResizeJob(IMAGE, (16, 16), "linear")),
    resize.forward("interpolate", ResizeJob(IMAGE, (16, 16), "linear")),
    sample.image("sample", SampleJob(IMAGE)),
    sample.forward("grid_sample", SampleJob(IMAGE)),
    sample.warp("warp", WarpJob(IMAGE, turns=(Turn(17, (0, 1)),))),
    deconv.forward("conv_transpose2d", DeconvJob((1, 2, 4, 4), 2, kernel=2, stride=2)),
]
