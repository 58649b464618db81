# The C++ library's public headers.
from libc.stdint cimport int64_t, uint8_t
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
    void free_shared_scratch()
    void set_interrupt_check(void (*check)() noexcept nogil)
    void set_num_threads(int count) except +


cdef extern from "cpu/resize.hpp" namespace "pyinterp" nogil:
    enum class DType:
        pass
    enum class Filter:
        pass
    enum class Boundary:
        pass
    enum class PositionRule:
        pass
    enum class Align:
        pass

    cppclass DoubleDouble:
        double high, low

    cppclass ArrayLayout:
        DType dtype
        bool byte_swapped
        vector[int64_t] shape, strides

    cppclass AxisMap:
        double step, origin, unit
        @staticmethod
        AxisMap aligned(Align align, double start, double inputs, double outputs)

    cppclass ResizeAxis:
        int axis
        AxisMap map
        Filter filter
        Boundary boundary
        bool antialias
        double cubic_a, footprint
        PositionRule positions
        int tail
        int64_t whole_size

    cppclass Marks:
        bool has_source_mask, has_no_data, has_blank
        double no_data, blank, lowest_blank, highest_blank, below_blank, above_blank

    cppclass Masks:
        const uint8_t* source
        uint8_t* target

    cppclass ResizeProblem:
        ArrayLayout source, target
        vector[ResizeAxis] axes
        bool transposed
        DoubleDouble fill
        bool needs_double_double, omits_nan, rounds_away, is_precise
        double min_weight
        Marks marks
        vector[DoubleDouble] fills
        vector[int64_t] fill_strides
        int alpha_axis

    cppclass ResizePlan:
        ResizePlan(const ResizeProblem& problem) except +
        void run(const void* source, void* target, Masks masks) except +


cdef extern from "cpu/magnitude.hpp" namespace "pyinterp" nogil:
    double largest_magnitude(const ArrayLayout& layout, const void* items) except +


cdef extern from "cpu/spline/prefilter.hpp" namespace "pyinterp" nogil:
    const int64_t kLongestWholeLine
    int spline_horizon(Filter filter, DType compute) except +

    struct PrefilterAxis:
        int axis
        Filter filter
        Boundary boundary
        int tail

    cppclass PrefilterProblem:
        ArrayLayout source, target
        vector[PrefilterAxis] axes
        bool transposed
        double fill

    cppclass PrefilterPlan:
        PrefilterPlan(const PrefilterProblem& problem) except +
        void run(const void* source, void* target) except +


cdef extern from "cpu/point/points.hpp" namespace "pyinterp" nogil:
    const int kMaxSampledAxes, kMaxTapsPerPoint, kMaxPointDims, kMaxDerivative

    struct SampledAxis:
        int64_t size, stride
        Boundary boundary
        int component
        double scale, offset
        int derivative, number

    struct CarriedDim:
        int64_t size, data_stride, values_stride

    struct PointDim:
        int64_t size
        bool is_batch
        int64_t data_stride, values_stride, coords_stride, gradient_stride
        int column

    cppclass PointProblem:
        PointProblem()
        DType data_dtype, values_dtype, coords_dtype
        bool data_swapped, values_swapped, has_coords, follows_torch, transposed
        int axis_count, carried_count, point_dim_count, matrix_rows, inner_column
        SampledAxis* axes
        CarriedDim* carried
        PointDim* points
        int64_t coords_component_stride, gradient_component_stride
        Filter filter
        double cubic_a
        PositionRule positions
        int tail
        bool omits_nan, rounds_away, is_precise, has_alpha
        DoubleDouble* fill
        double min_weight
        int64_t whole_size
        Marks marks
        const DoubleDouble* fills

    struct PointSource:
        const void* coords
        const double* matrix
        const int64_t* first_index

    cppclass PointPlan:
        PointPlan(const PointProblem& problem) except +
        void sample(const void* data, PointSource points, void* values, bool wide,
                    Masks masks) except +
        void splat(const void* values, PointSource points, void* data) except +
        void position_gradient(const void* data, PointSource points, const void* values,
                               void* coords_gradient, double* matrix_gradient) except +
        void pull_back(const void* data, PointSource points, const void* values,
                       void* data_gradient, void* coords_gradient) except +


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
