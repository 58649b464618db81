"""Resizing a segmentation mask, for the sweep."""

from harness.scenarios import Draw, Scenario

from .. import sizes
from . import row
from .job import LabelJob


def mask(draw: Draw) -> LabelJob:
    shape = sizes.photo(draw, 640)
    return LabelJob(shape, sizes.scaled(shape, draw.factor(1.2, 2)), cell=draw.any(16, 32, 64))


SCENARIOS = [Scenario("label", 1, mask, row)]
