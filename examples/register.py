"""Register a photograph with an affine map, and a volume with a smooth deformation.

Both are misaligned by a known amount, so the error that remains is measured in pixels.

Usage: python examples/register.py [output.png]
Needs: pip install pillow scikit-image scipy
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import optimize
from skimage import color, data

import pyinterp

Values = np.ndarray | pyinterp.Tensor
"""The functions that build a warp run on Tensors inside a loss, and on arrays outside it."""

NOISE = 0.02  # Each picture gets its own, as two exposures would.

PHOTO_SHRINK_FACTORS = (16, 8, 4, 2, 1)

VOLUME_SHAPE = (64, 64, 64)
VOLUME_LEVELS = ((4, 4), (2, 6), (1, 8))  # Shrink factor, and control points along each axis.
STIFFNESS = 1e-3


def minimise(loss: Callable[[Values], Values], start: np.ndarray, label: str) -> np.ndarray:
    """Run L-BFGS from `start`, which may have any shape, and print how the loss fell."""
    loss_and_gradient = pyinterp.value_and_grad(lambda flat: loss(flat.reshape(start.shape)))
    result = optimize.minimize(
        loss_and_gradient,
        start.ravel(),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": 40, "gtol": 0},  # The default takes our small gradients for zero.
    )
    print(f"  {label}: loss {loss(start):.5f} to {result.fun:.5f} in {result.nit} steps")
    return result.x.reshape(start.shape)


warp_about_centre = partial(pyinterp.warp, centered=True, boundary="edge")


def affine_matrix(change: Values, shape: tuple[int, ...]) -> Values:
    """The centred matrix that adds `change` to the identity.

    `change` has its shift in units of half the width. So it means the same at every level of a
    pyramid, and its six numbers are of like size, which the optimiser needs.
    """
    return np.eye(2, 3) + change * np.array([1, 1, shape[1] / 2])


def affine_loss(change: Values, moving: np.ndarray, fixed: np.ndarray) -> Values:
    warped = warp_about_centre(moving, affine_matrix(change, fixed.shape))
    return np.mean((warped - fixed) ** 2)


def register_affine(moving: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    """The matrix that warps `moving` onto `fixed`."""
    change = np.zeros((2, 3))
    # Gradients see about one pixel far, so large motions are found where pixels are large.
    for factor in PHOTO_SHRINK_FACTORS:
        small_moving, small_fixed = (pyinterp.resize(x, scale=1 / factor) for x in (moving, fixed))
        loss = partial(affine_loss, moving=small_moving, fixed=small_fixed)
        change = minimise(loss, change, f"{small_fixed.shape} pixels")
    return affine_matrix(change, fixed.shape)


def enlarge_field(controls: Values, shape: tuple[int, ...]) -> Values:
    """A vector for every point of `shape`, from those at a few control points."""
    return pyinterp.resize(controls, shape, axes=(0, 1, 2), mode="cubic", align="corners")


def deformable_loss(controls: Values, moving: np.ndarray, fixed: np.ndarray, factor: int) -> Values:
    """`controls` are in voxels of the full volumes, which are `factor` times as wide as these."""
    displacement = enlarge_field(controls / factor, fixed.shape)
    warped = pyinterp.warp(moving, displacement=displacement, boundary="edge")
    spacing = factor * len(fixed) / (len(controls) - 1)
    roughness = sum(np.mean((np.diff(controls, axis=axis) / spacing) ** 2) for axis in range(3))
    return np.mean((warped - fixed) ** 2) + STIFFNESS * roughness


def register_deformable(moving: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    """The smooth displacement that warps `moving` onto `fixed`."""
    controls = np.zeros((2, 2, 2, 3))
    for factor, points in VOLUME_LEVELS:
        small_moving, small_fixed = (pyinterp.resize(x, scale=1 / factor) for x in (moving, fixed))
        loss = partial(deformable_loss, moving=small_moving, fixed=small_fixed, factor=factor)
        start = enlarge_field(controls, (points,) * 3)
        controls = minimise(loss, start, f"{small_fixed.shape} voxels, {start.size} unknowns")
    return enlarge_field(controls, fixed.shape)


def with_noise(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return image + NOISE * rng.standard_normal(image.shape, np.float32)


def mean_length(vectors: np.ndarray) -> float:
    return float(np.linalg.norm(vectors, axis=-1).mean())


def overlay(moving: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    """One in magenta and the other in green, which add up to grey where they agree."""
    return np.stack([moving, fixed, moving], axis=-1)


def photograph_demo(rng: np.random.Generator) -> dict[str, np.ndarray]:
    # NASA's portrait of Eileen Collins, in the public domain.
    photograph = color.rgb2gray(data.astronaut()).astype(np.float32)
    # A turn of about 12 degrees, with some zoom, shear and shift.
    true_change = np.array([[-0.10, -0.17, 0.06], [0.21, -0.06, -0.08]])
    true_matrix = affine_matrix(true_change, photograph.shape)
    fixed = with_noise(warp_about_centre(photograph, true_matrix, mode="cubic"), rng)
    moving = with_noise(photograph, rng)

    print("Affine registration of a photograph")
    matrix = register_affine(moving, fixed)
    pixels = np.stack([*np.indices(fixed.shape), np.ones(fixed.shape)], axis=-1)
    pixels[..., :2] -= (np.array(fixed.shape) - 1) / 2
    before, after = (mean_length(pixels @ (m - true_matrix).T) for m in (np.eye(2, 3), matrix))
    print(f"Mean error: {before:.2f} pixels before, {after:.3f} after")

    registered = warp_about_centre(moving, matrix)
    return {
        f"Photograph, before: {before:.2f} pixels off": overlay(moving, fixed),
        f"After: {after:.3f} pixels off": overlay(registered, fixed),
    }


def volume_demo(rng: np.random.Generator) -> dict[str, np.ndarray]:
    # A sponge: smooth noise, pushed towards black and white.
    texture = pyinterp.resize(rng.standard_normal((14,) * 3), VOLUME_SHAPE, mode="cubic")
    sponge = (0.5 + 0.4 * np.tanh(3 * texture)).astype(np.float32)
    # Waves, which the control points can only approximate.
    z, y, x = 2 * np.pi * np.indices(VOLUME_SHAPE) / len(sponge)
    true_field = 3 * np.stack([np.sin(y) * np.cos(x), np.sin(x + z / 2), np.cos(y - z / 2)], -1)
    deformed = pyinterp.warp(sponge, displacement=true_field, mode="cubic", boundary="edge")
    moving, fixed = with_noise(sponge, rng), with_noise(deformed, rng)

    print("Deformable registration of a volume")
    field = register_deformable(moving, fixed)
    before, after = mean_length(true_field), mean_length(field - true_field)
    print(f"Mean error: {before:.2f} voxels before, {after:.3f} after")

    registered = pyinterp.warp(moving, displacement=field, boundary="edge")
    middle = len(fixed) // 2
    return {
        f"Slice of the volume, before: {before:.2f} voxels off": overlay(moving, fixed)[middle],
        f"After: {after:.3f} voxels off": overlay(registered, fixed)[middle],
    }


def contact_sheet(rows: list[dict[str, np.ndarray]]) -> Image.Image:
    """A grid of square pictures, each under its label."""
    side, gap, label_height = 512, 8, 36
    cell_width, cell_height = side + gap, label_height + side + gap
    sheet = Image.new("RGB", (len(rows[0]) * cell_width + gap, len(rows) * cell_height), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(20)
    for row, images in enumerate(rows):
        for column, (label, image) in enumerate(images.items()):
            left, top = gap + column * cell_width, row * cell_height
            draw.text((left, top + gap), label, fill="black", font=font)
            pixels = pyinterp.resize(255 * image, (side, side), axes=(0, 1), dtype=np.uint8)
            sheet.paste(Image.fromarray(pixels), (left, top + label_height))
    return sheet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("output", nargs="?", default="register.png", help="the PNG to write")
    output = parser.parse_args().output

    rng = np.random.default_rng(0)
    contact_sheet([photograph_demo(rng), volume_demo(rng)]).save(output)
    print(f"Wrote {output}: magenta and green show where the two pictures disagree")


if __name__ == "__main__":
    main()
