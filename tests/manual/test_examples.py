"""Every Python example in the README and the manual runs, each page from top to bottom."""

import re
from pathlib import Path

import numpy as np
import pytest

import pyinterp

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
# The examples of this page are compared with other libraries' in a test of their own.
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    if page.name != "coming-from.md" and BLOCK.search(page.read_text(encoding="utf-8"))
]


def need(module):
    return pytest.importorskip(module, reason=f"{module} is not installed")


def common_names(rng):
    """What a fragment takes for granted."""
    arrays = {
        **dict.fromkeys(["image", "heights", "moving", "fixed"], (200, 200)),
        **dict.fromkeys(["volume", "zyx"], (5, 6, 7)),
        "hwc": (20, 30, 3),
        "nchw": (2, 3, 8, 8),
        "flow": (20, 30, 2),
        "points": (9, 3),
    }
    return {
        **{name: rng.random(shape, np.float32) for name, shape in arrays.items()},
        **{name: getattr(pyinterp, name) for name in ("resize", "sample", "warp")},
        "np": np,
        "pyinterp": pyinterp,
        "raster": np.array([[1, -9999, 3, 4]] * 4, np.int16),
        "mask": rng.integers(0, 5, (16, 16), np.uint8),
        "matrix": np.eye(2, 3),
        "cos": 0.8,
        "sin": 0.6,
    }


def names_for_devices():
    torch = need("torch")
    return {"torch": torch, "cuda_tensor": torch.ones(1, 1, 4, 4)}  # DLPack takes any device.


def names_for_frameworks():
    return {"torch": need("torch"), "jax": need("jax")}


def names_for_large_data():
    scan = np.ones((16, 16, 16), np.uint8)
    need("zarr").save_array("scan.zarr", scan)
    np.save("scan.npy", scan)
    lazy = need("dask.array")
    return {"matrix": np.eye(3, 4), "x": lazy.ones((16, 16)), "field": lazy.ones((16, 16, 2))}


def names_for_onnx():
    onnx = need("onnx")
    node = onnx.helper.make_node("Resize", ["x", "roi", "scales"], ["y"], mode="linear")
    return {"onnx": onnx, "node": node, "x": np.ones((4, 4)), "roi": None, "scales": [2.0, 2.0]}


OWN_NAMES = {
    "devices": names_for_devices,
    "frameworks": names_for_frameworks,
    "large-data": names_for_large_data,
    "onnx": names_for_onnx,
}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_pages_examples_run_and_leave_finite_results(page, rng, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given = common_names(rng) | OWN_NAMES.get(page.stem, dict)()
    names = dict(given)
    for code in BLOCK.findall(page.read_text(encoding="utf-8")):
        exec(compile(code, page.name, "exec"), names)
    for name, value in names.items():
        if type(value) is np.ndarray:
            assert np.isfinite(value).all(), name
