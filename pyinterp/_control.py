"""Threads, instruction sets and devices."""

from __future__ import annotations

from typing import TypedDict

from ._core import native
from .ops.arguments import integer

__version__ = native.VERSION

native.current_isa()  # A wrong PYINTERP_ISA fails here, at import.


class Info(TypedDict):
    version: str
    isa: str
    available_isas: list[str]
    threads: int
    openmp: bool
    devices: list[str]


def set_num_threads(n: int) -> None:
    """Set how many threads later calls may use, from any thread. Results do not depend on it.

    Parameters
    ----------
    n
        From 1 to 1024. Other libraries that use OpenMP are not affected.

    Examples
    --------
    >>> before = get_num_threads()
    >>> set_num_threads(1)
    >>> get_num_threads()
    1
    >>> set_num_threads(before)
    """
    count = integer("n", n)
    if not 1 <= count <= native.MAX_THREADS:
        raise ValueError(f"n must be from 1 to {native.MAX_THREADS} threads, not {count}")
    native.set_num_threads(count)


def get_num_threads() -> int:
    """Return how many threads a large call would use now.

    Until `set_num_threads` is called, that is `OMP_NUM_THREADS`, or else the number of CPUs that
    the process may run on. threadpoolctl, in the calling thread, can lower either.

    Examples
    --------
    >>> get_num_threads() >= 1
    True
    """
    return native.num_threads()


def devices() -> list[str]:
    """Return the names of the devices that operations can run on.

    Examples
    --------
    >>> devices()[0]
    'cpu'
    """
    return ["cpu"]


def info() -> Info:
    """Return the version, instruction sets, threads and devices, as a dict.

    Examples
    --------
    >>> info()["isa"] in info()["available_isas"]
    True
    """
    return {
        "version": __version__,
        "isa": native.current_isa(),
        "available_isas": native.available_isas(),
        "threads": get_num_threads(),
        "openmp": native.has_openmp(),
        "devices": devices(),
    }
