cimport cython

from greplore.arrays cimport Bytes

cdef extern from *:
    """
    #include <sys/stat.h>
    #ifdef __APPLE__
    #define st_mtim st_mtimespec
    #define st_ctim st_ctimespec
    #endif

    /* Size, times and inode of a regular file with one name. Windows has no lstat. */
    static int plain_status(const unsigned char *place, long long *numbers) {
    #ifdef _WIN32
        return 0;
    #else
        struct stat found;
        if (lstat((const char *) place, &found) || !S_ISREG(found.st_mode) || found.st_nlink != 1
            || found.st_mtime < 0 || found.st_mtime > 9000000000LL)
            return 0;
        numbers[0] = found.st_size;
        numbers[1] = found.st_mtim.tv_sec * 1000000000LL + found.st_mtim.tv_nsec;
        numbers[2] = found.st_ctim.tv_sec * 1000000000LL + found.st_ctim.tv_nsec;
        numbers[3] = found.st_ino;
        return 1;
    #endif
    }
    """
    int plain_status(const unsigned char *place, long long *numbers) nogil


cdef inline bint plain_file_status(Bytes place, long long[::1] numbers) noexcept nogil:
    return plain_status(&place[0], &numbers[0])


@cython.locals(numbers=cython.longlong[::1])
cpdef list add_settled_files(str root, list paths, long long settled_ns, dict entries)
@cython.locals(at=Py_ssize_t)
cpdef _fill(Bytes places, long long[::1] numbers)
