# The separable engine.

def aligned_map(align, start, inputs, outputs):
    cdef library.AxisMap result = library.AxisMap.aligned(
        <library.Align><int>ALIGNMENTS.index(align), start, inputs, outputs)
    return result.step, result.origin, result.unit


cdef library.ResizeAxis read_resize_axis(axis) except *:
    cdef library.ResizeAxis spec
    spec.axis = axis.axis
    spec.map.step, spec.map.origin, spec.map.unit = axis.map
    spec.filter = <library.Filter><int>FILTERS.index(axis.filter)
    spec.boundary = <library.Boundary><int>BOUNDARIES.index(axis.boundary)
    spec.antialias = axis.antialias
    spec.cubic_a, spec.footprint, spec.tail = axis.cubic_a, axis.footprint, axis.tail
    spec.positions = <library.PositionRule><int>POSITION_RULES.index(axis.positions)
    spec.whole_size = axis.whole_size
    return spec


cdef class ResizePlan:
    cdef unique_ptr[library.ResizePlan] plan
    cdef unique_ptr[device_library.ResizePlan] device_plan
    cdef Span source_span, target_span
    cdef Allocator allocator

    def __cinit__(self, job, source, target, order, bint wide, result, Device device):
        cdef library.ResizeProblem problem
        self.allocator = Allocator(result)
        self.source_span = read_layout(source, problem.source)
        self.target_span = read_layout(target, problem.target)
        for axis in sorted(job.axes):
            problem.axes.push_back(read_resize_axis(axis))
            problem.axes.back().axis = order.index(axis.axis)
        problem.transposed = job.is_transposed
        problem.omits_nan, problem.rounds_away = job.omits_nan, job.rounds_away
        problem.fill = wide_of(job.fill.real)
        problem.needs_double_double, problem.is_precise = wide, job.is_precise
        problem.min_weight = job.min_weight
        read_marks(job.marks, problem.marks)
        if job.alpha is not None:
            problem.alpha_axis = order.index(job.alpha)
        if job.fills is not None:
            for fill in job.fills.values:
                problem.fills.push_back(wide_of(fill))
            strides = job.fills.strides()
            problem.fill_strides = [strides[axis] for axis in order]
        with nogil:
            if device is None:
                self.plan.reset(new library.ResizePlan(problem))
            else:
                self.device_plan.reset(new device_library.ResizePlan(device.handle[0], problem))

    def run(self, cnp.ndarray source not None, cnp.ndarray target, mask=None, holes=None):
        if target is None:
            target = self.allocator.empty()
        cdef const void* source_items = readable(source, self.source_span)
        cdef void* target_items = writable(target, self.target_span)
        cdef library.Masks masks = masks_of(mask, holes)
        with nogil:
            self.plan.get().run(source_items, target_items, masks)
        return target

    def queue(self, source, target):
        cdef const void* source_items = address_of(source)
        cdef void* target_items = address_of(target)
        with nogil:
            self.device_plan.get().run(source_items, target_items)
