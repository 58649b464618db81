"""Views between PyTorch's tensors and our arrays. Nothing here copies."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
import torch

from .._bridge.settings import dtype_named
from .._device import DeviceArray, as_array
from ..ops import arrays


@functools.cache
def numpy_dtype(dtype: torch.dtype) -> np.dtype[Any]:
    name = str(dtype).removeprefix("torch.")
    if name not in arrays.DTYPES:
        raise TypeError(f"a dtype must be one of {', '.join(arrays.DTYPES)}, not {dtype}")
    return dtype_named(name)


@functools.cache
def torch_dtype(dtype: np.dtype[Any]) -> torch.dtype:
    return getattr(torch, dtype.name)


class _HostMemory:
    """`Tensor.numpy` would forbid resizing the tensor's storage ever after."""

    __slots__ = ("__array_interface__", "_tensor")

    def __init__(self, tensor: torch.Tensor, dtype: np.dtype[Any]) -> None:
        self._tensor = tensor
        is_packed = tensor.is_contiguous()
        self.__array_interface__ = {
            "version": 3,
            "data": (tensor.data_ptr(), False),
            "shape": tensor.shape,
            "strides": None if is_packed else tuple([n * dtype.itemsize for n in tensor.stride()]),
            "typestr": dtype.str,
        }


def view_of(tensor: torch.Tensor) -> Any:
    """On a GPU, which must be the current one, this makes our stream wait for the current one."""
    dtype = numpy_dtype(tensor.dtype)
    if tensor.layout is not torch.strided:
        raise TypeError(f"a tensor has the layout {tensor.layout}; pass tensor.to_dense()")
    if tensor.is_cpu:
        array = np.asarray(_HostMemory(tensor, dtype))
        return array if array.dtype is dtype else array.view(dtype)
    if not tensor.is_cuda:
        raise TypeError(f"a tensor is on {tensor.device}, but only cpu and cuda are supported")
    return as_array(tensor.detach())


def tensor_of(array: Any) -> torch.Tensor:
    """On a GPU, this makes the current stream wait for ours."""
    if type(array) is DeviceArray:
        return torch.from_dlpack(array)
    if array.dtype.kind == "V":
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)
