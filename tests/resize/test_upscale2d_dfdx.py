"""`upscale2d` reproduces the values and gradients in the tests of dfdx 0.13.0."""

import json
from pathlib import Path

import numpy as np
import pytest
from support.checks import assert_close
from support.devices import fetched

import pyinterp

CASES = json.loads((Path(__file__).parents[1] / "data/upscale2d_dfdx.json").read_text())["cases"]

pytestmark = [
    pytest.mark.usefixtures("isa"),
    pytest.mark.parametrize("dtype", ["float32", "float64"]),
    pytest.mark.parametrize(
        "case", CASES, ids=lambda c: "{}-{}x{}".format(c["method"], *c["size"])
    ),
]


def field(case, name, dtype):
    return np.tile(np.array(case[name], dtype), case.get("tile", 1))


def test_the_output_is_that_of_dfdx(case, dtype, device):
    x = pyinterp.to_device(field(case, "input", dtype), device)
    y = fetched(pyinterp.upscale2d(x, case["size"], case["method"]), device)
    assert_close(y, field(case, "output", dtype), rtol=5e-7)


def test_the_gradient_of_the_mean_exponential_is_that_of_dfdx(case, dtype, device):
    with pyinterp.Tape() as tape:
        x = tape.watch(pyinterp.to_device(field(case, "input", dtype), device))
        loss = np.exp(pyinterp.upscale2d(x, case["size"], case["method"])).mean()
    dx = fetched(tape.gradient(loss, x), device)
    assert_close(dx, field(case, "gradient", dtype), rtol=1e-6)
