cimport cython

from greplore.arrays cimport Bytes, IntList, Ints, TopScores
from greplore.index.postings cimport SegmentView, Tally

cdef double K1, B, WINDOW_K1, LOCAL_TOPIC

@cython.locals(found=Py_ssize_t)
cpdef Py_ssize_t count_nonzero(Ints counts) except -1
cpdef dict by_path(const double[::1] values, list paths)
cpdef add_bm25(
    double[::1] scores, Ints counts, Ints sizes, double weight,
    double usual_size,
)
cpdef add_where_counted(double[::1] scores, Ints counts, double weight)
cpdef raise_where_counted(double[::1] scores, Ints counts, double least)
cpdef list best_files(Ints counts, const double[::1] qualities, Py_ssize_t limit)
cpdef keep_near(IntList blocks, Tally others, Py_ssize_t reach, Ints exempt)

@cython.locals(votes=cython.double[::1], tally=Tally, weight=cython.double)
cpdef IntList with_votes(
    list tallies, list weights, Py_ssize_t reach, double least, Py_ssize_t block_count
)


@cython.final
cdef class WindowPicker:
    cdef readonly TopScores top
    cdef const double[::1] _file_scores, _kind_weights
    cdef double[::1] _scores
    cdef unsigned short[::1] _met
    cdef unsigned char[::1] _holds
    cdef IntList _scored
    cdef int _required

    @cython.locals(follows=bint, is_followed=bint)
    cpdef add(self, SegmentView view, Py_ssize_t segment, Tally tally, double weight)
    cpdef require(self, SegmentView view, Py_ssize_t segment, Tally tally)
    @cython.locals(origins=Ints, kinds=Bytes)
    cpdef end_segment(self, SegmentView view)
    cdef int _gain(self, Py_ssize_t block, double score) except -1 nogil
    @cython.locals(order=cython.longlong, item=cython.longlong)
    cdef int _offer(
        self, SegmentView view, Ints origins, Bytes kinds
    ) except -1 nogil
