cimport cython

from greplore.arrays cimport IntList, Ints
from greplore.text.folding cimport CJK, WORD, CharTable

cdef int _CELL_BYTES, _SENTENCE, _PARAGRAPH, _PEAK_SPACING, _BUCKETS
cdef int _TERM, _WEIGHT, _START, _END, _IS_WORD, _NEXT, _IN_IDENTIFIER
cdef int _SECOND, _SLACK, _ROW, _NEXT_PAIR, _CELL, _TEXT, _HIT
cdef double _SENTENCE_SHARE, _SATURATION, _ROUNDER


@cython.final
cdef class ProximityScorer:
    cdef CharTable _table
    cdef double[::1] _weights, _scores
    cdef unsigned char[::1] _is_centre, _in_words
    cdef int[::1] _first_forms, _first_pairs, _near, _far
    cdef IntList _forms, _pairs, _codes, _hits, _text_starts
    cdef Py_ssize_t _row
    cdef list _required

    @cython.locals(hit=Py_ssize_t)
    cpdef list best(self, list texts, list in_words)
    @cython.locals(hit=Py_ssize_t, is_new=bint, taken=cython.uchar[::1])
    cpdef list peaks(self, list texts, list in_words, bint each_hit)
    @cython.locals(hit=Py_ssize_t, start=Py_ssize_t, term=Py_ssize_t)
    cdef _find_hits(self, list texts, list in_words)
    @cython.locals(extra=Py_ssize_t)
    cdef Py_ssize_t _scan(self, Ints codes, Py_ssize_t first_cell) except -1 nogil
    cdef int _weight_at(self, Ints codes, Py_ssize_t start, Py_ssize_t form) except -1 nogil
    cdef int _goes_on(self, Ints codes, Py_ssize_t at, int step, int is_word) except -1 nogil
    cdef int _add_hit(
        self, Py_ssize_t first, int term, int weight, int start, int end, int cell
    ) except -1 nogil
    @cython.locals(hit=Py_ssize_t, later=Py_ssize_t, is_far=bint)
    cdef int _add_neighbour_hits(self) except -1 nogil
    cdef int _copy_hit(self, Py_ssize_t hit, int term) except -1 nogil
    cdef Py_ssize_t _first_within(self, Py_ssize_t hit, int reach) except -1 nogil
    @cython.locals(hit=Py_ssize_t)
    cdef double _score(self, Py_ssize_t centre) except? -1 nogil
    @cython.locals(hit=Py_ssize_t, term=cython.int, distance=cython.int)
    cdef tuple _core(self, Py_ssize_t centre, bint each_hit)
