"""The same call, made of each library."""

from collections.abc import Iterator

from harness.records import Form

from .job import SplineJob


def ours(job: SplineJob, threads: int) -> Iterator[Form]:
    import pyinterp

    pyinterp.set_num_threads(threads)
    yield Form(job.function, job.call(pyinterp.ndimage))


def scipy(job: SplineJob, threads: int) -> Iterator[Form]:
    """It has no threads."""
    from scipy import ndimage

    yield Form(job.function, job.call(ndimage))
