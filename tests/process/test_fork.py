"""A forked child can resize, whatever its parent's threads were doing."""

import importlib.util
import os

import pytest
from support.processes import in_fresh_process

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork on this system")


def exit_codes_of_children(scenario):
    import os
    import signal
    import threading

    import numpy as np

    import pyinterp

    x = np.random.default_rng(0).random((1000, 1200), np.float32)

    def resize(rows=700):
        return pyinterp.resize(x, (rows, 1500), mode="cubic")

    def fork(generations=1):
        pid = os.fork()
        if pid:
            return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        code = 1
        try:
            signal.alarm(20)  # A deadlocked child dies instead of outliving the test.
            pyinterp.set_num_threads(3)
            if np.array_equal(resize(), expected):
                code = fork(generations - 1) if generations > 1 else 0
        finally:
            os._exit(code)

    def keep_busy():
        rows = 0
        while not done.is_set():
            rows += 1
            resize(1 + rows % 300)

    if scenario == "after_torch":
        import torch

        pyinterp.set_num_threads(1)
        expected = resize()
        torch.set_num_threads(3)
        torch.ones(2000, 2000).exp()
        return [fork()]

    pyinterp.set_num_threads(3)
    expected = resize()
    if scenario == "during_calls":
        done = threading.Event()
        busy = threading.Thread(target=keep_busy)
        busy.start()
        codes = [fork() for _ in range(5)]
        done.set()
        busy.join()
    else:
        codes = [fork(2 if scenario == "grandchild" else 1)]
    assert np.array_equal(resize(), expected)
    return codes


def test_a_child_repeats_its_parents_large_resize():
    assert in_fresh_process(exit_codes_of_children, "child") == [0]


def test_a_child_that_resized_can_fork_in_turn():
    assert in_fresh_process(exit_codes_of_children, "grandchild") == [0]


def test_a_child_forked_while_another_thread_resizes_can_resize():
    assert in_fresh_process(exit_codes_of_children, "during_calls") == [0] * 5


@pytest.mark.skipif(importlib.util.find_spec("torch") is None, reason="no PyTorch")
def test_a_child_can_resize_when_only_pytorch_had_started_threads():
    assert in_fresh_process(exit_codes_of_children, "after_torch") == [0]
