# cython: language_level=3, boundscheck=False, wraparound=False, auto_pickle=False
# cython: c_string_type=unicode, c_string_encoding=utf8
"""The C++ library: typed memoryviews in, one call without the GIL, C++ errors out."""

cimport numpy as cnp
from cpython.buffer cimport PyBUF_READ, PyBUF_WRITE
from cpython.memoryview cimport PyMemoryView_FromMemory
from cpython.object cimport PyObject, PyTypeObject
from cpython.ref cimport Py_INCREF
from libcpp.memory cimport unique_ptr
from libcpp.vector cimport vector

from . cimport library

cnp.import_array()

cdef extern from *:
    const char* PYINTERP_VERSION
    object PyArray_NewFromDescr(PyTypeObject* type, cnp.dtype dtype, int rank, cnp.npy_intp* shape,
                                cnp.npy_intp* strides, void* data, int flags, PyObject* parent)

VERSION = PYINTERP_VERSION
MAX_THREADS = library.kMaxThreads

# Each list is in the order of its C++ enum.
DTYPES = ("bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64",
          "float16", "bfloat16", "float32", "float64")
FILTERS = ("nearest", "linear", "cubic", "lanczos2", "lanczos3", "lanczos4", "lanczos5", "area",
           "pool")
BOUNDARIES = ("constant", "edge", "reflect", "symmetric", "wrap", "renormalize")
ALIGNMENTS = ("half_pixel", "corners", "asymmetric")


def available_isas():
    return library.available_isas()


def current_isa():
    return library.current_isa()


def set_isa(name):
    library.set_isa(name)


def has_openmp():
    return library.has_openmp()


def num_threads():
    return library.num_threads()


def set_num_threads(count):
    library.set_num_threads(count)


# The bytes that an array covers, relative to its item at index 0. One flat memoryview of them
# serves every rank, stride, dtype and byte order.
cdef struct Span:
    Py_ssize_t low, high


cdef Span span_of(library.ArrayLayout& layout, Py_ssize_t item_size):
    cdef Span span = Span(0, item_size)
    cdef size_t d
    for d in range(layout.shape.size()):
        span.low += min((layout.shape[d] - 1) * layout.strides[d], 0)
        span.high += max((layout.shape[d] - 1) * layout.strides[d], 0)
    return span


cdef object bytes_of(cnp.ndarray array, Span span, int access):
    return PyMemoryView_FromMemory(cnp.PyArray_BYTES(array) + span.low, span.high - span.low, access)


cdef Span read_layout(layout, library.ArrayLayout& into) except *:
    into.dtype = <library.DType><int>DTYPES.index(layout.dtype.name)
    into.byte_swapped = not layout.dtype.isnative
    into.shape = layout.shape
    into.strides = layout.strides
    return span_of(into, layout.dtype.itemsize)


cdef class Allocator:
    """Makes arrays of one packed layout, in a fraction of the time that `np.ndarray` takes."""

    cdef vector[cnp.npy_intp] shape, strides
    cdef cnp.dtype dtype

    def __cinit__(self, layout):
        self.shape, self.strides, self.dtype = layout

    cdef cnp.ndarray empty(self):
        Py_INCREF(self.dtype)  # The new array takes this reference.
        return PyArray_NewFromDescr(<PyTypeObject*>cnp.ndarray, self.dtype, self.shape.size(),
                                    self.shape.data(), self.strides.data(), NULL, 0, NULL)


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
        problem.fill.high = fill
        problem.fill.low = fill - int(problem.fill.high) if isinstance(fill, int) else 0
        problem.wide = wide
        with nogil:
            self.plan.reset(new library.ResizePlan(problem))

    def run(self, cnp.ndarray source not None, cnp.ndarray target):
        if target is None:
            target = self.allocator.empty()
        cdef const unsigned char[::1] source_bytes = bytes_of(source, self.source_span, PyBUF_READ)
        cdef unsigned char[::1] target_bytes = bytes_of(target, self.target_span, PyBUF_WRITE)
        with nogil:
            self.plan.get().run(&source_bytes[-self.source_span.low],
                                &target_bytes[-self.target_span.low])
        return target
