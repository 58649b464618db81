"""The floor: a plain copy that reads and writes as many bytes as the workload does."""

from collections.abc import Iterator

import numpy as np

from .records import Form

FLOOR = "copy"


def copy_forms(bytes_moved: int, threads: int) -> Iterator[Form]:
    # PyTorch's copy runs on an OpenMP team. Python's threads take longer to wake than the
    # smaller copies last.
    import torch

    torch.set_num_threads(threads)
    source = np.ones(bytes_moved // 2 // 4, np.float32)
    destination = np.ones_like(source)
    yield Form("one thread", lambda: np.copyto(destination, source))
    source_tensor, destination_tensor = torch.from_numpy(source), torch.from_numpy(destination)
    yield Form("all threads", lambda: destination_tensor.copy_(source_tensor))
