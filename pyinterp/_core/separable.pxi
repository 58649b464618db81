# The separable engine.

cdef class ResizePlan:
    cdef unique_ptr[library.ResizePlan] plan
    cdef Span source_span, target_span
    cdef Allocator allocator

    def __cinit__(self, source, target, axes, bint transposed, fill, bint wide, result):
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
            self.plan.reset(new library.ResizePlan(problem))

    def run(self, cnp.ndarray source not None, cnp.ndarray target):
        if target is None:
            target = self.allocator.empty()
        cdef const void* source_items = readable(source, self.source_span)
        cdef void* target_items = writable(target, self.target_span)
        with nogil:
            self.plan.get().run(source_items, target_items)
        return target
