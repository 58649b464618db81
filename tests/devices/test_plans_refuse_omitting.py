"""Only the CPU's sums can leave out NaN. A device's plan must say so rather than let it spread."""

import numpy as np
import pytest

from pyinterp import to_device
from pyinterp._core.points import SampledAxis, Sampling
from pyinterp._core.separable import AxisMap, ResizeAxis, Separable


def test_both_engines_refuse(accelerator):
    x = to_device(np.array([1, np.nan, 3], np.float32), accelerator)
    arrays = (x.shape, x.dtype, x.shape, x.dtype)
    resize = Separable((ResizeAxis(0, AxisMap(1, 1, 2), "linear", "edge"),), *arrays)
    sampling = Sampling(*arrays, (SampledAxis(0, 0, "edge"),), (0,), (), "linear", 0)
    with pytest.raises(ValueError, match="cannot leave out NaN"):
        resize._replace(omits_nan=True)(x)
    with pytest.raises(ValueError, match="cannot leave out NaN"):
        sampling._replace(omits_nan=True).sample(x, None, np.array([[1, 0.5]]))
