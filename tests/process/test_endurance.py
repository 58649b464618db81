"""Running out of memory is an exception, and many calls leave memory as it was."""

import sys

import pytest
from support.processes import in_fresh_process

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="memory use is read from /proc")


def outcomes_as_memory_runs_short():
    import resource
    from pathlib import Path

    import numpy as np

    import pyinterp

    # The tables of so wide a filter are not kept, so each thread builds its own, of some 20 MB.
    x = np.ones(8_000_000, np.float32)
    pyinterp.resize(x, 1000)  # The threads start while there is room for their stacks.
    outcomes = []
    _, hard = resource.getrlimit(resource.RLIMIT_AS)
    expected = pyinterp.resize(x, 32, mode="cubic")
    for spare_megabytes in (1, 4, 1000):
        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + (spare_megabytes << 20), hard))
        try:
            outcomes.append(np.array_equal(pyinterp.resize(x, 32, mode="cubic"), expected))
        except MemoryError:
            outcomes.append("MemoryError")
    return outcomes


def megabytes_gained_over(calls):
    import numpy as np
    from support.processes import peak_megabytes

    import pyinterp

    rng = np.random.default_rng(0)
    pool = rng.random(20_000, np.float32)

    def draw(*shape):
        return pool[: np.prod(shape)].reshape(shape)

    def call(number):
        c, h, w, rows, columns = rng.integers(1, [5, 40, 40, 60, 60]).tolist()
        operation = [
            lambda x: pyinterp.interpolate(x, (rows, columns), mode="bicubic"),
            lambda x: pyinterp.resize(x, (rows, columns), axes=(2, 3), mode="spline3"),
            lambda x: pyinterp.grid_sample(x, draw(1, rows, columns, 2)),
            lambda x: pyinterp.warp(x, rng.random((2, 3)), axes=(2, 3)),
            lambda x: pyinterp.conv_transpose2d(x, draw(c, 2, 3, 3), stride=1 + rows % 3),
        ][number % 5]
        if number % 2:
            y, pullback = pyinterp.vjp(operation, draw(1, c, h, w))
            return pullback(y)
        return operation(draw(1, c, h, w))

    for number in range(1500):  # This fills every cache.
        call(number)
    before = peak_megabytes()
    for number in range(calls):
        call(number)
    return peak_megabytes() - before


def test_an_allocation_that_fails_in_a_thread_is_a_memory_error_and_does_no_harm():
    # By default glibc reserves address space for each thread, and keeps freed blocks.
    plain_malloc = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_THRESHOLD_": "100000"}
    outcomes = in_fresh_process(outcomes_as_memory_runs_short, OMP_NUM_THREADS="3", **plain_malloc)
    assert outcomes == ["MemoryError", "MemoryError", True]


def test_calls_with_ever_new_shapes_leave_memory_flat():
    assert in_fresh_process(megabytes_gained_over, 5000, OMP_NUM_THREADS="1") < 2
