cimport cython

from greplore.arrays cimport IntList, Ints
from greplore.index.vocabulary cimport PairCollector, WordCollector, short_code
from greplore.text.folding cimport CJK, CODE, SPACE, UPPER, WORD, TextFolder

cdef int MAX_WORD_CHARS, BLOCK_BYTES, _MAX_MIXED_CHARS, _ESCAPE
cdef int _MAX_NAME_CHARS


@cython.final
cdef class Inverter:
    cdef TextFolder _folder
    cdef readonly WordCollector words, parts
    cdef WordCollector _names, _fields
    cdef PairCollector _pairs
    cdef readonly IntList block_starts
    cdef IntList _block_origins, _heading_places, _unlisted, _joined, _references
    cdef IntList _entries, _joins
    cdef bint _is_ascii
    cdef list _texts
    cdef object _buffer
    cdef unsigned char[::1] _out
    cdef Py_ssize_t _text_size, _written, _join, _break

    cpdef Py_ssize_t fold(self, str text) except -1
    cpdef tuple add(self, Py_ssize_t offset, bint is_wide, Ints headings)
    @cython.locals(at=Py_ssize_t, cut=Py_ssize_t)
    cdef Py_ssize_t _split(self, Py_ssize_t offset, bint is_wide, Ints headings) except -1 nogil
    @cython.locals(has_digit=bint, entry=cython.int, inner=cython.int)
    cdef Py_ssize_t _add_word(self, Py_ssize_t start, int block) except -1 nogil
    cdef int _start_block(self, Py_ssize_t origin) except -1 nogil
    @cython.locals(is_hump=bint, is_turn=bint)
    cdef int _add_parts(self, Py_ssize_t start, Py_ssize_t end, int block) except -1 nogil
    @cython.locals(following=cython.int)
    cdef Py_ssize_t _write(self, Py_ssize_t start, Py_ssize_t end, bint is_wide) except -1 nogil


@cython.locals(hashed=cython.longlong)
cdef long long _extend_key(long long key, int code) noexcept nogil
@cython.locals(key=cython.longlong)
cdef int _add_range(
    WordCollector words, Py_ssize_t start, Py_ssize_t end, int block
) except -1 nogil
cdef _add_term(WordCollector words, str term, int block)
cdef int _note(IntList blocks, int block) except -1 nogil
cdef bint _is_reference(Ints entries, Py_ssize_t at, Py_ssize_t count) except -1 nogil
cdef bint _is_tag_in_word(Ints entries, Py_ssize_t at, Py_ssize_t count) except -1 nogil
cdef Py_ssize_t _after_colour_code(
    Ints entries, Py_ssize_t at, Py_ssize_t count
) except -1 nogil
