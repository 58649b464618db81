"""Fresh processes, so that no measurement inherits a thread pool or a heap from another."""

import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")


def configure_children(threads: int) -> None:
    """Set the variables that libraries read once, as they load."""
    for runtime in ("OMP", "OPENBLAS", "MKL", "RAYON"):
        os.environ[f"{runtime}_NUM_THREADS"] = str(threads)
    # These override OpenBLAS's own choice of kernels.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)


def in_fresh_process(function: Callable[..., Result], *arguments: Any) -> Result:
    """Call `function` in a new interpreter, which has exited by the time this returns."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()
