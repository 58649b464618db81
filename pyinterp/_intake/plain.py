"""Arrays for a use that cannot follow what they say, and so refuses it."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._device import AnyArray
from .metadata import PLAIN, Metadata, Traits
from .objects import read
from .units import in_unit


def as_plain(name: str, value: Any, is_copied: bool = False) -> AnyArray:
    """Return samples, as numbers in their own unit. `is_copied` says that none is blended."""
    samples, metadata = read(name, value)
    if metadata is not PLAIN:
        _refuse_traits(name, samples, metadata, is_copied)
    return samples


def as_pure_numbers(name: str, value: Any, units: tuple[str, ...] = ("", "pixel")) -> AnyArray:
    """Return positions or the like. A quantity must be convertible to one of `units`."""
    numbers, metadata = read(name, value)
    if metadata is PLAIN:
        return numbers
    _refuse_traits(name, numbers, metadata, True)
    if metadata.unit is None:
        return numbers
    if (converted := in_unit(metadata.unit.attached_to(numbers), *units)) is None:
        wanted = f"be in {units[0]}s" if units[0] else "have no physical unit"
        raise TypeError(
            f"{name} has the unit {metadata.unit.unit}, but must {wanted}; convert it first, as by"
            " dividing a length by the spacing of the samples"
        )
    return converted


def _refuse_traits(name: str, samples: AnyArray, metadata: Metadata, is_copied: bool) -> None:
    traits = metadata.traits
    if metadata.marks_by_value and metadata.mask is None:
        # NaN marks a hole by itself, and a value that no sample has marks none.
        if np.any(samples == metadata.no_data):
            raise TypeError(
                f"{name} has samples of its no-data value, {metadata.no_data}, which would be"
                f" taken for data; mask them with NaN, as {name}.where({name} !="
                f" {metadata.no_data}) does, or pass np.asarray({name})"
            )
    elif traits.is_masked:
        raise TypeError(
            f"{name} is a masked array, whose mask would be ignored; pass"
            f" np.ma.array({name}.data, mask={name}.mask).filled(value), or {name}.filled(value),"
            " with NaN to keep the holes"
        )
    if not is_copied:
        refuse_colours(name, traits)


def refuse_colours(name: str, traits: Traits) -> None:
    if traits.has_alpha:
        raise TypeError(
            f"{name} has an alpha channel, which would be ignored; resize, sample and warp follow"
            f" it, and np.asarray({name}) treats all channels alike"
        )
    if traits.is_indexed:
        raise TypeError(
            f"{name} has a palette or a transparent colour, so a blend of its values would stand"
            f" for another colour; pass {name}.convert('RGBA'), or copy values, as mode='nearest'"
            " does"
        )
