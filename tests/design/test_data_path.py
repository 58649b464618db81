"""An array takes a short way from `warp` to the kernel, and never turns back."""

import itertools
import sys
from pathlib import Path

import numpy as np
import pytest

import pyinterp

PACKAGE = Path(pyinterp.__file__).parent
MOST_FILES = 6


def holds(value, x, depth=2):
    """Whether `value` is `x` or a view of it, or has one in a tuple, a list or a dict."""
    if isinstance(value, np.ndarray):
        return np.may_share_memory(value, x)
    items = value.values() if isinstance(value, dict) else value
    is_container = isinstance(value, tuple | list | dict)
    return depth > 0 and is_container and any(holds(item, x, depth - 1) for item in items)


class Trace:
    """Follows `x` through the package's Python functions, as a profile function.

    A profiler is not told of calls to Cython. The kernel's caller is instead the first function
    to be running when the result is there, which shows as a change in `out`.
    """

    def __init__(self, x, out):
        self.x, self.out, self.unwritten = x, out, out.copy()
        self.stack = []  # For each running function, its file if it received `x`.
        self.receivers = []
        self.to_kernel = None

    def __call__(self, frame, event, _):
        if self.to_kernel is None and not np.array_equal(self.out, self.unwritten):
            self.to_kernel = [file for file, _ in itertools.groupby(filter(None, self.stack))]
        if event == "call":
            path = Path(frame.f_code.co_filename)
            receives = PACKAGE in path.parents and holds(list(frame.f_locals.values()), self.x, 3)
            self.stack.append(path.relative_to(PACKAGE).as_posix() if receives else None)
            self.receivers += filter(None, self.stack[-1:])
        elif event == "return" and self.stack:
            self.stack.pop()


def traced_warp(x, **keywords):
    trace, previous = Trace(x, np.zeros_like(x)), sys.getprofile()
    warp, matrix = pyinterp.warp, np.array([[0.9, 0.1, 0.3], [-0.1, 0.9, 0.6]])
    sys.setprofile(trace)
    try:
        warp(x, matrix, out=trace.out, **keywords)
    finally:
        sys.setprofile(previous)
    return trace


@pytest.fixture(
    scope="module",
    params=[{}, {"mode": "spline3"}, {"nan": "omit"}],
    ids=["plain", "spline", "omit"],
)
def traces(request):
    """Of a first call, and of one that finds its plan."""
    x = np.random.default_rng(0).random((13, 29)) + 1
    return [traced_warp(x, **request.param) for _ in range(2)]


def test_few_files_lie_on_the_way_to_the_kernel_and_none_twice(traces):
    for files in (trace.to_kernel for trace in traces):
        assert files[0] == "ops/warp.py", files
        assert len(set(files)) == len(files) <= MOST_FILES, files


def test_few_files_receive_x_at_all(traces):
    for files in (sorted(set(trace.receivers)) for trace in traces):
        assert len(files) <= MOST_FILES, files
