cimport cython

ctypedef const unsigned char[::1] Bytes
ctypedef const int[::1] Ints

cdef Py_ssize_t _STRIDE, _LARGE


@cython.final
cdef class IntList:
    cdef object _array
    cdef int[::1] items
    cdef readonly Py_ssize_t size

    cdef int append(self, int value) except -1 nogil
    cdef int reserve(self, Py_ssize_t count) except -1 nogil


@cython.final
cdef class TopScores:
    cdef double[::1] _scores
    cdef long long[::1] _orders, _items
    cdef Py_ssize_t _size
    cdef double floor

    @cython.locals(at=Py_ssize_t, child=Py_ssize_t, capacity=Py_ssize_t)
    cdef int offer(self, double score, long long order, long long item) except -1 nogil
    cdef int _beats(self, Py_ssize_t at, double score, long long order) except -1 nogil
    cdef Py_ssize_t _move(self, Py_ssize_t source, Py_ssize_t target) except -1 nogil


@cython.locals(seen=cython.uchar, step=Py_ssize_t, at=Py_ssize_t, same=Py_ssize_t)
cdef Py_ssize_t find_bytes(
    const unsigned char[::1] data, Py_ssize_t start, Py_ssize_t end, const unsigned char[::1] needle
) noexcept nogil
