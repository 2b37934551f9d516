"""Turn extents into a segment: their folded text, its postings lists, and what cites them."""

import json
import math
from array import array
from collections import defaultdict
from typing import Any

from greplore.backend.traits import (
    LANGUAGE_SAMPLE_BYTES,
    date_and_keywords,
    is_mostly_cjk,
    language_of_sample,
)
from greplore.index.document import PAGE_COLUMNS
from greplore.index.extents import Extent, Position, paginate
from greplore.index.inverter import Inverter
from greplore.index.segment import (
    FIELD_SEPARATOR,
    HAS_CUES,
    HAS_MARKUP,
    IS_WIDE,
    MAX_BLOCKS,
    NOT_STORED,
    Packed,
    encode,
    pack,
    string_sections,
)
from greplore.sources.store import ROLES, role_of
from greplore.structure.names import name_terms, title_of
from greplore.structure.reading import has_markup
from greplore.structure.syntax import syntax_of
from greplore.text.words import LANGUAGES

# These bound a writer's memory where nearly every word is new, as in a table of ids.
_MAX_VOCABULARY_NUMBERS = 4_000_000
_MAX_STORED_BYTES = 128 << 20


class SegmentWriter:
    """Takes extents until it is full, and then gives the buffer that `Segment` reads."""

    def __init__(self) -> None:
        self._inverter = Inverter()
        self._strings: dict[str, list[str]] = defaultdict(list)
        self._numbers: dict[str, array[int]] = defaultdict(lambda: array("i"))
        self._bytes: dict[str, bytearray] = defaultdict(bytearray)
        self._block_extents = array("H")
        self._dates = array("d")
        self._stored: list[bytes] = []
        self._stored_size = 0
        self._codecs: list[str] = []
        self._about: dict[str, list[tuple[int, Any]]] = {
            name: [] for name in ("refusals", "omissions", "digests", "chains")
        }

    def __len__(self) -> int:
        return len(self._dates)

    def add_refusal(self, path: str, stamp: str, reason: str) -> bool:
        """Remember why a file has no text, so that it is not tried again until it changes."""
        pages = paginate(b"", "utf-8", Position())[1]
        if is_added := self.add(Extent(path, "", "utf-8", pages, 0, {}, (), stamp=stamp)):
            self._about["refusals"].append((len(self) - 1, reason))
        return is_added

    def add(self, extent: Extent) -> bool:
        """False if there is no room for it."""
        inverter, number = self._inverter, len(self)
        first_block = inverter.block_starts.size
        vocabulary = inverter.words.records.size + inverter.parts.records.size
        if vocabulary > _MAX_VOCABULARY_NUMBERS or self._stored_size > _MAX_STORED_BYTES:
            return False
        if first_block + inverter.fold(extent.text) > MAX_BLOCKS:
            return False
        is_wide, start = is_mostly_cjk(extent.text), extent.start
        offsets = array("i", [heading[0] - start for heading in extent.headings])
        offsets.append(len(extent.text))
        size, folded = inverter.add(start, is_wide, offsets)
        self._block_extents += array("H", [number]) * (inverter.block_starts.size - first_block)
        if not start and extent.is_named:
            for term in name_terms(extent.path, title_of(extent.text, extent.fields)):
                inverter.add_name(term, first_block)

        numbers, columns = self._numbers, self._bytes
        numbers["first_blocks"].append(first_block)
        numbers["sizes"].append(size)
        numbers["ranges"].extend((start, start + len(extent.text)))
        numbers["first_headings"].append(len(numbers["heading_offsets"]))
        if extent.headings:
            places, levels, titles = zip(*extent.headings, strict=True)
            numbers["heading_offsets"].extend(places)
            columns["heading_levels"].extend(levels)
            self._strings["heading_titles"] += titles
        flags = extent.flags | IS_WIDE * is_wide | HAS_MARKUP * has_markup(extent.path)
        columns["flags"].append(flags | HAS_CUES * (syntax_of(extent.path) == "subtitles"))
        columns["roles"].append(ROLES.index(role_of(extent.path)))
        columns["kinds"].append(extent.kind)
        columns["languages"].append(_language(folded, is_wide))
        self._add_details(extent, number)
        self._add_fields(extent, number)
        return True

    def finish(self) -> Packed:
        numbers, strings = self._numbers, self._strings
        numbers["first_blocks"].append(self._inverter.block_starts.size)
        numbers["first_headings"].append(len(numbers["heading_offsets"]))
        return pack(
            {
                "about": json.dumps({**self._about, "codecs": self._codecs}).encode(),
                "paths": encode("\0".join(strings["paths"])),
                "stamps": encode("\0".join(strings["stamps"])),
                "heading_levels": b"",
                **numbers,
                **{name: bytes(column) for name, column in self._bytes.items()},
                "dates": self._dates,
                "block_extents": self._block_extents,
                **string_sections("details", strings["details"]),
                **string_sections("heading_titles", strings["heading_titles"]),
                **self._inverter.sections(),
                "stored": self._stored,
            }
        )

    def _add_details(self, extent: Extent, number: int) -> None:
        self._numbers["texts"].extend(self._add_pages(extent.codec, extent.pages, extent.stored))
        details = dict(extent.details)
        if extent.markup is not None:
            written = extent.markup.encode("utf-8", "replace")
            pages = paginate(written, "utf-8", Position())[1]
            details["markup"] = self._add_pages("utf-8", pages, written)
        self._strings["details"].append(json.dumps(details) if details else "")
        self._strings["paths"].append(extent.path)
        self._strings["stamps"].append(extent.stamp)
        if extent.omission:
            self._about["omissions"].append((number, extent.omission))
        if extent.digest is not None:
            self._about["digests"].append((number, extent.digest))
        if extent.chain:
            self._about["chains"].append((number, extent.chain))

    def _add_pages(self, codec: str, pages: "array[int]", stored: bytes | None) -> list[int]:
        """Gives what `Segment.text_of` does."""
        if codec not in self._codecs:
            self._codecs.append(codec)
        rows = self._numbers["pages"]
        first, stored_at = len(rows) // PAGE_COLUMNS, NOT_STORED
        rows += pages
        if stored is not None:
            stored_at = self._stored_size
            self._stored.append(stored)
            self._stored_size += len(stored)
        return [self._codecs.index(codec), first, len(rows) // PAGE_COLUMNS, stored_at]

    def _add_fields(self, extent: Extent, number: int) -> None:
        date, keywords = date_and_keywords(
            extent.fields, extent.guessed_encoding, has_written_form=extent.markup is not None
        )
        self._dates.append(math.nan if date is None else date)
        for name, value in keywords:
            self._inverter.add_field(name + FIELD_SEPARATOR + value, number)


def _language(folded: bytes, is_wide: bool) -> int:
    sample = folded[:LANGUAGE_SAMPLE_BYTES].decode("utf-16-le" if is_wide else "utf-8", "ignore")
    return LANGUAGES.index(language_of_sample(sample))
