"""ONNX Runtime, with the session built beforehand."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from harness.records import Array


def session_call(
    nodes: Sequence[Any],
    inputs: Mapping[str, Array],
    output_shape: tuple[int, ...],
    opset: int,
    threads: int,
    constants: Sequence[Any] = (),
) -> Callable[[], Array]:
    """A call that runs `nodes`, which read `x` among their `inputs` and write `y` in its dtype."""
    import onnxruntime
    from onnx import helper

    types = {name: helper.np_dtype_to_tensor_dtype(array.dtype) for name, array in inputs.items()}
    graph = helper.make_graph(
        nodes,
        "race",
        [helper.make_tensor_value_info(name, types[name], inputs[name].shape) for name in inputs],
        [helper.make_tensor_value_info("y", types["x"], output_shape)],
        constants,
    )
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", opset)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    return lambda: session.run(["y"], inputs)[0]
