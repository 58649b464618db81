"""JAX's transformations, against finite differences, loops and the NumPy operations."""

import numpy as np
import pytest
from support.bridge_cases import CASES, KERNELS, ONE_FOR_EACH, each, watch_kernels, with_holes
from support.processes import in_fresh_process

import pyinterp

jax = pytest.importorskip("jax", reason="no JAX")
ours = pytest.importorskip("pyinterp.jax")

import jax.numpy as jnp  # noqa: E402
from jax.test_util import check_grads  # noqa: E402


@pytest.fixture(autouse=True)
def double_precision():
    with jax.enable_x64():
        yield


@pytest.fixture(autouse=True, scope="module")
def quick_compilation():
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", False)


def tape_gradients(case, arrays):
    y, pullback = pyinterp.vjp(case.on(pyinterp), *arrays)
    return y, *pullback(y)


def jax_gradients(case):
    def both(*arrays):
        y, pullback = jax.vjp(case.on(ours), *arrays)
        return y, *pullback(y)

    return both


def assert_all_close(results, expected):
    for result, reference in zip(results, expected, strict=True):
        np.testing.assert_allclose(result, reference, rtol=1e-12, atol=1e-12, strict=True)


@each(CASES)
def test_values_and_gradients_under_jit_are_the_tapes(case):
    arrays = case.arrays()
    assert_all_close(jax.jit(jax_gradients(case))(*arrays), tape_gradients(case, arrays))


@each(CASES)
def test_check_grads_to_the_second_order(case):
    check_grads(case.on(ours), case.arrays(), order=2, modes=["rev"], eps=1e-6)


@each({name: CASES[name] for name in ("resize", "warp", "conv_transpose1d", "sample-spline")})
def test_check_grads_in_forward_mode(case):
    check_grads(case.on(ours), case.arrays(), order=1, modes=["fwd"], eps=1e-6)


def test_check_grads_of_complex_data():
    x, coords = CASES["sample"].arrays()
    check_grads(CASES["sample"].on(ours), (x + 1j * x[::-1], coords), order=1, eps=1e-6)


def test_omitting_nan_has_the_values_and_the_gradients_of_the_tape():
    case = CASES["sample-spline"]._replace(settings={"mode": "spline3", "nan": "omit"})
    expected = tape_gradients(case, with_holes())
    assert np.isnan(expected[0]).any() and np.isfinite(expected[1]).all()
    assert_all_close([case.on(ours)(*with_holes())], expected[:1])
    assert_all_close(jax.jit(jax_gradients(case))(*with_holes()), expected)


def test_the_hessian_of_a_cubic_is_exact():
    rows, columns = np.indices((6, 6), float)
    bowl = rows**2 + 3 * rows * columns - 2 * columns**2
    hessian = jax.jit(jax.hessian(lambda point: ours.sample(bowl, point, mode="cubic")))
    assert_all_close([hessian(jnp.array([2.3, 2.6]))], [np.array([[2.0, 3], [3, -4]])])


def test_linear_transpose_of_sample_is_splat():
    x, coords = CASES["sample-spline"].arrays()
    (result,) = jax.linear_transpose(lambda x: ours.sample(x, coords), x)(np.ones(3))
    assert_all_close([result], [pyinterp.splat(np.ones(3), coords, x.shape)])


@pytest.mark.parametrize(("name", "chosen", "kernels"), KERNELS)
def test_only_the_kernels_that_are_needed_run_and_each_once(name, chosen, kernels, monkeypatch):
    runs = watch_kernels(monkeypatch)
    step = jax.value_and_grad(lambda *a: (CASES[name].on(ours)(*a) ** 2).sum(), chosen)
    jax.block_until_ready(jax.jit(step)(*CASES[name].arrays()))
    assert [run.name for run in runs] == kernels


@each(ONE_FOR_EACH)
def test_the_gradient_of_the_data_keeps_no_data(case):
    def pullback(x, *others):
        return jax.vjp(lambda x: case.on(ours)(x, *others), x)[1]

    x, *others = case.arrays()
    kept = jax.tree.leaves(jax.eval_shape(pullback, x, *others))
    assert {residual.shape for residual in kept} <= {other.shape for other in others}


