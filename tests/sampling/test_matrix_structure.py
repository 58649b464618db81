"""A diagonal or permuted matrix runs as a resize, and an unmoved axis is carried along.

Neither may show in the values. The results are large enough for `gains_from_resize`.
"""

from functools import partial

import numpy as np
import pytest
from support import dtypes, label_reference, layouts, point_reference, reference, spline_reference
from support.checks import assert_matches, assert_matches_with_nans, assert_same_bits
from support.draws import pick
from support.missing_reference import assert_omits, with_holes

import pyinterp

pytestmark = pytest.mark.usefixtures("on_every_device")

MODES = [*point_reference.MODES, *spline_reference.MODES, *reference.BSPLINES]
LOCAL_MODES = ["nearest", "linear", "linear", "cubic", "lanczos3", "bspline3"]
LAYOUTS = [np.copy, np.copy, layouts.fortran, layouts.cropped, layouts.reversed_all]
SIZES = {1: (1500,), 2: (36, 41), 3: (11, 13, 12)}
# In twentieths, which puts many positions within rounding of a tie, a sample or an edge.
STEPS = [2, 5, 6, 7, 10, 20, 20, 30, 40]


class Problem:
    """A warp of three channels, whose matrix has an entry that is alone in its row and column."""

    def __init__(self, rng, mode, boundary=None, ranks=(1, 2, 2, 2, 3, 3)):
        rank = pick(rng, ranks)
        size, lengths = SIZES[rank], rng.integers(1, 16, rank)
        columns, twentieths = rng.permutation(rank), np.zeros((rank, rank + 1))
        boundaries = [boundary or pick(rng, reference.BOUNDARIES) for _ in size]
        is_inside = rng.random() < 0.3
        for row, column in enumerate(columns):
            step = pick(rng, STEPS) * pick(rng, [1, -1])
            reach = step * (size[column] - 1)
            if is_inside and abs(reach) < 500:
                lengths[row] = abs(reach) // 20 + 1
            middle = (20 * (lengths[row] - 1) - reach) // 2
            twentieths[row, [column, rank]] = step, middle - middle % pick(rng, [1, 10])
            # This one jumps to the fill a sample outside, where rounding would decide.
            twentieths[row, rank] += (boundaries[row] == "renormalize") / 4
        if rank > 1 and rng.random() < 0.4:
            twentieths[0], lengths[0] = 20 * np.eye(rank + 1)[columns[0]], size[columns[0]]
            if rank > 2:
                twentieths[1, columns[2]] = pick(rng, [0, 3, -10])
        self.matrix = twentieths / 20
        if rng.random() < 0.5:
            # What the cosine of a right angle leaves.
            self.matrix[:, :rank] += np.cos(np.pi / 2) * rng.uniform(-1, 1, (rank, rank))
        if rng.random() < 0.3:
            self.matrix = pick(rng, [1, -2]) * np.vstack([self.matrix, np.eye(rank + 1)[-1]])

        place = pick(rng, [0, rank])
        axes = [axis for axis in rng.permutation(rank + 1).tolist() if axis != place]
        self.shape = tuple(int(lengths[axes.index(d)]) if d in axes else 3 for d in range(rank + 1))
        self.options = {
            "axes": axes,
            "mode": mode if isinstance(mode, str) else [pick(rng, mode) for _ in axes],
            "boundary": boundaries,
        }
        self.coords = point_reference.transformed(twentieths, size)[0] / 20
        self.warp = partial(
            pyinterp.warp, matrix=self.matrix, shape=size, antialias=False, **self.options
        )
        print(self.shape, self.options, twentieths.tolist(), self.matrix.tolist())

    def points(self, **options):
        return point_reference.Points(
            self.shape, self.coords, in_place=True, **self.options | options
        )

    def slack(self):
        """Positions are rounded in float64, which shows once they are large."""
        return max(2, np.abs(self.coords).max() / 8)


def assert_agrees(problem, rng):
    dtype = pick(rng, ["uint8", "int16", "float16", "float32", "float32", "float64"])
    x, fill = pick(rng, LAYOUTS)(dtypes.random_array(rng, problem.shape, dtype)), pick(rng, [0, 1])
    exact, slack = problem.points(fill=fill), problem.slack() if dtype == "float64" else 1
    magnitude = reference.largest_coefficient(x, exact.modes, exact.axes)
    y = problem.warp(x, fill=fill)
    assert_matches(y, exact.forward(x), magnitude=magnitude, slack=slack)
    out = pick(rng, LAYOUTS[2:])(np.zeros_like(y))
    assert problem.warp(x, fill=fill, out=out) is out
    assert_matches(out, exact.forward(x), magnitude=magnitude, slack=slack)
    if dtypes.is_integer(dtype) or dtype == "float16":
        return
    dy = pick(rng, LAYOUTS)(dtypes.random_array(rng, y.shape, dtype))
    (dx,) = pyinterp.vjp(partial(problem.warp, fill=fill), x)[1](dy)
    # The terms of a long sum cancel, but their rounding errors do not.
    summed = max(1, np.abs(exact.transpose(np.abs(dy))).max())
    assert_matches(dx, exact.transpose(dy), magnitude=summed, slack=slack)


