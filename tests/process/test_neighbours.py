"""Threads leave the cores to others between calls, and use OpenMP's team where that has them."""

import importlib.util
import sys

import pytest
from support.processes import in_fresh_process

import pyinterp

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="threads are read from /proc")
needs_openmp = pytest.mark.skipif(not pyinterp.info()["openmp"], reason="built without OpenMP")


def cpu_seconds_between_calls(calls):
    import time

    import numpy as np

    import pyinterp

    x, used = np.ones((512, 512, 3), np.uint8), 0
    for _ in range(calls):
        pyinterp.resize(x, (224, 224), axes=(0, 1))
        before = time.process_time()
        time.sleep(0.005)
        used += time.process_time() - before
    return used / calls


def threads_left_by_callers(callers):
    import os
    import threading

    import numpy as np

    import pyinterp

    x, counts = np.ones((512, 512), np.float32), []
    have_called = threading.Barrier(callers, lambda: counts.append(os.listdir("/proc/self/task")))
    turn = threading.Lock()

    def call():
        with turn:
            pyinterp.resize(x, scale=1.5)
        have_called.wait()

    before = len(os.listdir("/proc/self/task"))
    threads = [threading.Thread(target=call) for _ in range(callers)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return len(counts[0]) - before - callers


def cpus_of_caller_and_worker():
    import os

    import numpy as np

    import pyinterp

    before = set(os.listdir("/proc/self/task"))
    pyinterp.resize(np.ones((512, 512), np.float32), scale=1.5)
    (worker,) = set(os.listdir("/proc/self/task")) - before
    return [sorted(os.sched_getaffinity(int(thread))) for thread in (0, worker)]


def results_as_pytorchs_team_comes_and_goes():
    """Each stage goes on until the calls are where they should be, so a fault ends as a hang."""
    import os
    import time
    from pathlib import Path

    import numpy as np
    import torch
    from threadpoolctl import threadpool_info

    import pyinterp

    x = torch.rand(16, 96, 96, generator=torch.Generator().manual_seed(0))
    pyinterp.resize([1.0], 2)
    if [pool["user_api"] for pool in threadpool_info()].count("openmp") > 1:
        return None
    x.exp()
    before = set(os.listdir("/proc/self/task"))
    expected = pyinterp.resize(x.numpy(), scale=1.5)
    threads = set(os.listdir("/proc/self/task"))
    (worker,) = threads - before
    are_right = set()

    def wakes_our_worker(between_calls):
        stats = Path(f"/proc/self/task/{worker}/status")
        switches = stats.read_text().partition("voluntary")[2]
        for _ in range(10):
            between_calls()
            are_right.add(np.array_equal(pyinterp.resize(x.numpy(), scale=1.5), expected))
        return stats.read_text().partition("voluntary")[2] != switches

    while wakes_our_worker(x.exp):
        pass
    while not wakes_our_worker(lambda: time.sleep(0.001)):
        pass
    return [*are_right, set(os.listdir("/proc/self/task")) == threads, torch.get_num_threads()]


def test_workers_sleep_between_calls():
    variables = {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}
    assert in_fresh_process(cpu_seconds_between_calls, 50, **variables) < 0.2 * 0.005


def test_python_threads_share_the_workers():
    assert in_fresh_process(threads_left_by_callers, 5, OMP_NUM_THREADS="3") == 2


@needs_openmp
@pytest.mark.skipif(pyinterp.get_num_threads() < 2, reason="one CPU")
def test_threads_are_bound_as_openmp_is_told():
    variables = {"OMP_NUM_THREADS": "2", "OMP_PROC_BIND": "true", "OMP_PLACES": "threads"}
    caller, worker = in_fresh_process(cpus_of_caller_and_worker, **variables)
    assert len(caller) == len(worker) == 1
    assert caller != worker


@needs_openmp
@pytest.mark.skipif(pyinterp.get_num_threads() < 2, reason="one CPU")
@pytest.mark.skipif(importlib.util.find_spec("torch") is None, reason="no PyTorch")
def test_calls_move_to_pytorchs_team_while_it_spins_and_leave_it_as_it_was():
    pytest.importorskip("threadpoolctl", reason="no threadpoolctl")
    results = in_fresh_process(results_as_pytorchs_team_comes_and_goes, OMP_NUM_THREADS="2")
    if results is None:
        pytest.skip("PyTorch has another OpenMP runtime")
    assert results == [True, True, 2]
