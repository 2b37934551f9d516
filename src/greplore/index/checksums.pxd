cimport cython

from greplore.arrays cimport Bytes, Ints


@cython.final
cdef class CheckedBuffer:
    cdef object _buffer
    cdef Bytes bytes
    cdef const unsigned short[::1] shorts
    cdef Ints ints
    cdef unsigned char[::1] _is_checked
    cdef Py_ssize_t _pages
    cdef readonly bint is_damaged

    cpdef read(self, Py_ssize_t start, Py_ssize_t end)
    cdef int check(self, Py_ssize_t start, Py_ssize_t end) except -1 nogil
    cdef int int_at(self, Py_ssize_t index) except? -1 nogil


@cython.locals(sums=cython.int[::1])
cpdef page_checksums(Ints ints)

@cython.locals(
    even=cython.longlong, odd=cython.longlong, even_total=cython.longlong, odd_total=cython.longlong
)
cdef int _checksum(Ints ints, Py_ssize_t page) noexcept nogil