def batch_of(case, mapped):
    """Return three calls' arrays, those arrays with the batch last, and vmap's axes."""
    first, draws = case.arrays(), [case.arrays(seed=seed) for seed in range(3)]
    rows = [[x if k in mapped else first[k] for k, x in enumerate(draw)] for draw in draws]
    columns = enumerate(zip(*rows, strict=True))
    arrays = [np.stack(column, -1) if k in mapped else column[0] for k, column in columns]
    return rows, arrays, [-1 if k in mapped else None for k in range(len(first))]


@each(ONE_FOR_EACH)
def test_vmap_of_gradients_equals_a_loop(case):
    rows, arrays, axes = batch_of(case, range(3))
    expected = map(np.stack, zip(*(tape_gradients(case, row) for row in rows), strict=True))
    assert_all_close(jax.jit(jax.vmap(jax_gradients(case), axes))(*arrays), expected)


ONE_CALL = [(name, (0,)) for name in ONE_FOR_EACH]
ONE_CALL += [("sample", (1,)), ("grid_sample", (0, 1)), ("shared-grid", (0,))]
ONE_CALL += [("sample", (0, 1)), ("warp", (0, 1)), ("warp", (0, 1, 2)), ("splat", (0, 1))]
ONE_CALL += [("resize-batch", (0,)), ("warp-batch", (0,)), ("sample-batch", (1,))]


@pytest.mark.parametrize(("name", "mapped"), ONE_CALL)
def test_vmap_is_one_call_where_the_operation_has_an_axis_for_it(name, mapped):
    rows, arrays, axes = batch_of(CASES[name], mapped)
    batched = jax.jit(jax.vmap(CASES[name].on(ours), axes)).trace(*arrays)
    assert str(batched.jaxpr).count("pyinterp[") == 1 and "scan" not in str(batched.jaxpr)
    expected = np.stack([CASES[name].on(pyinterp)(*row) for row in rows])
    assert_all_close([batched.lower().compile()(*arrays)], [expected])


def test_resize_reads_and_writes_the_arrays_themselves(monkeypatch):
    x = jnp.ones((8, 8))
    runs = watch_kernels(monkeypatch)
    y = ours.resize(x, (5, 5)).block_until_ready()
    addresses = [array.__array_interface__["data"][0] for array in runs[0].arguments[:2]]
    assert addresses == [x.unsafe_buffer_pointer(), y.unsafe_buffer_pointer()]


@pytest.mark.parametrize("dtype", [jnp.bfloat16, jnp.uint8, jnp.bool_])
def test_other_dtypes(dtype):
    x = np.array([[[0, 100, 40]]]).astype(dtype)
    result = ours.interpolate(x, 5, mode="linear")
    np.testing.assert_array_equal(result, pyinterp.interpolate(x, 5, mode="linear"), strict=True)


def test_without_x64_all_stays_in_float32():
    def rotated(angle, x):
        matrix = [[jnp.cos(angle), -jnp.sin(angle), 0], [jnp.sin(angle), jnp.cos(angle), 0]]
        return ours.warp(x, matrix, mode="spline3", boundary="reflect", dtype=float)[8, 10]

    with jax.enable_x64(False):
        value, slope = jax.jit(jax.value_and_grad(rotated))(0.0, np.indices((20, 20), np.int32)[0])
    assert value.dtype == slope.dtype == np.float32
    np.testing.assert_allclose([value, slope], [8, -10], rtol=1e-4)


def test_labels_are_voted_on_under_jit_and_vmap_but_have_no_gradient():
    shrink = jax.vmap(lambda x: ours.resize(x, 2, mode="label", antialias=True))
    labels = jnp.array([[1, 9, 1, 5, 5, 5], [4, 4, 4, 2, 8, 2]])
    assert jax.jit(shrink)(labels).tolist() == [[1, 5], [4, 2]]
    with pytest.raises(TypeError, match=r"mode='label' has no gradient.*stop_gradient"):
        jax.grad(lambda x: shrink(x).sum())(labels.astype(float))


def test_an_integer_result_has_no_gradient():
    def total(x):
        return ours.resize(x, 4, dtype=int).sum() + x.sum()

    assert jax.grad(total)(jnp.ones(2)).tolist() == [1, 1]


