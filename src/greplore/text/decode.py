"""The one decoder: bytes as people save them, to text.

Unicode is recognised by its byte-order mark or by being valid. chardet judges everything else.
"""

import codecs
import re
from functools import lru_cache
from typing import NamedTuple

HEAD_BYTES = 8192

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (b"\x84\x31\x95\x33", "gb18030"),
)
_BINARY_SIGNATURES = (b"%PDF-", b"PK\x03\x04", b"\x89PNG", b"\xff\xd8\xff", b"\x7fELF", b"\x1f\x8b")
_CONTROLS = bytes([*range(8), *range(14, 26), *range(28, 32)])
_ASCII = bytes(range(128))
_FOREIGN_RUN = re.compile(rb"(?:[\x80-\xff]++[\0-\x7f]{0,40}+)++")
# Files so labelled really use these larger encodings. The byte-order mark is handled apart.
_READ_AS = {
    **dict.fromkeys(("iso8859-1", "ascii"), "cp1252"),
    **dict.fromkeys(("gb2312", "gbk"), "gb18030"),
    "big5": "big5hkscs",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "iso8859-9": "cp1254",
    "tis-620": "cp874",
    "utf-8-sig": "utf-8",
    "utf-16": "utf-16-le",
    "utf-32": "utf-32-le",
}
_ALIASES = {
    "x-sjis": "cp932",
    "windows-31j": "cp932",
    "x-gbk": "gbk",
    "windows-874": "cp874",
    "iso-8859-8-i": "iso8859-8",
    "unicode-1-1-utf-7": "utf-7",
    "x-mac-roman": "mac-roman",
}
_MULTIBYTE = ("gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949")
# chardet's time grows with the sample and the number of candidates. Chinese, Japanese and Korean
# are told from a short sample, if its confidence is at least this.
_SHORT_SAMPLE, _LONG_SAMPLE, _SETTLED = 512, 16384, 0.35
# With fewer bytes outside ASCII than this, or less confidence, chardet's answer is mostly chance.
_FEW_BYTES, _LOW_CONFIDENCE = 4, 0.05
# An encoding with this share of the best one's confidence is as likely.
_TIE = 0.97


class Encoding(NamedTuple):
    """How to read a file: a Python codec, and the byte-order mark to pass over.

    `unsure` says that another encoding, which gives other text, is about as likely.
    """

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


def is_binary(data: bytes, declared: str | None = None) -> bool:
    """Judge a file by its first HEAD_BYTES. `declared` is as for `detect_encoding`."""
    head = data[:HEAD_BYTES]
    if head.startswith(_BINARY_SIGNATURES):
        return True
    if declared:
        head = head.decode(declared, "replace").encode("utf-8", "replace")
    # One stray control byte, or the zeros that a crash leaves after a log, is still text.
    body = head.strip(b"\0") if head.count(b"\0") < len(head) - 64 else head
    if _is_iso2022(body):  # it shifts between character sets with control bytes
        body = body.translate(None, b"\x0e\x0f")
    controls = len(body) - len(body.translate(None, _CONTROLS))
    return controls > 1 + len(body) // 100 and not (_marked(head) or _unmarked_wide(head))


def detect_encoding(data: bytes, declared: str | None = None) -> Encoding:
    """The encoding of a file, or of its first part, which may end inside a character.

    `declared` is an encoding that the user or the file's format names, as `codec_named` gives it.
    It is believed unless the file has a byte-order mark or is plainly UTF-8, which shows that it
    was saved again since.
    """
    if marked := _marked(data):
        return marked
    if declared:
        is_utf8 = not (data.isascii() or declared.startswith("utf")) and _is_utf8(data)
        return Encoding("utf-8" if is_utf8 else declared)
    if wide := _unmarked_wide(data[:HEAD_BYTES]):
        return Encoding(wide)
    if _is_iso2022(data):
        start = data.index(b"\x1b$")
        return Encoding(_candidates(data[start : start + _LONG_SAMPLE])[0][0])
    return Encoding("utf-8") if _is_utf8(data) else _legacy(data)


@lru_cache(256)
def codec_named(label: str) -> str | None:
    """The codec for an encoding's name, as browsers read it. None if there is no such encoding."""
    label = label.strip().lower()
    try:
        name = codecs.lookup(_ALIASES.get(label, label)).name
        b"a\xff".decode(name, "replace")  # Python also has codecs that are not for text
    except (LookupError, ValueError):
        return None
    return None if name.endswith(("escape", "punycode")) else _READ_AS.get(name, name)


def _marked(data: bytes) -> Encoding | None:
    return next((Encoding(codec, mark) for mark, codec in _MARKS if data.startswith(mark)), None)


def _is_iso2022(data: bytes) -> bool:
    return b"\x1b" in data and b"\x1b$" in data and data.isascii()


def _unmarked_wide(head: bytes) -> str | None:
    """UTF-16 or UTF-32 without a mark. A lone NUL, or a run of them, is damage to other text."""
    if head.count(b"\0") < 2 - (len(head) <= 4) or not re.search(rb"\0{1,3}[^\0]|[^\0]\0\Z", head):
        return None
    codec = _candidates(head)[0][0]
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
    codec, confidence = _candidates(_sample(data, _SHORT_SAMPLE), (*_MULTIBYTE, "cp1252"))[0]
    if confidence >= _SETTLED and codec in _MULTIBYTE:
        return Encoding(codec)
    sample = _sample(data, _LONG_SAMPLE)
    ranked = _candidates(sample)
    # chardet rules a multi-byte encoding out for one stray byte, so ask again without it.
    for codec in _MULTIBYTE:
        mended = sample.decode(codec, "ignore").encode(codec, "ignore")
        if 0 < len(sample) - len(mended) <= 3 and len(mended.translate(None, _ASCII)) > 16:
            ranked += [found for found in _candidates(mended)[:1] if found[0] == codec]
    codec, confidence = max(ranked, key=lambda found: found[1])
    is_sparse = len(sample.translate(None, _ASCII)) < _FEW_BYTES and confidence < _SETTLED
    if is_sparse or confidence < _LOW_CONFIDENCE:
        return Encoding("cp1252", unsure=True)  # by far the commonest
    rivals = [name for name, score in ranked if score > _TIE * confidence]
    is_unsure = len({sample.decode(name, "replace") for name in rivals}) > 1
    return Encoding("cp1252" if "cp1252" in rivals else codec, unsure=is_unsure)


def _sample(data: bytes, size: int) -> bytes:
    """The first line, which may declare an encoding, and the text around bytes beyond ASCII."""
    first = data[:200].partition(b"\n")[0]
    sample = first + b"\n" if first.isascii() else b""
    at = done = 0
    while at < len(data) and len(sample) < size:
        if data[at : at + size].isascii():
            at += size
        elif run := _FOREIGN_RUN.search(data, at, at + 2 * size):
            sample += data[max(done, run.start() - 40) : run.end()] + b"\n"
            at = done = run.end()
    return sample[:size].translate(None, _CONTROLS)  # or it would be taken for binary


def _candidates(sample: bytes, among: tuple[str, ...] | None = None) -> list[tuple[str, float]]:
    """chardet's encodings for a sample with its confidence in each, best first."""
    import chardet

    found = chardet.detect_all(
        sample,
        ignore_threshold=True,
        include_encodings=among,
        exclude_encodings=["shift_jis_2004"],  # it ties with cp932, and reads \ as ¥
        prefer_superset=False,  # or ISO 8859-5 would be read as Windows-1251
        compat_names=False,
    )
    return [(codec_named(each["encoding"] or "") or "cp1252", each["confidence"]) for each in found]
