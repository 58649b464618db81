"""The examples on the manual's page run."""

import re
from pathlib import Path

import numpy as np
import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "frameworks.md").read_text(encoding="utf-8")


def names_after_the_example_for(framework):
    pytest.importorskip(framework, reason=f"no {framework}")
    (code,) = re.findall(rf"```python\n(import {framework}\n.*?)```", PAGE, re.DOTALL)
    names = {}
    exec(code, names)
    return names


def test_the_pytorch_example_gives_a_gradient():
    assert names_after_the_example_for("torch")["coarse"].grad.any()


def test_the_jax_example_gives_a_gradient_for_each_image():
    slopes = names_after_the_example_for("jax")["slopes"]
    assert slopes.shape == (4, 2, 3) and np.isfinite(slopes).all()
