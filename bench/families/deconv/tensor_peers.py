"""The peers that run a transposed convolution."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from harness.records import Array, Form

from ..arrays import channels_last
from ..onnx_session import session_call
from ..torch_dtypes import through_float32
from .job import DeconvJob


def pytorch(job: DeconvJob, threads: int) -> Iterator[Form]:
    for name, store, convolve in _pytorch_setups(job, threads):
        x, *parameters = job.inputs()
        yield Form(name, partial(_stored_call, store, convolve, x, *map(store, parameters)))


def pytorch_pullback(job: DeconvJob, threads: int) -> Iterator[Form]:
    import torch

    for name, store, convolve in _pytorch_setups(job, threads):
        inputs = [store(array).requires_grad_() for array in job.inputs()]
        pull_back = partial(torch.autograd.grad, convolve(*inputs), inputs, retain_graph=True)
        call = partial(_stored_call, store, pull_back, job.output_gradient())
        yield Form(name, call, job.join_gradients)


def _stored_call(
    store: Callable[[Array], Any], function: Callable[..., Any], data: Array, *others: Any
) -> Any:
    return function(store(data), *others)


def onnx_runtime(job: DeconvJob, threads: int) -> Iterator[Form]:
    from onnx import helper, numpy_helper

    if job.dtype == "float64":
        return
    x, *parameters = job.inputs()
    # As constants they are packed once, when the session is built.
    constants = [*map(numpy_helper.from_array, parameters, ["weight", "bias"])]
    nodes, planes = [], "x"
    if job.channels_last:
        # ConvTranspose takes planes only, and its result may stay in planes.
        x, planes = channels_last(x), "planes"
        to_planes = [0, job.rank + 1, *range(1, job.rank + 1)]
        nodes.append(helper.make_node("Transpose", ["x"], [planes], perm=to_planes))
    nodes.append(
        helper.make_node(
            "ConvTranspose",
            [planes, *(constant.name for constant in constants)],
            ["y"],
            strides=[job.stride] * job.rank,
            pads=[job.padding] * 2 * job.rank,
            output_padding=[job.output_padding] * job.rank,
            dilations=[job.dilation] * job.rank,
            group=job.groups,
        )
    )
    call = session_call(nodes, {"x": x}, job.output_shape, 20, threads, constants)
    yield Form("ConvTranspose", call)


def _pytorch_setups(
    job: DeconvJob, threads: int
) -> Iterator[tuple[str, Callable[[Array], Any], Callable[..., Any]]]:
    """Each backend and memory order: its name, a function that makes tensors, and the operation.

    The backend stays selected until the next setup is asked for. Weights are reordered beforehand.
    The data comes in the job's order, as it does to us, so a form in the other pays for the copy.
    """
    import torch

    def in_planes(array: Array) -> Any:
        return torch.from_numpy(array).contiguous()

    def interleaved(array: Array) -> Any:
        tensor = torch.from_numpy(array)
        return tensor if array.ndim == 1 else tensor.movedim(1, -1).contiguous().movedim(-1, 1)

    def signals_as_rows(x: Any, weight: Any, *bias: Any) -> Any:
        # conv_transpose1d copies its input to planes.
        rows = (x[:, :, None], weight[:, :, None], *bias)
        return torch.conv_transpose2d(*rows, **row_options).squeeze(2)

    neutral = {"stride": 1, "padding": 0, "output_padding": 0, "dilation": 1}
    row_options = job.options | {name: (neutral[name], job.options[name]) for name in neutral}
    torch.set_num_threads(threads)
    convolve = partial(getattr(torch, job.function_name), **job.options)
    convolve_interleaved = signals_as_rows if job.rank == 1 else convolve
    if job.dtype == "float16" and not torch.ops.mkldnn._is_mkldnn_fp16_supported():
        # Without instructions for halves, its own loops are many times slower than converting.
        convolve, convolve_interleaved = map(through_float32, (convolve, convolve_interleaved))
    for backend in ["native"] if job.dtype == "float64" else ["oneDNN", "native"]:
        torch.backends.mkldnn.enabled = backend == "oneDNN"
        yield f"{backend}, contiguous", in_planes, convolve
        yield f"{backend}, channels last", interleaved, convolve_interleaved
    torch.backends.mkldnn.enabled = True
