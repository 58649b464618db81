"""A signal handler runs during a long call, and stops it by raising."""

import pytest
from support.processes import in_fresh_process


def events_of_an_endless_call(name):
    """Each call would take minutes, so a test that is not interrupted ends as a hang."""
    import signal

    import numpy as np

    import pyinterp

    def ones(*shape):
        return np.broadcast_to(np.float32(1), shape)

    coords = np.broadcast_to(np.float32(4.5), (2**26, 4))
    wide = {"mode": "lanczos5"}
    calls = {
        "resize": lambda: pyinterp.resize(ones(2**14, 2**14, 2**12), (2**8, 2**8, 2**6), **wide),
        "sample": lambda: pyinterp.sample(np.ones((10,) * 4, "f4"), coords, **wide),
        "splat": lambda: pyinterp.splat(ones(2**26), coords, (10,) * 4, **wide),
        "convolution": lambda: pyinterp.conv_transpose2d(
            ones(1, 2**14, 512, 512), ones(2**14, 64, 9, 9)
        ),
    }
    x = np.random.default_rng(0).random((900, 700), np.float32)
    expected = pyinterp.resize(x, (1300, 500), mode="cubic")
    events = []

    def resizes_right():
        return np.array_equal(pyinterp.resize(x, (1300, 500), mode="cubic"), expected)

    def handle(*_):
        events.append(resizes_right())
        if len(events) == 2:
            raise KeyboardInterrupt
        signal.setitimer(signal.ITIMER_REAL, 0.01)

    signal.signal(signal.SIGALRM, handle)
    signal.setitimer(signal.ITIMER_REAL, 0.3)
    try:
        calls[name]()
    except KeyboardInterrupt:
        events.append("interrupted")
    return [*events, resizes_right()]


@pytest.mark.parametrize("threads", ["1", "3"])
@pytest.mark.parametrize("name", ["resize", "sample", "splat", "convolution"])
def test_a_handler_may_call_the_library_and_may_stop_the_call(name, threads):
    events = in_fresh_process(events_of_an_endless_call, name, OMP_NUM_THREADS=threads)
    assert events == [True, True, "interrupted", True]
