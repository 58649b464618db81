"""One library's turn in one round. Everything here runs in that library's own process."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import numpy as np

from .floor import FLOORS
from .records import OURS, Array, Entry, Form, Times, Workload
from .timing import median_seconds


class MismatchError(Exception):
    """A peer's result and ours differ."""


def qualify(library: str, workloads: Sequence[Workload], threads: int, results: Path) -> Times:
    """Time every form and check its result. Ours must go first: it fills `results`."""
    settle_allocator()
    times = {}
    for workload in workloads:
        our_result = results / f"{workload.name}.npy"
        for form in forms_of(library, workload, threads):
            entry = Entry(workload.name, library, form.name)
            times[entry] = form.share * median_seconds(form.call)
            if library == OURS:
                np.save(our_result, form.to_array(form.call()))
            elif library not in FLOORS:
                tolerance = workload.tolerance if form.tolerance is None else form.tolerance
                theirs = form.to_array(form.call())
                check(entry, np.load(our_result), theirs, tolerance, workload.has_labels)
            # A form may own a thread pool, which must be gone before the next is timed.
            del form
    return times


def repeat(
    library: str, workloads: Sequence[Workload], threads: int, entries: Collection[Entry]
) -> Times:
    """Time the given entries again."""
    settle_allocator()
    times = {}
    entered = {entry.workload for entry in entries}
    for workload in (workload for workload in workloads if workload.name in entered):
        for form in forms_of(library, workload, threads):
            entry = Entry(workload.name, library, form.name)
            if entry in entries:
                times[entry] = form.share * median_seconds(form.call)
            del form
    return times


def forms_of(library: str, workload: Workload, threads: int) -> Iterable[Form]:
    if library in FLOORS:
        return FLOORS[library](workload, threads)
    if library not in workload.entrants:
        return ()
    return workload.entrants[library](workload.job, threads)


def settle_allocator() -> None:
    """Give every library the heap of a long-running program, whichever rows were chosen.

    glibc maps fresh pages for each large block until it has seen a larger one freed, up to
    32 MiB. Without this, a row's page faults would depend on the rows before it.
    """
    np.empty(31 * 2**20, np.uint8)


def check(
    entry: Entry, ours: Array, theirs: Array, tolerance: float, has_labels: bool = False
) -> None:
    where = f"{entry.workload}, against {entry.library} ({entry.form})"
    if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
        raise MismatchError(
            f"{where}: ours is {ours.dtype} {ours.shape}, theirs {theirs.dtype} {theirs.shape}"
        )
    if has_labels and (share := np.mean(ours != theirs)) > tolerance:
        raise MismatchError(f"{where}: {share:.3g} of the labels differ, over {tolerance:.3g}")
    if has_labels:
        return
    difference = np.abs(np.subtract(ours, theirs, dtype=np.float64)).max()
    allowed = tolerance * np.abs(ours).max()
    if not (np.isfinite(difference) and difference <= allowed):
        raise MismatchError(f"{where}: values differ by {difference:.3g}, over {allowed:.3g}")
