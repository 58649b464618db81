"""What it means for a result to be right."""

import numpy as np

from .dtypes import epsilon, is_integer, limits
from .reference import widen

# Error allowed in the accumulator, relative to the size of the data: 8 and 128 epsilons.
SINGLE_TOLERANCE = 2.0**-20
DOUBLE_TOLERANCE = 2.0**-45


def assert_within(actual, exact, allowed):
    assert actual.shape == exact.shape, f"shape {actual.shape}, expected {exact.shape}"
    error = np.abs(widen(actual) - exact)
    wrong = ~(error <= allowed)
    if wrong.any():
        worst = tuple(map(int, np.unravel_index(np.where(wrong, error, 0).argmax(), error.shape)))
        raise AssertionError(
            f"{wrong.sum()} of {wrong.size} {actual.dtype} values are wrong; at {worst}: "
            f"{actual[worst]}, expected {exact[worst]}, error {error[worst]:.3g}, "
            f"allowed {np.broadcast_to(allowed, error.shape)[worst]:.3g}"
        )


def assert_matches(actual, exact, *, magnitude=1, slack=1, computed_in=None):
    """Assert that `actual` is the float64 result `exact`, as closely as its dtype promises.

    Integers are within a level of the saturated result. Floats are rounded once from an
    accumulator of at least single precision, whose error scales with the larger of `magnitude`
    and the largest result, times `slack`. The gradient of float64 coordinates is only as accurate
    as the dtype of the data, which `computed_in` then names.
    """
    exact = widen(exact)
    if is_integer(actual.dtype):
        # Every bool is within one level, so a bool must be the nearer value but for near ties.
        allowed = 0.51 if actual.dtype.kind == "b" else 1
        assert_within(actual, exact.clip(*limits(actual.dtype)), allowed)
        return
    eps = epsilon(actual.dtype)
    is_double = eps < 1e-10 and (computed_in is None or epsilon(computed_in) < 1e-10)
    tolerance = DOUBLE_TOLERANCE if is_double else SINGLE_TOLERANCE
    magnitude = max(magnitude, np.abs(exact).max(initial=0))
    assert_within(actual, exact, eps / 2 * np.abs(exact) + slack * tolerance * magnitude)


def assert_close(actual, expected, rtol=1e-7, atol=0, err_msg=""):
    """`assert_allclose` with `strict=True`, which NumPy 1 lacks."""
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), err_msg
    np.testing.assert_allclose(actual, expected, rtol, atol, err_msg=err_msg)


def assert_same_bits(actual, expected):
    assert actual.dtype == expected.dtype, f"dtype {actual.dtype}, expected {expected.dtype}"
    assert actual.shape == expected.shape, f"shape {actual.shape}, expected {expected.shape}"
    if actual.tobytes() != expected.tobytes():
        raw = [np.frombuffer(array.tobytes(), np.uint8) for array in (actual, expected)]
        wrong = (raw[0] != raw[1]).reshape(*actual.shape, -1).any(-1)
        first = tuple(map(int, np.argwhere(wrong)[0]))
        raise AssertionError(
            f"{wrong.sum()} of {wrong.size} {actual.dtype} values differ in their bits; "
            f"at {first}: {actual[first]}, expected {expected[first]}"
        )


def assert_matches_with_nans(actual, exact, **tolerances):
    """`assert_matches`, where `actual` must be NaN exactly where `exact` is."""
    missing = np.isnan(exact)
    np.testing.assert_array_equal(np.isnan(actual), missing)
    assert_matches(actual[~missing], exact[~missing], **tolerances)


def assert_reaches_only_its_weights(
    function, exact, x, place, value, is_prefiltered=False, least_weight=1e-14, **tolerances
):
    """Put NaN or an infinity at a flat `place` of `x`. `exact` is the affine map in float64."""
    spike, tainted = np.zeros(x.shape), x.copy(order="K")
    spike.flat[place], tainted.flat[place] = 1e30, value
    weights = (exact(spike) - exact(np.zeros(x.shape))) / 1e30
    y = function(tainted)
    # Taps that fold onto one sample may cancel to nearly zero: then either answer is right.
    reached, spared = np.abs(weights) > least_weight, weights == 0
    if is_prefiltered:
        # The sample is left out, and spoils only the outputs within its B-spline's support.
        is_kept = np.isfinite(y)
        assert not is_kept[np.abs(weights) > 0.4].any() and np.isnan(y[~is_kept]).all()
        clean, is_near = exact(widen(x)), is_kept & ~spared
        size = np.abs(widen(x)).max() + np.abs(clean).max()
        allowed = (2 * np.abs(weights) + 8 * epsilon(y.dtype) + DOUBLE_TOLERANCE) * size
        assert_within(y[is_near], clean[is_near], allowed[is_near])
    else:
        np.testing.assert_array_equal(widen(y[reached]), weights[reached] * value)
    assert_matches(y[spared], exact(widen(x))[spared], **tolerances)


def central_difference(function, arrays, directions, step=1e-5):
    """The derivative of `function(*arrays)` along `directions`, to about 1e-9."""
    ahead, behind = (
        np.asarray(function(*(a + h * d for a, d in zip(arrays, directions, strict=True))))
        for h in (step, -step)
    )
    return (ahead - behind) / (2 * step)


def assert_is_derivative(actual, difference):
    """Assert that `actual` is a `central_difference`, to the accuracy of that method."""
    magnitude = max(1, np.abs(difference).max())
    assert_within(np.asarray(actual), np.asarray(difference), 1e-7 * magnitude)
