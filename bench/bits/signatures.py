"""Calls of the operations that have PyTorch's, SciPy's and ONNX's signatures."""

import numpy as np

from .call import Call
from .draw import FLOATS, HALVES, as_dtype

SCIPY_MODES = (
    *("constant", "grid-constant", "nearest", "reflect", "mirror", "wrap", "grid-wrap"),
    "grid-mirror",
)
ONNX_POSITIONS = (
    *("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"),
    *("tf_crop_and_resize", "tf_half_pixel_for_nn"),
)


def _batch(draw, differentiated, count=None):
    lengths = draw.lengths(count or draw.pick(1, 2, 2, 2, 3))
    channels = draw.pick(1, 3, 4, 18) if np.prod(lengths) < 3000 else 2
    dtype = draw.dtype(differentiated)
    draw.tag(str(dtype))
    return draw.data((draw.pick(1, 2), channels, *lengths), dtype, hole_chance=0.15)


def interpolate(draw, differentiated=False):
    modes = ("nearest", "nearest-exact", "linear", "linear", "cubic", "area", "lanczos")
    mode = draw.tag(draw.pick(*modes))
    x = _batch(draw, differentiated)
    arguments = {"input": x, "mode": mode}
    if draw.chance(0.5):
        arguments["size"] = draw.lengths(x.ndim - 2)
    else:
        arguments["scale_factor"] = draw.pick(2, 0.5, 1.7, 0.6, 1.01)
        arguments |= draw.some(0.3, recompute_scale_factor=(True,))
    if mode in ("linear", "cubic", "lanczos"):
        arguments |= draw.some(0.5, align_corners=(True, False), antialias=(True,))
    return Call("interpolate", arguments, ("input",) * differentiated)


def upscale2d(draw, differentiated=False):
    x = _batch(draw, differentiated, 2)
    size = tuple(n + draw.between(0, 30) for n in x.shape[2:])
    method = draw.tag(draw.pick("nearest", "bilinear"))
    arguments = {"input": draw.pick(x, x[0]), "size": size, "method": method}
    return Call("upscale2d", arguments, ("input",) * differentiated)


def _grid(draw, x):
    count = x.ndim - 2
    batch = draw.pick(len(x), len(x), 1 if len(x) > 1 else 3)
    return draw.positions((batch, *draw.lengths(count)), [9] * count) / 4 - 1


def grid_sample(draw, differentiated=False):
    mode = draw.tag(draw.pick("nearest", "bilinear", "bicubic"))
    padding = draw.tag(draw.pick("zeros", "border", "reflection", "wrap"))
    x = _batch(draw, differentiated)
    arguments = {"input": x, "grid": _grid(draw, x), "mode": mode, "padding_mode": padding}
    arguments["align_corners"] = draw.chance(0.5)
    return Call("grid_sample", arguments, ("input", "grid") * differentiated)


def affine_grid(draw, differentiated=False):
    count, batch = draw.pick(1, 2, 2, 3), draw.pick(1, 3)
    theta = draw.normal((batch, count, count + 1), as_dtype(draw.pick(*FLOATS * 2, *HALVES)))
    arguments = {"theta": draw.laid_out(theta), "size": (batch, 2, *draw.lengths(count))}
    arguments["align_corners"] = draw.chance(0.5)
    return Call("affine_grid", arguments, ("theta",) * differentiated)


def conv_transpose(draw, differentiated=False):
    count, groups = draw.pick(1, 2, 2, 3), draw.pick(1, 1, 1, 2, 8)
    inputs, outputs = (draw.pick(1, 3, 8, 32 if groups == 1 else 1) for _ in range(2))
    dtype = as_dtype(draw.tag(draw.pick(*FLOATS * 3, *HALVES)))
    lengths = [draw.between(3, (50, 16, 5)[count - 1]) for _ in range(count)]
    kernel, stride = draw.pick((4, 2), (3, 1), (2, 2), (3, 2), (1, 1), (5, 3))
    arguments = {
        "input": draw.data((draw.pick(1, 3), groups * inputs, *lengths), dtype, hole_chance=0.1),
        "weight": draw.laid_out(draw.normal((groups * inputs, outputs, *[kernel] * count), dtype)),
        "stride": stride,
        "padding": draw.pick(0, 1),
        "output_padding": draw.between(0, stride - 1),
        "groups": groups,
        "dilation": draw.pick(1, 1, 1, 2),
    }
    if draw.chance(0.6):
        arguments["bias"] = draw.normal(groups * outputs, dtype)
    watched = tuple(name for name in ("input", "weight", "bias") if name in arguments)
    return Call(f"conv_transpose{count}d", arguments, watched * differentiated)


