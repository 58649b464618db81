# DLPack's capsules, of version 1 and from before there were versions.

ctypedef struct DLTensor:
    void* data
    int32_t device_type, device_id
    int32_t ndim
    uint8_t type_code, bits
    uint16_t lanes
    int64_t* shape
    int64_t* strides
    uint64_t byte_offset

cdef struct Unversioned:
    DLTensor tensor
    void* context
    void (*deleter)(Unversioned*) noexcept nogil

cdef struct Versioned:
    uint32_t major, minor
    void* context
    void (*deleter)(Versioned*) noexcept nogil
    uint64_t flags
    DLTensor tensor

cdef enum:
    READ_ONLY = 1
    IS_COPIED = 2


cdef class Export:
    """What a capsule points into. It holds itself until the consumer calls the deleter."""

    cdef Unversioned unversioned
    cdef Versioned versioned
    cdef vector[int64_t] shape, strides
    cdef object keeper


# A consumer may call these from any thread, and after Python has ended.
cdef void release_export(void* context) noexcept nogil:
    if Py_IsInitialized():
        with gil:
            Py_DECREF(<object>context)


cdef void delete_unversioned(Unversioned* managed) noexcept nogil:
    release_export(managed.context)


cdef void delete_versioned(Versioned* managed) noexcept nogil:
    release_export(managed.context)


cdef void delete_unless_consumed(capsule) noexcept:
    if PyCapsule_IsValid(capsule, "dltensor"):
        delete_unversioned(<Unversioned*>PyCapsule_GetPointer(capsule, "dltensor"))
    elif PyCapsule_IsValid(capsule, "dltensor_versioned"):
        delete_versioned(<Versioned*>PyCapsule_GetPointer(capsule, "dltensor_versioned"))


def to_capsule(keeper, uintptr_t address, device, item, shape, strides, *, bint is_versioned,
               bint is_read_only, bint is_copy):
    cdef Export export = Export()
    export.keeper, export.shape, export.strides = keeper, shape, strides
    cdef DLTensor tensor = DLTensor(<void*>address, device[0], device[1], len(shape), item[0],
                                    item[1], 1, export.shape.data(), export.strides.data(), 0)
    cdef uint64_t flags = READ_ONLY * is_read_only + IS_COPIED * is_copy
    if is_versioned:
        export.versioned = Versioned(1, 0, <void*>export, delete_versioned, flags, tensor)
        capsule = PyCapsule_New(&export.versioned, "dltensor_versioned", delete_unless_consumed)
    else:
        export.unversioned = Unversioned(tensor, <void*>export, delete_unversioned)
        capsule = PyCapsule_New(&export.unversioned, "dltensor", delete_unless_consumed)
    Py_INCREF(export)
    return capsule


cdef class Import:
    """A consumed capsule. The producer gets its memory back when this is freed."""

    cdef Unversioned* unversioned
    cdef Versioned* versioned
    cdef readonly uintptr_t address
    cdef readonly tuple device, item, shape, strides
    cdef readonly bint is_read_only

    def __cinit__(self, capsule):
        cdef DLTensor* tensor
        if PyCapsule_IsValid(capsule, "dltensor"):
            self.unversioned = <Unversioned*>PyCapsule_GetPointer(capsule, "dltensor")
            PyCapsule_SetName(capsule, "used_dltensor")
            tensor = &self.unversioned.tensor
        elif PyCapsule_IsValid(capsule, "dltensor_versioned"):
            self.versioned = <Versioned*>PyCapsule_GetPointer(capsule, "dltensor_versioned")
            PyCapsule_SetName(capsule, "used_dltensor_versioned")
            if self.versioned.major != 1:
                raise BufferError(f"DLPack {self.versioned.major} is not supported, only 1")
            tensor = &self.versioned.tensor
            self.is_read_only = (self.versioned.flags & READ_ONLY) != 0
        else:
            raise BufferError(f"__dlpack__ must return an unused DLPack capsule, not {capsule!r}")
        self.address = <uintptr_t>tensor.data + tensor.byte_offset
        self.device = tensor.device_type, tensor.device_id
        self.item = tensor.type_code, tensor.bits, tensor.lanes
        self.shape = tuple([tensor.shape[d] for d in range(tensor.ndim)])
        if tensor.strides != NULL:
            self.strides = tuple([tensor.strides[d] for d in range(tensor.ndim)])

    def __dealloc__(self):
        if self.unversioned != NULL and self.unversioned.deleter != NULL:
            self.unversioned.deleter(self.unversioned)
        if self.versioned != NULL and self.versioned.deleter != NULL:
            self.versioned.deleter(self.versioned)
