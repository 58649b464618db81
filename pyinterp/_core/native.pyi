from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import NDArray

from .device import DeviceArray
from .layout import Layout
from .points import SampledAxis, Sampling
from .separable import ResizeAxis, Separable
from .splines import PrefilterAxis

VERSION: str
MAX_THREADS: int
MAX_SAMPLED_AXES: int
MAX_TAPS: int
MAX_DERIVATIVE: int
LONGEST_WHOLE_LINE: int
DTYPES: tuple[str, ...]
FILTERS: tuple[str, ...]
BOUNDARIES: tuple[str, ...]
POSITION_RULES: tuple[str, ...]
ALIGNMENTS: tuple[str, ...]

def available_isas() -> list[str]: ...
def current_isa() -> str: ...
def set_isa(name: str) -> None: ...
def has_openmp() -> bool: ...
def num_threads() -> int: ...
def set_num_threads(count: int) -> None: ...

class Memo:
    """A function that remembers its last `capacity` results. `caches` tells by what."""

    def __init__(self, function: Callable[..., Any], capacity: int, reads_items: bool) -> None: ...
    def __call__(self, *arguments: Any) -> Any: ...
    def clear(self) -> None: ...

class Allocator:
    """Makes results of one packed layout, in the memory of earlier ones if it can."""

    def __init__(self, layout: Layout) -> None: ...
    def empty(self) -> NDArray[Any]: ...

def is_finite(array: NDArray[Any]) -> bool:
    """`np.isfinite(array).all()` for a few reals, in a twentieth of the time."""

def largest_magnitude(array: NDArray[Any]) -> float:
    """Of real floats, of which there is at least one. It is not finite if any is not."""

def kept_result_bytes() -> int: ...
def free_kept_memory() -> None: ...

# An array's address and layout. A scalar is its bits in the compute type.
_Operand = tuple[int, Layout] | int

class Device:
    name: str
    model: str
    ordinal: int
    memory_bytes: int
    has_float64: bool
    stream: int
    def make_wait(self, other_stream: int) -> None: ...
    def synchronize(self) -> None: ...
    def synchronize_all_streams(self) -> None: ...
    def memory_use(self) -> tuple[int, int]:
        """Return the bytes in arrays and tables, and those that are kept for later ones."""
    def empty_pool(self) -> None: ...
    def upload(self, source: NDArray[Any], address: int) -> None:
        """Copy the bytes of a dense array with no negative stride, as `download` does."""
    def download(self, address: int, target: NDArray[Any]) -> None: ...
    def apply(
        self, function: str, compute: str, result: _Operand, inputs: Sequence[_Operand]
    ) -> None: ...
    def reduce(
        self,
        reduction: str,
        compute: str,
        result: _Operand,
        factors: Sequence[_Operand],
        divisor: int,
    ) -> None: ...

def load_devices(library_path: bytes) -> list[Device]: ...

class Storage:
    """Memory from the pool or, with no size, the stand-in for another library's."""

    device: Device
    address: int
    is_borrowed: bool
    def __init__(self, device: Device, size: int | None) -> None: ...

class Fence:
    def __init__(self, device: Device) -> None: ...
    def is_passed(self) -> bool: ...

def to_capsule(
    keeper: object,
    address: int,
    device: tuple[int, int],
    item: tuple[int, int],
    shape: Sequence[int],
    strides: Sequence[int],
    *,
    is_versioned: bool,
    is_read_only: bool,
    is_copy: bool,
) -> object: ...

class Import:
    address: int
    device: tuple[int, int]
    item: tuple[int, int, int]
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None
    is_read_only: bool
    def __init__(self, capsule: object) -> None: ...

def resize_reach(axis: ResizeAxis, inputs: int, outputs: int) -> float: ...
def filter_radius(filter: str) -> float: ...
def keeps_samples(filter: str) -> bool: ...
def rounding_slack(size: int) -> float:
    """How near to a tie of nearest a position from a matrix alone counts as on it."""

