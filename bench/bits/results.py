"""What is recorded of a call: its result and its derivatives, each as a small dict."""

import hashlib

import numpy as np

import pyinterp

from .draw import is_inexact

# On a device, these operations' gradients for these arguments are added with atomics.
SCATTERED = {"sample": "x", "warp": "x", "grid_sample": "input", "ndimage": "input"}


def on_host(array):
    return pyinterp.to_device(array, "cpu") if isinstance(array, pyinterp.DeviceArray) else array


def _hash(array):
    values = np.array(array, order="C").reshape(-1)
    if values.dtype.kind == "c":
        values = values.view(values.real.dtype)
    if is_inexact(values.dtype):
        values[values != values] = np.nan
    return hashlib.blake2b(values.tobytes(), digest_size=8).hexdigest()


def digest(result):
    if isinstance(result, Exception):
        return {"error": f"{type(result).__name__}: {result}"}
    array = on_host(result)
    long_axes = [axis for axis, length in enumerate(array.shape) if length > 1]
    record = {
        "type": type(result).__name__,
        "dtype": str(array.dtype),
        "shape": list(array.shape),
        "order": sorted(long_axes, key=lambda axis: -abs(array.strides[axis])),
        "values": _hash(array),
    }
    if np.ma.isMaskedArray(array):
        record["values"] = _hash(array.data[~np.ma.getmaskarray(array)])
        record["mask"] = _hash(np.ma.getmaskarray(array))
        record["under the mask"] = _hash(array.data[np.ma.getmaskarray(array)])
        record["fill_value"] = repr(array.fill_value)
    return record


def _attempt(function, *arguments):
    try:
        return function(*arguments)
    except Exception as error:
        return error


def results(call, draw, device):
    """Yield the name and the value, which may be an exception, of each result of `call`."""
    if device != "cpu":
        call = call.on(device)
    y = _attempt(call)
    yield "value", y
    if isinstance(y, Exception):
        return
    if call.make_out:
        out = call.make_out(on_host(y))
        out = out if device == "cpu" else pyinterp.to_device(out, device)
        yield "out", _attempt(lambda: call(out=out))
    if call.watched:
        yield from _derivatives(call, draw, device)


def _derivatives(call, draw, device):
    def like(array, *spoiled):
        values = draw.laid_out(draw.spoiled(draw.normal(array.shape, array.dtype), *spoiled))
        return values if isinstance(array, np.ndarray) else pyinterp.to_device(values, device)

    def named(prefix, gradients):
        if isinstance(gradients, Exception):
            return [(prefix, gradients)]
        scattered = SCATTERED.get(call.function.partition(".")[0]) if device != "cpu" else None
        pairs = zip(names, gradients, strict=True)
        return [(f"{prefix} {name}", gradient) for name, gradient in pairs if name != scattered]

    def function(*arrays):
        return call(**dict(zip(names, arrays, strict=True)))

    # Watching one argument alone may take another path than watching them all.
    names = call.watched if draw.chance(0.7) else (draw.pick(*call.watched),)
    arrays = [call.arguments[name] for name in names]
    traced = _attempt(pyinterp.vjp, function, *arrays)
    if isinstance(traced, Exception):
        yield "traced", traced
        return
    y, pullback = traced
    yield "traced", y
    cotangent = like(y)
    yield from named("gradient", _attempt(pullback, cotangent))
    if draw.chance(0.4):
        yield from named("gradient of NaN", _attempt(pullback, like(y, "nan")))
    if device != "cpu":
        return
    if draw.chance(0.2):
        tangents = [like(array) for array in arrays]
        yield "tangent", _attempt(lambda: pyinterp.jvp(function, arrays, tangents)[1])
    if draw.chance(0.35):
        direction = like(arrays[-1])

        def last_gradient(*arrays):
            y, pullback = pyinterp.vjp(function, *arrays)
            return pullback(cotangent * y)[-1]

        second = _attempt(lambda: pyinterp.vjp(last_gradient, *arrays)[1](direction))
        yield from named("second gradient", second)
