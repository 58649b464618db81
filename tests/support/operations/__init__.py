"""The table of operations. Adding a record gives an operation every suite in tests/generic."""

import pytest

from . import convolution, resizing, sampling
from .records import Case

OPERATIONS = [*resizing.OPERATIONS, *sampling.OPERATIONS, *convolution.OPERATIONS]

CASES = [Case(op, sample) for op in OPERATIONS for sample in op.samples]
LARGE_CASES = [Case(op, sample) for op in OPERATIONS for sample in op.large_samples]
FIRST_CASES = [Case(op, op.samples[0]) for op in OPERATIONS]


def taking(keyword, cases=CASES):
    return [case for case in cases if keyword in case.operation.keywords]


def for_each(cases, dtype_names=None):
    """Parametrise a test by `case`, and by those of `dtype_names` that the case supports."""
    if dtype_names is None:
        return pytest.mark.parametrize("case", cases, ids=str)
    pairs = [(case, name) for case in cases for name in case.supported(dtype_names)]
    return pytest.mark.parametrize(("case", "dtype"), pairs, ids=str)
