"""No kernel reads past either end of an array, even to discard what it read."""

import os

import pytest
from support.operations import CASES
from support.processes import in_fresh_process


def run_between_guard_pages(isa):
    import numpy as np
    from support import dtypes
    from support.checks import assert_same_bits
    from support.layouts import after_a_guard_page, before_a_guard_page
    from support.operations import CASES

    import pyinterp
    import pyinterp.autograd.memory

    pyinterp.autograd.memory.COPY_LIMIT = 0  # Or the gradients would read a tape's copies.
    pyinterp._core.native.set_isa(isa)
    rng = np.random.default_rng(0)
    finished = []
    for case in CASES:
        for dtype in case.supported(dtypes.COMMON):
            print(case, dtype, flush=True)  # The last line names the case that crashed.
            arrays = case.arrays(rng, dtype)
            y = case.call(*arrays)
            for guarded in (after_a_guard_page, before_a_guard_page):
                extra = {"out": guarded(y)} if "out" in case.operation.keywords else {}
                stored = [guarded(array) for array in arrays]
                assert_same_bits(case.call(*stored, **extra), y)
                if not dtypes.is_integer(dtype):
                    gradients = case.vjp(stored)[1](guarded(y))
                    for actual, expected in zip(gradients, case.vjp(arrays)[1](y), strict=True):
                        assert_same_bits(actual, expected)
        finished.append(str(case))

    def sample_overlapping_channels(x, coords):
        windows = np.lib.stride_tricks.sliding_window_view(x, 4, 1)[..., ::3]
        return pyinterp.sample(windows, coords, axes=(0, 1), dtype="float32").sum()

    gradient = pyinterp.grad(sample_overlapping_channels, 1)
    x = before_a_guard_page(np.tile(np.arange(20, dtype=np.uint16), (8, 1)))
    for column in range(16):
        assert gradient(x, np.float32([[6.5, column + 0.5]])).tolist() == [[0, 2]]
    return finished


@pytest.mark.skipif(os.name != "posix", reason="guard pages need mprotect")
def test_arrays_may_start_and_end_at_an_unreadable_page(isa):
    assert in_fresh_process(run_between_guard_pages, isa) == [str(case) for case in CASES]
