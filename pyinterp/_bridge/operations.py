"""The table of the operations that a framework can call."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from .._layout import Shape
from ..ops import conv_rules, point_rules
from ..ops.affine_grid import affine_grid
from ..ops.conv_transpose import conv_transpose1d, conv_transpose2d, conv_transpose3d
from ..ops.grid_sample import grid_sample
from ..ops.interpolate import interpolate
from ..ops.resize import resize
from ..ops.sample import sample
from ..ops.splat import splat
from ..ops.upscale2d import upscale2d
from ..ops.warp import warp
from . import shapes


@dataclass(frozen=True)
class Operation:
    function: Callable[..., Any]
    # The parameters that take arrays, and for each those that its gradient reads.
    operands: tuple[str, ...]
    reads: Sequence[Sequence[int]]
    result_shape: Callable[..., Shape]
    # The parameter that gives lengths of the result.
    size: str | None = None

    @functools.cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.function)

    @functools.cached_property
    def defaults(self) -> dict[str, Any]:
        parameters = self.signature.parameters.values()
        return {p.name: p.default for p in parameters if p.default is not p.empty}

    @functools.cached_property
    def _names(self) -> tuple[list[str], set[str], set[str]]:
        parameters = self.signature.parameters
        positional = [p.name for p in parameters.values() if p.kind != p.KEYWORD_ONLY]
        return positional, parameters.keys() - self.defaults.keys(), set(parameters)

    def named(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        """Bind arguments to their names, several times faster than `Signature.bind`."""
        positional, required, known = self._names
        given = dict(zip(positional, args, strict=False), **kwargs)
        if len(given) != len(args) + len(kwargs) or not required <= given.keys() <= known:
            self.function(*args, **kwargs)  # Python raises the error.
        return given


_LINEAR, _POINTS = ((),), point_rules.READS
_CONVOLUTION = ("input", "weight", "bias"), conv_rules.READS, shapes.conv_transpose

OPERATIONS = {
    "resize": Operation(resize, ("x",), _LINEAR, shapes.resize, "size"),
    "sample": Operation(sample, ("x", "coords"), _POINTS, shapes.sample),
    "warp": Operation(warp, ("x", "displacement", "matrix"), _POINTS, shapes.warp, "shape"),
    "splat": Operation(splat, ("values", "coords"), _POINTS, shapes.splat, "shape"),
    "interpolate": Operation(interpolate, ("input",), _LINEAR, shapes.interpolate, "size"),
    "upscale2d": Operation(upscale2d, ("input",), _LINEAR, shapes.upscale2d, "size"),
    "grid_sample": Operation(grid_sample, ("input", "grid"), _POINTS, shapes.grid_sample),
    "affine_grid": Operation(affine_grid, ("theta",), _LINEAR, shapes.affine_grid, "size"),
    "conv_transpose1d": Operation(conv_transpose1d, *_CONVOLUTION),
    "conv_transpose2d": Operation(conv_transpose2d, *_CONVOLUTION),
    "conv_transpose3d": Operation(conv_transpose3d, *_CONVOLUTION),
}
