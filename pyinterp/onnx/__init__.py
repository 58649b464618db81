"""The ONNX operators Resize, GridSample, AffineGrid and ConvTranspose, on arrays and Tensors.

Each function takes a node's inputs in order, and its attributes by name.

Examples
--------
>>> from pyinterp import onnx
>>> onnx.resize([0.0, 4.0], sizes=[4], mode="linear")
array([0., 1., 3., 4.])
"""

from ._conv_transpose import conv_transpose
from ._grids import affine_grid, grid_sample
from ._resize import resize

__all__ = ["affine_grid", "conv_transpose", "grid_sample", "resize"]
