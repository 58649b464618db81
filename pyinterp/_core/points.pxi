# The point engine.

cdef class PointPlan:
    cdef unique_ptr[library.PointPlan] plan
    cdef Span data_span, values_span, coords_span, gradient_span

    def __cinit__(self, job, data, values, coords, gradient, axes, carried, points, fill,
                  matrix, bint transposed):
        cdef library.PointProblem problem = library.PointProblem()
        cdef library.ArrayLayout layout
        cdef library.SampledAxis* sampled
        cdef int k
        if len(axes) > MAX_SAMPLED_AXES or max(len(carried), len(points)) >= library.kMaxPointDims:
            raise ValueError("at most 32 axes may be longer than 1")
        self.data_span = read_layout(data, layout)
        problem.data_dtype, problem.data_swapped = layout.dtype, layout.byte_swapped
        self.values_span = read_layout(values, layout)
        problem.values_dtype, problem.values_swapped = layout.dtype, layout.byte_swapped
        problem.has_coords = coords is not None
        if problem.has_coords:
            self.coords_span = read_layout(coords, layout)
            problem.coords_dtype = layout.dtype
            problem.coords_component_stride = layout.strides.back()
            self.gradient_span = read_layout(gradient, layout)
            problem.gradient_component_stride = layout.strides.back()

        problem.axis_count = len(axes)
        for k, axis in enumerate(axes):
            sampled = &problem.axes[k]
            sampled.size, sampled.stride = data.shape[axis.axis], data.strides[axis.axis]
            sampled.boundary = <library.Boundary><int>BOUNDARIES.index(axis.boundary)
            sampled.component, sampled.derivative = axis.component, axis.derivative
            sampled.scale, sampled.offset = axis.scale, axis.offset
        problem.carried_count = len(carried)
        for k, (size, data_stride, values_stride) in enumerate(carried):
            problem.carried[k] = library.CarriedDim(size, data_stride, values_stride)
        problem.point_dim_count = len(points)
        for k, dim in enumerate(points):
            problem.points[k] = dim

        problem.matrix_rows = len(matrix)
        problem.inner_column = matrix[axes[len(axes) - 1].component] if matrix else 0
        problem.filter = <library.Filter><int>FILTERS.index(job.filter)
        problem.cubic_a = job.cubic_a
        problem.fill[0], problem.fill[1] = wide_of(fill[0]), wide_of(fill[1])
        problem.follows_torch = job.follows_torch
        problem.transposed = transposed
        self.plan.reset(new library.PointPlan(problem))

    cdef library.PointSource source(self, cnp.ndarray coords, const double[:, ::1] matrix) except *:
        cdef library.PointSource points
        points.coords = readable(coords, self.coords_span)
        points.matrix = <const double*>NULL if matrix is None else &matrix[0, 0]
        return points

    def sample(self, cnp.ndarray data, coords, matrix, cnp.ndarray values, bint wide):
        cdef library.PointSource points = self.source(coords, matrix)
        cdef const void* data_items = readable(data, self.data_span)
        cdef void* values_items = writable(values, self.values_span)
        with nogil:
            self.plan.get().sample(data_items, points, values_items, wide)

    def splat(self, cnp.ndarray values, coords, matrix, cnp.ndarray data):
        cdef library.PointSource points = self.source(coords, matrix)
        cdef const void* values_items = readable(values, self.values_span)
        cdef void* data_items = writable(data, self.data_span)
        with nogil:
            self.plan.get().splat(values_items, points, data_items)

    def position_gradient(self, cnp.ndarray data, coords, matrix, cnp.ndarray values,
                          cnp.ndarray for_coords, double[:, ::1] for_matrix):
        cdef library.PointSource points = self.source(coords, matrix)
        cdef const void* data_items = readable(data, self.data_span)
        cdef const void* values_items = readable(values, self.values_span)
        cdef void* coords_items = writable(for_coords, self.gradient_span)
        cdef double* matrix_items = <double*>NULL if for_matrix is None else &for_matrix[0, 0]
        with nogil:
            self.plan.get().position_gradient(data_items, points, values_items, coords_items,
                                              matrix_items)
