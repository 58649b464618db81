# Results on the host. A large one takes the library's kept memory, through a NumPy allocator that is
# in force only while that result is made.

cdef extern from "cpu/kept_memory.hpp" namespace "pyinterp::cpu":
    const size_t kSmallestKept
    void* allocate_items(size_t size)
    void* reallocate_items(void* items, size_t size)
    void release_items(void* items)
    size_t kept_bytes()

cdef extern from *:
    ctypedef struct PyDataMemAllocator:
        void* ctx
        void* (*malloc)(void* ctx, size_t size) noexcept
        void* (*calloc)(void* ctx, size_t count, size_t size) noexcept
        void* (*realloc)(void* ctx, void* items, size_t size) noexcept
        void (*free)(void* ctx, void* items, size_t size) noexcept

    ctypedef struct PyDataMem_Handler:
        char name[127]
        uint8_t version
        PyDataMemAllocator allocator

    PyObject* PyDataMem_DefaultHandler
    object PyDataMem_GetHandler()
    object PyDataMem_SetHandler(object handler)
    object PyArray_NewFromDescr(PyTypeObject* type, cnp.dtype dtype, int rank, cnp.npy_intp* shape,
                                cnp.npy_intp* strides, void* data, int flags, PyObject* parent)


cdef void* kept_malloc(void* context, size_t size) noexcept:
    return allocate_items(size)


cdef void* kept_calloc(void* context, size_t count, size_t size) noexcept:
    cdef void* items = allocate_items(count * size)
    return items if items == NULL else memset(items, 0, count * size)


cdef void* kept_realloc(void* context, void* items, size_t size) noexcept:
    return reallocate_items(items, size)


cdef void kept_free(void* context, void* items, size_t size) noexcept:
    release_items(items)


cdef PyDataMem_Handler result_handler
strcpy(result_handler.name, "pyinterp")
result_handler.version = 1
result_handler.allocator = PyDataMemAllocator(NULL, kept_malloc, kept_calloc, kept_realloc, kept_free)
cdef object result_capsule = PyCapsule_New(&result_handler, "mem_handler", NULL)


def kept_result_bytes():
    return kept_bytes()


def free_kept_memory():
    library.free_kept_memory()


cdef cnp.ndarray new_array(const library.ArrayLayout& layout, cnp.dtype dtype):
    cdef double size = dtype.itemsize
    cdef size_t d
    for d in range(layout.shape.size()):
        size *= layout.shape[d]
    previous = None
    # An allocator that the user has chosen stays in force.
    if size >= kSmallestKept and PyDataMem_GetHandler() is <object>PyDataMem_DefaultHandler:
        previous = PyDataMem_SetHandler(result_capsule)
    try:
        Py_INCREF(dtype)  # The new array takes this reference.
        return PyArray_NewFromDescr(<PyTypeObject*>cnp.ndarray, dtype, layout.shape.size(),
                                    <cnp.npy_intp*>layout.shape.data(),
                                    <cnp.npy_intp*>layout.strides.data(), NULL, 0, NULL)
    finally:
        if previous is not None:
            PyDataMem_SetHandler(previous)


cpdef cnp.ndarray empty(described):
    cdef library.ArrayLayout layout
    layout.shape, layout.strides, dtype = described
    return new_array(layout, dtype)
