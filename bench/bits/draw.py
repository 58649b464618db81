"""Seeded choices and arrays."""

import random
import zlib

import ml_dtypes
import numpy as np

FLOATS = ("float32", "float64")
INTEGERS = ("uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64")
HALVES = ("float16", "bfloat16")
COMPLEX = ("complex64", "complex128")
SWAPPED = (">f4", ">f8", ">i2", ">u4")
LAYOUTS = ("C", "C", "C", "F", "permuted", "permuted", "strided", "reversed")


def as_dtype(name):
    return np.dtype(ml_dtypes.bfloat16 if name == "bfloat16" else name)


def is_inexact(dtype):
    return dtype.kind not in "iub"


class WithAttributes(np.ndarray):
    """An array that names its no-data value in `attrs`, as xarray's and h5py's do."""

    attrs = None


class Draw:
    """The choices of one call. They depend on its name alone, so a filter changes no call."""

    def __init__(self, name, on_device):
        seed = zlib.crc32(name.encode())
        self.random = random.Random(seed)
        self.numbers = np.random.RandomState(seed)  # Its stream is frozen across versions.
        self.on_device = on_device
        self.tags = []

    def pick(self, *options):
        return self.random.choice(options)

    def chance(self, probability):
        return self.random.random() < probability

    def between(self, low, high):
        return self.random.randint(low, high)

    def uniform(self, low, high):
        return self.random.uniform(low, high)

    def tag(self, word):
        self.tags.append(word)
        return word

    def some(self, probability, **options):
        """Each keyword, with that probability, set to one of its options."""
        return {k: self.pick(*v) for k, v in options.items() if self.chance(probability)}

    def lengths(self, count):
        """Mostly short, and sometimes long enough for several tiles and threads."""
        if self.chance(0.06):
            longest = {1: 20_000, 2: 260, 3: 40}.get(count, 9)
            return tuple(self.between(longest // 3, longest) for _ in range(count))
        longest = {1: 90, 2: 36, 3: 11}.get(count, 5)
        return tuple(self.between(1 if self.chance(0.1) else 3, longest) for _ in range(count))

    def dtype(self, inexact=False):
        kinds = [FLOATS] * 7 + [HALVES]
        if not inexact:
            kinds += [INTEGERS] * 4 + [("uint8",), ("bool",)]
        if not self.on_device:
            kinds += [COMPLEX, SWAPPED[:2] if inexact else SWAPPED]
        return as_dtype(self.pick(*self.pick(*kinds)))

    def normal(self, shape, dtype="float64", scale=1.0):
        values = scale * self.numbers.standard_normal(shape)
        if np.dtype(dtype).kind == "c":
            values = values + 1j * self.numbers.standard_normal(shape)
        return np.asarray(values).astype(dtype)

    def values(self, shape, dtype):
        if dtype.kind == "b":
            return self.flags(shape, 0.5)
        if is_inexact(dtype):
            return self.normal(shape, dtype, self.pick(1, 100))
        limits = np.iinfo(dtype)
        reach = self.pick(100, 2**15, 2**44, 2**62)
        low, high = max(limits.min, -reach), min(limits.max, reach)
        return self.numbers.randint(low, high + 1, shape, np.int64).astype(dtype)

    def labels(self, shape, dtype):
        """A few values, as noise or in patches."""
        palette = self.values((self.pick(2, 5, 40),), dtype)
        patch = self.pick(1, 3, 8)
        coarse = self.numbers.randint(len(palette), size=[-(-n // patch) for n in shape])
        return palette[coarse[np.ix_(*[np.arange(n) // patch for n in shape])]].copy()

    def flags(self, shape, share):
        return np.asarray(self.numbers.random_sample(shape) < share)

    def spoiled(self, x, *kinds):
        """`x` with some values that are NaN, infinite or near the largest of their dtype."""
        if not is_inexact(x.dtype):
            return x
        largest = float(ml_dtypes.finfo(x.dtype.newbyteorder("=")).max)
        specials = {"nan": [np.nan], "inf": [np.inf, -np.inf], "huge": [0.9 * largest, -largest]}
        x = np.array(x)
        for kind in kinds:
            for value in specials[kind]:
                x[self.flags(x.shape, self.pick(0.005, 0.05, 0.3))] = value
        return x

    def laid_out(self, x):
        layout = self.pick(*LAYOUTS) if x.ndim else "C"
        if layout in "CF":
            return np.array(x, order=layout)
        if layout == "permuted":
            order = self.numbers.permutation(x.ndim)
            return x.transpose(order).copy().transpose(np.argsort(order))
        axis = self.between(0, x.ndim - 1)
        if layout == "reversed":
            return np.flip(np.flip(x, axis).copy(), axis)
        return np.repeat(x, 2, axis)[(slice(None),) * axis + (slice(None, None, 2),)]

    def data(self, shape, dtype, labels=False, hole_chance=0.25):
        x = self.labels(shape, dtype) if labels else self.values(shape, dtype)
        if is_inexact(dtype) and self.chance(hole_chance):
            kinds = self.pick("nan", "nan", "nan", "inf", "huge", "nan+inf", "nan+huge")
            x = self.spoiled(x, *self.tag(kinds).split("+"))
        return self.laid_out(x)

    def with_missing(self, x):
        """`x` as a masked array, or with a no-data value."""
        holes = self.flags(x.shape, self.pick(0, 0.02, 0.1, 0.5))
        no_data = x.dtype.type(self.pick(0, 7, 99))
        if x.dtype.kind in "iuf" and self.chance(0.3):
            self.tag("nodata")
            x[holes] = no_data
            x = x.view(WithAttributes)
            x.attrs = {"_FillValue": no_data}
            return x
        self.tag("masked")
        fill_value = no_data if x.dtype.kind in "iuf" and self.chance(0.5) else None
        mask = np.ma.nomask if self.chance(0.08) else holes
        return np.ma.MaskedArray(x, mask, fill_value=fill_value)

    def positions(self, shape, lengths):
        """Of the shape ``(*shape, len(lengths))``: inside, outside, on ties, and not finite."""
        margin = self.pick(0, 0.2, 0.2, 3)
        unit = self.numbers.uniform(-margin, 1 + margin, (*shape, len(lengths)))
        coords = unit * (np.array(lengths) - 1 + margin)
        if self.chance(0.25):
            steps = self.pick(1, 2)
            coords = np.round(coords * steps) / steps
        if self.chance(0.12):
            self.tag("wild")
            for value in (np.nan, np.inf, -1e30, 3e9):
                coords[self.flags(coords.shape, 0.02)] = value
        return self.laid_out(coords.astype(self.pick(*FLOATS)))
