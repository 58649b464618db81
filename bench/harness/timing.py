"""The clock."""

import math
import statistics
import time
from collections.abc import Callable

WARM_UP_SECONDS = 0.03
MEASURE_SECONDS = 0.12
MIN_CALLS = 3
# A call this long averages out its own noise, and the cost of being the first.
LONG_CALL_SECONDS = 0.25


def call_times(call: Callable[[], object], min_calls: int, min_seconds: float) -> list[float]:
    """Time single calls until both minimums are met. Each includes freeing the result."""
    times: list[float] = []
    deadline = time.perf_counter() + min_seconds
    while len(times) < min_calls or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return times


def median_seconds(
    call: Callable[[], object],
    warm_up_seconds: float = WARM_UP_SECONDS,
    measure_seconds: float = MEASURE_SECONDS,
    hopeless_seconds: float = math.inf,
) -> float:
    """The median time of a call, once its caches are filled and its threads awake.

    A long or hopeless call gets only the warm-up, and keeps its best time from that.
    """
    best = min(call_times(call, 1, warm_up_seconds))
    if best > min(LONG_CALL_SECONDS, hopeless_seconds):
        return best
    min_calls = MIN_CALLS if best < 2 * measure_seconds else 1
    return statistics.median(call_times(call, min_calls, measure_seconds))
