"""Train a small 2x upsampler on photographs, and compare it with bicubic on one it has not seen.

Usage: python examples/train_upsampler.py [--steps N] [output.png]
Needs: pip install pillow scikit-image
"""

import argparse
import time

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from skimage import data

import pyinterp
from pyinterp import nn

Values = np.ndarray | pyinterp.Tensor
"""Layers give Tensors inside a tape, and arrays outside it."""

Pair = tuple[np.ndarray, np.ndarray]
"""A shrunk picture and its original, channels first, with values from 0 to 1."""

FACTOR = 2
FEATURES = 32
STEPS = 2000  # About a minute on two cores.
BATCH = 16
PATCH = 24  # The side of a training patch, in shrunk pixels.
LEARNING_RATE = 2e-3
REPORTS = 20


def relu(x: Values) -> Values:
    return np.maximum(x, 0)


class Upsampler(nn.Module):
    """Bicubic enlargement, plus a learned estimate of the detail that it misses."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.bicubic = nn.Upsample(scale_factor=FACTOR, mode="bicubic")
        # At stride 1 a transposed convolution is an ordinary one. Only the last layer enlarges,
        # and it starts at zero, so training starts from bicubic.
        self.detail = nn.Sequential(
            nn.ConvTranspose2d(3, FEATURES, 3, padding="same", rng=rng),
            relu,
            nn.ConvTranspose2d(FEATURES, FEATURES, 3, padding="same", rng=rng),
            relu,
            nn.ConvTranspose2d(FEATURES, FEATURES, 3, padding="same", rng=rng),
            relu,
            nn.ConvTranspose2d(
                FEATURES, 3, 2 * FACTOR, FACTOR, padding="same", weight_init=nn.init.constant(0)
            ),
        )

    def forward(self, small: np.ndarray) -> Values:
        return self.bicubic(small) + self.detail(small - 0.5)


def as_pair(photograph: np.ndarray) -> Pair:
    """Shrink an 8-bit photograph, keeping it 8-bit as a stored picture would be."""
    height, width = (length // FACTOR * FACTOR for length in photograph.shape[:2])
    original = photograph[:height, :width].transpose(2, 0, 1)
    small = pyinterp.resize(original, scale=1 / FACTOR, axes=(1, 2), mode="cubic")
    return small.astype(np.float32) / 255, original.astype(np.float32) / 255


def random_patch(pairs: list[Pair], rng: np.random.Generator) -> Pair:
    """Matching squares of a pair, turned and recoloured, since there are so few photographs."""
    small, original = pairs[rng.integers(len(pairs))]
    top, left = rng.integers(np.array(small.shape[1:]) - PATCH + 1)
    colours, turns = rng.permutation(3), rng.integers(4)

    def cut(image: np.ndarray, scale: int) -> np.ndarray:
        rows, columns = (slice(scale * start, scale * (start + PATCH)) for start in (top, left))
        return np.rot90(image[colours, rows, columns], turns, axes=(1, 2))

    return cut(small, 1), cut(original, FACTOR)


def train(model: Upsampler, pairs: list[Pair], steps: int, rng: np.random.Generator) -> None:
    optimizer = nn.Adam(model.parameters())
    started, gains = time.perf_counter(), []
    for step in range(1, steps + 1):
        patches = [random_patch(pairs, rng) for _ in range(BATCH)]
        small, original = map(np.stack, zip(*patches, strict=True))
        with pyinterp.Tape() as tape:
            learned = model(small)
            loss = np.mean((learned - original) ** 2)
        optimizer.lr = LEARNING_RATE * (1 - (step - 1) / steps)
        optimizer.step(tape.gradient(loss, optimizer.parameters))

        # The loss says more about which patches were drawn than about the model.
        gains.append(psnr(learned.numpy(), original) - psnr(model.bicubic(small), original))
        if step % max(steps // REPORTS, 1) == 0:
            progress = f"step {step:4} of {steps}, {time.perf_counter() - started:3.0f} s"
            print(f"  {progress}: {np.mean(gains):+.2f} dB over bicubic", flush=True)
            gains.clear()


def psnr(image: np.ndarray, original: np.ndarray) -> float:
    """Peak signal-to-noise ratio in decibels. Higher is closer to the original."""
    return float(-10 * np.log10(np.mean((image.clip(0, 1) - original) ** 2)))


def contact_sheet(images: dict[str, np.ndarray]) -> Image.Image:
    """A column per image: its label, and two close-ups."""
    side, gap, label_height = 384, 8, 36
    corners, extent = ((80, 176), (340, 122)), 96  # The face, and the badge on the suit.
    width, height = len(images) * (side + gap) + gap, label_height + len(corners) * (side + gap)
    sheet = Image.new("RGB", (width, height), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(20)
    for column, (label, image) in enumerate(images.items()):
        left = gap + column * (side + gap)
        draw.text((left, gap), label, fill="black", font=font)
        pixels = (image.clip(0, 1) * 255).round().astype(np.uint8).transpose(1, 2, 0)
        for row, corner in enumerate(corners):
            box = [(start, start + extent) for start in corner]
            close_up = pyinterp.resize(pixels, (side, side), axes=(0, 1), mode="nearest", box=box)
            sheet.paste(Image.fromarray(close_up), (left, label_height + row * (side + gap)))
    return sheet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("output", nargs="?", default="train_upsampler.png", help="the PNG to write")
    parser.add_argument("--steps", type=int, default=STEPS, help="how many batches to train on")
    arguments = parser.parse_args()
    if arguments.steps < 1:
        parser.error(f"--steps must be at least 1, not {arguments.steps}")

    # All of these come with scikit-image, whose documentation credits them.
    photographs = [data.chelsea(), data.coffee(), data.rocket(), data.stereo_motorcycle()[0]]
    rng = np.random.default_rng(0)
    model = Upsampler(rng)
    count = sum(parameter.size for parameter in model.parameters())
    print(f"Training {count:,} weights on patches of {len(photographs)} photographs")
    train(model, [as_pair(photograph) for photograph in photographs], arguments.steps, rng)

    # NASA's portrait of Eileen Collins, in the public domain, took no part in the training.
    small, original = as_pair(data.astronaut())
    bicubic, learned = model.bicubic(small[None])[0], model(small[None])[0]
    before, after = psnr(bicubic, original), psnr(learned, original)
    print(f"PSNR on a photograph it has not seen: bicubic {before:.2f} dB, learned {after:.2f} dB")

    images = {
        "Original": original,
        f"Shrunk {FACTOR} times": pyinterp.interpolate(small[None], scale_factor=FACTOR)[0],
        f"Bicubic: {before:.2f} dB": bicubic,
        f"Learned: {after:.2f} dB": learned,
    }
    contact_sheet(images).save(arguments.output)
    print(f"Wrote {arguments.output}")


if __name__ == "__main__":
    main()
