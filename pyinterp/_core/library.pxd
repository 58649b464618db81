# The C++ library's public headers.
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
    void set_num_threads(int count) except +


cdef extern from "pyinterp/resize.hpp" namespace "pyinterp" nogil:
    enum class DType:
        pass
    enum class Filter:
        pass
    enum class Boundary:
        pass
    enum class Align:
        pass

    cppclass Wide:
        double high, low

    cppclass ArrayLayout:
        DType dtype
        bool byte_swapped
        vector[int64_t] shape, strides

    cppclass AxisMap:
        @staticmethod
        AxisMap aligned(Align align, double start, double inputs, double outputs)

    cppclass ResizeAxis:
        int axis
        AxisMap map
        Filter filter
        Boundary boundary
        bool antialias
        double cubic_a

    cppclass ResizeProblem:
        ArrayLayout source, target
        vector[ResizeAxis] axes
        bool transposed
        Wide fill
        bool wide

    cppclass ResizePlan:
        ResizePlan(const ResizeProblem& problem) except +
        void run(const void* source, void* target) except +
