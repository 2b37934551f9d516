"""Cut a file's text into extents, and each extent into the documents that the cluster holds."""

import json
from base64 import b64encode
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from hashlib import blake2b
from itertools import pairwise

from greplore.backend import BLOCK_BYTES
from greplore.backend.traits import LANGUAGE_SAMPLE_BYTES, is_mostly_cjk, language_of_sample
from greplore.cluster.client import Json
from greplore.cluster.records import ExtentRecord, FileRecord, TextRecord
from greplore.cluster.schema import PART, UNLISTED
from greplore.cluster.terms import SpacedText, identifier_parts
from greplore.formats import Extracted
from greplore.structure.front_matter import Fields, front_matter
from greplore.structure.headings import find_headings
from greplore.structure.kinds import HEAD_CHARS, kind_of_file
from greplore.structure.names import name_terms, title_of
from greplore.structure.reading import as_read
from greplore.text.edges import size_of
from greplore.text.fold import Folded, fold
from greplore.text.lines import count_line_ends
from greplore.text.words import MAX_WORD_CHARS, is_word_char

# Nearly any book is one extent. A log that grows has only its last one sent again.
EXTENT_CHARS = 2_000_000
# A window also has this much of the text on each side, so a match this long lies whole in the
# window that it starts in.
CONTEXT_BYTES = 120
# Past this, a term's repeats within blocks are not counted: see `counts`.
MAX_REPEATS = 16_000
_NEIGHBOUR_CHARS = 8000
_SORTED_PATH_CHARS = 1000

# Takes a document's extent, its id in the index of text, and its fields. The document of an
# extent's term counts has no such id.
Send = Callable[[int, str | None, Json], None]


def window_id(extent: int, number: int) -> str:
    return f"{extent}.w{number}"


def page_id(extent: int, name: int | str) -> str:
    """`name` is a page's number, "map" for its extent's lines and headings, or "details"."""
    return f"{extent}.{name}"


class FileCutter:
    """One file's text, on its way to the cluster.

    `path` is its path in its store, and `listed` what the listing says of it. `known` is the file
    as the cluster has it. Those of its extents that still hold are kept.
    """

    def __init__(
        self,
        path: str,
        listed: FileRecord,
        extracted: Extracted,
        known: FileRecord | None,
        new_id: Callable[[], int],
        send: Send,
    ) -> None:
        self._new_id, self._send = new_id, send
        self._known = {each.digest: each for each in known.extents} if known else {}
        self._text = text = _encodable(extracted.text)
        self._markup = extracted.markup
        self._headings = sorted(extracted.headings) or find_headings(text, path)
        fields, parts = front_matter(text), list(extracted.parts)
        if len(parts) == 1 and not parts[0][0]:
            fields = {**fields, **parts.pop()[1]}
        self._parts: dict[int, Fields | None] = {0: None}
        self._parts |= {at: each for at, each in parts if at < len(text)}
        details = {"page_starts": extracted.pages, "parts": parts, "ocr": extracted.ocr}
        self._details = {name: value for name, value in details.items() if value}
        self._names = [
            t for t in name_terms(path, title_of(text, fields)) if t[MAX_WORD_CHARS:] == ""
        ]
        opens = bool(self._headings) and not self._headings[0][0]
        first_end = next((at for at, _, _ in self._headings if at), len(text))
        self._record = listed._replace(
            reason=extracted.omission,
            kind=int(kind_of_file(path, text[:HEAD_CHARS])),
            is_wide=is_mostly_cjk(text),
            fields=fields,
            guessed_encoding=extracted.guessed_encoding,
            has_details=bool(self._details),
            opening=(0, first_end, self._headings[0][2] if opens else None),
        )

    def send(self) -> FileRecord:
        """Send what is new, and give the file's record."""
        text, extents, line = self._text, [], 1
        for low, high in pairwise([*sorted(self._parts), len(text)]):
            for start, end in _ranges(text, low, high):
                extents.append(self._body_extent(start, end, line, low, high))
                line += count_line_ends(text, start, end)
        record = self._record._replace(body=_text_record(text, line, extents))
        if self._markup is None:
            return record
        text, extents, line = _encodable(self._markup), [], 1
        for start, end in _ranges(text, 0, len(text)):
            pages = self._pages(text, start, end, line, ())
            if not (extent := self._known.get(digest := _digest(start, pages))):
                extent = ExtentRecord(self._new_id(), start, end, line, digest)
                self._send_pages(extent.id, pages)
            extents.append(extent)
            line += count_line_ends(text, start, end)
        return record._replace(markup=_text_record(text, line, extents))

    def _body_extent(self, start: int, end: int, line: int, low: int, high: int) -> ExtentRecord:
        """Its windows take their context from its neighbours, but never from another message."""
        text, record, fields = self._text, self._record, self._parts[low]
        pages = self._pages(text, start, end, line, self._headings)
        if not start and self._details:
            pages["details"] = {"json": json.dumps(self._details)}
        first, last = max(low, start - _NEIGHBOUR_CHARS), min(high, end + _NEIGHBOUR_CHARS)
        names = [] if start else self._names
        digest = _digest(start, pages, text[first:start], text[end:last], names, record.kind)
        if known := self._known.get(digest):
            return known._replace(fields=fields)
        extent = self._new_id()
        self._send_pages(extent, pages)
        cutter = _WindowCutter(record, text[first:last], first, start, end)
        path = _encodable(record.path)[:_SORTED_PATH_CHARS]
        for number, window in enumerate(cutter.windows()):
            window |= {"path": path, "kind": record.kind}
            window |= {"names": " ".join(names)} if names and not number else {}
            self._send(extent, window_id(extent, number), window)
        self._send(extent, None, cutter.term_counts(names))
        size, language = cutter.size, cutter.language
        blocks = len(cutter.edges) - 1 if size else 0
        return ExtentRecord(extent, start, end, line, digest, size, blocks, language, fields)

    def _pages(
        self, text: str, start: int, end: int, line: int, headings: Sequence[tuple[int, int, str]]
    ) -> dict[str, Json]:
        """Each page has its own headings, the one before them, and where the next one starts."""
        pages: dict[str, Json] = {}
        size = self._record.page_chars
        for number, low in enumerate(range(start, max(end, start + 1), size)):
            high = min(low + size, end)
            first, last = bisect_left(headings, (low,)), bisect_left(headings, (high,))
            pages[str(number)] = {
                "text": text[low:high],
                "start": low,
                "line": line,
                "headings": headings[max(first - 1, 0) : last],
                "next": headings[last][0] if last < len(headings) else None,
            }
            line += count_line_ends(text, low, high)
        if len(pages) > 1:
            own = headings[bisect_left(headings, (start,)) : bisect_left(headings, (end,))]
            pages["map"] = {"lines": [page["line"] for page in pages.values()], "headings": own}
        return pages

    def _send_pages(self, extent: int, pages: dict[str, Json]) -> None:
        for name, page in pages.items():
            self._send(extent, page_id(extent, name), {"page": page})


