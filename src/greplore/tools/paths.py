"""Turn a path that a model wrote into one of a view. Only the view is ever read or listed."""

import os
import posixpath
import re
import unicodedata
from contextlib import suppress

from greplore.backend import Document, View
from greplore.errors import NotFoundError, did_you_mean
from greplore.search.result import Passage
from greplore.sources.store import role_of
from greplore.tools.reply import ReplyBuilder, encodable, one_line

# It never repeats the path, which may name something outside.
_OUTSIDE = 'That path is outside the root. Give one relative to it; list_directory(".") shows it.'
_INNER_LINK = "a link to what is searched"
# No file system takes a longer one.
_MAX_PATH_CHARS = 4096


def readable(view: View) -> View:
    """The files that the tools may read, which are those that search reads."""
    return view.with_roles("source", "companion")


def refuse_escape(name: str) -> None:
    """For a glob or a collection, which could match nothing outside but should say so."""
    if ".." in re.split(r"[/\\]", name):
        raise NotFoundError(_OUTSIDE)


def globs_in(glob: str | None) -> list[str]:
    """A model puts several globs in one text, with commas. One that excludes always wins."""
    if not glob:
        return []
    parts = [part.strip() for part in re.findall(r"(?:\{[^{}]*\}|\[,\]|[^,])+", glob)]
    for part in parts:
        refuse_escape(part.removeprefix("!"))
    if len(parts) < 2:
        return [glob]
    # The whole is kept too, since a comma may be part of a name.
    return sorted([glob, *filter(None, parts)], key=lambda part: part.startswith("!"))


def relative(view: View, given: str) -> str:
    """A path relative to the root, which is itself the empty path."""
    if given in view:
        return given
    if len(given) > _MAX_PATH_CHARS or "\0" in given:
        raise NotFoundError("That cannot be a path. Copy one from list_directory or a citation.")
    path = given.strip().replace("\\", "/")
    if re.match(r"/|~/|[A-Za-z]:/|file:/", path):
        path = _below_a_root(view, path.removeprefix("file://"))
    path = posixpath.normpath(path)
    if path.partition("/")[0] == "..":
        raise NotFoundError(_OUTSIDE)
    if path == ".":
        return ""
    if view.under(path):
        return path
    return _behind_link(view, path) or view.remembered("spellings", lambda: _spellings(view)).get(
        _as_shown(path), path
    )


def open_file(everything: View, given: str) -> Document:
    view = readable(everything)
    path = relative(view, given)
    if not path:
        raise NotFoundError("That is the root folder. Name a file; list_directory shows them.")
    if path in everything and path not in view:
        raise NotFoundError(f'"{path}" is a {role_of(path)}, not a source. Search the other files.')
    try:
        return view.document(path)
    except NotFoundError as error:
        raise NotFoundError(f"{error} list_directory shows what can be read.") from None


def open_folder(view: View, given: str) -> str:
    """Its path with a closing slash, or nothing for the root."""
    path = relative(view, given)
    if path in view:
        raise NotFoundError(f'"{path}" is a file. Read it with read_file_lines.')
    if not path or view.under(path):
        return f"{path}/" if path else ""
    for skip in view.skipped:
        if f"{path}/".startswith(skip.path.removesuffix("/") + "/"):
            raise NotFoundError(f'"{skip.path}" is skipped: {skip.reason}.')
        if skip.path.startswith(f"{path}/"):
            return f"{path}/"
    raise NotFoundError(
        f'No folder "{path}" with a file in it.{did_you_mean(path, view.collections[:2000])} '
        'list_directory(".") shows the root.'
    )


def note_omissions(page: ReplyBuilder, view: View, document: Document) -> None:
    """Such as the scanned pages of a PDF, in which finding nothing proves nothing."""
    for skip in view.skipped:
        if skip.path == document.path:
            page.note(one_line(f"Not read in {skip.path}: {skip.reason}."))


def passage_at(document: Document, text: str, offset: int, lines: tuple[int, int]) -> Passage:
    """The record of text that was shown without being ranked."""
    return Passage(
        path=document.path,
        start_line=lines[0],
        end_line=lines[1],
        page=document.page_at(offset),
        section=document.section_at(offset),
        title=document.title,
        fields=document.fields_at(offset),
        ocr=document.is_ocr(offset, offset + len(text)),
        text=text,
        score=0.0,
        origin="companion" if document.role == "companion" else "source",
        offset=offset,
        match=(0, 0),
    )


def _below_a_root(view: View, absolute: str) -> str:
    place = os.path.normpath(os.path.expanduser(absolute))
    # The root may be known by a link to it. Resolving //host/share would use the network.
    spellings = [place] if absolute.startswith("//") else [place, os.path.realpath(place)]
    for spelling in spellings:
        for prefix, store in view.stores.items():
            if not (root := store.locate("")):
                continue
            if spelling == root and len(files := view.unrestricted().under(prefix[:-1])) == 1:
                return files[0]  # the root is one file
            root = os.path.join(root, "")
            if os.path.normcase(os.path.join(spelling, "")).startswith(os.path.normcase(root)):
                return prefix + spelling[len(root) :].replace(os.sep, "/")
    raise NotFoundError(_OUTSIDE)


def _behind_link(view: View, path: str) -> str | None:
    """The real name of what a link leads to, if that is in view."""
    links = (skip.path for skip in view.skipped if skip.reason.startswith(_INNER_LINK))
    if not any(f"{path}/".startswith(link.removesuffix("/") + "/") for link in links):
        return None
    for prefix, store in view.stores.items():
        if path.startswith(prefix) and (place := store.locate(path.removeprefix(prefix))):
            with suppress(NotFoundError):
                real = _below_a_root(view, os.path.realpath(place))
                return real if view.under(real) else None
    return None


def _as_shown(path: str) -> str:
    return unicodedata.normalize("NFC", one_line(encodable(path)))


def _spellings(view: View) -> dict[str, str]:
    """A name comes back as it was shown, or with its accents composed another way."""
    odd = (p for p in (*view.collections, *view.paths) if not (p.isascii() and p.isprintable()))
    return {_as_shown(path): path for path in odd}