def ndimage(draw, differentiated=False):
    transforms = ("affine_transform", "map_coordinates", "rotate", "shift", "zoom")
    function = draw.tag(draw.pick(*transforms * 2, "spline_filter", "spline_filter1d"))
    count = draw.pick(2, 2, 3) if function == "rotate" else draw.pick(1, 2, 2, 3)
    order, mode, dtype = draw.between(0, 5), draw.pick(*SCIPY_MODES), draw.dtype(differentiated)
    draw.tags += [f"order{order}", mode, str(dtype)]
    x = draw.data(draw.lengths(count), dtype, hole_chance=0.15)
    arguments = {"input": x, "order": order, "mode": mode}
    if function in transforms:
        arguments |= draw.some(0.25, cval=(2.5, -7, np.nan), prefilter=(False,))
    if dtype.kind != "c" and not differentiated:
        arguments |= draw.some(0.2, output=(np.float32, np.float64, np.uint8, np.int32))
    if function == "affine_transform":
        matrix = np.eye(count) + draw.normal((count, count), scale=0.3)
        arguments["matrix"] = draw.pick(matrix, matrix, np.diag(matrix).copy(), np.round(matrix))
        arguments["offset"] = draw.pick(0.0, 0.5, draw.normal(count))
        arguments |= draw.some(0.5, output_shape=(draw.lengths(count),))
    elif function == "map_coordinates":
        coords = draw.positions(draw.lengths(draw.pick(1, 2)), x.shape)
        arguments["coordinates"] = np.moveaxis(coords, -1, 0)
    elif function == "rotate":
        arguments["angle"] = draw.pick(90, 180, 45, *[draw.uniform(-180, 180)] * 3)
        arguments |= draw.some(0.4, reshape=(False,), axes=((0, -1),))
    elif function == "shift":
        arguments["shift"] = draw.pick(2, -0.5, *[draw.normal(count, scale=3).tolist()] * 2)
    elif function == "zoom":
        arguments["zoom"] = draw.pick(2, 0.5, [draw.uniform(0.5, 2.5) for _ in range(count)])
        arguments |= draw.some(0.5, grid_mode=(True,))
    elif function == "spline_filter1d":
        arguments["axis"] = draw.between(-1, count - 1)
    watched = tuple(name for name in ("input", "coordinates") if name in arguments)
    return Call(f"ndimage.{function}", arguments, watched * differentiated)


def onnx_resize(draw, differentiated=False):
    mode = draw.tag(draw.pick("nearest", "linear", "cubic"))
    positions = draw.tag(draw.pick(*ONNX_POSITIONS))
    x = _batch(draw, differentiated)
    count = x.ndim - 2
    arguments = {"X": x, "mode": mode, "coordinate_transformation_mode": positions}
    arguments["axes"] = list(range(2, x.ndim))
    if draw.chance(0.5):
        arguments["sizes"] = list(draw.lengths(count))
        arguments |= draw.some(0.2, keep_aspect_ratio_policy=("not_larger",))
    else:
        arguments["scales"] = [draw.pick(2, 0.5, 0.6, 1.7, 1) for _ in range(count)]
    if positions == "tf_crop_and_resize":
        arguments["roi"] = [draw.uniform(-0.3, 1.3) for _ in range(2 * count)]
        arguments |= draw.some(0.5, extrapolation_value=(10.0,))
    if mode == "nearest":
        arguments |= draw.some(0.75, nearest_mode=("round_prefer_ceil", "floor", "ceil"))
    else:
        arguments |= draw.some(0.4, antialias=(1,), exclude_outside=(1,), cubic_coeff_a=(-0.5,))
    return Call("onnx.resize", arguments, ("X",) * differentiated)


def onnx_others(draw):
    function = draw.tag(draw.pick("grid_sample", "affine_grid", "conv_transpose"))
    if function == "affine_grid":
        arguments = affine_grid(draw).arguments
        arguments["align_corners"] = int(arguments["align_corners"])
    elif function == "grid_sample":
        x = _batch(draw, False)
        arguments = {"X": x, "grid": _grid(draw, x), "align_corners": draw.pick(0, 1)}
        arguments["mode"] = draw.pick("nearest", "linear", "cubic")
        arguments["padding_mode"] = draw.pick("zeros", "border", "reflection")
    else:
        given = conv_transpose(draw).arguments
        arguments = {"X": given["input"], "W": given["weight"], "B": given.get("bias")}
        arguments["strides"] = [given["stride"]] * (given["input"].ndim - 2)
        arguments["group"] = given["groups"]
        arguments |= draw.some(0.6, auto_pad=("SAME_UPPER", "SAME_LOWER", "VALID"))
    return Call(f"onnx.{function}", arguments)
