"""Whether a companion was made from its source as that is now.

A stamp holds the hash of the source's text. Version 2 of the text has more of a file than version
1 had, such as its comments and form fields. So where an older stamp does not match, the file is
read once more as version 1 read it: an upgrade must not make a companion stale.
"""

from collections.abc import Callable, Iterator
from functools import cached_property

from greplore.companions.stamp import Stamp, text_hash
from greplore.formats import ReadOptions, extractor_signature
from greplore.text.decode import detect_encoding

# Version 1 read a file that was not Unicode in one of these.
_FIRST_CODECS = (
    *("utf-8", "gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949", "cp874", "koi8-r"),
    *(f"cp{page}" for page in (866, *range(1250, 1259))),
    *("iso8859-2", "iso8859-5", "iso8859-7"),
)


class SourceHashes:
    """The hashes of one source's text, each computed when it is first needed."""

    def __init__(self, path: str, text: str, read_bytes: Callable[[], bytes]) -> None:
        self._path = path
        self._current = text_hash(text)
        self._read_bytes = read_bytes

    def match(self, stamp: Stamp) -> bool:
        if stamp.source_hash == self._current:
            return True
        return stamp.text_version == "1" and stamp.source_hash in self._first_version

    @cached_property
    def _first_version(self) -> set[str]:
        try:
            return set(map(text_hash, _first_texts(self._path, self._read_bytes())))
        except OSError:
            return set()


def _first_texts(path: str, data: bytes) -> Iterator[str]:
    if extractor_signature(path, ReadOptions(text_version=1)):
        from greplore.formats.builtin import first_version_text

        yield from filter(None, [first_version_text(path, data)])
        return
    encoding = detect_encoding(data)
    yield encoding.decode(data)
    if not encoding.codec.startswith("utf"):
        yield from (data.decode(codec, "replace") for codec in _FIRST_CODECS)
