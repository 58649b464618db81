# How NumPy's arrays and DeviceArrays reach the library.

# In the order of the C++ enum, which also has a type that no array has.
cdef tuple DTYPE_NAMES = (
    "bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float16",
    "bfloat16", "float32", "float64", None, "complex64", "complex128")
DTYPES = DTYPE_NAMES[:DTYPE_NAMES.index(None)]

# By scalar type, because NumPy takes microseconds to name a dtype.
cdef dict dtype_numbers = {}


cdef library.DType dtype_of(cnp.dtype dtype) except *:
    number = dtype_numbers.get(<object>dtype.typeobj)
    if number is None:
        number = dtype_numbers[<object>dtype.typeobj] = DTYPE_NAMES.index(dtype.name)
    return <library.DType><int>number


cdef cnp.dtype numpy_dtype(library.DType dtype):
    return numpy.dtype(DTYPE_NAMES[<int>dtype])


cdef int read_layout(described, library.ArrayLayout& into) except -1:
    """From anything that has a shape, strides and a dtype."""
    cdef cnp.ndarray array
    cdef cnp.dtype dtype
    if isinstance(described, cnp.ndarray):
        array = described
        dtype = array.descr
        into.shape.assign(array.shape, array.shape + array.ndim)
        into.strides.assign(array.strides, array.strides + array.ndim)
    else:
        dtype, into.shape, into.strides = described.dtype, described.shape, described.strides
    into.dtype, into.byte_swapped = dtype_of(dtype), not cnp.PyArray_ISNBO(dtype.byteorder)
    return 0


cdef object bytes_of(cnp.ndarray array, Py_ssize_t* first, int access):
    """All that it covers. One flat memoryview serves every rank, stride, dtype and byte order."""
    cdef Py_ssize_t low = 0, high = cnp.PyArray_ITEMSIZE(array), last
    cdef int d
    for d in range(array.ndim):
        last = max(array.shape[d] - 1, 0) * array.strides[d]
        low, high = low + min(last, 0), high + max(last, 0)
    first[0] = -low
    return PyMemoryView_FromMemory(cnp.PyArray_BYTES(array) + low, high - low, access)


# These return the address of an array's item at index 0; null for None. Two also read its layout.

cdef const void* items_to_read(array) except? NULL:
    cdef Py_ssize_t first
    if not isinstance(array, cnp.ndarray):
        return NULL if array is None else <void*><uintptr_t>array._address
    cdef const unsigned char[::1] view = bytes_of(array, &first, PyBUF_READ)
    return &view[first]


cdef void* items_to_write(array) except? NULL:
    cdef Py_ssize_t first
    if not isinstance(array, cnp.ndarray):
        return <void*>items_to_read(array)
    cdef unsigned char[::1] view = bytes_of(array, &first, PyBUF_WRITE)
    return &view[first]


cdef const void* readable(array, library.ArrayLayout& layout) except? NULL:
    if array is not None:
        read_layout(array if isinstance(array, cnp.ndarray) else array._layout, layout)
    return items_to_read(array)


cdef void* writable(array, library.ArrayLayout& layout) except? NULL:
    if array is not None:
        read_layout(array if isinstance(array, cnp.ndarray) else array._layout, layout)
    return items_to_write(array)


cdef const device_library.Device* device_of(array) except? NULL:
    if isinstance(array, cnp.ndarray):
        return NULL
    return (<Device?>array._storage.device).handle


cdef cnp.ndarray packed(array, int type_number):
    """Return the array itself if it is of that type, aligned and in C order, or else a copy."""
    return cnp.PyArray_FROM_OTF(array, type_number,
                                cnp.NPY_ARRAY_IN_ARRAY | cnp.NPY_ARRAY_FORCECAST)


cdef extern from "op/elementwise.hpp" namespace "pyinterp::op" nogil:
    cppclass Array:
        Array(const library.ArrayLayout& layout, const void* items,
              const device_library.Device* device)
    double largest_magnitude(const Array& x) except +raise_in_python


def is_finite(array):
    cdef library.ArrayLayout layout
    cdef const void* items = readable(array, layout)
    cdef const device_library.Device* device = device_of(array)
    cdef double largest
    with nogil:
        largest = largest_magnitude(Array(layout, items, device))
    return isfinite(largest)


def is_finite_matrix(matrix):
    cdef cnp.ndarray entries = packed(matrix, cnp.NPY_DOUBLE)
    cdef Py_ssize_t i
    for i in range(cnp.PyArray_SIZE(entries)):
        if not isfinite((<const double*>cnp.PyArray_DATA(entries))[i]):
            return False
    return True
