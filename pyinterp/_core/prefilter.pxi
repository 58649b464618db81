# The splines' prefilter.

LONGEST_WHOLE_LINE = library.kLongestWholeLine


def spline_horizon(filter, compute):
    return library.spline_horizon(<library.Filter><int>FILTERS.index(filter),
                                  <library.DType><int>DTYPES.index(compute))


cdef class PrefilterPlan:
    cdef unique_ptr[library.PrefilterPlan] plan
    cdef unique_ptr[device_library.PrefilterPlan] device_plan
    cdef Span source_span, target_span
    cdef Allocator allocator

    def __cinit__(self, source, target, axes, bint transposed, double fill, result, Device device):
        cdef library.PrefilterProblem problem
        self.allocator = Allocator(result)
        self.source_span = read_layout(source, problem.source)
        self.target_span = read_layout(target, problem.target)
        for axis in axes:
            problem.axes.push_back(library.PrefilterAxis(
                axis.axis, <library.Filter><int>FILTERS.index(axis.filter),
                <library.Boundary><int>BOUNDARIES.index(axis.boundary), axis.padding))
        problem.transposed, problem.fill = transposed, fill
        with nogil:
            if device is None:
                self.plan.reset(new library.PrefilterPlan(problem))
            else:
                self.device_plan.reset(new device_library.PrefilterPlan(device.handle[0], problem))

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
