# Grids from affine matrices, on the host.

cdef extern from "pyinterp/affine_grid.hpp" nogil:
    cppclass CAffineGrid "pyinterp::AffineGrid":
        int64_t batch
        vector[int64_t] lengths
        bint aligns_corners
        library.DType dtype
        void from_matrices(const double* matrices, void* grid) except +
        void to_matrices(const void* grid, double* matrices) except +


cdef class AffineGridPlan:
    cdef CAffineGrid plan
    cdef object grids, matrices

    def __cinit__(self, grid, matrices, bint aligns_corners):
        self.grids, self.matrices = grid, matrices
        self.plan.batch, self.plan.lengths = grid.shape[0], grid.shape[1:len(grid.shape) - 1]
        self.plan.aligns_corners, self.plan.dtype = aligns_corners, dtype_of(grid.dtype)

    def from_matrices(self, matrices):
        cdef cnp.ndarray source = packed(matrices, cnp.NPY_DOUBLE), result = empty(self.grids)
        with nogil:
            self.plan.from_matrices(<double*>cnp.PyArray_DATA(source), cnp.PyArray_DATA(result))
        return result

    def to_matrices(self, grid):
        cdef cnp.ndarray source = packed(grid, self.grids.dtype.num)
        cdef cnp.ndarray result = empty(self.matrices)
        with nogil:
            self.plan.to_matrices(cnp.PyArray_DATA(source), <double*>cnp.PyArray_DATA(result))
        return result
