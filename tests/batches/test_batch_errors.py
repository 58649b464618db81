"""Each refusal of a batch shows the fix."""

import numpy as np
import pytest

import pyinterp

X = np.ones((4, 6, 7))
MATRICES, COORDS = np.tile(np.eye(2, 3), (4, 1, 1)), np.zeros((4, 6, 7, 2))
BOXES = np.tile([[0.0, 6], [0, 7]], (4, 1, 1))


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("box", lambda: pyinterp.resize(X, (2, 2), box=BOXES[:3], batch=0)),
        ("box", lambda: pyinterp.resize(X, (2, 2), box=BOXES[:3].tolist(), batch=0)),
        ("coords", lambda: pyinterp.sample(X, COORDS[:3], batch=0)),
        ("coords", lambda: pyinterp.splat(X, COORDS[:1], X.shape, batch=0)),
        ("matrix", lambda: pyinterp.warp(X, MATRICES[:3], batch=0)),
        ("displacement", lambda: pyinterp.warp(X, displacement=COORDS[:3], batch=0)),
    ],
)
def test_a_batch_of_the_wrong_length(name, call):
    with pytest.raises(ValueError, match=f"{name} has .* length 4, with one entry for each item"):
        call()


def test_coords_without_their_last_axis():
    with pytest.raises(ValueError, match=r"shape \(4, \.\.\., 1\) .*, not \(4, 5\)"):
        pyinterp.sample(X[:, 0], np.zeros((4, 5)), batch=0)


def test_matrices_without_a_batch():
    with pytest.raises(ValueError, match="as in batch=0"):
        pyinterp.warp(X, MATRICES, axes=(1, 2))


@pytest.mark.parametrize("batch", [3, -4, True])
def test_a_batch_that_is_no_axis(batch):
    with pytest.raises(ValueError, match="from -3 to 2"):
        pyinterp.warp(X, MATRICES, batch=batch)


def test_the_batch_has_its_axis_to_itself():
    with pytest.raises(ValueError, match="leave it out"):
        pyinterp.warp(X, MATRICES, axes=(0, 1), batch=0)
    with pytest.raises(ValueError, match="both alpha and the batch"):
        pyinterp.warp(X, MATRICES, batch=0, alpha=0)
    with pytest.raises(ValueError, match="both alpha and the batch"):
        pyinterp.resize(X, (2, 2), box=BOXES, batch=0, alpha=0)


def test_boxes_need_a_size():
    with pytest.raises(ValueError, match="give size"):
        pyinterp.resize(X, scale=2, box=BOXES, batch=0)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_bad_item_is_named(value):
    matrices, boxes = MATRICES.copy(), BOXES.copy()
    matrices[2, 0, 0] = boxes[2, 0, 0] = value
    with pytest.raises(ValueError, match=r"matrix\[2\] must be finite"):
        pyinterp.warp(X, matrices, batch=0)
    with pytest.raises(ValueError, match="for item 2 of the batch"):
        pyinterp.resize(X, (2, 2), box=boxes, batch=0)


def test_an_error_in_one_item_reaches_the_caller(set_threads):
    set_threads(2)
    x, matrices = np.ones((300, 20, 20), int), np.tile(np.eye(2, 3), (300, 1, 1))
    x[250], matrices[250, 0, :2] = 2**60, (2, 1)
    with pytest.raises(ValueError, match="float"):
        pyinterp.warp(x, matrices, batch=0)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: pyinterp.resize(x, (3, 3), batch=0),
        lambda x: pyinterp.warp(x, MATRICES, batch=0),
        lambda x: pyinterp.sample(x, COORDS, batch=0),
    ],
)
def test_the_axes_that_an_error_suggests_leave_out_the_batch(call):
    with pytest.raises(ValueError, match=r"axes=\(1, 2\) if channels come last"):
        call(np.ones((4, 6, 7, 3)))
