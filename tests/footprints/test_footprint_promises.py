"""What a user expects of a warp: no aliasing, no needless blur, no jumps and no lost flux."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from support import footprint_reference as reference
from support.checks import assert_matches, assert_same_bits
from support.footprint_reference import FILTERS, SPLINE_RADIUS

import pyinterp


def turn(angle, scale=1, offset=(0, 0)):
    c, s = scale * np.cos(angle), scale * np.sin(angle)
    return np.array([[c, -s, offset[0]], [s, c, offset[1]]])


def decibels(y, exact):
    """For values from 0 to 1."""
    return -10 * np.log10(np.mean((y - exact) ** 2))


@pytest.fixture(scope="module")
def photograph():
    return pytest.importorskip("skimage.data", reason="no scikit-image").camera() / 255


@pytest.mark.parametrize("mode", [*FILTERS, "area"])
def test_stripes_turn_grey(on_every_device, mode):
    stripes = np.tile([0.0, 1.0], (32, 16))
    for matrix in ([[4, 0, 0], [0, 4, 0]], [[1, 1, 0], [0, 4, 0]], turn(0.5, 4)):
        y = pyinterp.warp(stripes, matrix, (5, 5), mode=mode, boundary="wrap")
        assert abs(y - 0.5).max() < (1e-3 if matrix[0][1] == 0 else 0.05)
    y = pyinterp.warp(stripes, [[4, 0, 1.5], [0, 4, 1.5]], (5, 5), mode=mode, boundary="wrap")
    assert_matches(y, np.full((5, 5), 0.5))
    y = pyinterp.warp(stripes, [[4, 0, 0], [0, 4, 0]], (5, 5), antialias=False)
    assert not y.any()


def test_an_oblique_shrink_keeps_the_detail_across_it(on_every_device):
    i, j = np.indices((90, 90))
    x, matrix = np.sin(0.5 * (i - j)), np.array([[2.5, 1.5, 25.2], [1.5, 2.5, 25.4]])
    positions = reference.mapped(matrix, reference.indices((8, 8)))[0]
    y = pyinterp.warp(x, matrix, (8, 8), mode="spline3")
    assert abs(y - np.sin(0.5 * (positions[..., 0] - positions[..., 1]))).max() < 0.01


@pytest.mark.parametrize("mode", [*FILTERS, "area"])
def test_a_diagonal_shrink_is_resize(on_every_device, rng, mode):
    x, steps = rng.uniform(-1, 1, (30, 33, 8)), np.array([1.5, 3.3, 2])
    matrix = np.c_[np.diag(steps), (steps - 1) / 2]
    for boundary in ("renormalize", "fade", "wrap"):
        y = pyinterp.warp(x, matrix, (20, 10, 4), mode=mode, boundary=boundary)
        assert_matches(y, pyinterp.resize(x, (20, 10, 4), mode=mode, boundary=boundary))


@pytest.mark.parametrize("mode", ["linear", "lanczos3", "spline3"])
def test_mild_maps_keep_their_values(on_every_device, rng, mode):
    x = rng.random((30, 33)).astype("float32")
    for matrix in (
        turn(0.4, 1, (5, -3)),
        turn(1, 1.249, (20, -3)),
        turn(2, 0.3, (20, 20)),
        [[1.25, 0, 0.3], [0, 0.5, 0.1]],
        [[1, 0.1, 0], [0.1, 1, 0], [0.002, 0.001, 1]],
    ):
        plain = pyinterp.warp(x, matrix, mode=mode, antialias=False)
        assert_same_bits(pyinterp.warp(x, matrix, mode=mode), plain)


@pytest.mark.parametrize("mode", ["cubic", *SPLINE_RADIUS])
def test_values_do_not_jump_where_the_method_changes(photograph, mode):
    """At a step of 1.25 and off the diagonal, a spline changes to one that is cut off."""
    x = photograph[100:196, 200:296]
    diagonal = np.array([[2.3, 0, 0.4], [0, 1.7, 0.3]])
    turned, straight = (turn(angle, 1.25 + 1e-6, (15.3, 0.6)) for angle in (0.3, 0))
    for one, antialias, other in [
        (turned, False, turned),
        (straight, False, straight),
        (diagonal, True, diagonal + np.eye(2, 3, 1) * 1e-9),
    ]:
        before = pyinterp.warp(x, one, (40, 40), mode=mode, antialias=antialias)
        after = pyinterp.warp(x, other, (40, 40), mode=mode)
        assert abs(after - before).max() < (1e-6 if mode == "cubic" else 0.1 / 255)


@pytest.mark.parametrize("mode", SPLINE_RADIUS)
def test_a_spline_that_is_cut_off_is_near_the_whole_one(photograph, mode):
    x, matrix = photograph[100:164, 200:264], turn(0.5, 1.6, (30, 20))
    positions, jacobians = reference.mapped(matrix, reference.indices((4, 4)))
    footprints = reference.filtered(positions, jacobians, mode, radius=25)
    exact = reference.Operator(footprints, x.shape, (4, 4), mode)(x)
    score = decibels(pyinterp.warp(x, matrix, (4, 4), mode=mode), exact)
    assert score > 70


def homography(corners, places):
    rows = []
    for (i, j), (y, x) in zip(corners, places, strict=True):
        rows += [[i, j, 1, 0, 0, 0, -y * i, -y * j], [0, 0, 0, i, j, 1, -x * i, -x * j]]
    return np.append(np.linalg.solve(rows, np.ravel(places)), 1).reshape(3, 3)


def test_a_foreshortened_page_is_as_good_as_a_supersampled_one():
    """The steps go from 1 to 12. The reference has 8 by 8 points for each output."""
    page = pytest.importorskip("skimage.data", reason="no scikit-image").page() / 255
    corners, places = (
        [(0, 0), (0, 95), (47, 95), (47, 0)],
        [(8, 8), (8, 375), (180, 260), (180, 120)],
    )
    matrix, inner = homography(corners, places), np.s_[3:-3, 3:-3]
    positions = reference.mapped(matrix, (reference.indices((8 * 48, 8 * 96)) + 0.5) / 8 - 0.5)[0]
    fine = ndimage.map_coordinates(page, np.moveaxis(positions, -1, 0), np.float32, mode="mirror")
    for mode, reduction in [("lanczos3", Image.LANCZOS), ("area", Image.BOX)]:
        exact = np.asarray(Image.fromarray(fine).resize((96, 48), reduction))[inner]
        assert decibels(pyinterp.warp(page, matrix, (48, 96), mode=mode)[inner], exact) > 40
        assert decibels(pyinterp.warp(page, matrix, (48, 96), antialias=False)[inner], exact) < 25


def test_every_star_keeps_its_flux(on_every_device, rng):
    """A star at each of these places, in a channel of its own."""
    stars = np.zeros((60, 60, 40), "float32")
    i, j = np.indices((60, 60))
    for k in range(40):
        row, column = rng.uniform(22, 38, 2)
        profile = np.exp(-((i - row) ** 2 + (j - column) ** 2) / rng.uniform(0.1, 3))
        stars[..., k] = 10 ** rng.uniform(0, 6) * np.where(profile > 1e-20, profile, 0)
    flux = stars.sum((0, 1), float)
    tilt = np.array([[1, 0, 0], [0, 1, 0], [0.01, -0.007, 1]])
    options = {"axes": (0, 1), "mode": "area", "conserve": True}
    shape = (24, 24)
    bent = reference.mapped(turn(0.5, 3, (15, -17)), reference.indices(shape))[0]
    for y in (
        pyinterp.warp(stars, turn(0.5, 3), shape, centered=True, **options),
        pyinterp.warp(stars, turn(2.1, 0.7), (70, 70), centered=True, **options),
        pyinterp.warp(stars, turn(0, 3.1), shape, centered=True, **options),
        pyinterp.warp(
            stars, np.r_[turn(0.5, 3), [[0, 0, 1]]] @ tilt, shape, centered=True, **options
        ),
        pyinterp.sample(stars, (bent + np.sin(bent[..., ::-1] / 7)).astype("float32"), **options),
    ):
        assert y.dtype == "float32"
        assert abs(y.sum((0, 1), float) / flux - 1).max() < 1e-6


def test_area_is_reproject_exact(rng):
    reproject = pytest.importorskip("reproject", reason="no reproject")
    from astropy.wcs import WCS

    def sky(matrix):
        """A tangent plane with pixels of 2 arcseconds, in which FITS counts x first and from 1."""
        wcs, linear = WCS(naxis=2), matrix[::-1, 1::-1]
        wcs.wcs.ctype, wcs.wcs.crval = ["RA---TAN", "DEC--TAN"], [30, 40]
        wcs.wcs.cd = linear * 2 / 3600
        wcs.wcs.crpix = 1 - np.linalg.solve(linear, matrix[::-1, 2])
        return wcs

    x = rng.random((40, 44))
    for matrix in (turn(0.5, 3, (12, -5)), turn(2, 0.6, (25, 20))):
        expected, covered = reproject.reproject_exact(
            (x, sky(turn(0))), sky(matrix), shape_out=(14, 15)
        )
        y = pyinterp.warp(x, matrix, (14, 15), mode="area", boundary="renormalize", fill=np.nan)
        both = (covered > 0.01) & np.isfinite(y)
        assert both.sum() > 140
        assert abs(y - expected)[both].max() < 1e-7


def test_area_is_drizzle(rng):
    resample = pytest.importorskip("drizzle.resample", reason="no drizzle")
    x = np.pad(rng.random((36, 40)), 2).astype("float32")
    for matrix, shape in [
        (turn(0.5, 3, (3, -21)), (24, 24)),
        (turn(0.2, 0.8, (-2, -12)), (80, 80)),
    ]:
        inverse = np.linalg.inv(np.r_[matrix, [[0, 0, 1]]])
        places = reference.mapped(inverse, reference.indices(x.shape))[0]
        drizzle = resample.Drizzle(kernel="square", out_shape=shape, fillval=0)
        drizzle.add_image(x, exptime=1, pixmap=places[..., ::-1].copy())
        y = pyinterp.warp(x, matrix, shape, mode="area", conserve=True)
        assert_matches(y, (drizzle.out_img * drizzle.out_wht).astype(float))