def sample_slack(size: int) -> float:
    """How near to a sample any position counts as on it."""

def boundary_period(boundary: str, size: int) -> int:
    """After how many samples the extended axis repeats; 0 if it does not."""

def fold_index(boundary: str, index: int, size: int) -> int | None:
    """The sample that stands at `index`, if any does."""

def set_serial(is_serial: bool) -> bool:
    """Keep the calling thread's work on that thread. Returns the old setting."""

def spline_horizon(filter: str, compute: str) -> int: ...

class PrefilterPlan:
    def __init__(
        self,
        source: Layout,
        target: Layout,
        axes: Sequence[PrefilterAxis],
        transposed: bool,
        fill: float,
        result: Layout,
        device: Device | None,
    ) -> None: ...
    def run(self, source: NDArray[Any], target: NDArray[Any] | None) -> NDArray[Any]: ...
    def queue(self, source: DeviceArray, target: DeviceArray) -> None:
        """The same, for a plan on a device."""

def aligned_map(
    align: str, start: float, inputs: float, outputs: float
) -> tuple[float, float, float]: ...

class ResizePlan:
    def __init__(
        self,
        job: Separable,
        source: Layout,
        target: Layout,
        order: Sequence[int],
        wide: bool,
        result: Layout,
        device: Device | None,
    ) -> None: ...
    def run(
        self,
        source: NDArray[Any],
        target: NDArray[Any] | None,
        mask: NDArray[Any] | None = None,
        holes: NDArray[Any] | None = None,
    ) -> NDArray[Any]:
        """Resize between non-empty arrays with the plan's layouts. None makes a new `result`."""
    def queue(self, source: DeviceArray, target: DeviceArray) -> None:
        """The same, for a plan on a device."""

_Array = NDArray[Any]

def outline_matrix(matrix: _Array | None) -> tuple[tuple[int, ...], bool]:
    """Return the column that weighs most in each row, and whether all entries are whole."""

class PointPlan:
    """It takes non-empty arrays of its layouts and device, and a matrix on the host.

    On the host, None in place of the array that is written makes a new `result`.
    """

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
        fills: Sequence[float],
        matrix: tuple[int, ...],
        transposed: bool,
        result: Layout | None,
        device: Device | None,
    ) -> None: ...
    def sample(
        self,
        data: _Array,
        coords: _Array | None,
        matrix: _Array | None,
        values: _Array | None,
        mask: _Array | None = None,
        holes: _Array | None = None,
        wide: bool = False,
    ) -> _Array: ...
    def splat(
        self,
        values: _Array,
        coords: _Array | None,
        matrix: _Array | None,
        data: _Array | None = None,
    ) -> _Array: ...
    def pull_back(
        self,
        data: _Array,
        coords: _Array,
        matrix: _Array | None,
        values: _Array,
        for_coords: _Array,
    ) -> _Array: ...
    def position_gradient(
        self,
        data: _Array,
        coords: _Array | None,
        matrix: _Array | None,
        values: _Array,
        for_coords: _Array | None,
        for_matrix: _Array | None,
    ) -> None: ...

class AffineGridPlan:
    """Both layouts are packed and not empty: float32 or float64 grids, and float64 matrices."""

    def __init__(self, grid: Layout, matrices: Layout, aligns_corners: bool) -> None: ...
    def from_matrices(self, matrices: _Array) -> _Array: ...
    def to_matrices(self, grid: _Array) -> _Array: ...

class ConvolutionPlan:
    def __init__(
        self,
        layouts: Sequence[Layout],
        axes: Sequence[tuple[int, int, int]],
        result: int,
        device: Device | None,
    ) -> None: ...
    def describe(self) -> str: ...
    def run(self, first: _Array, second: _Array, bias: _Array | None) -> _Array:
        """Take arrays with the plan's layouts, and a packed bias of the compute type."""
    def queue(self, first: _Array, second: _Array, bias: _Array | None, result: _Array) -> None:
        """The same, for a plan on a device."""
