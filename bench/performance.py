"""Measure everything on the performance pages, and rewrite their tables and the chart.

It takes about ten minutes, on a machine that is doing nothing else. Measurements are saved beside
the chart after each part, so one part can be repeated, or the pages rewritten, without the rest.
"""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import race
import sweep
from families import tiny
from harness import page
from harness.chart import chart
from harness.floor import FLOORS
from harness.import_time import import_seconds
from harness.measurements import Measurements
from harness.patterns import matches
from harness.records import Effort, Workload
from harness.rounds import libraries_of, run_rounds
from harness.standings import Results, results_of

PARTS = ("race", "one-thread", "sweep", "tiny", "import")
# With no second thread to wake or wait for, times are steadier.
ONE_THREAD_EFFORT = replace(race.EFFORT, rounds=3, warm_up_seconds=0.01, measure_seconds=0.04)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--measure",
        nargs="*",
        choices=PARTS,
        default=PARTS,
        metavar="PART",
        help=f"any of {', '.join(PARTS)} (default: all); with none, only rewrite the pages",
    )
    parser.add_argument("--seed", type=int, default=0, help="of the sweep (default: 0)")
    parser.add_argument(
        "--only", nargs="+", default=["*"], metavar="PATTERN", help="a trial on a few rows"
    )
    parser.add_argument(
        "--docs",
        type=Path,
        default=Path(__file__).parents[1] / "docs",
        help="the folder that holds the pages and figures/",
    )
    return parser.parse_args()


def measure(part: str, patterns: list[str], seed: int) -> Results:
    if part == "race":
        return run(race.select(patterns), 2, race.EFFORT, floors=list(FLOORS))
    if part == "one-thread":
        return run(race.select(patterns), 1, ONE_THREAD_EFFORT)
    if part == "sweep":
        return replace(run(sweep.select(seed, patterns), 2, sweep.EFFORT), seed=seed)
    workloads = [workload for workload in tiny.WORKLOADS if matches(workload.name, patterns)]
    return run(workloads, 2, replace(sweep.EFFORT, close_rounds=0))


def run(
    workloads: Sequence[Workload], threads: int, effort: Effort, floors: Sequence[str] = ()
) -> Results:
    outcome = run_rounds(workloads, [*libraries_of(workloads), *floors], threads, effort)
    return results_of(workloads, outcome, threads)


def main() -> None:
    arguments = parse_arguments()
    saved = arguments.docs / "figures" / "performance.json"
    measurements = Measurements.load(saved) if saved.exists() else Measurements()

    def write() -> None:
        measurements.save(saved)
        saved.with_suffix(".svg").write_text(chart(measurements))
        for path in (arguments.docs / name for name in page.NAMES):
            text = page.rewrite(path.read_text(encoding="utf-8"), measurements)
            path.write_text(text, encoding="utf-8")

    write()
    for part in arguments.measure:
        print(f"== {part}", file=sys.stderr)
        if part == "import":
            measurements.import_seconds = import_seconds()
        else:
            measurements.parts[part] = measure(part, arguments.only, arguments.seed)
        write()
    print(page.summary(measurements))
    if faults := [fault for part in measurements.parts.values() for fault in part.faults]:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
