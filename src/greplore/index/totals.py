"""Loops over every extent, which run again after each change to a corpus."""

from array import array
from collections.abc import MutableSequence, Sequence

from greplore.arrays import zeros

# What a 32-bit number holds. Folding can make a file of 1 GiB longer than this.
_LARGEST_SIZE = 0x7FFFFFFF


def file_numbers(openings: list[int], extent_count: int) -> "array[int]":
    """From each file's first extent, gives each such extent's file."""
    result = zeros(extent_count)
    files = result
    for file in range(len(openings)):
        extent = openings[file]
        files[extent] = file
    return result


def files_in(files: Sequence[int], mask: Sequence[int], file_count: int) -> bytearray:
    """For each file, whether the mask has any of its extents."""
    result = bytearray(file_count + 1)
    is_in = result
    for extent in range(len(mask)):
        if mask[extent]:
            is_in[files[extent]] = True
    return result


def add_sizes(
    totals: MutableSequence[int], files: Sequence[int], mask: Sequence[int], sizes: Sequence[int]
) -> None:
    """Add the size of each of a segment's extents in the mask to its file's."""
    for extent in range(len(sizes)):
        if mask[extent]:
            size = sizes[extent]
            totals[files[extent]] = min(size + totals[files[extent]], _LARGEST_SIZE)


def add_by_language(
    totals: MutableSequence[int],
    mask: Sequence[int],
    sizes: Sequence[int],
    languages: Sequence[int],
    first_blocks: Sequence[int],
) -> int:
    """Add the same to its language's. Gives the blocks of those that have any text."""
    blocks = 0
    for extent in range(len(sizes)):
        if mask[extent] and sizes[extent]:
            totals[languages[extent]] += sizes[extent]
            blocks += first_blocks[extent + 1] - first_blocks[extent]
    return blocks
