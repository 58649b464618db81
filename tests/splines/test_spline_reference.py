"""The splines' oracle agrees with what is known about them from elsewhere."""

import numpy as np
import pytest
from support import point_reference, reference, spline_reference
from support.checks import assert_matches

pytestmark = pytest.mark.parametrize("mode", spline_reference.MODES)


@pytest.mark.parametrize("boundary", reference.PADDINGS)
def test_the_oracle_is_the_spline_that_scipy_draws_through_the_padded_signal(mode, boundary, rng):
    interpolate = pytest.importorskip("scipy.interpolate", reason="SciPy is not installed")
    x, positions = rng.uniform(-1, 1, 7), rng.uniform(-20, 27, 50)
    padded = np.pad(x, 90, boundary, **({"constant_values": 0.5} if boundary == "constant" else {}))
    curve = interpolate.make_interp_spline(range(-90, 97), padded, spline_reference.DEGREES[mode])
    y = point_reference.sample(x, positions[:, None], mode=mode, boundary=boundary, fill=0.5)
    assert_matches(y, curve(positions))


@pytest.mark.parametrize("boundary", reference.BOUNDARIES)
def test_the_oracle_passes_through_the_samples(mode, boundary, rng):
    x = rng.uniform(-1, 1, 7)
    assert_matches(reference.resize(x, 7, mode=mode, boundary=boundary), x)


@pytest.mark.parametrize("boundary", reference.PADDINGS)
def test_the_oracles_cardinal_filter_is_the_same_spline_until_it_is_widened(mode, boundary, rng):
    rule = (mode, 7, boundary, np.arange(-3, 10), rng.random(13))
    assert_matches(spline_reference.widened_weights(*rule, 1), spline_reference.weights(*rule))