def gradient_errors_on_two_devices():
    import jax
    import numpy as np

    import pyinterp
    import pyinterp.jax

    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_num_cpu_devices", 2)
    x, coords = np.float32([1, 4, 2, 8]), np.float32([[0.5], [1.25], [2.5], [0.75]])
    expected = pyinterp.grad(lambda x: (pyinterp.sample(x, coords) ** 2).sum())(x)
    shared, split = jax.P(), jax.P("devices")

    def error(sample, x_spec):
        gradient = jax.jit(jax.grad(lambda *arrays: (sample(*arrays) ** 2).sum()))
        result = gradient(jax.device_put(x, x_spec), jax.device_put(coords, split))
        return float(np.abs(np.asarray(result) - expected).max())

    with jax.set_mesh(jax.make_mesh((2,), ("devices",), (jax.sharding.AxisType.Explicit,))):
        by_shard = jax.shard_map(pyinterp.jax.sample, in_specs=(shared, split), out_specs=split)
        return error(by_shard, shared), error(pyinterp.jax.sample, split)


def test_gradients_are_whole_under_shard_map_and_for_sharded_arrays():
    assert in_fresh_process(gradient_errors_on_two_devices) == [0, 0]


def test_compiling_for_a_gpu_is_refused():
    traced = jax.jit(lambda x: ours.resize(x, 4)).trace(jnp.ones(2))
    with pytest.raises(NotImplementedError, match="resize runs only on the CPU, not on cuda"):
        traced.lower(lowering_platforms=("cuda",))


def test_arrays_on_a_gpu_are_refused_until_they_are_moved():
    if jax.default_backend() == "cpu":
        pytest.skip("JAX has no GPU")
    x = jnp.array([0.0, 4.0])
    with pytest.raises(NotImplementedError, match="runs only on the CPU"):
        ours.resize(x, 4)
    assert ours.resize(jax.device_put(x, jax.devices("cpu")[0]), 4).tolist() == [0, 1, 3, 4]


X = np.ones((2, 3))
REFUSALS = [
    (lambda: jax.jit(lambda x: ours.resize(x, 4))(X), ValueError, "size=4 covers 1 axes"),
    (lambda: jax.vmap(lambda x: ours.resize(x, (4, 4)))(X), ValueError, r"the shape \(3,\)"),
    (lambda: jax.jit(lambda f: ours.warp(X, fill=f))(1.0), TypeError, "fill must be a constant"),
    (lambda: jax.jit(lambda n: ours.resize(X[0], n))(4), TypeError, "size must be an integer"),
    (lambda: ours.resize(X, (2, 3), mode=("label", "area")), ValueError, "mixes 'label'"),
    (lambda: ours.splat(X[0], X.T, (4, 4), mode="label"), ValueError, "'label' is not linear"),
    (lambda: ours.resize(X, (2, 3), out=X), TypeError, "out must be None"),
    (lambda: ours.resize(np.ma.masked_less(X, 2), (2, 3)), TypeError, "x is a masked array"),
    (lambda: ours.conv_transpose1d(X > 0, X[..., None]), TypeError, "the dtype of input"),
    (lambda: ours.warp(X, X * np.inf).block_until_ready(), RuntimeError, "matrix must be finite"),
]


@pytest.mark.parametrize(("call", "error", "message"), REFUSALS, ids=[r[2] for r in REFUSALS])
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_integer_data_do_not_drop_the_gradient_of_positions():
    def slope(**settings):
        x = jnp.array([1, 5], jnp.uint8)
        return jax.grad(lambda at: at * ours.sample(x, [at], **settings))(0.25)

    with pytest.raises(TypeError, match=r"x is uint8.*float dtype=.*stop_gradient"):
        slope()
    assert (slope(dtype=float), slope(mode="nearest"), slope(mode="label")) == (3, 1, 1)


def test_without_x64_integers_do_not_wrap():
    with jax.enable_x64(False):
        extremes = [-(2**31), 2**31 - 1]
        assert ours.resize(np.array(extremes), 2, mode="label").tolist() == extremes
        with pytest.raises(ValueError, match=r"x holds 2147483648.*int32.*jax_enable_x64"):
            ours.resize(np.array([0, 2**31]), 2, mode="label")
        with pytest.raises(ValueError, match="coords holds -4294967295"):
            ours.sample(jnp.arange(4.0), [[1 - 2**32]])


def test_an_eager_loop_is_compiled_once(caplog):
    x, matrices = jnp.arange(3.0), jnp.array([[[1.0, 0.0]], [[1.0, 1.0]]])
    shift = jax.vmap(lambda matrix: ours.warp(x, matrix))
    compilations = []
    with jax.log_compiles():
        for _ in range(2):
            caplog.clear()
            assert shift(matrices).tolist() == [[0, 1, 2], [1, 2, 0]]
            compilations.append("Compiling" in caplog.text)
    assert compilations == [True, False]
