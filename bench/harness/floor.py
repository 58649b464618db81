"""The floor: the slower of a copy of a workload's bytes and a matrix product of its FLOPs."""

from collections.abc import Iterator

import numpy as np

from .records import Form, Workload

# Large enough for a matrix product to reach its full speed.
MATRIX_SIDE = 1536


def copy_forms(workload: Workload, threads: int) -> Iterator[Form]:
    # PyTorch's copy runs on an OpenMP team. Python's threads take longer to wake than the
    # smaller copies last.
    import torch

    torch.set_num_threads(threads)
    source = np.ones(workload.bytes_moved // 2 // 4, np.float32)
    destination = np.ones_like(source)
    yield Form("one thread", lambda: np.copyto(destination, source))
    source_tensor, destination_tensor = torch.from_numpy(source), torch.from_numpy(destination)
    yield Form("all threads", lambda: destination_tensor.copy_(source_tensor))


def product_forms(workload: Workload, threads: int) -> Iterator[Form]:
    """NumPy's BLAS takes its thread count from the environment."""
    if workload.flops:
        left, right, product = np.ones((3, MATRIX_SIDE, MATRIX_SIDE), np.float32)
        share = workload.flops / (2 * MATRIX_SIDE**3)
        yield Form("NumPy", lambda: np.matmul(left, right, out=product), share=share)


# They take their turns as libraries do.
FLOORS = {"copy": copy_forms, "matrix product": product_forms}
