cimport cython

from greplore.arrays cimport Bytes, IntList, find_bytes
from greplore.index.checksums cimport CheckedBuffer
from greplore.index.vocabulary cimport pair_key, short_code


@cython.final
cdef class Dictionary:
    cdef CheckedBuffer _buffer
    cdef readonly Py_ssize_t firsts, size, blocks
    cdef Py_ssize_t _keys, _text, _text_end, _starts, _masks, _lengths

    cpdef list words(self, Py_ssize_t first, Py_ssize_t end)
    cpdef tuple starting(self, Bytes prefix)
    cpdef tuple pairs(self, str chars)
    cdef int holding(self, Bytes piece, IntList numbers) except -1 nogil
    @cython.locals(
        mask=cython.int, most=cython.int, length=Py_ssize_t, edits=Py_ssize_t, numbers=IntList
    )
    cpdef list maybe_near(self, str word, double similarity)
    cdef Py_ssize_t _start_of(self, Py_ssize_t number) except? -1 nogil
    cdef int _compare(self, Py_ssize_t number, Bytes prefix) except -2 nogil
    cdef Py_ssize_t _bisect(
        self, Bytes prefix, Py_ssize_t low, Py_ssize_t high, int least
    ) except -1 nogil
    cdef Py_ssize_t _keys_below(self, int key) except -1 nogil


cdef int _bit_count(int bits) noexcept nogil
