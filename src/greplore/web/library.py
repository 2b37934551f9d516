"""What the corpus holds: its collections, and each file's lines and chapters."""

import hashlib
import posixpath
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Annotated

from fastapi import APIRouter, Query

from greplore.backend import Document, View
from greplore.backend.reading import Lines, section_lines
from greplore.errors import InputError
from greplore.sources.store import Role
from greplore.text.lines import line_start
from greplore.web.folders import Contents, contents_of
from greplore.web.layout import TextLayout, layout_of
from greplore.web.pins import Located, locate
from greplore.web.replies import Json, Place
from greplore.web.service import Served

# Some hundred pages of a book, and what a phone lays out without a pause.
MAX_READ_CHARS = 200_000
MAX_HEADINGS = 2_000

router = APIRouter(prefix="/api", tags=["library"])

Line = Annotated[int | None, Query(ge=1)]
Offset = Annotated[int | None, Query(ge=0)]


@dataclass(frozen=True, slots=True, kw_only=True)
class FilePart(Lines):
    """Lines of a file. If they were cut, `next_offset` is the `offset` that continues them.

    Two parts belong together only if they have the same `version`.
    """

    role: Role
    offset: int
    next_offset: int | None
    version: str
    layout: TextLayout | None = None


@dataclass(frozen=True, slots=True)
class Revision:
    """`library` tells this corpus from another, and `revision` changes whenever a file does."""

    library: str
    revision: str


@router.get("/revision", response_model=Revision)
def revision(service: Served) -> Json:
    """A cheap way to learn that files were added, edited or deleted."""

    def run(view: View) -> Revision:
        def of_files() -> str:
            stamps = (f"{each.path}:{each.entry.stamp}" for each in view.documents())
            return _digest([*stamps, *(skip.path for skip in view.skipped)])

        roots = [f"{name}={s.locate('') or s.key}" for name, s in view.stores.items()]
        roots += service.corpus._clusters
        return Revision(_digest([*roots, *service.granted]), view.remembered("revision", of_files))

    return Json(asdict(service.corpus._with_view(run)))


@router.get("/collections", response_model=dict[str, list[str]])
def collections(service: Served) -> Json:
    """The folders that `collection` can name."""
    return Json({"collections": service.corpus.collections()})


@router.get("/library", response_model=Contents)
def library(service: Served, folder: Place = "", offset: Annotated[int, Query(ge=0)] = 0) -> Json:
    """One folder's collections and sources, with their sizes and companions."""
    return Json(asdict(service.corpus._with_view(lambda view: contents_of(view, folder, offset))))


@router.get("/read", response_model=FilePart)
def read(
    service: Served,
    path: Place,
    start_line: Line = None,
    end_line: Line = None,
    offset: Offset = None,
    end_offset: Offset = None,
    section: Annotated[str | None, Query(max_length=1_000)] = None,
    layout: Annotated[bool, Query(description="Add its code, page breaks and sections")] = False,
) -> Json:
    """Lines as citations count them, or the whole section or definition that `section` names.

    An offset, in characters, takes the place of its line.
    """

    def cut(document: Document) -> FilePart:
        body, first = document.body, start_line or 1
        if end_line and end_line < first:
            raise InputError(f"end_line is {end_line}, before start_line. Swap them.")
        if first > max(body.line_count, 1):
            raise InputError(f'"{path}" ends at line {body.line_count}, before line {first}.')
        first, last = section_lines(document, section, first) if section else (first, end_line)
        start = body.line_offset(first) if offset is None else offset
        end = body.line_offset(last + 1) if last else body.length
        return _part(document, start, min(end if end_offset is None else end_offset, body.length))

    def run(view: View) -> FilePart:
        part = cut(document := _readable(view, path))
        if layout:
            part = replace(part, layout=layout_of(document, part.offset, len(part.text)))
        return replace(
            part, url=service.corpus._url_of(view, part.path, part.start_line, part.page)
        )

    return Json(asdict(service.corpus._with_view(run)))


@router.get("/locate", response_model=Located)
def locate_pin(service: Served, path: Place, pin: Annotated[str, Query(max_length=400)]) -> Json:
    """Where the text that a `pin` stands for is now, in a file that may have been edited."""

    def run(view: View) -> Json:
        document = _readable(view, path)
        return Json({**asdict(locate(document, pin)), "version": _version(document)})

    return service.corpus._with_view(run)


@router.get("/outline")
def outline(service: Served, path: Place) -> Json:
    """A file's headings or chapters, with their lines."""

    def listed(document: Document) -> Json:
        body, headings = document.body, document.headings()
        with body.kept_open():
            found = [
                {"title": h.title, "level": h.level, "line": body.read(h.offset, h.offset).line}
                for h in headings[:MAX_HEADINGS]
            ]
        return Json({"headings": found, "truncated": len(headings) > len(found)})

    return service.corpus._with_view(lambda view: listed(_readable(view, path)))


def _readable(view: View, path: str) -> Document:
    """Only what search can show is readable, so a persona's prompt is not."""
    return view.with_roles("source", "companion").document(posixpath.normpath(path))


def _part(document: Document, start: int, end: int) -> FilePart:
    excerpt = document.body.read(start, min(end, start + MAX_READ_CHARS))
    is_cut = excerpt.end < end
    if is_cut and (whole_lines := line_start(excerpt.text, len(excerpt.text) - 1)):
        excerpt = excerpt.slice(excerpt.offset, excerpt.offset + whole_lines)
    return FilePart(
        path=document.path,
        start_line=excerpt.line,
        end_line=excerpt.line_at(max(excerpt.end - 1, excerpt.offset)),
        total_lines=document.body.line_count,
        page=document.page_at(excerpt.offset),
        section=document.section_at(excerpt.offset),
        text=excerpt.text,
        ocr=document.is_ocr(excerpt.offset, excerpt.end),
        role=document.role,
        offset=excerpt.offset,
        next_offset=excerpt.end if is_cut else None,
        end_page=document.last_page(excerpt.offset, excerpt.end),
        version=_version(document),
    )


def _version(document: Document) -> str:
    return _digest([document.entry.stamp])


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode("utf-8", "backslashreplace")).hexdigest()[:16]
