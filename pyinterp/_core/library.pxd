# The C++ library's controls, layouts and convolutions.
from libc.stdint cimport int64_t
from libcpp cimport bool
from libcpp.string cimport string
from libcpp.vector cimport vector


cdef extern from "pyinterp/runtime.hpp" namespace "pyinterp":
    vector[string] available_isas() except +
    string current_isa() except +
    void set_isa(const string& name) except +
    const int kMaxThreads
    bool has_openmp()
    int num_threads()
    bool set_serial(bool is_serial)
    void free_kept_memory()
    void set_interrupt_check(void (*check)() noexcept nogil)
    void set_num_threads(int count) except +


cdef extern from "pyinterp/array.hpp" namespace "pyinterp" nogil:
    enum class DType:
        pass

    cppclass ArrayLayout:
        DType dtype
        bool byte_swapped
        vector[int64_t] shape, strides
        @staticmethod
        ArrayLayout packed(DType dtype, const vector[int64_t]& shape) except +


cdef extern from "pyinterp/convolution.hpp" namespace "pyinterp" nogil:
    enum class ConvolutionResult:
        pass

    cppclass ConvolvedAxis:
        int64_t stride, dilation, padding

    cppclass ConvolutionProblem:
        ArrayLayout coarse, fine, weight
        vector[ConvolvedAxis] axes
        ConvolutionResult result

    cppclass ConvolutionPlan:
        ConvolutionPlan(const ConvolutionProblem& problem) except +
        void run(const void* first, const void* second, const void* bias, void* result) except +
        string describe() except +
