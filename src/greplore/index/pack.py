"""Named arrays in one buffer that can be mapped and used without copying."""

import json
import mmap
import struct
from collections.abc import Mapping, Sequence

import numpy as np
import stringzilla

from greplore.text.chars import Array

Buffer = bytes | mmap.mmap
_HEADER = struct.Struct("<8sQQQ")  # magic, size, checksum of the rest, length of the contents list
_MAGIC = b"greplore"
_ALIGNMENT = 8


class DamagedError(Exception):
    """A cache file is not what was written."""


def checksum(data: bytes | memoryview) -> int:
    return int(stringzilla.hash(data))


def pack(sections: Mapping[str, Array | bytes | bytearray]) -> bytearray:
    contents, chunks, size = {}, [], 0
    for name, section in sections.items():
        array = section if isinstance(section, np.ndarray) else np.frombuffer(section, np.uint8)
        contents[name] = (array.dtype.str, size, array.size)
        padding = -array.nbytes % _ALIGNMENT
        chunks += [np.ascontiguousarray(array).data, memoryview(bytes(padding))]
        size += array.nbytes + padding
    listed = json.dumps(contents).encode()
    listed += b" " * (-len(listed) % _ALIGNMENT)
    packed = bytearray().join([bytes(_HEADER.size), listed, *chunks])
    total = checksum(memoryview(packed)[_HEADER.size :])
    _HEADER.pack_into(packed, 0, _MAGIC, len(packed), total, len(listed))
    return packed


def encode(text: str) -> bytes:
    """UTF-8 that also carries the escapes of a file name that is not UTF-8."""
    return text.encode("utf-8", "surrogatepass")


def string_sections(name: str, strings: Sequence[str]) -> dict[str, Array | bytes]:
    """Strings for `Strings`, each with a NUL before and after it, and none inside."""
    data = encode("\0".join(["", *strings, ""]))
    starts = (np.frombuffer(data, np.uint8) == 0).nonzero()[0] + 1
    return {name: data, f"{name}.starts": starts.astype(np.uint32)}


class Pack:
    def __init__(self, buffer: Buffer, *, verify: bool) -> None:
        self.buffer = buffer
        try:
            magic, size, total, listed = _HEADER.unpack_from(buffer)
            if magic != _MAGIC or size != len(buffer):
                raise DamagedError
            if verify and total != checksum(memoryview(buffer)[_HEADER.size :]):
                raise DamagedError
            self._base = _HEADER.size + listed
            self._contents = json.loads(buffer[_HEADER.size : self._base])
        except (struct.error, ValueError) as error:
            raise DamagedError from error

    def array(self, name: str) -> Array:
        dtype, offset, count = self._contents[name]
        return np.frombuffer(self.buffer, dtype, count, self._base + offset)

    def view(self, name: str) -> memoryview:
        """For single items, which it gives several times as fast as NumPy does."""
        return self.array(name).data


class Strings:
    def __init__(self, source: Pack, name: str) -> None:
        self.data = source.view(name)
        self.starts = source.array(f"{name}.starts")
        self._starts = self.starts.data

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, number: int) -> str:
        starts = self._starts
        return str(self.data[starts[number] : starts[number + 1] - 1], "utf-8", "surrogatepass")

    def between(self, first: int, end: int) -> list[str]:
        data = self.data[self._starts[first] : self._starts[end]]
        return str(data, "utf-8", "surrogatepass").split("\0")[:-1]

    def all(self) -> list[str]:
        return self.between(0, len(self))
