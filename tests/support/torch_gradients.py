"""Arrays under PyTorch's autograd. Importing this skips the tests where there is no PyTorch."""

import pytest

from .dtypes import random_array

torch = pytest.importorskip("torch", reason="no PyTorch")


def leaves(arrays, chosen=None, *, device="cpu"):
    """Copy arrays to tensors. All require a gradient, or those whose positions are `chosen`."""
    return [
        torch.tensor(x, device=device, requires_grad=chosen is None or k in chosen)
        for k, x in enumerate(arrays)
    ]


def from_torch(function, arrays, rng):
    """PyTorch's output, a random gradient for it, and the gradients that PyTorch sends back."""
    tensors = leaves(arrays)
    y = function(*tensors)
    dy = random_array(rng, tuple(y.shape), arrays[0].dtype)
    y.backward(torch.tensor(dy))
    return y.detach().numpy(), dy, [tensor.grad.numpy() for tensor in tensors]
