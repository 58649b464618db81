"""Masks and units, as astropy and Pint attach them."""

import numpy as np
import pytest
from scipy import ndimage as scipy_ndimage

import pyinterp

units = pytest.importorskip("astropy.units")
fits, nddata = pytest.importorskip("astropy.io.fits"), pytest.importorskip("astropy.nddata")
Masked = pytest.importorskip("astropy.utils.masked").Masked

DATA, MASK = np.array([[1.0, 1], [999, 1]]), np.array([[False, False], [True, False]])
HOLDERS = {
    "CCDData": lambda: nddata.CCDData(DATA, unit="adu", mask=MASK),
    "NDData": lambda: nddata.NDData(DATA, mask=MASK * 4),
    "Masked": lambda: Masked(DATA, MASK),
    "MaskedQuantity": lambda: Masked(DATA * units.K, MASK),
}
for_each_holder = pytest.mark.parametrize("make", HOLDERS.values(), ids=HOLDERS)


@for_each_holder
def test_a_mask_is_followed(make, resize):
    assert resize(make(), (1, 1), nan="omit").tolist() == [[1]]
    assert resize(make(), (1, 1)).tolist() == [[None]]
    assert pyinterp.sample(make(), [[0.5, 0.5]], nan="omit").tolist() == [1]
    assert pyinterp.warp(make()).tolist() == [[1, 1], [None, 1]]


@for_each_holder
@pytest.mark.parametrize(
    "use",
    [
        lambda x: pyinterp.ndimage.zoom(x, 2),
        lambda x: pyinterp.onnx.resize(x, sizes=[1, 1]),
        lambda x: pyinterp.conv_transpose1d(x, np.ones((2, 1, 1))),
        lambda x: pyinterp.sample(DATA, x),
        lambda x: pyinterp.resize([x, x], (1, 1, 1)),
        lambda x: pyinterp.grad(lambda a: a.sum())(x),
        lambda x: pyinterp.nn.Parameter(x),
        lambda x: pyinterp.to_device(x, "cpu"),
    ],
)
def test_a_mask_is_refused_elsewhere(make, use):
    with pytest.raises(TypeError, match="mask"):
        use(make())


def test_an_image_without_a_mask_is_a_plain_array(resize):
    y = resize(nddata.CCDData(DATA, unit="adu"), (1, 1))
    assert type(y) is np.ndarray and y.item() == 250.5


def test_an_hdu_is_refused_with_the_way_to_its_array():
    with pytest.raises(TypeError, match=r"x\.data"):
        pyinterp.resize(fits.PrimaryHDU(DATA), (1, 1))


@pytest.fixture(params=["astropy", "pint"])
def quantity(request):
    return units.Quantity if request.param == "astropy" else pytest.importorskip("pint").Quantity


def test_the_result_has_the_unit_of_the_data_and_so_has_the_fill(quantity):
    x = quantity(np.array([2.0, 4.0]), "m")
    assert np.all(pyinterp.resize(x, 1) == quantity([3], "m"))
    assert np.all(pyinterp.sample(x, [0.5, 9], fill=quantity(50, "cm")) == quantity([3, 0.5], "m"))
    assert np.all(pyinterp.splat(x, [0.0, 0.0], 1) == quantity([6], "m"))
    with pytest.raises(ValueError, match="fill"):
        pyinterp.warp(x, fill=quantity(1, "s"))
    with pytest.raises(TypeError, match="fill has the unit"):
        pyinterp.warp([2.0, 4.0], fill=quantity(1, "m"))
    with pytest.raises(TypeError, match="differ in their unit"):
        pyinterp.resize([x, x.to("cm")], (1, 1))


def test_an_angle_is_converted_to_degrees(quantity, rng):
    x = rng.random((9, 11))
    exact = scipy_ndimage.rotate(x, np.degrees(0.5))
    np.testing.assert_allclose(pyinterp.ndimage.rotate(x, quantity(0.5, "rad")), exact, atol=1e-12)
    with pytest.raises(TypeError, match="must be in degrees"):
        pyinterp.ndimage.rotate(x, quantity(0.5, "m"))


@pytest.mark.parametrize(
    "use",
    [
        lambda q: pyinterp.sample(DATA, q([[0.5, 0.5]])),
        lambda q: pyinterp.sample(DATA, [q([0.5, 0.5])]),
        lambda q: pyinterp.splat([1.0], q([[0.5, 0.5]]), (2, 2)),
        lambda q: pyinterp.warp(DATA, q(np.eye(2, 3))),
        lambda q: pyinterp.warp(DATA, displacement=q(np.zeros((2, 2, 2)))),
        lambda q: pyinterp.resize(DATA, q([2, 2])),
        lambda q: pyinterp.resize(DATA, scale=q(2)),
        lambda q: pyinterp.resize(DATA, (2, 2), box=q([[0, 1], [0, 1]])),
        lambda q: pyinterp.grid_sample(DATA[None], q(np.zeros((1, 2, 1)))),
        lambda q: pyinterp.affine_grid(q(np.zeros((1, 1, 2))), (1, 1, 2)),
        lambda q: pyinterp.ndimage.shift(DATA, q([1, 1])),
        lambda q: pyinterp.ndimage.zoom(DATA, q([1, 1])),
        lambda q: pyinterp.ndimage.map_coordinates(DATA, [q([1]), q([1])]),
        lambda q: pyinterp.ndimage.affine_transform(DATA, np.eye(2), q([1, 1])),
        lambda q: pytest.importorskip("pyinterp.dask").sample(DATA, q([[0.5, 0.5]])),
    ],
)
def test_positions_and_sizes_with_a_physical_unit_are_refused(quantity, use):
    with pytest.raises(TypeError, match=r"mm|millimeter"):
        use(lambda numbers: quantity(numbers, "mm"))


def test_positions_may_be_in_pixels():
    assert pyinterp.sample(DATA, [[0, 0.5]] * units.pix).tolist() == [1]


def test_a_lazy_result_has_its_fill_in_the_unit_of_the_data():
    lazy = pytest.importorskip("pyinterp.dask")
    y = lazy.warp([2.0, 4.0] * units.m, [[1, -1]], fill=50 * units.cm)
    assert y.compute().tolist() == [0.5, 2]
