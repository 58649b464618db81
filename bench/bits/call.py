"""One call of the public API."""

import importlib
from dataclasses import dataclass

import numpy as np

import pyinterp


@dataclass
class Call:
    function: str  # Its name under `pyinterp`.
    arguments: dict
    # The arguments to differentiate.
    watched: tuple = ()
    # The array to write into, given the result without one.
    make_out: object = None

    def __call__(self, **replaced):
        package, _, name = f"pyinterp.{self.function}".rpartition(".")
        result = getattr(importlib.import_module(package), name)(**self.arguments | replaced)
        return result.compute(scheduler="synchronous") if package.endswith("dask") else result

    def on(self, device):
        moved = {
            name: pyinterp.to_device(value, device)
            for name, value in self.arguments.items()
            if type(value) is np.ndarray and name not in ("matrix", "offset")
        }
        return Call(self.function, self.arguments | moved, self.watched, self.make_out)

    def __str__(self):
        lines = [f"    {name}={_describe(value)}," for name, value in self.arguments.items()]
        return "\n".join([f"pyinterp.{self.function}(", *lines, ")"])


def _describe(value):
    if not isinstance(value, np.ndarray):
        return repr(value)
    if type(value) is np.ndarray and value.size <= 20:
        return f"np.array({value.tolist()}, '{value.dtype}')"
    attrs = getattr(value, "attrs", None) or ""
    return f"<{type(value).__name__} {value.dtype} {value.shape} strides={value.strides}{attrs}>"
