cimport cython

from greplore.arrays cimport Bytes, IntList, Ints, find_bytes
from greplore.index.postings cimport Postings, SegmentView

cdef int IS_WIDE, CONTINUES, ENDS_IN_LINE, HAS_MARKUP, HAS_CUES
cdef int _MAX_MARKUP, _MAX_PROBE_CHARS, _MAX_REFERENCE


@cython.final
cdef class Scanner:
    cdef SegmentView _view
    cdef Py_ssize_t _text, _low, _high, _unit
    cdef Ints _block_starts, _first_blocks
    cdef Bytes _flags
    cdef unsigned char[::1] _marks, _level
    cdef IntList _blocks
    cdef readonly IntList places, blocks

    cpdef require(self, Postings postings, Py_ssize_t segment, Py_ssize_t reach)
    @cython.locals(block=Py_ssize_t, at=Py_ssize_t, free=Py_ssize_t)
    cpdef find(self, Bytes narrow, Bytes wide, bint is_whole)
    @cython.locals(
        block=Py_ssize_t, at=Py_ssize_t, free=Py_ssize_t, narrow_head=Py_ssize_t,
        wide_head=Py_ssize_t, needle=Bytes, probe=Bytes,
    )
    cpdef find_through_markup(self, Bytes narrow, Bytes wide, tuple head, Py_ssize_t reach)
    @cython.locals(splits_word=bint)
    cpdef find_across_extents(self, Bytes narrow, Bytes wide)
    cdef Py_ssize_t _next_candidate(self, Py_ssize_t block, int flag) except -2 nogil
    cdef int _enter(self, Py_ssize_t extent) except -1 nogil
    cdef Py_ssize_t _end_of_run(self, Py_ssize_t block) except -1 nogil
    cdef Py_ssize_t _search(self, Py_ssize_t at, Py_ssize_t stop, Bytes needle) noexcept nogil
    cdef Py_ssize_t _add(self, Py_ssize_t at, Py_ssize_t block) except -1 nogil
    cdef int _code(self, Bytes data, Py_ssize_t at) except -1 nogil
    cdef int _code_at(self, Py_ssize_t at) except -1 nogil
    cdef int _is_at_edges(self, Py_ssize_t start, Py_ssize_t end) except -1 nogil
    cdef Py_ssize_t _shared(self, Py_ssize_t at, Bytes needle) except -1 nogil
    @cython.locals(before=Py_ssize_t, has_doc_tag=bint)
    cdef int _is_broken_by_markup(self, Py_ssize_t at, Bytes needle) except -1 nogil
    cdef int _may_stand_for(self, Py_ssize_t at, int code) except -1 nogil
    cdef int _after_name(self, Py_ssize_t at) except -1 nogil
    @cython.locals(has_comma=bint, place=Py_ssize_t)
    cdef Py_ssize_t _end_of_markup(self, Py_ssize_t at) except -1 nogil


cdef bint _hides_words(int code, int following) noexcept nogil
cdef bint _is_word(int code) noexcept nogil
cdef bint _is_mark(int code) noexcept nogil
