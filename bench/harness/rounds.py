"""Alternating rounds: one library at a time, each turn in a process that then exits."""

import math
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from .floor import FLOORS
from .processes import configure_children, in_fresh_process
from .records import OURS, Effort, Entry, Outcome, Times, Workload
from .turn import HOPELESS_FACTOR, qualify, repeat

# After two rounds the best times are steadier, and floors and forms this far behind stop.
STEADY_HOPELESS_FACTOR = 1.5
# With a smaller lead than this, noise could decide who is ahead.
CLOSE_RATIO = 1.4


def libraries_of(workloads: Sequence[Workload]) -> list[str]:
    """Ours, then the peers."""
    entrants = [library for workload in workloads for library in workload.entrants]
    return list(dict.fromkeys([OURS, *entrants]))


def run_rounds(
    workloads: Sequence[Workload], libraries: Sequence[str], threads: int, effort: Effort
) -> Outcome:
    """The best median of every entry."""
    configure_children(threads)
    best: Times = {}
    faults, start = [], time.perf_counter()

    def announce(number: int, library: str) -> None:
        print(f"{time.perf_counter() - start:4.0f} s, round {number}: {library}", file=sys.stderr)

    with tempfile.TemporaryDirectory() as results:
        for library in libraries:
            announce(1, library)
            fastest = {name: best[entry] for name, entry in fastest_peers(best).items()}
            arguments = (library, workloads, threads, effort, fastest, Path(results))
            outcome = in_fresh_process(qualify, *arguments)
            best |= outcome.times
            faults += outcome.faults
    for number in range(2, effort.rounds + effort.close_rounds + 1):
        remaining = contenders(best, is_steady=number > 2, only_close=number > effort.rounds)
        for library in libraries:
            if entries := {entry for entry in remaining if entry.library == library}:
                announce(number, library)
                times = in_fresh_process(repeat, library, workloads, threads, effort, entries)
                best |= {entry: min(seconds, best[entry]) for entry, seconds in times.items()}
    return Outcome(best, faults)


def fastest_peers(times: Times) -> dict[str, Entry]:
    """For each workload that has a peer."""
    return _fastest((e for e in times if e.library not in (OURS, *FLOORS)), times)


def _fastest(entries: Iterable[Entry], times: Times) -> dict[str, Entry]:
    return {entry.workload: entry for entry in sorted(entries, key=times.__getitem__, reverse=True)}


def contenders(times: Times, is_steady: bool, only_close: bool) -> set[Entry]:
    """The entries that get another round. Ours never gets one without the fastest peer."""
    factor = STEADY_HOPELESS_FACTOR if is_steady else HOPELESS_FACTOR
    peers = {name: times[entry] for name, entry in fastest_peers(times).items()}
    ours = {entry.workload: times[entry] for entry in times if entry.library == OURS}

    def contends(entry: Entry) -> bool:
        peer = peers.get(entry.workload, math.inf)
        if entry.library in FLOORS:
            return not (is_steady or only_close)
        if only_close and peer > CLOSE_RATIO * ours.get(entry.workload, 0):
            return False
        return entry.library == OURS or times[entry] <= factor * peer

    return set(filter(contends, times))
