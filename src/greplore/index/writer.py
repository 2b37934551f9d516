"""Turn files into a segment: their folded text in blocks, the filter, and what cites them."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from greplore.formats import Extracted
from greplore.index.pack import pack, string_sections
from greplore.index.paged import PAGE_COLUMNS, paginate
from greplore.index.postings import PairWriter, WordWriter
from greplore.index.segment import BLOCK_BYTES, MAX_WORD_CHARS
from greplore.structure.front_matter import front_matter
from greplore.structure.headings import find_headings
from greplore.structure.names import name_terms, title_of
from greplore.text.arrays import distinct, joined, ranges, true_runs
from greplore.text.chars import CJK, CODE, UPPER, WORD, Array, from_codes
from greplore.text.decode import Encoding, detect_encoding
from greplore.text.fold import fold
from greplore.text.words import LANGUAGES, language_of, split_words

# Small enough that folding stays in the processor's cache.
_PIECE_CHARS = 1 << 16
_CLEAN_CUT = re.compile(r"[^\W_](?=[.,;:!?)。，、；])")
_ANY_CUT = re.compile(r"[^\W_](?=[^\W_]|\s)")
# In a saved log, a terminal's colour code runs into the word after it.
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mk]")
_MAX_MIXED_CHARS = 16
_LANGUAGE_SAMPLE_CHARS = 5000
# A few function words can be chance: "die" and "an" are English too.
_LANGUAGE_MIN_WORDS = 4


class SegmentWriter:
    def __init__(self) -> None:
        self.block_count = 0
        self._paths: list[str] = []
        self._stamps: list[str] = []
        self._details: list[str] = []
        self._refusals: dict[str, str] = {}
        self._omissions: dict[str, str] = {}
        self._first_blocks: list[int] = []
        self._sizes: list[int] = []
        self._languages: list[int] = []
        self._has_markup: list[int] = []
        self._folded: list[str] = []
        self._block_chars: list[Array] = []
        self._origins: list[Array] = []
        self._unlisted: list[Array] = []
        self._joined: list[Array] = []
        self._pages: list[Array] = []
        self._page_count = 0
        self._stored = bytearray()
        self._headings: list[tuple[int, int, str]] = []
        self._heading_places: list[int] = []
        self._words, self._parts, self._names = WordWriter(), WordWriter(), WordWriter()
        self._pairs = PairWriter()

    def __len__(self) -> int:
        return len(self._paths)

    def add_refusal(self, path: str, stamp: str, reason: str) -> None:
        """Remember why a file has no text, so that it is not tried again until it changes."""
        self._refusals[str(len(self))] = reason
        self._add(path, stamp, "", {})

    def add_bytes(
        self, path: str, stamp: str, data: bytes, declared: str | None, *, store: bool
    ) -> None:
        encoding = detect_encoding(data, declared)
        if encoding.stateful:
            return self.add_extracted(path, stamp, Extracted(encoding.decode(data)))
        text, details = self._paginate(data, encoding, store=store)
        return self._add(path, stamp, text, {"text": details})

    def add_extracted(self, path: str, stamp: str, extracted: Extracted) -> None:
        def stored(text: str) -> tuple[str, list[Any]]:
            return self._paginate(text.encode("utf-8", "replace"), Encoding("utf-8"), store=True)

        text, where = stored(extracted.text)
        details: dict[str, Any] = {"text": where, "page_starts": list(extracted.pages)}
        details |= {"parts": list(extracted.parts), "ocr": list(extracted.ocr)}
        if extracted.omission:
            self._omissions[str(len(self))] = extracted.omission
        if extracted.markup is not None:
            details["markup"] = stored(extracted.markup)[1]
            self._has_markup.append(len(self))
        self._add(path, stamp, text, details, sorted(extracted.headings))

    def finish(self) -> bytearray:
        count = self.block_count
        codec, folded, block_starts = self._encoded()
        offsets, levels, titles = zip(*self._headings, strict=True) if self._headings else [()] * 3
        about = {"codec": codec, "refusals": self._refusals, "omissions": self._omissions}
        return pack(
            {
                "about": json.dumps(about).encode(),
                **string_sections("paths", self._paths),
                **string_sections("stamps", self._stamps),
                **string_sections("details", self._details),
                "first_blocks": np.array([*self._first_blocks, count], np.uint32),
                "sizes": np.array(self._sizes, np.uint32),
                "languages": np.array(self._languages, np.uint8),
                "has_markup": np.array(self._has_markup, np.uint32),
                "folded": folded,
                "block_starts": block_starts,
                "block_origins": joined(self._origins).astype(np.uint32),
                "unlisted": joined(self._unlisted),
                "joined": joined(self._joined),
                "pages": np.concatenate([np.zeros((0, PAGE_COLUMNS), np.uint32), *self._pages]),
                "stored": self._stored,
                "heading_offsets": np.array(offsets, np.uint32),
                "heading_places": np.array(self._heading_places, np.int64),
                "heading_levels": np.array(levels, np.uint8),
                **string_sections("heading_titles", [t.replace("\0", " ") for t in titles]),
                **self._words.sections("words", count),
                **self._parts.sections("parts", count),
                **self._names.sections("names", count),
                **self._pairs.sections("pairs", count),
            }
        )

    def _paginate(self, data: bytes, encoding: Encoding, *, store: bool) -> tuple[str, list[Any]]:
        text, pages = paginate(data, encoding)
        where = [encoding.codec, self._page_count, self._page_count + len(pages)]
        self._pages.append(pages)
        self._page_count += len(pages)
        if store:
            where += [len(self._stored), len(self._stored) + len(data)]
            self._stored += data
        return text, where

    def _add(
        self,
        path: str,
        stamp: str,
        text: str,
        details: dict[str, Any],
        headings: list[tuple[int, int, str]] | None = None,
    ) -> None:
        first_heading = len(self._headings)
        self._headings += headings or find_headings(text, path)
        details["headings"] = [first_heading, len(self._headings)]
        if fields := front_matter(text):
            details["fields"] = fields
        self._paths.append(path)
        self._stamps.append(stamp)
        self._details.append(json.dumps(details, separators=(",", ":")))
        self._sizes.append(0)
        self._languages.append(0)

        # A file's first block is a NUL: no match crosses it, and the name's words lead to it.
        self._first_blocks.append(self.block_count)
        names = name_terms(path, title_of(text, fields))
        self._names.add(names, np.full(len(names), self.block_count))
        self._add_blocks("\0", np.zeros(1, np.int64), np.zeros(1, np.int64))
        for start, end, is_clean in _pieces(text):
            self._add_piece(text, start, end, is_clean)
        unplaced = len(self._headings) - len(self._heading_places)  # nothing follows these
        self._heading_places += [self.block_count << 32] * unplaced

    def _add_piece(self, text: str, start: int, end: int, starts_clean: bool) -> None:
        # One character of context decides what becomes of white space at the cut.
        lead = min(start, 1)
        folded = fold(text[start - lead : end])
        skip = int(folded.origins.searchsorted(lead))
        entries = folded.entries[skip:]
        if not len(entries):
            return
        base = self.block_count
        is_cjk = entries & CJK != 0
        cjk_count = int(np.count_nonzero(is_cjk))
        size = len(entries) + 2 * cjk_count
        self._sizes[-1] += size
        word_starts, word_ends = true_runs(entries & WORD != 0)
        cuts = _cuts(len(entries), max(1, round(size / BLOCK_BYTES)), word_starts, word_ends)

        def blocks_at(offsets: Array) -> Array:
            return cuts.searchsorted(offsets, "right") + (base - 1)

        codes = entries & CODE
        folded_text = from_codes(codes)
        self._add_blocks(folded_text, cuts, folded.origins[skip + cuts] + (start - lead))
        self._place_headings(folded.origins[skip:], start - lead, cuts, base)
        numbers = np.arange(base, self.block_count, dtype=np.min_scalar_type(self.block_count))
        if cjk_count:
            self._pairs.add(codes, is_cjk, numbers.repeat(np.diff(cuts, append=len(entries))))
        if len(folded.joins):
            self._joined.append(blocks_at(folded.joins - skip))
        if not starts_clean:
            self._unlisted.append(np.array([base - 1, base]))
        if not len(word_starts):
            return

        per_block = np.diff(word_starts.searchsorted(cuts), append=len(word_starts))
        blocks = numbers.repeat(per_block)
        too_long = word_ends - word_starts > MAX_WORD_CHARS
        if too_long.any():
            firsts, lasts = blocks_at(word_starts[too_long]), blocks_at(word_ends[too_long] - 1)
            self._unlisted.append(ranges(firsts, lasts + 1))
            listed = ~too_long
            blocks, word_starts, word_ends = blocks[listed], word_starts[listed], word_ends[listed]
        self._words.add_spans(folded_text, word_starts, word_ends, blocks)
        if start == 0 and len(word_starts) >= _LANGUAGE_MIN_WORDS:
            words = split_words(entries[:_LANGUAGE_SAMPLE_CHARS])
            self._languages[-1] = LANGUAGES.index(language_of(words))
        splits = folded.joins - skip
        if "\x1b" in folded_text:
            splits = np.append(splits, [code.end() for code in _COLOUR.finditer(folded_text)])
        if len(spans := _parts(entries, word_starts, word_ends, splits.astype(np.int64))):
            self._parts.add_spans(folded_text, spans[:, 0], spans[:, 1], blocks_at(spans[:, 0]))

    def _place_headings(self, origins: Array, shift: int, cuts: Array, base: int) -> None:
        """Find, for each heading in a piece, its block and its offset in that block."""
        first = len(self._heading_places)
        end = bisect_left(self._headings, (int(origins[-1]) + shift + 1,), first)
        if end > first:
            places = origins.searchsorted([h[0] - shift for h in self._headings[first:end]])
            blocks = cuts.searchsorted(places, "right") - 1
            self._heading_places += ((blocks + base) << 32 | places - cuts[blocks]).tolist()

    def _add_blocks(self, folded: str, cuts: Array, origins: Array) -> None:
        self._folded.append(folded)
        self._block_chars.append(cuts)
        self._origins.append(origins)
        self.block_count += len(cuts)

    def _encoded(self) -> tuple[str, bytes, Array]:
        """The folded text in UTF-8 or, if that is smaller as it is for Chinese, in UTF-16."""
        chars = sum(map(len, self._folded))
        codec = "utf-16-le" if sum(self._sizes) > 2 * chars else "utf-8"
        pieces, starts, size = [], [], 0
        for piece, cuts in zip(self._folded, self._block_chars, strict=True):
            pieces.append(piece.encode(codec, "surrogatepass"))
            starts.append(size + _byte_offsets(piece, cuts, codec, len(pieces[-1])))
            size += len(pieces[-1])
        self._folded = []
        edges = np.append(joined(starts), size)
        return codec, b"".join(pieces), edges.astype(np.min_scalar_type(size))


def _byte_offsets(text: str, cuts: Array, codec: str, size: int) -> Array:
    unit = 1 if codec == "utf-8" else 2
    if size == unit * len(text):
        return unit * cuts
    blocks = (text[start:end] for start, end in pairwise(cuts.tolist()))
    sizes = (len(block.encode(codec, "surrogatepass")) for block in blocks)
    return np.fromiter(accumulate(sizes, initial=0), np.int64)


def _pieces(text: str) -> Iterator[tuple[int, int, bool]]:
    """Ranges to fold one at a time, and whether each starts where no word or pair is cut."""
    start, is_clean = 0, True
    while start < len(text):
        goal = start + _PIECE_CHARS
        if goal + _PIECE_CHARS // 2 >= len(text):
            yield start, len(text), is_clean
            return
        clean = _CLEAN_CUT.search(text, goal, goal + _PIECE_CHARS // 4)
        cut = clean or _ANY_CUT.search(text, goal, goal + _PIECE_CHARS // 4)
        end = cut.end() if cut else goal
        yield start, end, is_clean
        start, is_clean = end, clean is not None


def _cuts(length: int, count: int, word_starts: Array, word_ends: Array) -> Array:
    """Even cuts, moved back so that no listed word is split."""
    cuts = np.arange(count) * length // count
    if count > 1 and len(word_starts):
        word = word_ends.searchsorted(cuts, "right").clip(max=len(word_ends) - 1)
        starts, ends = word_starts[word], word_ends[word]
        inside = (starts < cuts) & (cuts < ends) & (ends - starts <= MAX_WORD_CHARS)
        cuts[inside] = starts[inside]
    return cuts


def _parts(entries: Array, word_starts: Array, word_ends: Array, splits: Array) -> Array:
    """The ranges of `validate` and `Token` in `validateToken`, of `HTTP` in `HTTPServer`, of
    `mg` in `5mg`, and of what lies on each side of `splits`, such as a line-end hyphen.
    """
    capitals = (entries[1:-1] & UPPER != 0).nonzero()[0] + 1
    before, after = entries[capitals - 1] & (WORD | UPPER), entries[capitals + 1] & (WORD | UPPER)
    humps: Array = capitals[(before & WORD != 0) & (after == WORD)]
    is_digit = (entries & CODE) - ord("0") < 10
    turns = (is_digit[1:] != is_digit[:-1]).nonzero()[0] + 1
    turns = turns[entries[turns - 1] & entries[turns] & WORD != 0]
    if len(turns) and len(word_ends):
        # A long run of letters and digits is a hash, and has no parts.
        word = word_ends.searchsorted(turns, "right").clip(max=len(word_ends) - 1)
        turns = turns[word_ends[word] - word_starts[word] <= _MAX_MIXED_CHARS]
    if len(splits) or len(turns):
        humps = distinct(np.concatenate([humps, splits, turns]))
    if not len(humps) or not len(word_ends):
        return humps[:0]
    word = word_ends.searchsorted(humps, "right").clip(max=len(word_ends) - 1)
    listed = (word_starts[word] < humps) & (humps < word_ends[word])
    humps, word = humps[listed], word[listed]
    word = word[np.append(True, word[1:] != word[:-1])[: len(word)]]
    starts = np.sort(np.concatenate([word_starts[word], humps]))
    ends = np.sort(np.concatenate([humps, word_ends[word]]))
    return np.stack([starts, ends], axis=1)
