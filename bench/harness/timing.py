"""The clock."""

import statistics
import time
from collections.abc import Callable

WARM_UP_SECONDS = 0.03
MEASURE_SECONDS = 0.12
MIN_CALLS = 3


def call_times(call: Callable[[], object], min_calls: int, min_seconds: float) -> list[float]:
    """Time single calls until both minimums are met. Each includes freeing the result."""
    times: list[float] = []
    deadline = time.perf_counter() + min_seconds
    while len(times) < min_calls or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return times


def median_seconds(call: Callable[[], object]) -> float:
    """The median time of a call, once its caches are filled and its threads awake."""
    call_times(call, 1, WARM_UP_SECONDS)
    return statistics.median(call_times(call, MIN_CALLS, MEASURE_SECONDS))
