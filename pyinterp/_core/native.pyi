from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from .layout import Layout
from .points import SampledAxis, Sampling
from .separable import ResizeAxis

VERSION: str
MAX_THREADS: int
MAX_SAMPLED_AXES: int
MAX_DERIVATIVE: int
DTYPES: tuple[str, ...]
FILTERS: tuple[str, ...]
BOUNDARIES: tuple[str, ...]
ALIGNMENTS: tuple[str, ...]

def available_isas() -> list[str]: ...
def current_isa() -> str: ...
def set_isa(name: str) -> None: ...
def has_openmp() -> bool: ...
def num_threads() -> int: ...
def set_num_threads(count: int) -> None: ...

class ResizePlan:
    def __init__(
        self,
        source: Layout,
        target: Layout,
        axes: Sequence[ResizeAxis],
        transposed: bool,
        fill: float,
        wide: bool,
        result: Layout,
    ) -> None: ...
    def run(self, source: NDArray[Any], target: NDArray[Any] | None) -> NDArray[Any]:
        """Resize between non-empty arrays with the plan's layouts. None makes a new `result`."""

_Array = NDArray[Any]

class PointPlan:
    """Its methods take non-empty arrays with the plan's layouts, and a packed float64 matrix."""

    def __init__(
        self,
        job: Sampling,
        data: Layout,
        values: Layout,
        coords: Layout | None,
        gradient: Layout | None,
        axes: Sequence[SampledAxis],
        carried: Sequence[tuple[int, int, int]],
        points: Sequence[dict[str, int]],
        fill: tuple[float, float],
        matrix: tuple[int, ...],
        transposed: bool,
    ) -> None: ...
    def sample(
        self, data: _Array, coords: _Array | None, matrix: _Array | None, values: _Array, wide: bool
    ) -> None: ...
    def splat(
        self, values: _Array, coords: _Array | None, matrix: _Array | None, data: _Array
    ) -> None: ...
    def position_gradient(
        self,
        data: _Array,
        coords: _Array | None,
        matrix: _Array | None,
        values: _Array,
        for_coords: _Array | None,
        for_matrix: _Array | None,
    ) -> None: ...

class ConvolutionPlan:
    def __init__(
        self, layouts: Sequence[Layout], axes: Sequence[tuple[int, int, int]], result: int
    ) -> None: ...
    def describe(self) -> str: ...
    def run(self, first: _Array, second: _Array, bias: _Array | None) -> _Array:
        """Take arrays with the plan's layouts, and a packed bias of the compute type."""
