cimport cython

from greplore.arrays cimport Bytes, IntList, Ints
from greplore.index.checksums cimport CheckedBuffer
from greplore.index.dictionary cimport Dictionary


@cython.final
cdef class SegmentView:
    cdef readonly object segment
    cdef CheckedBuffer buffer
    cdef readonly Py_ssize_t first_block, block_count
    cdef const unsigned short[::1] block_extents
    cdef Ints first_blocks, files
    cdef Bytes visible
    cdef bint is_all_visible

    @cython.locals(step=Py_ssize_t)
    cdef Py_ssize_t first_from(
        self, Py_ssize_t low, Py_ssize_t high, Py_ssize_t block
    ) except -1 nogil


@cython.final
cdef class Tally:
    cdef readonly IntList blocks, counts, starts


@cython.final
cdef class Postings:
    cdef readonly list views
    cdef readonly Py_ssize_t count
    cdef IntList _ranges, _scanned, _starts
    cdef Py_ssize_t _segment

    cpdef add_words(self, Dictionary dictionary, list words)
    cpdef add_pairs(self, Dictionary dictionary, str chars)
    cpdef add_holding(self, Dictionary dictionary, Bytes piece)
    @cython.locals(view=SegmentView)
    cpdef add_terms(self, Dictionary dictionary, Py_ssize_t first, Py_ssize_t end)
    @cython.locals(items=cython.int[::1])
    cpdef add_blocks(self, blocks)
    cpdef end_segment(self)
    cpdef Py_ssize_t count_in(self, Py_ssize_t segment) except -1
    cdef int read(self, SegmentView view, Py_ssize_t segment, IntList blocks) except -1 nogil
    @cython.locals(view=SegmentView)
    cpdef add_to_files(self, int[::1] counts)
    @cython.locals(place=Py_ssize_t)
    cdef int _add_segment_to_files(
        self, SegmentView view, Py_ssize_t segment, int[::1] counts
    ) except -1 nogil
    @cython.locals(view=SegmentView)
    cpdef dict by_path(self, list paths)
    @cython.locals(view=SegmentView, low=Py_ssize_t)
    cpdef Py_ssize_t next_block(
        self, Py_ssize_t segment, Py_ssize_t first, Py_ssize_t end
    ) except -1
    @cython.locals(view=SegmentView, tally=Tally, size=Py_ssize_t)
    cpdef Tally tally(self)


@cython.locals(view=SegmentView)
cpdef Postings words_in(list views, list words, str dictionary=*)

@cython.locals(view=SegmentView)
cpdef Postings pairs_in(list views, str chars)

cdef int _sort(IntList blocks, IntList spare) except -1 nogil
