"""Copy a segment without one file, so that forgetting it does not mean reading the others again.

The file's extents keep their numbers, and count as outdated. Their text is overwritten, and their
postings go, with every term that no other file has. Only their sizes stay.
"""

import json
from array import array
from itertools import accumulate, compress, repeat
from typing import Any

from greplore.index.document import PAGE_COLUMNS
from greplore.index.segment import MAX_BLOCKS, NOT_STORED, Packed, Segment, encode, pack

_OVERWRITTEN = ("text", "stored", "pages", "details", "heading_titles", "dates")
# These hold only places, sizes and flags.
_UNCHANGED = (
    *("first_blocks", "sizes", "ranges", "texts", "flags", "roles", "kinds", "languages"),
    *("block_extents", "block_starts", "block_origins", "unlisted", "joined", "references"),
    *("first_headings", "heading_offsets", "heading_levels", "heading_places"),
    *("details.ends", "heading_titles.ends"),
)


def without_file(segment: Segment, path: str) -> Packed | None:
    """None if nothing else is in the segment, or it has a section that is not known here."""
    extents = [extent for extent, each in enumerate(segment.paths) if each == path]
    if set(segment.paths) <= {path, ""}:
        return None
    names = segment.section_names
    sections: dict[str, Any] = {name: segment.read(name) for name in _UNCHANGED if name in names}
    sections |= {name: bytearray(segment.read(name)) for name in _OVERWRITTEN}
    kept_blocks, kept_extents = (bytearray([1]) * (MAX_BLOCKS + 1) for _ in range(2))
    for extent in extents:
        first, end = segment.first_blocks[extent : extent + 2]
        kept_blocks[first:end], kept_extents[extent] = bytes(end - first), 0
        for name, start, stop in _ranges_of(segment, extent):
            sections[name][start:stop] = bytes(stop - start)
    for name, lines in (("paths", segment.paths), ("stamps", segment.stamps)):
        sections[name] = encode("\0".join(map(str.__mul__, lines, kept_extents)))
    about = json.loads(bytes(segment.read("about")))
    for name in about.keys() - {"codecs"}:
        about[name] = [row for row in about[name] if kept_extents[row[0]]]
    sections["about"] = json.dumps(about).encode()
    for name in ("words", "parts", "names", "pairs", "fields"):
        sections |= _dictionary(segment, name, kept_extents if name == "fields" else kept_blocks)
    return pack(sections) if sections.keys() == names else None


def _ranges_of(segment: Segment, extent: int) -> list[tuple[str, int, int]]:
    """The bytes that an extent has in each of the sections that are overwritten."""
    first, end = segment.first_blocks[extent : extent + 2]
    details, titles = segment.numbers("details.ends"), segment.numbers("heading_titles.ends")
    low, high = segment.first_headings[extent : extent + 2]
    ranges = [
        ("text", segment.block_starts[first], segment.block_starts[end]),
        ("details", details[extent], details[extent + 1]),
        ("heading_titles", titles[low], titles[high]),
        ("dates", 8 * extent, 8 * extent + 8),
    ]
    texts = segment.text_of(extent), segment.details(extent).get("markup")
    for _, first_row, end_row, stored_at in filter(None, texts):
        ranges.append(("pages", 4 * PAGE_COLUMNS * first_row, 4 * PAGE_COLUMNS * end_row))
        if stored_at != NOT_STORED:
            size = segment.numbers("pages")[PAGE_COLUMNS * (end_row - 1)]
            ranges.append(("stored", stored_at, stored_at + size))
    return ranges


def _dictionary(segment: Segment, name: str, is_kept: bytearray) -> dict[str, Any]:
    """A dictionary's sections, with only the postings that `is_kept` allows."""
    firsts = segment.numbers(f"{name}.firsts")
    postings = segment.read(f"{name}.blocks").cast("H")[: firsts[-1]]
    kept = bytes(map(is_kept.__getitem__, postings))
    counts = list(map(kept.count, repeat(1), firsts, firsts[1:]))  # for each term
    sections: dict[str, Any] = {
        "blocks": array("H", compress(postings, kept)),
        "firsts": array("i", accumulate(filter(None, counts), initial=0)),
    }
    if name == "pairs":
        sections["keys"] = array("i", compress(segment.numbers("pairs.keys"), counts))
    else:
        terms = list(compress(bytes(segment.read(f"{name}.text")).split(b"\0")[1:], counts))
        sections |= {
            "text": b"\0".join([b"", *terms, b""]),
            "starts": array("i", accumulate((len(term) + 1 for term in terms), initial=1)),
            "masks": array("i", compress(segment.numbers(f"{name}.masks"), counts)),
            "lengths": bytes(compress(segment.read(f"{name}.lengths"), counts)),
        }
    return {f"{name}.{part}": section for part, section in sections.items()}
