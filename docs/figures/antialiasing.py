"""Draw plain and antialiased warps side by side.

Run: python docs/figures/antialiasing.py [OUTPUT.png]
Needs: pip install pillow scikit-image
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from skimage import data

import pyinterp

SHAPE = (130, 200)
ZOOM, GAP, LABEL_HEIGHT = 2, 8, 32


def floor(antialias: bool) -> np.ndarray:
    """A checkerboard that runs on to a horizon just above the picture."""
    squares = np.kron(np.array([[30, 235], [235, 30]], np.uint8), np.ones((16, 16), np.uint8))
    matrix = [[0, 6, 9000], [0, 60, -6000], [1, 0, 4]]
    return pyinterp.warp(squares, matrix, SHAPE, boundary="wrap", antialias=antialias)


def photograph(antialias: bool) -> np.ndarray:
    """NASA's portrait of Eileen Collins, in the public domain, turned and shrunk by 4.5."""
    cos, sin = 4.5 * np.cos(0.25), 4.5 * np.sin(0.25)
    matrix = [[cos, sin, 0], [-sin, cos, 0]]
    options = {"centered": True, "axes": (0, 1), "fill": 235, "antialias": antialias}
    return pyinterp.warp(data.astronaut(), matrix, SHAPE, **options)


def figure() -> Image.Image:
    height, width = (ZOOM * length + GAP for length in SHAPE)
    sheet = Image.new("RGB", (2 * width + GAP, 2 * height + LABEL_HEIGHT), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(18)
    for column, label in enumerate(["antialias=False", "antialias=True, the default of warp"]):
        left = GAP + column * width
        draw.text((left, 6), label, fill="black", font=font)
        for row, scene in enumerate([floor, photograph]):
            pixels = pyinterp.resize(scene(column == 1), scale=ZOOM, axes=(0, 1), mode="nearest")
            sheet.paste(Image.fromarray(pixels), (left, LABEL_HEIGHT + row * height))
    return sheet


if __name__ == "__main__":
    path = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_suffix(".png")
    figure().save(path, optimize=True)
