"""The generated parts of the performance pages."""

import re
from collections.abc import Callable, Sequence

from . import report
from .measurements import Measurements
from .report import mean_ratio, milliseconds, times_as_fast
from .standings import Standing
from .tables import markdown_table

NAMES = ("performance.md", "benchmarks.md")
BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def rewrite(page: str, measurements: Measurements) -> str:
    """Replaces what stands between each pair of marks, and nothing else."""

    def fill(block: re.Match[str]) -> str:
        return f"{block[1]}\n{BLOCKS[block[2]](measurements) or 'Not measured.'}\n\n{block[3]}"

    return BLOCK.sub(fill, page)


def summary(measurements: Measurements) -> str:
    targeted, alone = measurements.targeted, measurements.on_one_thread
    groups = {
        "The race, on two threads": targeted,
        **{f"Its {name} rows": rows for name, rows in report.by_family(targeted).items()},
        "The race, on one thread": [alone[row.name] for row in targeted if row.name in alone],
        "The sweep, on two threads": measurements.standings("sweep"),
    }
    rows = [
        [name, str(len(group)), *report.summary_cells(group)]
        for name, group in groups.items()
        if group
    ]
    return _table(["Against the fastest peer", "Rows", *report.SUMMARY_HEADER], rows)


def machine(measurements: Measurements) -> str:
    """More than one of either shows that the parts were not measured together."""
    parts = measurements.parts.values()
    machines = dict.fromkeys(re.sub(r", threads: \d+", "", part.machine) for part in parts)
    versions = dict.fromkeys(part.versions for part in parts if part.versions)
    return "\n".join(f"- {line}" for line in (*machines, *versions))


def race(measurements: Measurements) -> str:
    if not (rows := measurements.targeted):
        return ""
    met = sum((row.ratio or 0) >= row.target for row in rows)
    mean = times_as_fast(mean_ratio(rows))
    verdict = (
        f"The geometric mean of these {len(rows)} rows is {mean}, and {met} meet their target."
    )
    return f"{_race_table(rows, measurements)}\n\n{verdict}"


def others(measurements: Measurements) -> str:
    rows = [row for row in measurements.standings("race") if row not in measurements.targeted]
    return _race_table(rows, measurements)


def _race_table(standings: Sequence[Standing], measurements: Measurements) -> str:
    def one_thread_cells(row: Standing) -> list[str]:
        if not (alone := measurements.on_one_thread.get(row.name)):
            return [""] * 3
        return [milliseconds(alone.ours), *map(times_as_fast, (alone.ratio, alone.ours / row.ours))]

    header = [*report.RACE_HEADER, "One thread, ms", "Its ratio", "Speed-up"]
    return _table(header, [report.race_cells(row) + one_thread_cells(row) for row in standings])


def sweep(measurements: Measurements) -> str:
    rows = measurements.standings("sweep")
    return report.sweep_summary(rows) if rows else ""


def losses(measurements: Measurements) -> str:
    if not (rows := measurements.standings("sweep")):
        return ""
    problems = f"the sweep's problems (seed {measurements.parts['sweep'].seed})"
    if listed := [row for row in rows if row.ratio is None or row.ratio < 1]:
        return f"Of {problems}, we are ahead on all but these:\n\n{report.worst_first(listed)}"
    return f"No peer is faster on any of {problems}."


def tiny(measurements: Measurements) -> str:
    rows = [
        [f"`{row.name}`", f"{row.ours * 1e6:.1f}", row.peer, f"{row.theirs * 1e6:.1f}"]
        for row in measurements.standings("tiny")
        if row.peer
    ]
    blocks = [_table(["Call", "Ours, µs", "Fastest peer", "Peer, µs"], rows)]
    if seconds := measurements.import_seconds:
        blocks.append(f"`import pyinterp` takes {seconds * 1e3:.0f} ms beyond NumPy's import.")
    return "\n\n".join(filter(None, blocks))


def faults(measurements: Measurements) -> str:
    found = [f"- {fault}" for part in measurements.parts.values() for fault in part.faults]
    if not found:
        return "Every result that was compared agreed."
    return "\n".join(["These forms failed, and are left out:\n", *dict.fromkeys(found)])


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return markdown_table(header, rows) if rows else ""


BLOCKS: dict[str, Callable[[Measurements], str]] = {
    block.__name__: block for block in (summary, machine, race, others, sweep, losses, tiny, faults)
}
