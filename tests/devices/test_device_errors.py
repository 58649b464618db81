"""What cannot run on a device says why, and never runs on the CPU instead."""

import os
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from support.operations import FIRST_CASES, for_each
from support.processes import in_fresh_process

import pyinterp
from pyinterp import to_device
from pyinterp._device import registry

ONES = np.ones((4, 4), np.float32)


def needs_backend(backend):
    is_built = os.path.exists(registry.library_path(backend))
    return pytest.mark.skipif(not is_built, reason=f"the {backend} backend was not built")


def error_of_moving_to(name):
    import pyinterp

    try:
        pyinterp.to_device([1.0], name)
    except RuntimeError as error:
        return str(error), pyinterp.devices()


@pytest.mark.parametrize("name", ["gpu", "cuda:", "cuda:-1", "sycl:x", "cpu:0", ""])
def test_a_name_that_is_no_devices_is_refused(name):
    with pytest.raises(ValueError, match="'cuda:N'"):
        to_device(ONES, name)


def test_a_name_must_be_a_string():
    with pytest.raises(TypeError, match="string"):
        to_device(ONES, 0)


@pytest.mark.parametrize("backend", ["cuda", "sycl"])
def test_a_backend_that_was_not_built_says_how_to_build_it(backend, tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "library_path", lambda backend: str(tmp_path / backend))
    assert pyinterp.devices() == ["cpu"]
    with pytest.raises(RuntimeError, match=f"without.*PYINTERP_{backend.upper()}=ON"):
        to_device(ONES, f"{backend}:99")


def test_a_backend_that_cannot_be_loaded_says_so(tmp_path, monkeypatch):
    (tmp_path / "cuda").write_text("not a library")
    monkeypatch.setattr(registry, "library_path", lambda backend: str(tmp_path / backend))
    assert pyinterp.devices() == ["cpu"]
    with pytest.raises(RuntimeError, match="cannot be loaded"):
        to_device(ONES, "cuda:99")


@needs_backend("cuda")
def test_cuda_with_no_driver_or_no_visible_gpu_says_so():
    message, names = in_fresh_process(error_of_moving_to, "cuda:0", CUDA_VISIBLE_DEVICES="")
    assert "there is no cuda device" in message
    assert "no NVIDIA driver" in message or "cudaErrorNoDevice" in message
    assert "cuda:0" not in names


@needs_backend("sycl")
def test_sycl_with_no_device_says_so():
    message, names = in_fresh_process(error_of_moving_to, "sycl:0", ONEAPI_DEVICE_SELECTOR="!*:*")
    assert "there is no sycl device" in message
    assert "sycl:0" not in names


def test_a_number_beyond_the_last_device_lists_those_there_are(accelerator):
    with pytest.raises(RuntimeError, match=f"no device .*:99.*{accelerator}"):
        to_device(ONES, accelerator.partition(":")[0] + ":99")


@pytest.mark.parametrize("dtype", ["complex64", "object", "U3", "M8[s]"])
def test_a_dtype_that_no_device_holds_is_refused(dtype, accelerator):
    with pytest.raises(TypeError, match=f"{accelerator} has no dtype"):
        to_device(np.zeros(2, dtype), accelerator)


@pytest.mark.parametrize("dtype", ["complex64", ">f4", "int64"])
@pytest.mark.parametrize(("operation", "argument"), [("resize", (3, 3)), ("warp", None)])
def test_a_result_in_a_dtype_that_the_device_lacks_is_refused(
    operation, argument, dtype, accelerator
):
    with pytest.raises(TypeError, match=r"no dtype|64-bit"):
        getattr(pyinterp, operation)(
            to_device(ONES, accelerator), argument, mode="cubic", dtype=dtype
        )


def test_a_device_without_float64_refuses_it(monkeypatch):
    lacking = SimpleNamespace(name="sycl:7", model="A small GPU", has_float64=False)
    monkeypatch.setitem(registry._opened, "sycl:7", lacking)
    with pytest.raises(TypeError, match=r"sycl:7 \(A small GPU\) has no dtype float64"):
        to_device(np.ones(2), "sycl:7")


@for_each([case for case in FIRST_CASES if len(case.operation.inputs) > 1])
def test_an_operation_refuses_mixed_devices(case, accelerator, rng):
    arrays = case.arrays(rng)
    for index, array in enumerate(arrays):
        # A matrix may stay on the host.
        names = [spec.name for spec in case.operation.inputs]
        if index > 0 or names[1:] != ["matrix"]:
            with pytest.raises(ValueError, match=f"different devices.*{accelerator}"):
                case.function_of([index], arrays)(to_device(array, accelerator))


def test_out_must_be_where_the_input_is(accelerator):
    for x, out in [
        (to_device(ONES, accelerator), ONES.copy()),
        (ONES, to_device(ONES, accelerator)),
    ]:
        with pytest.raises(ValueError, match="different devices"):
            pyinterp.resize(x, (4, 4), out=out)
        with pytest.raises(ValueError, match="different devices"):
            pyinterp.warp(x, out=out)


