"""Shrink a photograph, enlarge it again, and sharpen the enlargement by gradient descent.

Usage: python examples/resize_photo.py [output.png]
Needs: pip install pillow scikit-image
"""

import argparse

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from skimage import data

import pyinterp

FACTOR = 4
STEPS = 40
# Shrinking averages about FACTOR**2 pixels, so the gradient is that many times too faint.
STEP_SIZE = 1.5 * FACTOR**2
IMAGE_AXES = (0, 1)  # Height and width. The colour axis is carried along.


def sharpen(enlarged: np.ndarray, small: np.ndarray) -> np.ndarray:
    """Adjust `enlarged` until shrinking it gives `small`."""

    def loss(image: pyinterp.Tensor) -> pyinterp.Tensor:
        error = pyinterp.resize(image, small.shape[:2], axes=IMAGE_AXES) - small
        return 0.5 * (error**2).sum()

    loss_and_gradient = pyinterp.value_and_grad(loss)
    image = enlarged
    for step in range(1, STEPS + 1):
        value, gradient = loss_and_gradient(image)
        image = np.clip(image - STEP_SIZE * gradient, 0, 1)
        if step == 1 or step % 10 == 0:
            print(f"  step {step:2}: loss {float(value):.5f}")
    return image


def psnr(image: np.ndarray, original: np.ndarray) -> float:
    """Peak signal-to-noise ratio in decibels. Higher is closer to the original."""
    return float(-10 * np.log10(np.mean((image.clip(0, 1) - original) ** 2)))


def contact_sheet(images: dict[str, np.ndarray]) -> Image.Image:
    """A column per image: its label, the whole picture, and a close-up of the face."""
    side, gap, label_height = 384, 8, 36
    width, height = len(images) * (side + gap) + gap, label_height + 2 * (side + gap)
    sheet = Image.new("RGB", (width, height), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(20)
    for column, (label, image) in enumerate(images.items()):
        left = gap + column * (side + gap)
        draw.text((left, gap), label, fill="black", font=font)

        pixels = (image.clip(0, 1) * 255).round().astype(np.uint8)
        whole = pyinterp.resize(pixels, (side, side), axes=IMAGE_AXES, mode="area")
        # `box` crops and resizes in one pass. Nearest shows the pixels as they are.
        face = np.array([(1 / 8, 3 / 8), (5 / 16, 9 / 16)]) * len(image)
        close_up = pyinterp.resize(
            pixels, (side, side), axes=IMAGE_AXES, mode="nearest", box=face.tolist()
        )
        sheet.paste(Image.fromarray(whole), (left, label_height))
        sheet.paste(Image.fromarray(close_up), (left, label_height + side + gap))
    return sheet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("output", nargs="?", default="resize_photo.png", help="the PNG to write")
    output = parser.parse_args().output

    info = pyinterp.info()
    print(f"pyinterp {info['version']}, instruction set: {info['isa']}, threads: {info['threads']}")

    # NASA's portrait of Eileen Collins, in the public domain: (512, 512, 3), values in [0, 1].
    original = data.astronaut().astype(np.float32) / 255
    small = pyinterp.resize(original, scale=1 / FACTOR, axes=IMAGE_AXES)
    enlarged = pyinterp.resize(small, scale=FACTOR, axes=IMAGE_AXES, mode="cubic")
    print(f"Shrank {original.shape} to {small.shape}, and enlarged it again")

    print("Sharpening by gradient descent through resize")
    sharpened = sharpen(enlarged, small)
    before, after = psnr(enlarged, original), psnr(sharpened, original)
    print(f"PSNR against the original: {before:.2f} dB before, {after:.2f} dB after")

    images = {
        "Original": original,
        f"Shrunk {FACTOR} times": small,
        f"Enlarged, cubic: {before:.2f} dB": enlarged,
        f"After gradient descent: {after:.2f} dB": sharpened,
    }
    contact_sheet(images).save(output)
    print(f"Wrote {output}")


if __name__ == "__main__":
    main()
