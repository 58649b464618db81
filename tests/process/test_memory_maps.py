"""Memory-mapped input, positions and output stream through, with no copy of any of them."""

import sys

import pytest
from support.processes import in_fresh_process

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's RLIMIT_DATA")


def outcomes_with_little_memory(folder):
    """RLIMIT_DATA counts the heap and private mappings, but not the pages of a shared file."""
    import re
    import resource
    from pathlib import Path

    import numpy as np

    import pyinterp

    def mapped(name, shape, dtype, order="C"):
        return np.memmap(Path(folder, name), dtype, "w+", shape=shape, order=order)

    shape = (2048, 2048)  # 16 MB of float32
    x, out = mapped("x", shape, "f4"), mapped("out", shape, "f4")
    foreign, foreign_out = mapped("foreign", shape, ">i4", "F"), mapped("f_out", shape, ">f8")
    field = mapped("field", (*shape, 2), "f4")
    x[:] = foreign[:] = 7
    turn, box = [[0.8, 0.6, 0], [-0.6, 0.8, 0]], [(0.5, 2000)] * 2
    around = {"boundary": "reflect", "centered": True}
    calls = {
        "resize": lambda: pyinterp.resize(x, shape, box=box, mode="cubic", out=out),
        "resize foreign": lambda: pyinterp.resize(foreign, shape, box=box, out=foreign_out),
        "resize omitting": lambda: pyinterp.resize(x, shape, box=box, nan="omit", out=out),
        "warp": lambda: pyinterp.warp(x, turn, out=out, **around),
        "warp foreign": lambda: pyinterp.warp(foreign, turn, out=foreign_out, **around),
        "displace": lambda: pyinterp.warp(x, displacement=field, nan="omit", out=out),
        "sample": lambda: pyinterp.sample(x, field, out=out),
        "spline": lambda: pyinterp.warp(x, turn, mode="spline3", out=out, **around),
    }

    calls["warp"]()  # The stacks of threads count too, as do the buffers of BLAS.
    in_use = int(re.search(r"VmData:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024
    resource.setrlimit(resource.RLIMIT_DATA, (in_use + 10 * 2**20,) * 2)
    outcomes = {}
    for name, call in calls.items():
        out[:] = foreign_out[:] = 0
        try:
            result = call()
            outcomes[name] = [round(float(extreme), 4) for extreme in (result.min(), result.max())]
        except MemoryError:
            outcomes[name] = "MemoryError"
    return outcomes


def test_files_are_resampled_in_less_memory_than_any_of_them_takes(tmp_path):
    outcomes = in_fresh_process(outcomes_with_little_memory, str(tmp_path), OMP_NUM_THREADS="2")
    # A spline needs its coefficients, which shows that the limit works.
    assert outcomes.pop("spline") == "MemoryError"
    assert outcomes == {name: [7, 7] for name in outcomes}
