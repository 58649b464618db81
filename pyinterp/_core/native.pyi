from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from .layout import Layout
from .separable import ResizeAxis

VERSION: str
MAX_THREADS: int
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
