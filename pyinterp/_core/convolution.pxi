# The convolution engine.

cdef class ConvolutionPlan:
    cdef unique_ptr[library.ConvolutionPlan] plan
    cdef unique_ptr[device_library.ConvolutionPlan] device_plan
    cdef library.ArrayLayout result_layout
    cdef cnp.dtype result_dtype

    def __cinit__(self, layouts, axes, int result, Device device):
        cdef library.ConvolutionProblem problem
        cdef library.ConvolvedAxis spec
        read_layout(layouts[result], self.result_layout)
        self.result_dtype = layouts[result].dtype
        read_layout(layouts[0], problem.coarse)
        read_layout(layouts[1], problem.fine)
        read_layout(layouts[2], problem.weight)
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

    def run(self, first, second, bias, result=None):
        if result is None:
            result = new_array(self.result_layout, self.result_dtype)
        cdef const void* first_items = items_to_read(first)
        cdef const void* second_items = items_to_read(second)
        cdef const void* bias_items = items_to_read(bias)
        cdef void* result_items = items_to_write(result)
        with nogil:
            if self.device_plan:
                self.device_plan.get().run(first_items, second_items, bias_items, result_items)
            else:
                self.plan.get().run(first_items, second_items, bias_items, result_items)
        return result
