cimport cython

from greplore.arrays cimport IntList, Ints

# The flags of chars.py, as C constants.
cdef enum:
    CODE = (1 << 21) - 1
    WORD = 1 << 21
    CJK = 1 << 22
    WIDE = 1 << 23
    SPACE = 1 << 24
    NEWLINE = 1 << 25
    DASH = 1 << 26
    EMPHASIS = 1 << 27
    UPPER = 1 << 28
    RESIZES = 1 << 29
    COMBINES = 1 << 30
    SOFT = SPACE | DASH | EMPHASIS

cdef int _COMBINATION_SLOTS, _MAX_STACKED_MARKS, _MAX_QUOTE_PREFIX, _LONG_TEXT, _SOFT_HYPHEN


@cython.final
cdef class CharTable:
    cdef object _strength, _keep_case, _lock
    cdef int[::1] entries
    cdef long long[::1] _combinations
    cdef int _free

    cpdef list runs(self, str folded)
    cpdef tuple unit_spans(self, str folded)
    @cython.locals(codes=Ints)
    cdef Ints known_codes(self, str text)
    cdef Py_ssize_t _next_unknown(self, Ints codes, Py_ssize_t at) noexcept nogil
    @cython.locals(pair=cython.longlong, slot=cython.longlong)
    cdef int combined(self, int base, int mark) except -1 nogil


@cython.final
cdef class TextFolder:
    cdef CharTable _table
    cdef readonly IntList entries, origins, joins

    cpdef fold(self, str text)
    @cython.locals(codes=cython.int[::1])
    cpdef str text(self)
    cdef int _fold(self, Ints codes) except -1 nogil
    @cython.locals(entry=cython.int, size=Py_ssize_t, at=Py_ssize_t)
    cdef int _spell(self, Ints codes) except -1 nogil
    cdef int _reserve(self, Py_ssize_t size, Py_ssize_t count) except -1 nogil
    @cython.locals(is_invisible=bint)
    cdef int _is_quote_prefix(self, Ints codes, Py_ssize_t at) except -1 nogil
    @cython.locals(left=cython.int, right=cython.int, is_plain=bint)
    cdef int _shrink_soft_runs(self, Ints codes) except -1 nogil
    @cython.locals(between_letters=bint, ends_line=bint)
    cdef Py_ssize_t _shrink(
        self, Py_ssize_t start, Py_ssize_t end, int left, int right, Py_ssize_t size, int typed
    ) except -1 nogil
    cdef Py_ssize_t _keep(self, Py_ssize_t at, int entry, Py_ssize_t size) except -1 nogil


cdef bint _is_hyphen(int code) noexcept nogil
