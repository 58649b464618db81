"""Alpha channels and palettes, as Pillow loads them."""

import numpy as np
import pytest
from PIL import Image

import pyinterp

RED_AND_CLEAR = np.array([[[255, 0, 0, 255], [0, 255, 0, 0]]], np.uint8)


def test_an_image_with_alpha_sets_it(resize):
    image = Image.fromarray(RED_AND_CLEAR)
    assert resize(image, (1, 1), axes=(0, 1)).tolist() == [[[255, 0, 0, 128]]]
    assert resize(image.convert("LA"), (1, 1), axes=(0, 1)).tolist() == [[[76, 128]]]
    assert resize([image, image], (1, 1), axes=(1, 2))[1].tolist() == [[[255, 0, 0, 128]]]
    assert pyinterp.sample(image, [0, 0.5], axes=(0, 1)).tolist() == [255, 0, 0, 128]


def test_colours_that_are_premultiplied_already_blend_as_they_are():
    image = Image.fromarray(RED_AND_CLEAR).convert("RGBa")
    assert pyinterp.resize(image, (1, 1), axes=(0, 1)).tolist() == [[[128, 0, 0, 128]]]


def test_alpha_is_refused_where_it_would_be_ignored():
    image = Image.fromarray(RED_AND_CLEAR)
    with pytest.raises(TypeError, match="alpha channel"):
        pyinterp.ndimage.rotate(image, 30)
    assert pyinterp.ndimage.zoom(image, (1, 2, 1), order=0).shape == (1, 4, 4)


@pytest.mark.parametrize("image_mode", ["P", "L"])
def test_indices_of_colours_are_copied_and_never_blended(image_mode, tmp_path, resize):
    image = Image.fromarray(np.array([[0, 2]], np.uint8)).convert(image_mode)
    image.save(tmp_path / "image.png", **({} if image_mode == "P" else {"transparency": 2}))
    with Image.open(tmp_path / "image.png") as loaded:
        with pytest.raises(TypeError, match="convert"):
            resize(loaded, (1, 1))
        with pytest.raises(TypeError, match="convert"):
            pyinterp.ndimage.zoom(loaded, 2)
        for mode in ("nearest", "label"):
            assert resize(loaded, (1, 4), mode=mode).tolist() == [[0, 0, 2, 2]]


def test_a_vote_on_each_band_would_invent_colours_and_is_refused(resize):
    image = Image.fromarray(RED_AND_CLEAR).convert("RGB")
    with pytest.raises(TypeError, match="invent colours"):
        resize(image, (1, 3), axes=(0, 1), mode="label")
    assert resize(image.quantize(), (1, 4), mode="label").shape == (1, 4)


def test_an_alpha_channel_takes_the_place_of_a_transparent_colour():
    image = Image.new("RGB", (2, 2), (200, 0, 0))
    image.info["transparency"] = (0, 0, 0)
    image.putalpha(128)
    assert pyinterp.resize(image, (1, 1), axes=(0, 1)).tolist() == [[[200, 0, 0, 128]]]
