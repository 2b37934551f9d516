cimport cython

cdef int APART, FREE, LOOSE, TIGHT, _MAX_GAP_LINES

cpdef Py_ssize_t size_of(str text) except -1


cdef class Surroundings:
    cdef str _original, _text
    cdef Py_ssize_t _start, _end, _first, _last, _top, _bottom
    cdef bint _is_ascii
    cdef list _starts, _ends
    cdef readonly Py_ssize_t core_size

    @cython.locals(first=Py_ssize_t, last=Py_ssize_t, start=Py_ssize_t, end=Py_ssize_t)
    cpdef tuple paragraph(self, sizes)
    @cython.locals(top=Py_ssize_t, bottom=Py_ssize_t)
    cdef _split(self)
    cdef int _bond(self, Py_ssize_t above) except -1
    @cython.locals(end=Py_ssize_t)
    cdef tuple _with_neighbours(self, Py_ssize_t first, Py_ssize_t last, sizes)
    cdef bint _takes_start(self, int bond, Py_ssize_t size, sizes) except -1
    cdef Py_ssize_t _start_of(self, Py_ssize_t number, Py_ssize_t start, sizes) except -1
    @cython.locals(start=Py_ssize_t, end=Py_ssize_t)
    cdef tuple _lines_near_match(self, Py_ssize_t top, Py_ssize_t bottom, Py_ssize_t size)
    @cython.locals(end=Py_ssize_t)
    cdef Py_ssize_t _indent_end(self, Py_ssize_t number) except -1
    cdef Py_ssize_t _depth(self, Py_ssize_t number) except -1
    cdef Py_ssize_t _line_end(self, Py_ssize_t offset) except -1
    @cython.locals(size=Py_ssize_t)
    cdef Py_ssize_t _size(self, Py_ssize_t start, Py_ssize_t end) except? -1
    cdef Py_ssize_t _reach(self, Py_ssize_t start, Py_ssize_t limit, Py_ssize_t size) except -1
    cdef tuple _in_original(self, Py_ssize_t start, Py_ssize_t end)


cdef Py_ssize_t _limit(int bond, Py_ssize_t size, sizes, bint is_filling) except -1
cdef int _width(int code) noexcept
