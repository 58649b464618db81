"""The manual's figure is what its script draws today."""

import runpy
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "docs" / "figures" / "conventions.py"


def test_the_figure_of_conventions_is_current():
    stored = SCRIPT.with_suffix(".svg").read_text(encoding="utf-8").splitlines()
    assert list(runpy.run_path(str(SCRIPT))["figure"]()) == stored, f"run {SCRIPT}"
