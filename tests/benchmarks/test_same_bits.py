"""The sweep that compares two builds, on a few of its calls."""

import json
import subprocess
import sys

import numpy as np
import pytest
import same_bits

pytest.importorskip("dask")
digest = pytest.importorskip("bits.results", reason="no ml_dtypes").digest


def run(*arguments):
    command = [sys.executable, same_bits.__file__, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_second_process_differs_only_where_the_record_was_changed(tmp_path):
    file = tmp_path / "bits.json"
    assert run("record", file, "--share", 0.02).returncode == 0
    record = json.loads(file.read_text())
    results = record["results"]
    assert sum("error" in result for result in results.values()) < 0.05 * len(results)
    name = next(name for name in results if name.startswith("warp") and "values" in results[name])
    results[name]["values"] = "0"
    file.write_text(json.dumps(record))

    compared = run("compare", file)
    assert compared.returncode == 1
    assert name.partition(":")[0] in compared.stdout
    assert f"\n1 of {len(results)} results" in compared.stdout


def test_a_digest_tells_all_but_one_nan_from_another():
    x = np.array([[0.0, 1.0], [np.nan, 3.0]])
    assert digest(x) == digest(np.where(np.isnan(x), -np.nan, x))
    others = [
        np.where(x == 0, -0.0, x),
        np.asfortranarray(x),
        x.astype(">f8"),
        x.ravel(),
        np.ma.MaskedArray(x),
        np.ma.MaskedArray(x, fill_value=1),
        np.ma.masked_invalid(x),
    ]
    assert len({json.dumps(digest(array)) for array in [x, *others]}) == 1 + len(others)
