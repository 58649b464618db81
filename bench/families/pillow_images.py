"""Arrays as Pillow images."""

from typing import Any

from harness.records import Array


def has_pillow_mode(dtype: str, channels: int) -> bool:
    return channels in {"uint8": (1, 3, 4), "uint16": (1,), "float32": (1,)}.get(dtype, ())


def pillow_image(array: Array) -> Any:
    from PIL import Image

    if array.shape[2:] == (4,):
        # As RGBA, the colours would be multiplied by the last channel.
        return Image.frombytes("CMYK", array.shape[1::-1], array.tobytes())
    return Image.fromarray(array)
