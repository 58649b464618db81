"""How the threads treat their neighbours: other processes, and PyTorch's threads.

Each task resizes a 512x512x3 image. A process pool with a process for each core must be nearly as
fast as with one thread in each, and a call every 5 ms must leave the cores idle in between.
Where PyTorch is installed, a call straight after one of its operators is timed too.
"""

import argparse
import importlib.util
import multiprocessing
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from harness.processes import in_fresh_process
from harness.tables import describe_machine, markdown_table

import pyinterp

MOST_SLOWDOWN = 1.3
MOST_CORES = 0.2
PERIOD_SECONDS = 0.005

IMAGE = np.random.default_rng(0).integers(0, 256, (512, 512, 3), np.uint8)


def resize() -> None:
    pyinterp.resize(IMAGE, (224, 224), axes=(0, 1))


def resize_many(count: int) -> None:
    for _ in range(count):
        resize()


def pool_seconds(method: str, threads: int | None, calls_per_task: int, calls: int) -> float:
    """For each call, once the processes have started."""
    setting = (pyinterp.set_num_threads, (threads,)) if threads else ()
    context = multiprocessing.get_context(method)
    with ProcessPoolExecutor(pyinterp.get_num_threads(), context, *setting) as pool:
        list(pool.map(time.sleep, [0.2] * pyinterp.get_num_threads()))
        list(pool.map(resize_many, [10] * 10 * pyinterp.get_num_threads()))
        start = time.perf_counter()
        list(pool.map(resize_many, [calls_per_task] * (calls // calls_per_task)))
        return (time.perf_counter() - start) / calls


def busy_cores(calls: int) -> float:
    resize()
    time.sleep(0.3)  # NumPy's BLAS spins after it loads.
    start, used = time.perf_counter(), time.process_time()
    for number in range(1, calls + 1):
        resize()
        time.sleep(max(start + number * PERIOD_SECONDS - time.perf_counter(), 0))
    return (time.process_time() - used) / (time.perf_counter() - start)


def seconds_beside_pytorch(threads: int | None) -> float:
    """Of a call, while PyTorch's threads still spin."""
    import torch

    if threads:
        pyinterp.set_num_threads(threads)
    x, times = torch.rand(64, 96, 96), []
    for _ in range(600):
        image = x.exp().numpy()
        start = time.perf_counter()
        pyinterp.resize(image, (144, 144), axes=(1, 2), mode="cubic")
        times.append(time.perf_counter() - start)
    return statistics.mean(times[200:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="whose median counts")
    parser.add_argument("--calls", type=int, default=2000, help="in each round")
    arguments = parser.parse_args()
    resize()  # A forked child's parent has threads already.
    rows, slowest = [], 0.0
    for method in ("fork", "spawn"):
        for calls_per_task in (1, 50):
            rounds = [
                [pool_seconds(method, n, calls_per_task, arguments.calls) for n in (None, 1)]
                for _ in range(arguments.rounds)
            ]
            default, serial = map(statistics.median, zip(*rounds, strict=True))
            slowest = max(slowest, default / serial)
            figures = [f"{default * 1e3:.3f}", f"{serial * 1e3:.3f}", f"{default / serial:.2f}"]
            rows.append([method, str(calls_per_task), *figures])
    print(markdown_table(["Pool", "Calls a task", "Default, ms", "One thread, ms", "Ratio"], rows))
    cores = in_fresh_process(busy_cores, 200)
    print(f"\nA call every 5 ms keeps {cores:.2f} cores busy.")
    if importlib.util.find_spec("torch"):
        default, serial = (in_fresh_process(seconds_beside_pytorch, n) for n in (None, 1))
        print(f"Beside PyTorch, a call is {serial / default:.2f} times as fast as on one thread.")
    print(f"\n{describe_machine()}")
    if slowest > MOST_SLOWDOWN or cores > MOST_CORES:
        sys.exit(f"The limits are a ratio of {MOST_SLOWDOWN} and {MOST_CORES} cores")


if __name__ == "__main__":
    main()
