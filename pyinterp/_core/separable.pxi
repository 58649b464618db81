# The separable engine.

cdef class ResizePlan:
    cdef unique_ptr[library.ResizePlan] plan
    cdef unique_ptr[device_library.ResizePlan] device_plan
    cdef Span source_span, target_span
    cdef Allocator allocator

    def __cinit__(self, source, target, axes, bint transposed, fill, bint wide, result,
                  Device device):
        cdef library.ResizeProblem problem
        cdef library.ResizeAxis spec
        self.allocator = Allocator(result)
        self.source_span = read_layout(source, problem.source)
        self.target_span = read_layout(target, problem.target)
        for axis in axes:
            spec.axis = axis.axis
            spec.map = library.AxisMap.aligned(
                <library.Align><int>ALIGNMENTS.index(axis.align),
                axis.start, axis.inputs, axis.outputs)
            spec.filter = <library.Filter><int>FILTERS.index(axis.filter)
            spec.boundary = <library.Boundary><int>BOUNDARIES.index(axis.boundary)
            spec.antialias = axis.antialias
            spec.cubic_a = axis.cubic_a
            problem.axes.push_back(spec)
        problem.transposed = transposed
        problem.fill = wide_of(fill)
        problem.wide = wide
        with nogil:
            if device is None:
                self.plan.reset(new library.ResizePlan(problem))
            else:
                self.device_plan.reset(new device_library.ResizePlan(device.handle[0], problem))

    def run(self, cnp.ndarray source not None, cnp.ndarray target):
        if target is None:
            target = self.allocator.empty()
        cdef const void* source_items = readable(source, self.source_span)
        cdef void* target_items = writable(target, self.target_span)
        with nogil:
            self.plan.get().run(source_items, target_items)
        return target

    def queue(self, source, target):
        cdef const void* source_items = address_of(source)
        cdef void* target_items = address_of(target)
        with nogil:
            self.device_plan.get().run(source_items, target_items)
