"""Lazy positions in a Dask array: `max_displacement`, and the inputs that need it."""

import numpy as np
import pytest
from support.refusals import assert_mentions, refusals

da = pytest.importorskip("dask.array", reason="no Dask")

from support.chunked_problems import Store, assert_same_to_rounding, check, random_warp  # noqa: E402

import pyinterp  # noqa: E402
import pyinterp.dask  # noqa: E402

X = da.ones((16, 16), chunks=4)
FIELD = da.full((16, 16, 2), 0.25, chunks=4)


def test_random_warps_match_with_the_tightest_limit():
    problems = (random_warp(np.random.default_rng(seed)) for seed in range(1000, 1150))
    displaced = [problem for problem in problems if "displacement" in problem.options]
    assert len(displaced) > 30
    for problem in displaced:
        field = problem.options["displacement"]
        field[np.isinf(field)] = np.nan
        limits = np.nan_to_num(abs(field)).reshape(-1, field.shape[-1]).max(0).tolist()
        problem.lazy_options.update(displacement=da.from_array(field), max_displacement=limits)
        check(problem)


def test_a_chain_of_limited_warps_computes_each_chunk_once(rng):
    x, field = rng.uniform(0, 100, (16, 16)), rng.uniform(-2, 2, (16, 16, 2))
    store = Store(x, (4, 4))
    lazy = da.from_array(store, 4, name=False)
    lazy, expected = lazy - lazy.mean(), x - x.mean()
    for _ in range(3):
        lazy = pyinterp.dask.warp(lazy, displacement=da.from_array(field, 4), max_displacement=2)
        expected = pyinterp.warp(expected, displacement=field)
    assert_same_to_rounding(lazy.compute(), expected)
    assert len(store.reads) == 16


@pytest.mark.parametrize("x", [X, np.ones((16, 16))], ids=["dask", "store"])
@pytest.mark.parametrize("wrap", [np.asarray, da.from_array], ids=["at_hand", "lazy"])
@pytest.mark.parametrize("offset", [-1.5, np.inf])
def test_an_offset_beyond_the_limit_raises(x, wrap, offset):
    field = np.zeros((16, 16, 2))
    field[3, 4:6, 1] = np.nan, offset
    with pytest.raises(ValueError, match=rf"1\] has an offset of size {abs(offset)}.* up to 1.0"):
        pyinterp.dask.warp(x, displacement=wrap(field), max_displacement=(2, 1)).compute()


@refusals(
    ({"max_displacement": -1}, ValueError, "max_displacement", "-1", "negative"),
    ({"max_displacement": np.inf}, ValueError, "max_displacement", "finite"),
    ({"max_displacement": (1, 2, 3)}, ValueError, "max_displacement", "3 entries"),
    ({"max_displacement": "far"}, TypeError, "max_displacement", "'far'"),
    ({"max_displacement": 1, "displacement": None}, ValueError, "needs a displacement"),
)
def test_a_bad_limit_raises_at_once(options, error, words):
    with pytest.raises(error) as caught:
        pyinterp.dask.warp(X, **{"displacement": FIELD, **options})
    assert_mentions(caught, words)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: X - X.mean(), "share some work"),
        (lambda: da.ones((100, 16, 16), chunks=(1, 16, 16)).sum(0), "made of 100 others"),
        (lambda: pyinterp.dask.warp(X, displacement=FIELD), "already do so"),
    ],
    ids=["shared", "reduced", "chained"],
)
def test_an_input_that_is_costly_to_recompute_is_refused_until_persisted(make, reason):
    x = make()
    with pytest.raises(ValueError, match=reason) as caught:
        pyinterp.dask.warp(x, displacement=FIELD)
    assert_mentions(caught, ("max_displacement", "persist", "to_zarr", "displacement in memory"))
    with pytest.raises(ValueError, match=f"{reason}.*; pass x.persist.*coords in memory"):
        pyinterp.dask.sample(x, FIELD)
    x = x.persist()
    lazy = pyinterp.dask.sample(x * 2, FIELD[0, :1])
    assert_same_to_rounding(lazy.compute(), pyinterp.sample(x.compute() * 2, [[0.25, 0.25]]))


def test_a_horizon_does_not_recompute_a_costly_input(rng):
    x, matrix = rng.uniform(0, 100, (16, 16)), [[1, 0, 0], [0, 1, 0], [-0.11, 0, 1]]
    store = Store(x, (4, 4))
    lazy = da.from_array(store, 4, name=False)
    lazy = lazy - lazy.mean()
    actual = pyinterp.dask.warp(lazy, matrix, boundary="wrap").compute()
    assert_same_to_rounding(actual, pyinterp.warp(x - x.mean(), matrix, boundary="wrap"))
    assert len(store.reads) == 16
    with pytest.raises(ValueError, match="near the horizon"):
        pyinterp.dask.warp(lazy, matrix, displacement=FIELD, max_displacement=1)
