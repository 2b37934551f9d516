cimport cython

from greplore.arrays cimport Bytes, Ints

cdef long long _LARGEST_SIZE

@cython.locals(files=cython.int[::1], extent=Py_ssize_t)
cpdef file_numbers(list openings, Py_ssize_t extent_count)

@cython.locals(is_in=cython.uchar[::1])
cpdef files_in(Ints files, Bytes mask, Py_ssize_t file_count)

@cython.locals(size=cython.longlong)
cpdef add_sizes(int[::1] totals, Ints files, Bytes mask, Ints sizes)

@cython.locals(blocks=Py_ssize_t)
cpdef add_by_language(
    long long[::1] totals, Bytes mask, Ints sizes, Bytes languages, Ints first_blocks
)