@pytest.mark.parametrize("boundary", reference.BOUNDARIES)
@pytest.mark.parametrize("mode", MODES)
def test_each_mode_and_boundary_agrees_with_the_reference(mode, boundary):
    rng = np.random.default_rng([MODES.index(mode), reference.BOUNDARIES.index(boundary)])
    assert_agrees(Problem(rng, mode, boundary), rng)


@pytest.mark.parametrize("seed", range(40))
def test_a_mode_and_a_boundary_for_each_axis_agree_with_the_reference(seed):
    rng = np.random.default_rng(seed)
    assert_agrees(Problem(rng, [*MODES, *LOCAL_MODES]), rng)


@pytest.mark.parametrize("seed", range(30))
def test_a_tie_goes_to_the_later_sample_whichever_way_the_outputs_run(seed):
    rng = np.random.default_rng(seed)
    problem = Problem(rng, "nearest")
    x = dtypes.random_array(rng, problem.shape, "int32")
    assert_same_bits(problem.warp(x, fill=7), problem.points(fill=7).forward(x).astype("int32"))


@pytest.mark.parametrize("seed", range(8))
def test_labels_win_as_in_the_reference(seed):
    rng = np.random.default_rng(seed)
    problem = Problem(rng, "label")
    x = label_reference.random_mask(rng, problem.shape, np.arange(4, dtype=np.uint8), 3)
    label_reference.assert_at_points(problem.warp(x), problem.points(mode="linear"), x)


@pytest.mark.parametrize("seed", range(30))
def test_missing_samples_are_left_out(seed, device):
    rng = np.random.default_rng(seed)
    problem, fill = Problem(rng, LOCAL_MODES), pick(rng, [0.75, np.nan])
    x = with_holes(rng, problem.shape, "float32")
    results = [problem.warp(x, nan="omit", fill=fill)]
    if device == "cpu":
        masked = np.ma.array(np.nan_to_num(x, nan=99), mask=np.isnan(x))
        results.append(problem.warp(masked, nan="omit", fill=fill).filled(np.nan))
    for y in results:
        assert_omits(y, lambda x, fill: problem.points(fill=fill).forward(x), x, fill)


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic", "spline3"])
@pytest.mark.parametrize("turns", range(4))
def test_right_angles_from_cos_and_sin_enlarge_as_exact_ones_do(turns, mode, rng):
    cos, sin = np.cos(turns * np.pi / 2), np.sin(turns * np.pi / 2)
    matrix = np.array([[cos, -sin, 0], [sin, cos, 0]]) / 4
    x = dtypes.random_array(rng, (17, 17))
    x[5, 9] = np.nan
    warp = partial(pyinterp.warp, x, shape=(73, 73), centered=True, mode=mode, boundary="cut")
    assert_matches_with_nans(warp(matrix), np.rot90(warp(np.eye(2, 3) / 4), -turns))


@pytest.mark.parametrize("mode", ["cubic", "lanczos3", "spline3"])
def test_a_nan_does_not_spread_along_an_unmoved_axis(mode, rng):
    x, turn = dtypes.random_array(rng, (9, 5, 11)), np.array([[0.9, 0.3, -1], [-0.3, 0.9, 2]])
    x[4, 2, 5] = np.nan
    matrix = np.insert(np.insert(turn, 1, 0, axis=1), 1, [0, 1, 0, 0], axis=0)
    y = pyinterp.warp(x, matrix, mode=mode)
    assert np.isnan(y).any((0, 2)).tolist() == [False, False, True, False, False]
    assert_same_bits(y, pyinterp.warp(x, turn, axes=(0, 2), mode=mode))


@pytest.mark.parametrize("seed", range(20))
def test_the_matrixs_zeros_have_gradients_too(seed):
    rng = np.random.default_rng(seed)
    # These have no kink at a whole position, where rounding would choose the slope.
    modes, boundaries = ["cubic", "spline3", "bspline3"], ["reflect", "symmetric", "wrap"]
    problem = Problem(rng, modes, pick(rng, boundaries), ranks=(2, 3))
    x, exact = dtypes.random_array(rng, problem.shape), problem.points()
    y, pullback = pyinterp.vjp(lambda matrix: problem.warp(x, matrix=matrix), problem.matrix)
    dy = dtypes.random_array(rng, y.shape)
    wanted = point_reference.matrix_gradient(problem.matrix, exact.coords_gradient(x, dy))
    assert_matches(*pullback(dy), wanted, slack=problem.slack())
