cimport cython

from greplore.arrays cimport IntList, Ints
from greplore.index.vocabulary cimport PairCollector, WordCollector, short_code
from greplore.text.folding cimport Folder

cdef int CODE, WORD, CJK, UPPER, MAX_WORD_CHARS, BLOCK_BYTES, _MAX_MIXED_CHARS, _ESCAPE


@cython.final
cdef class Inverter:
    cdef Folder _folder
    cdef readonly WordCollector words, parts, names
    cdef PairCollector _pairs
    cdef readonly IntList block_starts
    cdef IntList _block_origins, _heading_places, _unlisted, _joined, _references
    cdef list _texts
    cdef object _buffer
    cdef unsigned char[::1] _out
    cdef Py_ssize_t _text_size, _written

    cpdef Py_ssize_t fold(self, str text) except -1
    cpdef tuple add(self, Py_ssize_t offset, bint is_wide, Ints headings)
    @cython.locals(has_digit=bint)
    cdef Py_ssize_t _split(
        self, Py_ssize_t offset, bint is_wide, Ints headings
    ) except -1 nogil
    cdef int _start_block(self, Py_ssize_t origin) except -1 nogil
    @cython.locals(is_hump=bint, is_turn=bint)
    cdef int _add_parts(
        self, Ints entries, Py_ssize_t start, Py_ssize_t end, Py_ssize_t split, int block
    ) except -1 nogil
    @cython.locals(following=cython.int)
    cdef int _write(
        self, Ints entries, Py_ssize_t start, Py_ssize_t end, bint is_wide
    ) except -1 nogil


cdef int _note(IntList blocks, int block) except -1 nogil
cdef Py_ssize_t _after_colour_code(
    Ints entries, Py_ssize_t at, Py_ssize_t count
) except -1 nogil
