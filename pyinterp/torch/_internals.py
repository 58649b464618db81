"""All that the bridge uses of PyTorch's private API. None of it has a public equivalent."""

from __future__ import annotations

from typing import Any

import torch

# A context in which an operator skips its Autograd kernel. `torch.library.register_autograd` would
# enter it for us, but offers no forward mode.
below_autograd = torch._C._AutoDispatchBelowAutograd

# Whether a `torch.func` transform is running. Only then is its slower form of Function needed.
is_transforming = torch._C._are_functorch_transforms_active


def is_asked_for(node: Any) -> bool:
    """Tell whether this backward pass uses what it sends to a node."""
    try:
        return bool(torch._C._will_engine_execute_node(node))
    except RuntimeError:  # It does not answer for a leaf that `autograd.grad` returns.
        return True


def traced_value(length: torch.SymInt) -> int | None:
    """Return a symbol's value in this trace, with no guard on it; None if it depends on data."""
    value: int | None = length.node.hint
    return value
