"""Fixtures for the tests of other libraries' objects."""

import numpy as np
import pytest

import pyinterp


@pytest.fixture(params=["plain", "dask"])
def resize(request):
    """`resize`, or its lazy twin in small chunks."""
    if request.param == "plain":
        return pyinterp.resize
    lazy = pytest.importorskip("pyinterp.dask")
    return lambda *args, **kwargs: np.asanyarray(lazy.resize(*args, chunks=3, **kwargs).compute())