@pytest.mark.parametrize(
    "call",
    [np.add, np.matmul, lambda a, b: np.stack([a, b]), lambda a, b: np.exp(a, out=b)],
    ids=["add", "matmul", "stack", "out"],
)
def test_numpys_functions_refuse_mixed_devices(call, accelerator):
    pair = ONES.copy(), to_device(ONES, accelerator)
    for a, b in (pair, pair[::-1]):
        with pytest.raises(ValueError, match="different devices"):
            call(a, b)


def test_running_out_of_memory_is_an_error_that_the_device_survives(accelerator):
    x = to_device(ONES, accelerator)
    with pytest.raises(MemoryError, match=f"{accelerator} is out of memory"):
        np.broadcast_to(x, (2**42, 4, 4)) + 1
    with pytest.raises(MemoryError, match="out of memory"):
        pyinterp.resize(np.broadcast_to(x, (2**40, 4, 4)), (8, 8), axes=(1, 2))
    assert float(x.sum()) == 16


def test_memory_that_runs_out_by_degrees_comes_back(accelerator):
    x, held = to_device(np.uint8(0), accelerator), []
    share = registry.open_device(accelerator).memory_bytes // 16
    with pytest.raises(MemoryError, match="out of memory"):
        for _ in range(17):
            held.append(np.empty_like(x, shape=share))
    held.clear()
    assert np.empty_like(x, shape=share).size == share
    pyinterp.release_memory(accelerator)


def use_after_fork(name):
    import os
    import warnings

    import pyinterp

    x = pyinterp.to_device([1], name)
    warnings.simplefilter("ignore")
    if os.fork() == 0:
        try:
            x + 1
        except RuntimeError as error:
            is_right = "forked" in str(error) and pyinterp.resize([1.0], 2).sum() == 2
            os._exit(0 if is_right else 1)
        os._exit(2)
    return os.wait()[1], int(x + 1)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_a_forked_child_is_refused_the_device_but_keeps_the_cpu(accelerator):
    assert in_fresh_process(use_after_fork, accelerator) == [0, 2]


def libraries_after_work_on_the_cpu():
    import pyinterp

    pyinterp.grad(lambda x: pyinterp.resize(pyinterp.to_device(x, "cpu"), 5).sum())([1.0, 2.0])
    with open("/proc/self/maps") as maps:
        return sorted({line.split()[-1].rpartition("/")[2] for line in maps if ".so" in line})


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_importing_and_working_on_the_cpu_load_no_device_runtime():
    libraries = in_fresh_process(libraries_after_work_on_the_cpu)
    assert any(name.startswith("native") for name in libraries)
    words = ("sycl", "cuda", "opencl", "libur_")
    assert [name for name in libraries if any(word in name.lower() for word in words)] == []


def test_info_lists_the_devices(accelerator):
    assert accelerator in pyinterp.info()["devices"]


def live_bytes(name):
    return registry.open_device(name).memory_use()[0]


def test_releasing_memory_frees_the_tables_of_past_calls(accelerator):
    x = to_device(np.ones(100, np.float32), accelerator)
    pyinterp.release_memory(accelerator)
    before = live_bytes(accelerator)
    pyinterp.resize(x, 100_000)
    assert live_bytes(accelerator) > before + 100_000
    pyinterp.release_memory(accelerator)
    assert live_bytes(accelerator) <= before


def test_an_impossible_result_leaves_no_tables_behind(accelerator):
    x = to_device(ONES[None], accelerator)
    before = live_bytes(accelerator)
    with pytest.raises(MemoryError, match="out of memory"):
        pyinterp.resize(x[0], (5_000_000, 5_000_000))
    with pytest.raises(MemoryError, match="out of memory"):
        pyinterp.conv_transpose2d(x, x[None], stride=10**6)
    assert live_bytes(accelerator) <= before


def test_what_would_differ_from_numpy_is_refused(accelerator):
    x, whole = to_device(ONES, accelerator), to_device(np.arange(4), accelerator)
    with pytest.raises(TypeError, match="mean of int64 with dtype=int64"):
        whole.mean(dtype=np.int64)
    with pytest.raises(TypeError, match="sum of float32 with dtype=int64"):
        x.sum(dtype=np.int64)
    with pytest.raises(TypeError, match="uint64 and a signed"):
        np.equal(whole, whole.astype(np.uint64))
    with pytest.raises(TypeError, match="mask"):
        np.multiply(x, np.ma.array(3.0, mask=True))
    with pytest.raises(OverflowError, match="300"):
        whole.astype(np.uint8)[0] = 300


def test_a_host_array_that_refuses_dlpack_is_read_by_numpy():
    class Column:
        def __array__(self, dtype=None, copy=None):
            return np.array([0.0, 4.0])

        def __dlpack_device__(self):
            raise BufferError("not for this column")

    assert pyinterp.resize(Column(), 4).tolist() == [0, 1, 3, 4]
