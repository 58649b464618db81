"""NumPy's functions for Tensors, a file for each kind.

Every gradient is written in these same functions, which is why it can be differentiated again.
"""

from . import elementwise, indexing, products, queries, reductions, shapes

__all__ = ["elementwise", "indexing", "products", "queries", "reductions", "shapes"]
