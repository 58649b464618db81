"""The clock for work that is queued on a device."""

import statistics
import time
from collections.abc import Callable

import torch

import pyinterp

ROUNDS = 5
# Calls are queued back to back for about this long, which hides the time that Python takes.
ROUND_SECONDS = 0.02


def seconds_for(call: Callable[[], object], count: int, device: str) -> float:
    pyinterp.synchronize(device)
    if not device.startswith("cuda"):
        start = time.perf_counter()
        for _ in range(count):
            call()
        pyinterp.synchronize(device)
        return time.perf_counter() - start
    # Both libraries queue their work on CUDA's default stream.
    events = [torch.cuda.Event(enable_timing=True) for _ in range(2)]
    events[0].record()
    for _ in range(count):
        call()
    events[1].record()
    events[1].synchronize()
    return events[0].elapsed_time(events[1]) / 1e3


def median_seconds(call: Callable[[], object], device: str) -> float:
    """The median time of a call, once its kernels are compiled and its memory is pooled."""
    seconds_for(call, 1, device)
    count = max(1, round(ROUND_SECONDS / seconds_for(call, 1, device)))
    return statistics.median(seconds_for(call, count, device) / count for _ in range(ROUNDS))
