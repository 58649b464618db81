"""Importing the library needs only NumPy, and does not disturb PyTorch."""

import importlib.util

import pytest
from support.processes import in_fresh_process


def difference_from_torch(order):
    import importlib

    import numpy as np

    modules = {name: importlib.import_module(name) for name in order}
    torch, pyinterp = modules["torch"], modules["pyinterp"]
    x = np.random.default_rng(0).random((1, 4, 300, 400))
    options = {"size": (500, 600), "mode": "bilinear"}
    before = pyinterp.interpolate(x, **options)
    theirs = torch.nn.functional.interpolate(torch.from_numpy(x), **options).numpy()
    after = pyinterp.interpolate(x, **options)
    return float(np.abs(np.stack([before, after]) - theirs).max())


def packages_loaded_by_a_resize():
    import sys

    import pyinterp

    pyinterp.resize([1.0, 2.0], 5)
    return sorted({name.partition(".")[0] for name in sys.modules})


@pytest.mark.skipif(importlib.util.find_spec("torch") is None, reason="no PyTorch")
@pytest.mark.parametrize("order", [("torch", "pyinterp"), ("pyinterp", "torch")], ids="-".join)
def test_pytorch_may_be_imported_before_or_after(order):
    assert in_fresh_process(difference_from_torch, order) < 1e-12


def test_a_resize_loads_no_optional_package():
    optional = {"torch", "jax", "scipy", "dask", "PIL", "cv2", "ml_dtypes", "threadpoolctl"}
    assert optional.isdisjoint(in_fresh_process(packages_loaded_by_a_resize))
