# cython: language_level=3, boundscheck=False, wraparound=False, auto_pickle=False
# Strings cross as UTF-8.
# cython: c_string_type=unicode, c_string_encoding=utf8
"""The C++ library: typed memoryviews in, one call without the GIL, C++ errors out."""

cimport cython
cimport numpy as cnp
from cpython.buffer cimport PyBUF_READ, PyBUF_WRITE
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.memoryview cimport PyMemoryView_FromMemory
from cpython.object cimport PyObject, PyTypeObject
from cpython.pycapsule cimport (PyCapsule_GetPointer, PyCapsule_IsValid, PyCapsule_New,
                                PyCapsule_SetName)
from cpython.ref cimport Py_DECREF, Py_INCREF
from libc.math cimport fabs, floor, isfinite
from libc.stdint cimport (INT32_MAX, SIZE_MAX, int32_t, int64_t, uint8_t, uint16_t, uint32_t,
                          uint64_t, uintptr_t)
from libc.string cimport memcmp, memcpy, memmove, memset, strcpy
from libcpp.memory cimport unique_ptr
from libcpp.string cimport string
from libcpp.utility cimport move
from libcpp.vector cimport vector

from . cimport device_library, library

cnp.import_array()

cdef extern from *:
    const char* PYINTERP_VERSION
    bint Py_IsInitialized() nogil
    object PyArray_NewFromDescr(PyTypeObject* type, cnp.dtype dtype, int rank, cnp.npy_intp* shape,
                                cnp.npy_intp* strides, void* data, int flags, PyObject* parent)

VERSION = PYINTERP_VERSION
MAX_THREADS = library.kMaxThreads
MAX_SAMPLED_AXES = library.kMaxSampledAxes
MAX_TAPS = library.kMaxTapsPerPoint
MAX_DERIVATIVE = library.kMaxDerivative

# Each list is in the order of its C++ enum.
DTYPES = ("bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64",
          "float16", "bfloat16", "float32", "float64")
FILTERS = ("nearest", "linear", "cubic", "lanczos2", "lanczos3", "lanczos4", "lanczos5",
           "spline2", "spline3", "spline4", "spline5", "label", "area", "pool")
BOUNDARIES = ("constant", "edge", "reflect", "symmetric", "wrap", "renormalize")
POSITION_RULES = ("kept", "cut", "cycled", "mirrored")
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


include "signals.pxi"
include "memo.pxi"
include "arrays.pxi"
include "results.pxi"
include "devices.pxi"
include "capsules.pxi"
include "separable.pxi"
include "prefilter.pxi"
include "points.pxi"
include "affine_grid.pxi"
include "windows.pxi"
include "convolution.pxi"
