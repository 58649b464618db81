"""Alternating rounds: one library at a time, each turn in a process that then exits."""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .floor import FLOORS
from .processes import in_fresh_process
from .records import OURS, Entry, Times, Workload
from .turn import qualify, repeat

# Noise moves a median by tens of percent, so a form this many times slower than the fastest
# peer can't win, and its time is better spent on more rounds.
HOPELESS_FACTOR = 3.0


def all_libraries(workloads: Sequence[Workload]) -> list[str]:
    """Ours, the peers, then the floors."""
    entrants = [library for workload in workloads for library in workload.entrants]
    return list(dict.fromkeys([OURS, *entrants, *FLOORS]))


def run_rounds(
    workloads: Sequence[Workload], libraries: Sequence[str], threads: int, rounds: int
) -> Times:
    """The best median of every entry."""
    best: Times = {}
    with tempfile.TemporaryDirectory() as results:
        for library in libraries:
            print(f"round 1 of {rounds}: {library}", file=sys.stderr)
            best |= in_fresh_process(qualify, library, workloads, threads, Path(results))
    for number in range(2, rounds + 1):
        for library in libraries:
            entries = {e for e in best if e.library == library and is_contender(e, best)}
            if not entries:
                continue
            print(f"round {number} of {rounds}: {library}", file=sys.stderr)
            times = in_fresh_process(repeat, library, workloads, threads, entries)
            best |= {entry: min(seconds, best[entry]) for entry, seconds in times.items()}
    return best


def fastest_peer(workload: str, times: Times) -> Entry:
    peers = (e for e in times if e.workload == workload and e.library not in (OURS, *FLOORS))
    return min(peers, key=times.__getitem__)


def is_contender(entry: Entry, times: Times) -> bool:
    if entry.library in (OURS, *FLOORS):
        return True
    return times[entry] <= HOPELESS_FACTOR * times[fastest_peer(entry.workload, times)]
