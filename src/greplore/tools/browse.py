"""Tools for looking around: folders, names and headings."""

from collections import Counter
from typing import Annotated

from greplore.backend import View, summarise_skips
from greplore.corpus import Corpus
from greplore.errors import InputError
from greplore.search.request import check_range
from greplore.sources.store import Skip, role_of
from greplore.text.globs import glob_matcher
from greplore.tools.paths import note_omissions, open_file, open_folder, readable, refuse_escape
from greplore.tools.reply import Call, ReplyBuilder, ToolReply, counted, encodable, one_line

MAX_COUNT = 1_000_000_000
# No row is shorter, so a reply holds at most its size over this.
_SHORTEST_ROW_BYTES = 4
_MAX_GLOB_CHARS = 1_000
# Such files are counted, not named: a name can be a secret too.
_UNNAMED = ("hidden", "ignored", "a link", "greplore's")


def list_directory(corpus: Corpus, call: Call, path: str = ".", offset: int = 0) -> ToolReply:
    """List a folder. Paths are relative to the root."""
    check_range("offset", offset, 0, MAX_COUNT)
    everything = corpus._view()
    view = readable(everything)
    folder = open_folder(everything, path)
    rows, unnamed = everything.remembered(("listing", folder), lambda: _listing(everything, folder))
    page = ReplyBuilder(call)
    page.head(f"{one_line(folder) or 'The root'} holds {counted(len(rows), 'entry')}.")
    if unnamed:
        page.note(f"Not listed or readable: {summarise_skips(unnamed)}.")
    for warning in view.warnings:
        page.note(f"Incomplete: {warning}")
    for notice in corpus._backend.notices():
        page.note(f"Note: {notice}")
    if offset >= len(rows):
        return page.reply("Try a lower offset." if rows else "No file here can be read.")
    return page.add_rows(rows[offset : offset + _most_rows(call)], "entry", len(rows), offset)


def _listing(view: View, folder: str) -> tuple[list[str], list[Skip]]:
    folders: Counter[str] = Counter()
    files, unnamed = [], []
    for path in view.under(folder.removesuffix("/")):
        name, is_deeper, _ = path.removeprefix(folder).partition("/")
        is_readable = role_of(path) in ("source", "companion")
        if is_deeper:
            folders[name] += is_readable
        elif is_readable:
            files.append(f"{name} ({_amount(view.document(path).entry.size)})")
        else:
            unnamed.append(Skip(path, role_of(path)))
    for skip in (skip for skip in view.skipped if skip.path.startswith(folder)):
        name, _, deeper = skip.path.removeprefix(folder).partition("/")
        if skip.reason.startswith(_UNNAMED):
            unnamed += [] if deeper or name in folders else [skip]
        elif deeper:
            folders[name] += 0
        elif skip.path not in view:
            files.append(f"{name} (skipped: {skip.reason})")
    rows = [f"{name}/ ({counted(count, 'file')})" for name, count in sorted(folders.items())]
    return [one_line(row) for row in (*rows, *files)], unnamed


def search_files(
    corpus: Corpus,
    call: Call,
    *,
    directory: str = ".",
    pattern: Annotated[str, "Glob, as *.md"],
    recursive: bool = True,
    maxResults: int = 100,
    offset: int = 0,
) -> ToolReply:
    """Find files by name."""
    check_range("maxResults", maxResults, 1, MAX_COUNT)
    check_range("offset", offset, 0, MAX_COUNT)
    if not pattern.strip() or len(pattern) > _MAX_GLOB_CHARS:
        raise InputError("pattern must be a short glob on names, such as *.md or *report*.")
    refuse_escape(pattern)
    view = readable(corpus._view())
    folder = open_folder(view, directory)
    # A glob is read as a line of .gitignore, in which # starts a comment.
    matches = glob_matcher([pattern.lower().replace("#", "[#]")])
    found = []
    for path in view.under(folder.removesuffix("/")):
        below = encodable(path.removeprefix(folder)).lower()
        name = below if "/" in pattern else below.rpartition("/")[2]
        if (recursive or "/" not in below) and (name == pattern.lower() or matches(name)):
            found.append(path)

    page = ReplyBuilder(call)
    for warning in view.warnings:
        page.note(f"Incomplete: {warning}")
    for notice in corpus._backend.notices():
        page.note(f"Note: {notice}")
    if not found:
        wider = "" if recursive else " Set recursive to look in subfolders."
        page.head(f"No file name matches.{wider}")
        return page.reply(
            "A glob must fit the whole name: try *word*. To search text, use knowledge_search."
        )
    page.head(f"{counted(len(found), 'file')} found.")
    if offset >= len(found):
        return page.reply("Try a lower offset.")
    rows = [
        f"{one_line(path)} ({_amount(view.document(path).entry.size)})"
        for path in found[offset : offset + min(maxResults, _most_rows(call))]
    ]
    return page.add_rows(rows, "file", len(found), offset)


def outline(corpus: Corpus, call: Call, path: str, offset: int = 0) -> ToolReply:
    """A file's headings or definitions, with their lines."""
    check_range("offset", offset, 0, MAX_COUNT)

    def run(view: View) -> ToolReply:
        document = open_file(view, path)
        body, headings = document.body, document.sections()
        page = ReplyBuilder(call)
        note_omissions(page, view, document)
        pages = f", {counted(len(document.page_starts), 'page')}" if document.page_starts else ""
        page.head(
            f"{one_line(document.path)}: {counted(body.line_count, 'line')}{pages}, "
            f"{counted(len(headings), 'heading')}."
        )
        if not headings:
            return page.reply("Find a place with search_in_file, or start with read_file_lines.")
        if offset >= len(headings):
            return page.reply("Try a lower offset.")
        levels = sorted({heading.level for heading in headings})
        rows, room = [], page.room
        with body.kept_open():
            for heading in headings[offset:]:
                line = body.read(heading.offset, heading.offset).line
                indent = "  " * levels.index(heading.level)
                rows.append(f"{line}: {indent}{one_line(heading.label)}")
                if heading.kind != "heading":
                    last = body.read(heading.end - 1, heading.end - 1).line
                    rows[-1] += f" (to {last})" * (last > line)
                if (room := room - len(rows[-1])) < 0:
                    break
        return page.add_rows(rows, "heading", len(headings), offset)

    return corpus._with_view(run)


def _most_rows(call: Call) -> int:
    return call.max_bytes // _SHORTEST_ROW_BYTES


def _amount(size: int) -> str:
    if size < 1_000:
        return f"{size} B"
    return f"{size / 1e3:.0f} KB" if size < 1_000_000 else f"{size / 1e6:.1f} MB"
