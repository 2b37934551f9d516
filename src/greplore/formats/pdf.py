"""PDF: the printed lines of each page in reading order, with nothing between two pages."""

import re
import unicodedata
from itertools import accumulate, groupby
from typing import Any

from greplore.disk import MAX_UNPACKED_BYTES, TOO_LARGE
from greplore.errors import require
from greplore.formats.extracted import Extracted, Refusal
from greplore.formats.pdf_layout import in_reading_order, paragraphs
from greplore.formats.pdf_margins import lift_margins
from greplore.formats.pdf_page import Page, read_page

_OCR_HINT = "register an OCR extractor to read it"
# Glyphs that a font maps to no character.
_UNMAPPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]")
# TeX sets an accent as a glyph of its own, before the letter.
_LOOSE_ACCENT = re.compile(r"[¨´ˆ˜ˇ¸˚](?:(?<=[¨´ˆ])[aeiouıAEIOU]|(?<=[˜ˇ¸˚])[a-zA-Z])")
_COMBINING = dict(zip("¨´ˆ˜ˇ¸˚", "\u0308\u0301\u0302\u0303\u030c\u0327\u030a", strict=True))


def extract(data: bytes) -> Extracted:
    pdfium = require("pypdfium2", "formats")
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise Refusal("encrypted: save a copy without its password") from error
        raise Refusal("damaged: cut short, or not a PDF") from error
    with document:
        pages, size = [], 0
        for index in range(len(document)):
            pages.append(read_page(pdfium.raw, document.raw, index))
            size += sum(len(piece.text) for piece in pages[-1].pieces)
            if size > MAX_UNPACKED_BYTES:
                raise Refusal(TOO_LARGE)
        outline = _outline(document)
    margins = lift_margins(pages)
    if not any(page.pieces for page in pages):
        if any(page.has_picture for page in pages):
            raise Refusal(f"a scan with no text: {_OCR_HINT}")
        if any(page.damaged for page in pages):
            raise Refusal("damaged: its pages cannot be read")
        raise Refusal(f"no text: it is blank, damaged or a scan; {_OCR_HINT}")
    bodies = [paragraphs(in_reading_order(page.pieces)) for page in pages]
    _place_margins(bodies, margins)
    texts = [_cleaned("\n\n".join(body)) + "\n" if body else "" for body in bodies]
    starts = list(accumulate(map(len, texts[:-1]), initial=0))
    return Extracted(
        "".join(texts), starts, _headings(outline, texts, starts), omission=_omission(pages)
    )


def _place_margins(bodies: list[list[str]], margins: dict[str, list[int]]) -> None:
    """Keep each running header once, on a page that has it, where it parts no sentence."""
    if not margins:
        return
    whole = _letters("".join(map("".join, bodies)))
    for text, indexes in margins.items():
        if _letters(text) in whole:
            continue
        if indexes[0] == 0:
            bodies[0].insert(0, text)
        elif indexes[-1] == len(bodies) - 1:
            bodies[-1].append(text)
        else:
            index = next((i for i in indexes if len(bodies[i]) > 1), indexes[0])
            bodies[index].insert(1, text)


def _letters(text: str) -> str:
    return "".join(text.casefold().replace(".", "").split())


def _cleaned(text: str) -> str:
    if not text.isascii():
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
        text = _LOOSE_ACCENT.sub(_composed, text)
    return _UNMAPPED.sub("", text)


def _composed(pair: re.Match[str]) -> str:
    letter = unicodedata.normalize("NFC", pair[0][1].replace("ı", "i") + _COMBINING[pair[0][0]])
    return letter if len(letter) == 1 else pair[0]


def _outline(document: Any) -> list[tuple[int, int, str]]:
    """The page index, level and title of each bookmark."""
    marks = []
    for mark in document.get_toc():
        try:
            title, target = " ".join(mark.get_title().split()), mark.get_dest()
        except UnicodeError:
            continue
        if title and target and (index := target.get_index()) is not None:
            marks.append((index, mark.level + 1, title))
    return marks


def _headings(
    outline: list[tuple[int, int, str]], texts: list[str], starts: list[int]
) -> list[tuple[int, int, str]]:
    """Put each bookmark at the line that shows its title, or else at the top of its page."""
    headings = []
    passed: dict[int, int] = {}
    for index, level, title in outline:
        if index < len(texts):
            words = r"\W*".join(re.findall(r"\w+", title)[:12])
            # A number, or a word such as "Chapter" and a number, may come before the title.
            line = re.compile(
                rf"^(?:\w+ )??[\dA-Z.]*\W*?{words}\W*?$", re.IGNORECASE | re.MULTILINE
            )
            at = passed.get(index, 0)
            if found := line.search(texts[index], at):
                at, passed[index] = found.end() - len(found[0].lstrip()), found.end()
            headings.append((starts[index] + at, level, title))
    return sorted(headings, key=lambda heading: heading[0])


def _omission(pages: list[Page]) -> str | None:
    scans = [n for n, page in enumerate(pages, 1) if page.has_picture and not page.pieces]
    damaged = [n for n, page in enumerate(pages, 1) if page.damaged]
    notes = [f"{_ranges(scans)}: a scan or picture with no text"] if scans else []
    notes += [f"{_ranges(damaged)}: damaged"] if damaged else []
    return "; ".join(notes) or None


def _ranges(numbers: list[int]) -> str:
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    spans = [f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs]
    return ("pages " if numbers[1:] else "page ") + ", ".join(spans[:8] + ["…"] * (len(spans) > 8))
