# The point engine.

cdef cnp.ndarray copy_of_matrix(matrix):
    """Kernels read it without the GIL, while another thread could write to the original."""
    if matrix is None:
        return None
    return cnp.PyArray_FROMANY(matrix, cnp.NPY_DOUBLE, 2, 2,
                               cnp.NPY_ARRAY_ENSURECOPY | cnp.NPY_ARRAY_FORCECAST)


def outline_matrix(matrix):
    if matrix is None:
        return (), False
    cdef cnp.ndarray entries = packed(matrix, cnp.NPY_DOUBLE)
    cdef const double* row = <const double*>cnp.PyArray_DATA(entries)
    cdef Py_ssize_t column, heaviest, columns = entries.shape[1]
    cdef bint is_whole = True
    cdef list heaviest_columns = []
    for _ in range(entries.shape[0]):
        heaviest = 0
        for column in range(columns):
            is_whole &= isfinite(row[column]) and row[column] == floor(row[column])
            if column < columns - 1 and fabs(row[column]) > fabs(row[heaviest]):
                heaviest = column
        heaviest_columns.append(heaviest)
        row += columns
    return tuple(heaviest_columns), is_whole


cdef class PointPlan:
    cdef unique_ptr[library.PointPlan] plan
    cdef unique_ptr[device_library.PointPlan] device_plan
    cdef Span data_span, values_span, coords_span, gradient_span
    cdef vector[int64_t] first_index
    cdef Allocator allocator

    def __cinit__(self, job, data, values, coords, gradient, axes, carried, points, fill, fills,
                  matrix, bint transposed, result, Device device):
        cdef library.PointProblem problem = library.PointProblem()
        cdef library.ArrayLayout layout
        cdef library.SampledAxis* sampled
        cdef vector[library.DoubleDouble] channel_fills
        cdef int k
        if len(axes) > MAX_SAMPLED_AXES or max(len(carried), len(points)) >= library.kMaxPointDims:
            raise ValueError("at most 32 axes may be longer than 1")
        self.allocator = None if result is None else Allocator(result)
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
            sampled.number = axis.axis
            sampled.scale, sampled.offset = axis.scale, axis.offset
        problem.carried_count = len(carried)
        for k, (size, data_stride, values_stride) in enumerate(carried):
            problem.carried[k] = library.CarriedDim(size, data_stride, values_stride)
        problem.point_dim_count = len(points)
        for k, dim in enumerate(points):
            problem.points[k] = dim

        self.first_index = job.first_index
        problem.matrix_rows = len(matrix)
        problem.inner_column = matrix[axes[len(axes) - 1].component] if matrix else 0
        problem.filter = <library.Filter><int>FILTERS.index(job.filter)
        problem.cubic_a = job.cubic_a
        problem.fill[0], problem.fill[1] = wide_of(fill[0]), wide_of(fill[1])
        problem.follows_torch = job.follows_torch
        problem.positions = <library.PositionRule><int>POSITION_RULES.index(job.positions)
        problem.tail = job.tail
        problem.omits_nan, problem.rounds_away = job.omits_nan, job.rounds_away
        problem.transposed, problem.is_precise = transposed, job.is_precise and not transposed
        problem.min_weight, problem.whole_size = job.min_weight, job.whole_size
        problem.has_alpha = job.alpha is not None
        read_marks(job.marks, problem.marks)
        for each in fills:
            channel_fills.push_back(wide_of(each))
        if fills:
            problem.fills = channel_fills.data()
        if device is None:
            self.plan.reset(new library.PointPlan(problem))
        else:
            self.device_plan.reset(new device_library.PointPlan(device.handle[0], problem))

    cdef const void* readable(self, array, Span span) except? NULL:
        return <const void*>address_of(array) if self.device_plan else readable(array, span)

    cdef void* writable(self, array, Span span) except? NULL:
        return address_of(array) if self.device_plan else writable(array, span)

    cdef library.PointSource source(self, coords, cnp.ndarray matrix) except *:
        cdef library.PointSource points
        points.coords = self.readable(coords, self.coords_span)
        points.matrix = <const double*>(NULL if matrix is None else cnp.PyArray_DATA(matrix))
        if not self.first_index.empty():
            points.first_index = self.first_index.data()
        return points

    def sample(self, data, coords, matrix, values, mask=None, holes=None, bint wide=False):
        if values is None:
            values = self.allocator.empty()
        matrix = copy_of_matrix(matrix)
        cdef library.PointSource points = self.source(coords, matrix)
        cdef const void* data_items = self.readable(data, self.data_span)
        cdef void* values_items = self.writable(values, self.values_span)
        cdef library.Masks masks = masks_of(mask, holes)
        with nogil:
            if self.device_plan:
                self.device_plan.get().sample(data_items, points, values_items)
            else:
                self.plan.get().sample(data_items, points, values_items, wide, masks)
        return values

    def splat(self, values, coords, matrix, data=None):
        if data is None:
            data = self.allocator.empty()
        matrix = copy_of_matrix(matrix)
        cdef library.PointSource points = self.source(coords, matrix)
        cdef const void* values_items = self.readable(values, self.values_span)
        cdef void* data_items = self.writable(data, self.data_span)
        with nogil:
            if self.device_plan:
                self.device_plan.get().splat(values_items, points, data_items)
            else:
                self.plan.get().splat(values_items, points, data_items)
        return data

    def pull_back(self, data, coords, matrix, values, for_coords):
        """On the host only."""
        for_data = self.allocator.empty()
        matrix = copy_of_matrix(matrix)
        cdef library.PointSource points = self.source(coords, matrix)
        cdef const void* data_items = readable(data, self.data_span)
        cdef const void* values_items = readable(values, self.values_span)
        cdef void* sums = writable(for_data, self.data_span)
        cdef void* coords_items = writable(for_coords, self.gradient_span)
        with nogil:
            self.plan.get().pull_back(data_items, points, values_items, sums, coords_items)
        return for_data

    def position_gradient(self, data, coords, matrix, values, for_coords, for_matrix):
        matrix = copy_of_matrix(matrix)
        cdef library.PointSource points = self.source(coords, matrix)
        cdef const void* data_items = self.readable(data, self.data_span)
        cdef const void* values_items = self.readable(values, self.values_span)
        cdef void* coords_items = self.writable(for_coords, self.gradient_span)
        cdef double* matrix_items = NULL
        if for_matrix is not None:
            matrix_items = <double*>self.writable(for_matrix, Span(0, for_matrix.nbytes))
        with nogil:
            if self.device_plan:
                self.device_plan.get().position_gradient(data_items, points, values_items,
                                                         coords_items, matrix_items)
            else:
                self.plan.get().position_gradient(data_items, points, values_items, coords_items,
                                                  matrix_items)
