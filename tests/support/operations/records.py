"""The records that describe an operation to the generic tests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pyinterp

from .. import devices, dtypes, spline_reference
from ..reference import each


@dataclass(frozen=True)
class Input:
    """One positional array argument. The first of an operation is its data."""

    name: str
    differentiable: bool = True
    # The output is an affine function of this input while the others are fixed.
    linear: bool = True
    # It takes the dtype under test. Coordinates do not: they stay as their sample made them.
    typed: bool = True
    # About how many pixels a position moves when an element of this input changes by 1.
    leverage: float = 1


class Sample:
    """The arguments of one call.

    Each input is a shape, to be filled with random data, or a function from a generator to an
    array. `batch` gives, for each input, an axis that may be empty (or None). `copies` says that
    each output is one element of the data. Other keywords go to the operation.
    """

    def __init__(self, name, *inputs, batch=None, copies=False, **options):
        self.name = name
        self.inputs = inputs
        self.batch = batch
        self.copies = copies
        self.options = options


@dataclass(frozen=True)
class Operation:
    function: Callable
    # Takes the same arguments, and returns the result in float64 or complex128.
    reference: Callable
    inputs: Sequence[Input]
    samples: Sequence[Sample]
    # Enough elements for every thread to get work.
    large_samples: Sequence[Sample]
    dtypes: Sequence[str] = tuple(dtypes.ALL)
    # Which of `dtype` and `out` it takes.
    keywords: Sequence[str] = ()
    # Each axis of the output stands for the same axis of the data.
    keeps_axes: bool = True
    # Its data may be a masked array, which tests/missing covers.
    follows_masks: bool = False


@dataclass(frozen=True)
class Case:
    """An operation with one of its samples: what a generic test receives."""

    operation: Operation
    sample: Sample

    def __str__(self):
        return f"{self.operation.function.__name__}-{self.sample.name}"

    def arrays(self, rng, dtype="float64"):
        arrays = []
        for spec, source in zip(self.operation.inputs, self.sample.inputs, strict=True):
            kind = dtypes.resolve(dtype if spec.typed else "float64")
            if callable(source):
                arrays.append(source(rng).astype(kind) if spec.typed else source(rng))
            else:
                arrays.append(dtypes.random_array(rng, source, kind))
        return arrays

    def call(self, *arrays, **extra):
        function = devices.on_the_visited_device(self.operation.function)
        return function(*arrays, **self.sample.options, **extra)

    def reference(self, *arrays):
        return self.operation.reference(*arrays, **self.sample.options)

    def supported(self, names):
        return [name for name in devices.usable(names) if name in self.operation.dtypes]

    @property
    def is_prefiltered(self):
        modes = each(self.sample.options.get("mode"), 1)
        return any(mode in spline_reference.MODES for mode in modes)

    @property
    def differentiable(self):
        return [i for i, spec in enumerate(self.operation.inputs) if spec.differentiable]

    @property
    def linear(self):
        return [i for i in self.differentiable if self.operation.inputs[i].linear]

    def function_of(self, indices, arrays, function=None):
        """The call as a function of the inputs at `indices`, the others fixed at `arrays`."""

        def partial(*values):
            chosen = dict(zip(indices, values, strict=True))
            return (function or self.call)(*(chosen.get(i, a) for i, a in enumerate(arrays)))

        return partial

    def vjp(self, arrays):
        """The output, and the pullback to every differentiable input."""
        function = self.function_of(self.differentiable, arrays)
        return pyinterp.vjp(function, *(arrays[i] for i in self.differentiable))
