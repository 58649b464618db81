"""Python threads can call at once, and run while a call is in progress."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.checks import assert_same_bits
from support.dtypes import random_array
from support.engine_calls import checksum, engine_calls

import pyinterp


def test_concurrent_calls_give_the_bits_of_serial_ones(rng):
    x = random_array(rng, (300, 400), "float32")

    def forward_and_backward(job):
        # Sizes recur, so that threads share plans as well as build them.
        size = (100 + 7 * (job % 60), 500 - 5 * (job % 60))
        y, pullback = pyinterp.vjp(lambda x: pyinterp.resize(x, size, mode="cubic"), x)
        return y, *pullback(y)

    jobs = rng.permutation(120).tolist()
    with ThreadPoolExecutor(16) as pool:
        results = list(pool.map(forward_and_backward, jobs))
    for job, result in zip(jobs, results, strict=True):
        for actual, expected in zip(result, forward_and_backward(job), strict=True):
            assert_same_bits(actual, expected)


@pytest.mark.parametrize("rounds", [1, pytest.param(20, marks=pytest.mark.full_size)])
def test_sixteen_threads_may_be_in_any_engines_at_once(rounds, set_threads, rng):
    set_threads(2)
    calls = [call for length in (150, 200) for call in engine_calls(length).values()]
    start = threading.Barrier(16)

    def run(order):
        start.wait()
        return {(index, checksum(calls[index]())) for index in order}

    orders = [rng.integers(len(calls), size=6 * rounds) for _ in range(16)]
    with ThreadPoolExecutor(16) as pool:
        results = set().union(*pool.map(run, orders))
    assert results == {(index, checksum(call())) for index, call in enumerate(calls)}


def test_another_thread_runs_during_a_call(set_threads):
    set_threads(1)
    x = np.ones((1000, 1000), np.float32)
    pyinterp.resize(x, (900, 900), mode="lanczos5")
    go, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.set())
    other.start()
    interval = sys.getswitchinterval()
    # With no forced switches, the other thread gets the GIL only if a call gives it up.
    sys.setswitchinterval(1000)
    try:
        go.set()
        for _ in range(200):
            pyinterp.resize(x, (900, 900), mode="lanczos5")
            if ran.is_set():
                break
        assert ran.is_set()
    finally:
        sys.setswitchinterval(interval)
        other.join()
