cimport cython

from greplore.text.edges cimport APART, FREE, LOOSE, TIGHT, Surroundings


cdef class ProseSurroundings(Surroundings):
    cdef _split(self)
    cdef _join_fenced(self)
    cdef _join(self, Py_ssize_t start, Py_ssize_t end)
    cdef int _bond(self, Py_ssize_t above) except -1
    cdef tuple _with_neighbours(self, Py_ssize_t first, Py_ssize_t last, sizes)
    cdef str _block(self, Py_ssize_t number)
    cdef bint _may_have_code(self) except -1
    cdef bint _is_code(self, Py_ssize_t number) except -1
    cdef bint _is_in_block(self, Py_ssize_t number) except -1


cdef class CodeSurroundings(Surroundings):
    cdef tuple _with_neighbours(self, Py_ssize_t first, Py_ssize_t last, sizes)
    cdef Py_ssize_t _end_of_block(self, Py_ssize_t head, Py_ssize_t last) except -1
    cdef bint _is_cut_off(self, Py_ssize_t last) except -1
    cdef bint _continues(self, Py_ssize_t number, Py_ssize_t depth) except -1
    cdef int _bond(self, Py_ssize_t above) except -1
    cdef bint _takes_start(self, int bond, Py_ssize_t size, sizes) except -1


cdef bint _is_heading(str paragraph) except -1
cdef bint _has(str text, str marks) except -1
