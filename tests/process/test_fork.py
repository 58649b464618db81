"""A forked child can call the library, whatever its parent's threads were doing."""

import importlib.util
import os

import pytest
from support.processes import in_fresh_process

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork on this system")


def exit_codes_of_children(scenario):
    import numpy as np
    from support.processes import exit_code_of_child

    import pyinterp

    x = np.random.default_rng(0).random((1000, 1200), np.float32)

    def resize():
        return pyinterp.resize(x, (700, 1500), mode="cubic")

    def fork(generations=1):
        def resizes_right():
            pyinterp.set_num_threads(3)
            is_right = np.array_equal(resize(), expected)
            return is_right and (generations == 1 or fork(generations - 1) == 0)

        return exit_code_of_child(resizes_right)

    if scenario == "after_torch":
        import torch

        pyinterp.set_num_threads(1)
        expected = resize()
        torch.set_num_threads(3)
        torch.ones(2000, 2000).exp()
        return [fork()]

    pyinterp.set_num_threads(3)
    expected = resize()
    codes = [fork(2 if scenario == "grandchild" else 1)]
    assert np.array_equal(resize(), expected)
    return codes


def exit_codes_of_children_forked_during_calls(forks):
    import itertools
    import threading
    import time

    from support.engine_calls import checksum, engine_calls
    from support.processes import exit_code_of_child

    calls = list(engine_calls().values())
    expected = [checksum(call()) for call in calls]
    done, codes = threading.Event(), []

    def are_right():
        return [checksum(call()) for call in calls] == expected

    def keep_busy(first_length):
        for length in itertools.cycle(range(first_length, first_length + 50)):
            for call in engine_calls(length).values():
                if done.is_set():
                    return
                call()

    threads = [threading.Thread(target=keep_busy, args=[length]) for length in (100, 200)]
    for thread in threads:
        thread.start()
    for number in range(forks):
        time.sleep(0.001 * (number % 7))
        codes.append(exit_code_of_child(are_right))
    done.set()
    for thread in threads:
        thread.join()
    assert are_right()
    return codes


def exit_code_of_a_child_forked_during_a_first_use():
    import sys
    import threading
    import time

    from support.processes import exit_code_of_child

    import pyinterp

    is_loading = threading.Event()

    def linger(event, arguments):
        if event == "import" and arguments[0] == "pyinterp.autograd.tape":
            is_loading.set()
            time.sleep(0.2)

    sys.addaudithook(linger)
    threading.Thread(target=lambda: pyinterp.resize).start()
    is_loading.wait()
    return exit_code_of_child(lambda: pyinterp.resize([1.0], 2).tolist() == [1, 1])


def test_a_child_repeats_its_parents_large_resize():
    assert in_fresh_process(exit_codes_of_children, "child") == [0]


@pytest.mark.parametrize("policy", ["passive", "active"])
def test_a_child_that_resized_can_fork_in_turn(policy):
    assert in_fresh_process(exit_codes_of_children, "grandchild", OMP_WAIT_POLICY=policy) == [0]


@pytest.mark.parametrize("forks", [5, pytest.param(200, marks=pytest.mark.full_size)])
def test_a_child_forked_while_other_threads_are_in_kernels_can_use_every_engine(forks):
    codes = in_fresh_process(exit_codes_of_children_forked_during_calls, forks, OMP_NUM_THREADS="3")
    assert codes == [0] * forks


def test_a_child_forked_while_another_thread_loads_an_operation_can_use_it():
    assert in_fresh_process(exit_code_of_a_child_forked_during_a_first_use) == 0


@pytest.mark.skipif(importlib.util.find_spec("torch") is None, reason="no PyTorch")
def test_a_child_can_resize_when_only_pytorch_had_started_threads():
    assert in_fresh_process(exit_codes_of_children, "after_torch") == [0]
