"""The performance pages show the measurements that are saved beside them."""

from dataclasses import replace
from pathlib import Path

from harness import page
from harness.chart import chart
from harness.measurements import Measurements

DOCS = Path(__file__).parents[2] / "docs"
SAVED = DOCS / "figures" / "performance.json"
PAGES = "".join((DOCS / name).read_text(encoding="utf-8") for name in page.NAMES)


def test_the_pages_and_the_chart_are_current():
    measurements, advice = Measurements.load(SAVED), "run bench/performance.py --measure"
    assert page.rewrite(PAGES, measurements) == PAGES, advice
    assert chart(measurements) == SAVED.with_suffix(".svg").read_text(), advice


def test_the_saved_measurements_are_not_those_of_a_trial():
    measurements = Measurements.load(SAVED)
    assert (len(measurements.targeted), len(measurements.standings("sweep"))) == (34, 200)


def test_rewriting_keeps_the_prose_and_none_of_the_old_figures():
    blank = page.rewrite(PAGES, Measurements())
    assert "| resize-decoder " not in blank
    assert page.rewrite(blank, Measurements.load(SAVED)) == PAGES


def test_every_loss_of_the_sweep_is_listed():
    measurements = Measurements.load(SAVED)
    rows = measurements.standings("sweep")
    rows[:] = [
        replace(row, ours=1, theirs=0.99 if index % 2 else 1.01) for index, row in enumerate(rows)
    ]
    text = page.losses(measurements)
    assert [row for row in rows if f"| {row.name} " in text] == rows[1::2]
