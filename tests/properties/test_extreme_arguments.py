"""Whatever an argument is, a call gives an array or a clear refusal."""

import inspect
from functools import partial

import numpy as np
import pytest
from support.strategies import CASES, for_many_cases

import pyinterp
from pyinterp import ndimage, nn, onnx

# ndimage warns where SciPy does.
pytestmark = pytest.mark.filterwarnings("ignore:promoting|It is recommended:UserWarning")

NUMBERS = [0, -1, 1, 2, 33, 2**62, -(2**63), 2**64, 10**400, True, np.int8(-128), np.uint64(2**63)]
NUMBERS += [0.0, -0.0, 0.5, 5e-324, 1e-300, 1e300, -1e308, np.nan, np.inf, -np.inf, 1j]
OTHERS = [None, "", "linear", b"x", (), [[]], {}, object(), slice(2), float, np.dtype("U1")]
OTHERS += [np.empty(0), np.empty((2, 0)), np.ones(()), np.ones((1,) * 9), np.array(["a"])]

IMAGE, BATCH, COORDS = np.ones((5, 6), "f4"), np.ones((1, 2, 5, 6), "f4"), np.ones((3, 2))
GRID, WEIGHT = np.zeros((1, 3, 3, 2), "f4"), np.ones((2, 3, 2, 2), "f4")
CALLS = [
    (pyinterp.resize, IMAGE, (3, 9)),
    (pyinterp.interpolate, BATCH, (3, 9), None, "bicubic"),
    (pyinterp.interpolate, BATCH, None, 1.5),
    (pyinterp.upscale2d, BATCH, (7, 9)),
    (pyinterp.sample, IMAGE, COORDS),
    (pyinterp.splat, np.ones(3), COORDS, (5, 6)),
    (pyinterp.warp, IMAGE, np.eye(2, 3)),
    (pyinterp.grid_sample, BATCH, GRID),
    (pyinterp.affine_grid, np.ones((1, 2, 3)), (1, 2, 5, 6)),
    (pyinterp.conv_transpose1d, BATCH[:, :, 0], WEIGHT[:, :, 0]),
    (pyinterp.conv_transpose2d, BATCH, WEIGHT),
    (pyinterp.conv_transpose3d, BATCH[..., None], WEIGHT[..., None]),
    (ndimage.affine_transform, IMAGE, np.eye(2)),
    (ndimage.map_coordinates, IMAGE, COORDS.T),
    (ndimage.rotate, IMAGE, 30),
    (ndimage.shift, IMAGE, 0.5),
    (ndimage.spline_filter, IMAGE),
    (ndimage.spline_filter1d, IMAGE),
    (ndimage.zoom, IMAGE, 1.5),
    (onnx.affine_grid, np.ones((1, 2, 3)), (1, 2, 5, 6)),
    (onnx.conv_transpose, BATCH, WEIGHT),
    (onnx.grid_sample, BATCH, GRID),
    (onnx.resize, IMAGE, None, (2.0, 0.5)),
]
CALLS += [
    (partial(function, **{keyword: value}), *arguments)
    for function, *arguments in CALLS
    if function in (pyinterp.resize, pyinterp.sample, pyinterp.warp)
    for keyword, value in [
        *(("mode", mode) for mode in ("nearest", "cubic", "lanczos3", "spline3", "label")),
        *(("boundary", boundary) for boundary in ("reflect", "wrap")),
        ("nan", "omit"),
    ]
]
CALLS += [(nn.ConvTranspose2d, 2, 3, 2), (nn.Upsample, (3, 9))]
# These take their settings as keywords of any name.
ATTRIBUTES = {
    onnx.affine_grid: ["align_corners"],
    onnx.conv_transpose: [
        "dilations",
        "group",
        "output_padding",
        "output_shape",
        "pads",
        "strides",
    ],
    onnx.grid_sample: ["align_corners", "mode", "padding_mode"],
    onnx.resize: ["antialias", "axes", "cubic_coeff_a", "exclude_outside", "extrapolation_value"],
}


def is_numbers(value):
    return np.ndim(value) and np.size(value) and np.asarray(value).dtype.kind in "iuf"


def draw_extreme(draws, usual):
    number = draws.pick(NUMBERS)
    kind = draws.pick(["number", "number", "pair", "pairs", "other", "entry"])
    if kind == "entry" and is_numbers(usual) and isinstance(number, float):
        changed = np.array(usual, np.float64)
        changed.flat[draws.rng.integers(changed.size)] = number
        return changed
    pair = (number, draws.pick([1, *NUMBERS]))
    return {"pair": pair, "pairs": [pair, pair], "other": draws.pick(OTHERS)}.get(kind, number)


def assert_gives_an_array_or_refuses(draws):
    function, *usual = draws.pick(CALLS)
    parameters = inspect.signature(function).parameters.values()
    names = [p.name for p in parameters if p.kind is not p.VAR_KEYWORD]
    arguments = dict(zip(names, usual, strict=False))
    names += ATTRIBUTES.get(function, [])
    for name in [draws.pick(names) for _ in range(draws.pick([1, 1, 2]))]:
        arguments[name] = draw_extreme(draws, arguments.get(name))
    # Where SciPy raises a RuntimeError, so does ndimage.
    as_in_scipy = [RuntimeError] if "ndimage" in function.__module__ else []
    try:
        result = function(**arguments)
        if isinstance(result, nn.Module):
            result = result(BATCH)
    except (ValueError, TypeError, MemoryError, *as_in_scipy) as refusal:
        assert len(str(refusal).split()) > 2
    else:
        assert isinstance(result, np.ndarray | np.generic)


test_a_call_gives_an_array_or_refuses = for_many_cases(assert_gives_an_array_or_refuses, 4 * CASES)
