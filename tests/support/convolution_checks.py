"""What it means for a transposed convolution and its gradients to be right."""

from functools import partial

import numpy as np

import pyinterp

from . import convolution_reference
from .checks import assert_matches
from .reference import widen

RESULT_NAMES = [
    "the output",
    "the input's gradient",
    "the weight's gradient",
    "the bias's gradient",
]


def conv_transpose(x, weight, *bias, **options):
    """The function for the weight's rank."""
    return getattr(pyinterp, f"conv_transpose{weight.ndim - 2}d")(x, weight, *bias, **options)


def our_results(inputs, dy, options):
    """The output, then each input's gradient."""
    y, pullback = pyinterp.vjp(partial(conv_transpose, **options), *inputs)
    return [y, *pullback(dy)]


def exact_results(inputs, dy, options):
    y = convolution_reference.conv_transpose(*inputs, **options)
    return [y, *convolution_reference.gradients(dy, *inputs, **options)]


def assert_results_are_exact(inputs, dy, options):
    """Assert that ours are the reference's, to rounding, with NaN and infinity in the same places.

    The rounding error of a sum scales with the magnitudes of its terms, however much they cancel.
    """
    *input_sizes, dy_sizes = (
        np.abs(np.nan_to_num(widen(a), posinf=0, neginf=0)) for a in [*inputs, dy]
    )
    sizes = exact_results(input_sizes, dy_sizes, options)
    actual, exact = our_results(inputs, dy, options), exact_results(inputs, dy, options)
    assert [result.dtype for result in actual] == [array.dtype for array in [inputs[0], *inputs]]
    for name, ours, wanted, size in zip(RESULT_NAMES, actual, exact, sizes, strict=False):
        try:
            _assert_same_sums(ours, wanted, size.max(initial=0))
        except AssertionError as error:
            arrays = ", ".join(f"{a.dtype} {a.shape} by {a.strides}" for a in [*inputs, dy])
            raise AssertionError(f"{name}, for {arrays} and {options}: {error}") from None


def _assert_same_sums(actual, exact, magnitude):
    assert actual.shape == exact.shape, f"shape {actual.shape}, expected {exact.shape}"
    finite = np.isfinite(exact)
    if not finite.all():
        np.testing.assert_array_equal(
            np.where(finite, 0, widen(actual)), np.where(finite, 0, exact)
        )
        actual, exact = actual.copy(), np.where(finite, exact, 0)
        actual[~finite] = 0
    assert_matches(actual, exact, magnitude=magnitude)
