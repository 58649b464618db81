"""`interpolate` as a layer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike

from ..autograd import Tensor
from ..ops.arrays import ArrayOrTensor
from ..ops.interpolate import interpolate
from ._module import Module


@dataclass(eq=False)
class Upsample(Module):
    """Resize the spatial axes of ``(N, C, *spatial)``, as `torch.nn.Upsample` does.

    Parameters
    ----------
    size, scale_factor, mode, align_corners, recompute_scale_factor
        As for `pyinterp.interpolate`, which checks them on each call.

    Examples
    --------
    >>> Upsample(scale_factor=2, mode="linear")([[[0.0, 4.0]]])
    array([[[0., 1., 3., 4.]]])
    """

    size: int | Sequence[int] | None = None
    scale_factor: float | Sequence[float] | None = None
    mode: str = "nearest"
    align_corners: bool | None = None
    recompute_scale_factor: bool | None = None

    def forward(self, input: ArrayLike | Tensor) -> ArrayOrTensor:
        """Resize `input`.

        Parameters
        ----------
        input
            An array or Tensor of the shape ``(N, C, *spatial)``.

        Returns
        -------
        ndarray or Tensor
            What `pyinterp.interpolate` gives.

        Examples
        --------
        >>> Upsample(4).forward([[[1, 2]]])
        array([[[1, 1, 2, 2]]])
        """
        return interpolate(
            input,
            self.size,
            self.scale_factor,
            self.mode,
            self.align_corners,
            self.recompute_scale_factor,
        )
