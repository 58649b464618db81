# The memory of results on the host.
#
# Touching fresh pages costs several times more than a resize, and malloc hands large blocks back to
# the system eagerly. So a NumPy allocator of our own keeps a few for later results. It is in force
# only while one result is made, and it runs under the GIL, as NumPy's own does.

cdef extern from *:
    """
    #include <sys/mman.h>
    static void let_system_reclaim([[maybe_unused]] void* start, [[maybe_unused]] size_t size) {
    #ifdef MADV_FREE
      madvise(start, size, MADV_FREE);
    #endif
    }
    #ifdef __SANITIZE_ADDRESS__
    #include <sanitizer/asan_interface.h>
    #else
    #define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
    #define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
    #endif
    """
    void let_system_reclaim(void* start, size_t size)
    void ASAN_POISON_MEMORY_REGION(void* start, size_t size)
    void ASAN_UNPOISON_MEMORY_REGION(void* start, size_t size)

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

cdef enum:
    CACHE_LINE = 64
    HUGE_PAGE = 2 << 20
    SMALLEST_KEPT = 64 << 10  # malloc reuses smaller blocks well
    SMALLEST_RECLAIMABLE = 32 << 20  # and would never have kept larger ones
    MOST_KEPT_BYTES = 256 << 20
    MOST_KEPT_BLOCKS = 16

# It stands just before the items, which start on a cache line.
cdef struct Block:
    void* allocation
    size_t capacity

cdef size_t BLOCK_MARGIN = CACHE_LINE + sizeof(Block)

cdef PyDataMemAllocator* numpy_allocator = &(<PyDataMem_Handler*>PyCapsule_GetPointer(
    <object>PyDataMem_DefaultHandler, "mem_handler")).allocator

cdef Block* kept_blocks[MOST_KEPT_BLOCKS]  # the oldest first
cdef size_t kept_count = 0, kept_bytes = 0


cdef Block* take_kept(size_t slot) noexcept:
    global kept_count, kept_bytes
    cdef Block* block = kept_blocks[slot]
    kept_count -= 1
    kept_bytes -= block.capacity
    memmove(&kept_blocks[slot], &kept_blocks[slot + 1], (kept_count - slot) * sizeof(Block*))
    return block


cdef void free_block(Block* block) noexcept:
    numpy_allocator.free(numpy_allocator.ctx, block.allocation, block.capacity + BLOCK_MARGIN)


cdef void keep_at_most(size_t blocks, size_t size) noexcept:
    while kept_count > blocks or kept_bytes > size:
        free_block(take_kept(0))


cdef void* items_of(Block* block, size_t size) noexcept:
    """Tells AddressSanitizer, which knows only the allocation, where the items end."""
    cdef char* end = <char*>block.allocation + block.capacity + BLOCK_MARGIN
    ASAN_POISON_MEMORY_REGION(block + 1, end - <char*>(block + 1))
    ASAN_UNPOISON_MEMORY_REGION(block + 1, size)
    return block + 1


cdef void* allocate_items(void* context, size_t size) noexcept:
    cdef size_t slot
    for slot in reversed(range(kept_count)):
        if size <= kept_blocks[slot].capacity <= size + size // 8:
            return items_of(take_kept(slot), size)
    # As much is freed as is taken, so that what is kept never adds to the peak of our results.
    keep_at_most(MOST_KEPT_BLOCKS, kept_bytes - min(size, kept_bytes))
    cdef void* allocation = numpy_allocator.malloc(numpy_allocator.ctx, size + BLOCK_MARGIN)
    if allocation == NULL:
        return NULL
    cdef uintptr_t items = (<uintptr_t>allocation + BLOCK_MARGIN) // CACHE_LINE * CACHE_LINE
    cdef Block* block = <Block*>items - 1
    block.allocation, block.capacity = allocation, size
    return items_of(block, size)


cdef void release_items(void* context, void* items, size_t size) noexcept:
    global kept_count, kept_bytes
    if items == NULL:
        return
    cdef Block* block = <Block*>items - 1
    if not SMALLEST_KEPT <= block.capacity <= MOST_KEPT_BYTES:
        free_block(block)
        return
    keep_at_most(MOST_KEPT_BLOCKS - 1, MOST_KEPT_BYTES - block.capacity)
    cdef uintptr_t start = (<uintptr_t>items // HUGE_PAGE + 1) * HUGE_PAGE
    cdef uintptr_t end = (<uintptr_t>items + block.capacity) // HUGE_PAGE * HUGE_PAGE
    if block.capacity >= SMALLEST_RECLAIMABLE:
        let_system_reclaim(<void*>start, end - start)
    kept_blocks[kept_count] = block
    kept_count += 1
    kept_bytes += block.capacity


cdef void* allocate_zeros(void* context, size_t count, size_t size) noexcept:
    cdef void* items = allocate_items(context, count * size)
    return items if items == NULL else memset(items, 0, count * size)


cdef void* reallocate_items(void* context, void* items, size_t size) noexcept:
    cdef void* moved = allocate_items(context, size)
    cdef size_t capacity
    if moved != NULL and items != NULL:
        capacity = (<Block*>items - 1).capacity
        memcpy(moved, items_of(<Block*>items - 1, capacity), min(size, capacity))
        release_items(context, items, 0)
    return moved


cdef PyDataMem_Handler result_handler
strcpy(result_handler.name, "pyinterp")
result_handler.version = 1
result_handler.allocator.malloc, result_handler.allocator.calloc = allocate_items, allocate_zeros
result_handler.allocator.realloc, result_handler.allocator.free = reallocate_items, release_items
cdef object result_capsule = PyCapsule_New(&result_handler, "mem_handler", NULL)


def kept_result_bytes():
    return kept_bytes


def free_kept_memory():
    keep_at_most(0, 0)
    library.free_shared_scratch()


@cython.final
cdef class Allocator:
    cdef vector[cnp.npy_intp] shape, strides
    cdef cnp.dtype dtype
    cdef bint is_large

    def __cinit__(self, layout):
        self.shape, self.strides, self.dtype = layout
        cdef double size = self.dtype.itemsize
        for length in self.shape:
            size *= length
        self.is_large = size >= <size_t>SMALLEST_KEPT

    cpdef cnp.ndarray empty(self):
        # An allocator that the user has chosen stays in force.
        if not self.is_large or PyDataMem_GetHandler() is not <object>PyDataMem_DefaultHandler:
            return self.new_array()
        previous = PyDataMem_SetHandler(result_capsule)
        try:
            return self.new_array()
        finally:
            PyDataMem_SetHandler(previous)

    cdef cnp.ndarray new_array(self):
        Py_INCREF(self.dtype)  # The new array takes this reference.
        return PyArray_NewFromDescr(<PyTypeObject*>cnp.ndarray, self.dtype, self.shape.size(),
                                    self.shape.data(), self.strides.data(), NULL, 0, NULL)
