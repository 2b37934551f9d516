"""The one decoder: bytes as people save them, to text.

chardet chooses the encoding of every file that names none and is not UTF-8. It rules an encoding
out for one stray byte or NUL, so it is also shown the text without them.
"""

import codecs
from functools import lru_cache, partial
from io import BytesIO
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

HEAD_BYTES = 8192
# chardet's time grows with its input, and it has settled by this size.
_SAMPLE_BYTES = 4096
# chardet's confidence. Under the first the user is warned. Over the second it is asked only once.
_UNSURE, _SURE = 0.2, 0.6

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    b"\x84\x31\x95\x33": "gb18030",
}
# Text has none of these. ISO 2022 shifts between character sets with 14, 15 and 27.
CONTROL_BYTES = bytes([*range(8), *range(16, 26), *range(28, 32)])
_ASCII = bytes(range(128))


class Encoding(NamedTuple):
    """How to read a file: a Python codec, a byte-order mark to skip, and whether it is in doubt."""

    codec: str
    mark: bytes = b""
    unsure: bool = False

    @property
    def stateful(self) -> bool:
        """Whether a byte's meaning depends on earlier ones, so that decoding must start at 0."""
        return self.codec.startswith(("iso2022", "hz", "utf-7"))

    def decode(self, data: bytes) -> str:
        """The text of a whole file. A bad byte becomes U+FFFD."""
        return str(memoryview(data)[len(self.mark) :], self.codec, "replace")


def decode(data: bytes, declared: str | None = None) -> str:
    """Decode in the encoding that `detect_encoding` gives."""
    return detect_encoding(data, declared).decode(data)


def detect_encoding(data: bytes, declared: str | None = None) -> Encoding:
    """The encoding of a file, or of its first part, which may end inside a character.

    `declared` is an encoding that the user or the file's format names, as `codec_named` gives it.
    It is believed unless the file has a byte-order mark or is plainly UTF-8, which shows that it
    was saved again since.
    """
    for mark, codec in BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return Encoding(codec, mark)
    if declared:
        is_utf8 = not (data.isascii() or declared.startswith("utf")) and _is_utf8(data)
        return Encoding("utf-8" if is_utf8 else declared)
    if wide := wide_codec(data[:HEAD_BYTES]):
        return Encoding(wide)
    is_iso2022 = b"\x1b" in data and b"\x1b$" in data and data.isascii()
    return Encoding("utf-8") if _is_utf8(data) and not is_iso2022 else _legacy(data)


@lru_cache(256)
def codec_named(label: str) -> str | None:
    """The codec for an encoding's name, as browsers read it. None if there is no such encoding."""
    import webencodings

    try:
        web = webencodings.lookup(label) or webencodings.lookup(label.replace("_", "-"))
        is_known = web and web.name not in ("replacement", "x-user-defined")
        name = codecs.lookup(web.codec_info.name if is_known else label).name
        b"a\xff".decode(name, "replace")  # Python also has codecs that are not for text
    except (LookupError, ValueError):
        return None
    larger = {"gbk": "gb18030", "utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le"}
    return None if name.endswith(("escape", "punycode")) else larger.get(name, name)


def wide_codec(head: bytes) -> str | None:
    """UTF-16 or UTF-32 without a mark. A lone NUL, or a run of them, is damage to other text."""
    if len(head) > 4 and head.replace(b"\0" * 4, b"").count(b"\0") < 2:
        return None
    codec = _detect(head)[1] if b"\0" in head else ""
    return codec if codec.startswith(("utf-16", "utf-32")) else None


def _is_utf8(data: bytes) -> bool:
    """Whether the data is UTF-8, but for a few stray bytes."""
    try:
        # A cut at the end is no evidence, unless nothing else is.
        text, used = codecs.utf_8_decode(data)
        return used == len(data) or not text.isascii() or len(data) > HEAD_BYTES
    except UnicodeDecodeError as error:
        window = data[max(0, error.start - HEAD_BYTES) : error.start + HEAD_BYTES]
        valid_before = len(data[: error.start].translate(None, _ASCII))
    # By chance, under half of a legacy text's high bytes are valid UTF-8.
    bad = len(window) - len(window.decode("utf-8", "ignore").encode())
    high = max(len(window.translate(None, _ASCII)), valid_before + bad)
    return bad * (3 if bad <= 2 else 8) <= high


def _legacy(data: bytes) -> Encoding:
    # chardet scores only the start of its input, so it gets the lines that are not ASCII, and the
    # first line, which may declare an encoding.
    lines = iter(partial(BytesIO(data).readline, 512), b"")
    telling = (line for line in lines if not line.isascii() or b"\x1b" in line)
    sample = b"".join([next(lines), *islice(telling, 400)])
    sample = sample[:_SAMPLE_BYTES].translate(None, CONTROL_BYTES)
    found = _detect(sample)
    mended = _without_stray_byte(sample) if found[0] < _SURE else []
    confidence, codec = max([found, *map(_detect, mended)], key=itemgetter(0))
    # If only ASCII is left, nothing shows what the other bytes meant.
    return Encoding(codec, unsure=confidence < _UNSURE or any(map(bytes.isascii, mended)))


def _without_stray_byte(sample: bytes) -> list[bytes]:
    """What is left of the sample in each encoding that it is all but valid in."""
    import webencodings

    names = filter(None, map(codec_named, set(webencodings.LABELS.values())))
    mended = {sample.decode(name, "ignore").encode(name, "ignore") for name in names}
    # Where characters take two bytes, a stray one spoils some of those that follow it.
    most = 3 + len(sample.translate(None, _ASCII)) // 100
    return sorted(each for each in mended if 0 < len(sample) - len(each) <= most)


def _detect(data: bytes) -> tuple[float, str]:
    """chardet's confidence, and its codec."""
    import chardet

    # Shift_JIS-2004 ties with cp932, and reads \ as ¥.
    found = chardet.detect(
        data, compat_names=False, prefer_superset=False, exclude_encodings=["shift_jis_2004"]
    )
    codec = codec_named(found["encoding"] or "")
    return (found["confidence"], codec) if codec else (0, "cp1252")
