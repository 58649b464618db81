"""Small calls of every operation, for the frameworks' bridges."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest

from pyinterp._spec import Spec
from pyinterp.ops.convolution import Convolution


class Case(NamedTuple):
    operation: str
    # Each array's parameter and shape, given a number by which some lengths grow.
    shapes: Callable[[int], dict]
    settings: dict
    # The coords are then a grid, or the matrix has steps, of about this size.
    step: float | None = None

    def arrays(self, growth=0, seed=0, dtype=np.float64):
        rng = np.random.default_rng(seed)
        return [
            _values(rng, *item, self.step).astype(dtype) for item in self.shapes(growth).items()
        ]

    def on(self, module):
        """Return the call as a function of its arrays alone."""
        function, names, settings = getattr(module, self.operation), self.shapes(0), self.settings
        return lambda *arrays: function(**dict(zip(names, arrays)), **settings)  # noqa: B905


def _values(rng, name, shape, step):
    noise = rng.uniform(-1, 1, shape)
    if step and name == "coords":
        return step * np.moveaxis(np.indices(shape[-1 - shape[-1] : -1]), 0, -1) + 0.3 * noise
    if step and name == "matrix":
        return (
            np.diag([step, step, 1])[: shape[-2]]
            + np.array([0.4, 0.4, 0.03])[: shape[-2], None] * noise
        )
    if name == "coords":
        return 1.2 + 1.5 * noise
    return np.eye(*shape[-2:]) + 0.05 * noise if name == "matrix" else noise


def _case(operation, shapes, step=None, **settings):
    return Case(operation, shapes, settings, step)


ONE_FOR_EACH = {
    "resize": _case("resize", lambda n: {"x": (4 + n, 5, 2)}, scale=(1.5, 0.5), axes=(0, 1)),
    "sample": _case(
        "sample", lambda n: {"x": (2, 4 + n, 3), "coords": (3 + n, 2)}, axes=(1, 2), mode="cubic"
    ),
    "warp": _case(
        "warp",
        lambda n: {"x": (3 + n, 4), "matrix": (3, 3), "displacement": (3 + n, 2, 2)},
        centered=True,
        fill=0.5,
    ),
    "splat": _case(
        "splat", lambda n: {"values": (3 + n, 2), "coords": (3 + n, 1)}, shape=(4, 2), axes=0
    ),
    "interpolate": _case(
        "interpolate", lambda n: {"input": (2, 1, 3 + n, 4)}, scale_factor=1.3, mode="bicubic"
    ),
    "upscale2d": _case(
        "upscale2d", lambda n: {"input": (2, 2 + n, 3)}, size=(7, 4), method="bilinear"
    ),
    "grid_sample": _case(
        "grid_sample", lambda n: {"input": (2, 1, 3 + n, 3), "grid": (2, 1, 2 + n, 2)}
    ),
    "affine_grid": _case("affine_grid", lambda n: {"theta": (2, 2, 3)}, size=(2, 1, 3, 4)),
    "conv_transpose1d": _case(
        "conv_transpose1d",
        lambda n: {"input": (2, 3 + n), "weight": (2, 1, 3), "bias": (2,)},
        stride=2,
        groups=2,
    ),
    "conv_transpose2d": _case(
        "conv_transpose2d",
        lambda n: {"input": (2, 2, 2 + n, 2), "weight": (2, 1, 3, 2), "bias": (1,)},
        stride=2,
        padding="same",
    ),
    "conv_transpose3d": _case(
        "conv_transpose3d",
        lambda n: {"input": (1, 1, 2, 2 + n, 2), "weight": (1, 2, 2, 1, 2)},
        padding=((0, 1), 0, 0),
    ),
}
CASES = ONE_FOR_EACH | {
    "resize-box": _case("resize", lambda n: {"x": (5 + n,)}, scale=2, box=(0.5, 4), mode="spline3"),
    "sample-spline": _case(
        "sample", lambda n: {"x": (4 + n, 3), "coords": (3, 2)}, mode="spline3", fill=0.5
    ),
    "warp-spline": _case(
        "warp",
        lambda n: {"x": (4 + n,), "matrix": (1, 2)},
        shape=3,
        mode="spline4",
        boundary="edge",
    ),
    "splat-spline": _case(
        "splat", lambda n: {"values": (3 + n,), "coords": (3 + n, 1)}, shape=4, mode="spline3"
    ),
    "shared-grid": _case("grid_sample", lambda n: {"input": (2, 1, 3 + n), "grid": (1, 3, 1)}),
    "resize-batch": _case(
        "resize",
        lambda n: {"x": (5 + n, 2)},
        size=3,
        batch=-1,
        box=np.array([[[0.5, 4]], [[1, 5]]]),
        mode="area",
        conserve=True,
    ),
    "sample-batch": _case(
        "sample",
        lambda n: {"x": (4 + n, 2, 3), "coords": (2, 2 + n, 2)},
        batch=1,
        mode=("bspline3", "cubic"),
    ),
    "warp-batch": _case(
        "warp",
        lambda n: {"x": (2, 3 + n, 3), "matrix": (2, 2, 3), "displacement": (2 + n, 2, 2)},
        batch=0,
        boundary="cut",
    ),
    "splat-batch": _case(
        "splat", lambda n: {"values": (2, 3 + n), "coords": (2, 3 + n, 1)}, shape=(2, 4), batch=0
    ),
}
# Their positions have first derivatives only.
WIDENED = {
    "warp": _case(
        "warp", lambda n: {"x": (5 + n, 5), "matrix": (3, 3)}, 2, shape=(3, 2), mode="cubic"
    ),
    "warp-batch": _case(
        "warp",
        lambda n: {"x": (4 + n, 4, 2), "matrix": (2, 2, 3), "displacement": (2, 2, 2, 2)},
        2,
        batch=2,
        mode="spline3",
    ),
    "grid": _case("sample", lambda n: {"x": (5, 4 + n), "coords": (3, 2, 2)}, 2, antialias=True),
}
WIDENED_SPLAT = _case(
    "splat", lambda n: {"values": (3, 2), "coords": (3, 2, 2)}, 2, shape=(5, 4), antialias=True
)
CELLS = _case(
    "sample", lambda n: {"x": (5, 4 + n), "coords": (3, 2, 2)}, 2, mode="area", conserve=True
)


def each(cases):
    return pytest.mark.parametrize("case", cases.values(), ids=cases)


def with_holes(dtype=np.float64):
    """Return data with NaNs, and positions of which only the last has too little weight left."""
    x = np.random.default_rng(0).random((4, 5)).astype(dtype)
    x[1, 1] = x[3, 4] = np.nan
    return x, np.array([[0.3, 0.4], [1.7, 1.2], [2.2, 3.3], [1.1, 0.9]], dtype)


def watch_kernels(monkeypatch):
    """Return a list that gets the name, the arguments and the result of each run of an engine."""
    runs = []

    def watch(engine, method, name):
        original = getattr(engine, method)

        def watched(job, *arguments):
            result = original(job, *arguments)
            runs.append(Run(name(job), arguments, result))
            return result

        monkeypatch.setattr(engine, method, watched)

    forward = {"resize": "resize", "prefilter": "prefilter", "sample": "sample"}
    backward = {"resize": "resize^T", "prefilter": "prefilter^T", "sample": "splat"}
    watch(Spec, "__call__", lambda spec: forward[spec.operation])
    watch(Spec, "transpose", lambda spec: backward[spec.operation])
    watch(Convolution, "run", lambda job: ("coarse", "fine", "weight")[job.result])
    for method in ("position_gradient", "position_tangent", "pull_back", "weigh_present"):
        watch(Spec, method, lambda spec, method=method: method)
    return runs


class Run(NamedTuple):
    name: str
    arguments: tuple
    result: object


# A case, the arrays whose gradients are asked for, and all the kernels of forward and backward.
KERNELS = [
    ("resize", [0], ["resize", "resize^T"]),
    ("upscale2d", [0], ["resize", "resize^T"]),
    ("sample", [0], ["sample", "splat"]),
    ("sample", [0, 1], ["sample", "pull_back"]),
    ("warp", [1, 2], ["sample", "position_gradient"]),
    ("splat", [0], ["splat", "sample"]),
    ("conv_transpose1d", [0], ["fine", "coarse"]),
    ("conv_transpose2d", [1], ["fine", "weight"]),
    # The forward pass is one spec, which has the prefilter in it.
    ("sample-spline", [0], ["sample", "splat", "prefilter^T"]),
    ("sample-spline", [1], ["sample", "prefilter", "position_gradient"]),
]
