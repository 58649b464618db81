# The convolution engine.

cdef class ConvolutionPlan:
    cdef unique_ptr[library.ConvolutionPlan] plan
    cdef unique_ptr[device_library.ConvolutionPlan] device_plan
    cdef Span first_span, second_span, result_span
    cdef Allocator allocator

    def __cinit__(self, layouts, axes, int result, Device device):
        cdef library.ConvolutionProblem problem
        cdef library.ConvolvedAxis spec
        cdef Span spans[3]
        self.allocator = Allocator(layouts[result])
        spans[0] = read_layout(layouts[0], problem.coarse)
        spans[1] = read_layout(layouts[1], problem.fine)
        spans[2] = read_layout(layouts[2], problem.weight)
        self.first_span, self.second_span = spans[result == 0], spans[2 - (result == 2)]
        self.result_span = spans[result]
        for axis in axes:
            spec.stride, spec.dilation, spec.padding = axis
            problem.axes.push_back(spec)
        problem.result = <library.ConvolutionResult>result
        with nogil:
            if device is None:
                self.plan.reset(new library.ConvolutionPlan(problem))
            else:
                self.device_plan.reset(
                    new device_library.ConvolutionPlan(device.handle[0], problem))

    def describe(self):
        return self.device_plan.get().describe() if self.device_plan else self.plan.get().describe()

    def run(self, cnp.ndarray first not None, cnp.ndarray second not None, cnp.ndarray bias):
        cdef cnp.ndarray result = self.allocator.empty()
        cdef const void* first_items = readable(first, self.first_span)
        cdef const void* second_items = readable(second, self.second_span)
        cdef const void* bias_items = readable(bias, Span(0, 0 if bias is None else bias.nbytes))
        cdef void* result_items = writable(result, self.result_span)
        with nogil:
            self.plan.get().run(first_items, second_items, bias_items, result_items)
        return result

    def queue(self, first, second, bias, result):
        cdef const void* first_items = address_of(first)
        cdef const void* second_items = address_of(second)
        cdef const void* bias_items = address_of(bias)
        cdef void* result_items = address_of(result)
        with nogil:
            self.device_plan.get().run(first_items, second_items, bias_items, result_items)
