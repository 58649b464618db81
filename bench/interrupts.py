"""How long Ctrl-C waits in a long call, on each engine.

An alarm rings every 10 ms throughout a call, so the longest gap between two runs of its handler is
the longest that a signal would have waited. Then a real SIGINT ends the call. Needs 8 GB of memory.
"""

import argparse
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from harness.tables import describe_machine, markdown_table

import pyinterp

LIMIT_SECONDS = 1

Call = Callable[[], Any]


def ones(*shape: int, dtype: str = "float32") -> np.ndarray:
    return np.broadcast_to(np.ones((), dtype), shape)


def pullback_of(function: Callable[[Any], Any], x: np.ndarray) -> Call:
    y, pullback = pyinterp.vjp(function, x)
    return partial(pullback, y)


def resize(shape: tuple[int, ...], size: Any, mode: str, dtype: str = "float32") -> Call:
    return partial(pyinterp.resize, ones(*shape, dtype=dtype), size, mode=mode, antialias=True)


def weight_gradient() -> Call:
    x = ones(1, 64, 1024, 1024)
    return pullback_of(lambda weight: pyinterp.conv_transpose2d(x, weight), ones(64, 4, 9, 9))


def grid_gradient() -> Call:
    size = (1, 1, 2**14, 2**14)
    return pullback_of(partial(pyinterp.affine_grid, size=size), np.ones((1, 2, 3), "float32"))


HYPERCUBE = np.ones((10,) * 4, "float32")
COORDS = np.broadcast_to(np.float32(4.5), (2**26, 4))
# Each sets a call up. These would take minutes, and need little memory.
ENDLESS_CALLS: dict[str, Callable[[], Call]] = {
    "resize": partial(resize, (2**14, 2**14, 2**12), (2**8, 2**8, 2**6), "lanczos5"),
    "resize-to-a-point": partial(resize, (2**14, 2**14, 2**14), (1, 1, 1), "linear"),
    "labels": partial(resize, (2**14, 2**14, 2**12), (2**11, 2**11, 2**8), "label", "uint8"),
    "labels-to-a-point": partial(resize, (2**14, 2**14, 2**14), (1, 1, 1), "label", "uint8"),
    "sample": lambda: partial(pyinterp.sample, HYPERCUBE, COORDS, mode="lanczos5"),
    "splat": lambda: partial(pyinterp.splat, ones(2**26), COORDS, (10,) * 4, mode="lanczos5"),
    "convolution": lambda: partial(
        pyinterp.conv_transpose2d, ones(1, 2**14, 512, 512), ones(2**14, 64, 9, 9)
    ),
}
CALLS = ENDLESS_CALLS | {
    "resize-gradient": lambda: pullback_of(
        partial(pyinterp.resize, size=(2**14, 2**14), mode="lanczos5"), ones(2, 2)
    ),
    "widest-filter": partial(resize, (2**25,), 4, "lanczos5"),
    "widest-vote": partial(resize, (2**26,), 2, "label", "uint8"),
    "spline": partial(resize, (2**10, 2**10, 2**10), (2**10, 2**10, 2**10 + 1), "spline5", "uint8"),
    "sample-most-taps": lambda: partial(
        pyinterp.sample,
        ones(*[12] * 5, 256),
        np.full((2**16, 5), 5.5),
        axes=range(5),
        mode="lanczos5",
    ),
    "sample-many-channels": lambda: partial(
        pyinterp.sample,
        ones(2**17, 12, 12, 12),
        np.full((2**12, 3), 5.5),
        axes=(1, 2, 3),
        mode="lanczos5",
    ),
    "warp": lambda: partial(
        pyinterp.warp, HYPERCUBE, np.eye(4, 5) / 16, (128,) * 4, mode="lanczos5"
    ),
    "warp-labels": lambda: partial(
        pyinterp.warp, HYPERCUBE, np.eye(4, 5) / 16, (160,) * 4, mode="label"
    ),
    "coords-gradient": lambda: pullback_of(
        partial(pyinterp.sample, HYPERCUBE, mode="lanczos5"), COORDS[: 2**18]
    ),
    "weight-gradient": weight_gradient,
    "affine-grid": lambda: partial(
        pyinterp.affine_grid, np.ones((1, 1, 2), "float32"), (1, 1, 2**29)
    ),
    "affine-grid-gradient": grid_gradient,
}


def waits(call: Call, seconds: float) -> tuple[float, float | None]:
    """The longest gap between handlers, and the wait of a SIGINT unless the call ended first."""
    moments, sent = [time.perf_counter()], []

    def press_ctrl_c() -> None:
        sent.append(time.perf_counter())
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGALRM, lambda *_: moments.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    timer = threading.Timer(seconds, press_ctrl_c)
    timer.start()
    try:
        call()
        timer.cancel()
    except KeyboardInterrupt:
        pass
    moments.append(time.perf_counter())
    signal.setitimer(signal.ITIMER_REAL, 0)
    return max(np.diff(moments)), moments[-1] - sent[0] if sent else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of the calls: {', '.join(CALLS)}")
    parser.add_argument("--seconds", type=float, default=1.5, help="before the SIGINT")
    arguments = parser.parse_args()
    # A shell's background job starts with SIGINT ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    rows, longest = [], 0.0
    for name in arguments.names or CALLS:
        gap, wait = waits(CALLS[name](), arguments.seconds)
        rows.append([name, f"{gap:.2f}", "ended first" if wait is None else f"{wait:.2f}"])
        longest = max(longest, gap)
    print(markdown_table(["Call", "Longest gap (s)", "SIGINT (s)"], rows))
    print(describe_machine())
    if longest > LIMIT_SECONDS:
        sys.exit(f"A signal would have waited {longest:.1f} s")


if __name__ == "__main__":
    main()