class _WindowCutter:
    """The searchable side of the extent from `start` to `end`, in a text that is at `offset`."""

    def __init__(self, record: FileRecord, text: str, offset: int, start: int, end: int) -> None:
        self._offset, self._start, self._end = offset, start, end
        self._folded = folded = fold(text)
        self._spaced = spaced = SpacedText(folded.text)
        self._parts = identifier_parts(folded, spaced)
        self._reading = reading = as_read(text, record.path)
        if reading:
            self._read = fold(reading.text)
            self._edits = sorted({bisect_left(self._read.origins, at) for at in reading.edits()})
        low, high = (
            spaced.edge_after(bisect_left(folded.origins, at - offset)) for at in (start, end)
        )
        self.size = self._size(low, high)
        sample = LANGUAGE_SAMPLE_BYTES // (2 if record.is_wide else 1)
        self.language = language_of_sample(folded.text[low : min(low + sample, high)])
        self.edges = [low]  # of its blocks. A rest of under half a block joins the last.
        while high - (low := spaced.edge_after(self._block_end(low))) >= BLOCK_BYTES // (
            6 if record.is_wide else 2
        ):
            self.edges.append(low)
        self.edges.append(high)

    def windows(self) -> Iterator[Json]:
        """`span` is a window's range in the file. `folded` is its text with the context, and
        `marks` has its number and its own range in that, in Java's characters.
        """
        text, spaced = self._folded.text, self._spaced
        edges = [*self.edges[:-1:2], self.edges[-1]]
        for number, (low, high) in enumerate(pairwise(edges)):
            before = _fitting(text[max(low - CONTEXT_BYTES, 0) : low][::-1])
            first = spaced.edge_before(low - before - 1)
            last = spaced.edge_after(high + _fitting(text[high : high + CONTEXT_BYTES]) + 1)
            start, end = self._origin(low), self._origin(high)
            own = _java_length(text[first:low]) << 16 | _java_length(text[first:high])
            words = spaced.words[first:last] + f" {UNLISTED}" * spaced.has_unlisted(first, last)
            window = {
                "span": start << 32 | end,
                "marks": number << 32 | own,
                "folded": b64encode(text[first:last].encode()).decode(),
                "words": " ".join([words, *self._parts_in(low, high)]),
                "letters": spaced.letters[first:last],
            }
            if self._reading:
                self._add_reading(window, start, end)
            yield window

    def term_counts(self, names: Sequence[str]) -> Json:
        """`repeats` counts the occurrences that are not the first in their block."""
        counts: Counter[str] = Counter()
        blocks: Counter[str] = Counter()
        for low, high in pairwise(self.edges):
            terms = self._spaced.terms(low, high) + self._parts_in(low, high)
            counts.update(terms)
            blocks.update(set(terms))
        repeats = ((term, n - blocks[term]) for term, n in counts.items() if n > 1)
        low, high = self.edges[0], self.edges[-1]
        words = {*self._spaced.words[low:high].split(), *filter(_is_spaced, names)}
        words.update(part.removeprefix(PART) for part in self._parts_in(low, high))
        return {
            "counts": " ".join([f"{term}|{n}" for term, n in counts.items()]),
            "repeats": " ".join([f"{term}|{min(n, MAX_REPEATS)}" for term, n in repeats if n]),
            "names": names,
            "blocks": len(self.edges) - 1,
            "vocabulary": list(words),
        }

    def _add_reading(self, window: Json, start: int, end: int) -> None:
        """Where markup was taken out: the text as it is `read`, its `edits`, and its new terms."""
        assert self._reading
        read: Folded = self._read
        low, high = (
            bisect_left(read.origins, self._reading.offset_of(at - self._offset))
            for at in (start, end)
        )
        low, high = max(low - 1, 0), high + CONTEXT_BYTES + 1
        edits = self._edits[bisect_left(self._edits, low) : bisect_right(self._edits, high)]
        if not edits:
            return
        text = read.text[low:high]
        if _java_length(text) == len(text):
            window["edits"] = [at - low for at in edits]
        else:
            window["edits"] = [_java_length(text[: at - low]) for at in edits]
        window["read"] = b64encode(text.encode()).decode()
        spaced, listed = SpacedText(text), set(window["words"].split())
        words = set(spaced.words.split()) | ({UNLISTED} if spaced.unlisted else set())
        window["words"] += " " + " ".join(sorted(words - listed))
        pairs = {term for term in spaced.terms(0, len(text)) if not _is_spaced(term)}
        window["letters"] += " " + " ".join(sorted(p for p in pairs if p not in window["letters"]))

    def _parts_in(self, low: int, high: int) -> list[str]:
        first, last = bisect_left(self._parts, (low,)), bisect_left(self._parts, (high,))
        return [PART + part for _, part in self._parts[first:last]]

    def _origin(self, at: int) -> int:
        """From an offset in the folded text to one in the file."""
        origins = self._folded.origins
        if not at and self._start == self._offset:
            return self._start
        return self._offset + (origins[at] if at < len(origins) else len(self._folded.original))

    def _size(self, low: int, high: int) -> int:
        """A CJK character counts for three."""
        letters = self._spaced.letters[low:high]
        return high - low + 2 * (len(letters) - letters.count(" "))

    def _block_end(self, low: int) -> int:
        if not self._spaced.letters:
            return low + BLOCK_BYTES
        sizes = range(BLOCK_BYTES // 3, BLOCK_BYTES)
        return (
            low + sizes[0] + bisect_left(sizes, BLOCK_BYTES, key=lambda n: self._size(low, low + n))
        )


def _ranges(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Cut after a line if there is one near."""
    while end - start > EXTENT_CHARS:
        limit = start + EXTENT_CHARS
        cut = text.rfind("\n", limit - _NEIGHBOUR_CHARS, limit) + 1 or limit
        yield start, cut
        start = cut
    yield start, end


def _text_record(text: str, last_line: int, extents: list[ExtentRecord]) -> TextRecord:
    return TextRecord(last_line - (text[-1:] in ("", "\r", "\n")), extents)


def _digest(*values: object) -> str:
    data = json.dumps(values, ensure_ascii=False).encode("utf-8", "replace")
    return blake2b(data, digest_size=10).hexdigest()


def _encodable(text: str) -> str:
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def _is_spaced(term: str) -> bool:
    """Whether it is a word or a part of one, and not CJK."""
    return is_word_char(term[-1])


def _fitting(text: str) -> int:
    """How many of its first characters fit in the context."""
    return len(within_context(text))


def within_context(text: str) -> str:
    """The longest start of a text that fits in a window's context."""
    if size_of(text) <= CONTEXT_BYTES:
        return text
    return text.encode("utf-8", "replace")[:CONTEXT_BYTES].decode("utf-8", "ignore")


def _java_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2
