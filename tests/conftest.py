import os
import platform

# Idle BLAS threads spin, and would take the cores from the library's threads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import pytest

import pyinterp

ISAS_BY_MACHINE = {"x86_64": ["avx2"], "amd64": ["avx2"], "aarch64": ["neon"], "arm64": ["neon"]}


def instruction_sets():
    """Those that this architecture can have, so that a missing one shows as a skip."""
    expected = ["baseline", *ISAS_BY_MACHINE.get(platform.machine().lower(), [])]
    return list(dict.fromkeys([*expected, *pyinterp.info()["available_isas"]]))


@pytest.fixture(params=instruction_sets())
def isa(request):
    """Run the test once on each instruction set."""
    before = pyinterp.info()
    if request.param not in before["available_isas"]:
        pytest.skip(f"this CPU or build has no {request.param}")
    pyinterp._core.set_isa(request.param)
    assert pyinterp.info()["isa"] == request.param
    yield request.param
    pyinterp._core.set_isa(before["isa"])


@pytest.fixture
def set_threads():
    """`set_num_threads`, undone when the test ends."""
    before = pyinterp.get_num_threads()
    yield pyinterp.set_num_threads
    pyinterp.set_num_threads(before)


@pytest.fixture
def rng():
    return np.random.default_rng(0)
