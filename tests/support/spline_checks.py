"""How far a spline's result may be from the reference."""

import numpy as np

from . import spline_reference
from .reference import along, each, widen


def largest_coefficient(x, mode, axes=None):
    """About the size of the numbers that are summed, which is what rounding errors scale with.

    For noise, "spline5" makes them several times larger than the samples on each axis.
    """
    axes = range(np.ndim(x)) if axes is None else each(axes, 1)
    coefficients = widen(x)
    for axis, name in zip(axes, each(mode, len(axes)), strict=True):
        if name in spline_reference.MODES:
            n = coefficients.shape[axis]
            rows = spline_reference.padded_coefficients(name, n, "reflect")
            coefficients = along(axis, rows[spline_reference.REACH :][:n, :n], coefficients)
    return max(1, np.abs(coefficients).max())
