cimport cython

from greplore.arrays cimport IntList
from greplore.text.folding cimport CODE

cdef int _PAIR_CODES


@cython.final
cdef class WordCollector:
    cdef readonly IntList source, records
    cdef IntList _words, _occurrences
    cdef long long[::1] _slots
    cdef int _block
    cdef Py_ssize_t _count

    cdef int add(
        self, long long key, Py_ssize_t start, Py_ssize_t end, int block
    ) except -1 nogil
    cdef Py_ssize_t _first_slot(self, long long key) noexcept nogil
    cdef int _is_word(self, Py_ssize_t word, Py_ssize_t start, Py_ssize_t end) except -1 nogil
    cdef Py_ssize_t _insert(
        self, Py_ssize_t slot, long long key, Py_ssize_t start, Py_ssize_t end
    ) except -1 nogil
    cdef _grow(self)
    @cython.locals(size=Py_ssize_t)
    cdef _invert(
        self, int[::1] spare, int[::1] codes, int[::1] starts, int[::1] firsts, int[::1] masks,
        unsigned char[::1] lengths, unsigned short[::1] blocks,
    )
    cdef int _sort(self, int[::1] spare, Py_ssize_t start, Py_ssize_t end) except -1 nogil
    cdef int _precedes(self, Py_ssize_t word, Py_ssize_t other) except -1 nogil


@cython.final
cdef class PairCollector:
    cdef object _room
    cdef unsigned short[::1] letters
    cdef Py_ssize_t size
    cdef IntList block_starts

    @cython.locals(next_of_first=cython.int[::1], next_of_second=cython.int[::1])
    cdef _invert(
        self, unsigned short[::1] by_second, unsigned short[::1] seconds,
        unsigned short[::1] blocks, IntList keys, IntList firsts,
    )


cdef int short_code(int code) noexcept nogil
cdef int pair_key(int first, int second) noexcept nogil
