# How NumPy arrays and numbers reach the engines.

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


# These two return the address of the item at index 0, or null for None.
cdef const void* readable(cnp.ndarray array, Span span) except? NULL:
    if array is None:
        return NULL
    cdef const unsigned char[::1] view = bytes_of(array, span, PyBUF_READ)
    return &view[-span.low]


cdef void* writable(cnp.ndarray array, Span span) except? NULL:
    if array is None:
        return NULL
    cdef unsigned char[::1] view = bytes_of(array, span, PyBUF_WRITE)
    return &view[-span.low]


cdef cnp.ndarray packed(array, int type_number):
    """Return the array itself if it is of that type, aligned and in C order, or else a copy."""
    return cnp.PyArray_FROM_OTF(array, type_number,
                                cnp.NPY_ARRAY_IN_ARRAY | cnp.NPY_ARRAY_FORCECAST)


def is_finite(array):
    cdef cnp.ndarray entries = packed(array, cnp.NPY_DOUBLE)
    cdef Py_ssize_t i
    for i in range(cnp.PyArray_SIZE(entries)):
        if not isfinite((<const double*>cnp.PyArray_DATA(entries))[i]):
            return False
    return True


# By scalar type, because NumPy takes microseconds to name a dtype.
cdef dict dtype_numbers = {}


cdef library.DType dtype_of(layout) except *:
    dtype = layout.dtype
    if dtype.type not in dtype_numbers:
        dtype_numbers[dtype.type] = DTYPES.index(dtype.name)
    return <library.DType><int>dtype_numbers[dtype.type]


cdef library.DoubleDouble wide_of(number) except *:
    cdef library.DoubleDouble result
    result.high = number
    result.low = number - int(result.high) if isinstance(number, int) else 0
    return result


cdef Span read_layout(layout, library.ArrayLayout& into) except *:
    into.dtype = dtype_of(layout)
    into.byte_swapped = not layout.dtype.isnative
    into.shape = layout.shape
    into.strides = layout.strides
    return span_of(into, layout.dtype.itemsize)


def largest_magnitude(cnp.ndarray array not None):
    cdef library.ArrayLayout layout
    cdef const void* items = readable(array, read_layout(array, layout))
    cdef double result
    with nogil:
        result = library.largest_magnitude(layout, items)
    return result


cdef void read_marks(marks, library.Marks& into) except *:
    if marks is None:
        return
    into.has_source_mask, into.has_no_data = marks.has_source_mask, marks.no_data is not None
    into.no_data = marks.no_data or 0
    into.has_blank, into.blank = True, marks.blank
    into.lowest_blank, into.highest_blank, into.below_blank, into.above_blank = marks.avoided


cdef library.Masks masks_of(cnp.ndarray source, cnp.ndarray target) except *:
    """Each is None, or lies as its array does."""
    cdef library.Masks masks
    masks.source = <const uint8_t*>(NULL if source is None else cnp.PyArray_DATA(source))
    masks.target = <uint8_t*>(NULL if target is None else cnp.PyArray_DATA(target))
    return masks
