"""PDF: the printed lines of each page in reading order, with nothing between two pages."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import accumulate, groupby
from typing import Any

from greplore.disk import MAX_UNPACKED_BYTES, TOO_LARGE
from greplore.errors import require
from greplore.formats.builder import TextBuilder, paired
from greplore.formats.context import OUT_OF_TIME, Context
from greplore.formats.extracted import ENCRYPTED, Extracted, Refusal
from greplore.formats.pdf_layout import in_reading_order, paragraphs, with_fields
from greplore.formats.pdf_margins import lift_margins
from greplore.formats.pdf_page import PdfPage, read_page
from greplore.formats.pdf_pictures import pictures_without_text, whole_page

_SENTENCE_END = re.compile(r"[.!?。！？]\W*\Z")
# Glyphs that a font maps to no character.
_UNMAPPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]")
# An accent before its letter, even where the two do not overlap.
_LOOSE_ACCENT = re.compile(r"[¨´ˆ˜ˇ¸˚](?:(?<=[¨´ˆ])[aeiouıAEIOU]|(?<=[˜ˇ¸˚])[a-zA-Z])")
_COMBINING = dict(zip("¨´ˆ˜ˇ¸˚", "\u0308\u0301\u0302\u0303\u030c\u0327\u030a", strict=True))


def extract(data: bytes, context: Context) -> Extracted:
    pdfium = require("pypdfium2", "formats")
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise Refusal(ENCRYPTED) from error
        raise Refusal("damaged: cut short, or not a PDF") from error
    with document:
        pages = _read_pages(pdfium, document, context)
        margins = lift_margins(pages)
        bodies = [paragraphs(with_fields(in_reading_order(p.pieces), p.fields)) for p in pages]
        seen: set[str] = set()
        problems: dict[str, list[int]] = {}
        recognised: list[list[str]] = []
        for index, page in enumerate(pages):
            recognised.append([])
            problem = "damaged" if page.damaged else None
            if context.options.ocr and not page.damaged:
                try:
                    recognised[-1] = _recognised(pdfium, document[index], page, context, seen)
                except Refusal as refusal:
                    problem = str(refusal)
            if page.has_picture and not (page.pieces or recognised[-1] or problem):
                problem = f"a scan or picture with no text{_ocr_hint(context)}"
            if page.annotations.has_files:
                problems.setdefault("a pinned file; save it as a file of its own", []).append(index)
            if problem:
                problems.setdefault(problem, []).append(index)
            _place_aside(bodies[index], [*page.annotations.notes, *recognised[-1]])
        is_empty = not any(bodies)
        _place_margins(bodies, margins)
        extracted = _joined(bodies, recognised, _outline(document), context)
        attached = _attachments(pdfium, document, context)
    if is_empty and not attached.text:
        if any(page.has_picture for page in pages):
            hint = f": {next(iter(problems))}" if context.options.ocr and problems else ""
            raise Refusal(f"a scan with no text{hint or _ocr_hint(context)}")
        if any(page.damaged for page in pages):
            raise Refusal("damaged: its pages cannot be read")
        raise Refusal(f"no text: it is blank, damaged or a scan{_ocr_hint(context)}")
    notes = [f"{_ranges([n + 1 for n in found])}: {why}" for why, found in problems.items()]
    extracted = replace(extracted, omission="; ".join(notes) or None)
    if not (attached.text or attached.omission):
        return extracted
    builder = TextBuilder()
    builder.include(extracted)
    builder.include(attached)
    return replace(builder.finish(), pages=extracted.pages)


def _read_pages(pdfium: Any, document: Any, context: Context) -> list[PdfPage]:
    if context.reads_all and document.get_formtype():
        with suppress(pdfium.PdfiumError):
            document.init_forms()
    form = document.formenv.raw if document.formenv else None
    pages, size = [], 0
    for index in range(len(document)):
        pages.append(read_page(pdfium.raw, document.raw, form, index, reads_all=context.reads_all))
        size += sum(len(piece.text) for piece in pages[-1].pieces)
        if size > MAX_UNPACKED_BYTES:
            raise Refusal(TOO_LARGE)
    return pages


def _ocr_hint(context: Context) -> str:
    return "" if context.options.ocr else "; --ocr reads it"


def _recognised(
    pdfium: Any, handle: Any, page: PdfPage, context: Context, seen: set[str]
) -> list[str]:
    """The text of a page that has none, or else of its pictures. A logo's is kept only once."""
    if context.seconds_left <= 0:
        raise Refusal(OUT_OF_TIME)
    if not page.pieces:
        return [text] if (text := context.recognise(whole_page(handle)).strip()) else []
    texts = [context.recognise(each).strip() for each in pictures_without_text(pdfium, handle)]
    texts = [text for text in dict.fromkeys(texts) if text and text not in seen]
    seen.update(texts)
    return texts


def _place_aside(body: list[str], texts: list[str]) -> None:
    """Add text at the end of a page, but before a paragraph that runs on to the next page."""
    at = len(body) - (len(body) > 1 and not _SENTENCE_END.search(body[-1][-20:]))
    body[at:at] = texts


def _joined(
    bodies: list[list[str]],
    recognised: list[list[str]],
    outline: list[tuple[int, int, str]],
    context: Context,
) -> Extracted:
    unmapped = "\ufffd" if context.reads_all else ""
    texts = [_cleaned("\n\n".join(body), unmapped) + "\n" if body else "" for body in bodies]
    starts = list(accumulate(map(len, texts[:-1]), initial=0))
    ocr = []
    for text, start, pictures in zip(texts, starts, recognised, strict=False):
        for picture in (_cleaned(each, unmapped) for each in pictures):
            at = start + text.rindex(picture)
            ocr.append((at, at + len(picture)))
    return Extracted("".join(texts), starts, _headings(outline, texts, starts), ocr=ocr)


def _attachments(pdfium: Any, document: Any, context: Context) -> Extracted:
    builder = TextBuilder()
    if context.reads_all:
        if document.get_formtype() == pdfium.raw.FORMTYPE_XFA_FULL:
            builder.omit("an XFA form: print it to PDF from Adobe Reader")
        for index in range(document.count_attachments()):
            try:
                file = document.get_attachment(index)
                context.add_file(builder, file.get_name(), partial(_content, file, context))
            except (pdfium.PdfiumError, UnicodeError):
                builder.omit(f"attachment {index + 1}: damaged")
    return builder.finish(may_be_empty=True)


def _content(attachment: Any, context: Context) -> bytes:
    data = attachment.get_data()
    context.budget.spend(len(data))
    return bytes(data)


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


def _cleaned(text: str, unmapped: str) -> str:
    if not text.isascii():
        text = _LOOSE_ACCENT.sub(_composed, paired(text))
    return _UNMAPPED.sub(unmapped, text)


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


def _ranges(numbers: list[int]) -> str:
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    spans = [f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs]
    return ("pages " if numbers[1:] else "page ") + ", ".join(spans[:8] + ["…"] * (len(spans) > 8))
