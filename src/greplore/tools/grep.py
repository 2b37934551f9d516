"""The tool that finds a regex in a folder's files: lines, file names, or counts."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Annotated, Literal

from greplore.backend import Document, View, summarise_skips
from greplore.backend.filters import filtered
from greplore.corpus import Corpus
from greplore.deadline import Deadline
from greplore.errors import InputError
from greplore.search.engine import REGEX_SECONDS
from greplore.search.regex import candidate_ranges
from greplore.search.request import MAX_CONTEXT, check_range
from greplore.text.pattern import Pattern
from greplore.tools.browse import MAX_COUNT
from greplore.tools.finder import Finder
from greplore.tools.match_rows import MatchRows
from greplore.tools.paths import globs_in, open_file, open_folder, readable, relative
from greplore.tools.render import GENERATED
from greplore.tools.reply import Call, ReplyBuilder, ToolReply, counted, one_line, shortened, size

# Counting on past this would take long and tell a model nothing new.
_MAX_COUNTED = 20_000
# Enough for a file's name and a match or two.
_MIN_ROOM_BYTES = 400
_MAX_VALUE_CHARS = 200
_MAX_VALUES = 500_000
_STOPPED = (
    f"Incomplete: the search stopped after {REGEX_SECONDS} s. Narrow the path or the pattern."
)
_NO_MATCHES = "Try caseSensitive false, a shorter pattern, or knowledge_search."


def grep(
    corpus: Corpus,
    call: Call,
    pattern: str,
    path: str = ".",
    glob: str | None = None,
    caseSensitive: bool = True,
    contextLines: int = 0,
    output: Annotated[
        Literal["lines", "files", "counts", "values"],
        "counts: by file. values: by matched text, or its first (group)",
    ] = "lines",
    offset: int = 0,
) -> ToolReply:
    """Find every match of a regex in a folder."""
    check_range("contextLines", contextLines, 0, MAX_CONTEXT)
    check_range("offset", offset, 0, MAX_COUNT)
    globs = globs_in(glob)
    try:
        finder = Finder(pattern, is_regex=True, case_sensitive=caseSensitive)
    except InputError as error:
        raise InputError(str(error).replace("unset isRegex", "escape its signs")) from None

    regex = Pattern(pattern, case_sensitive=caseSensitive)

    def run(everything: View) -> ToolReply:
        view = filtered(_scope(everything, path), glob=globs)
        page, deadline = ReplyBuilder(call), Deadline(REGEX_SECONDS)
        for warning in view.warnings:
            page.note(f"Incomplete: {warning}")
        for notice in corpus._backend.notices():
            page.note(f"Note: {notice}")
        if view.skipped:
            page.note(f"Not searched: {summarise_skips(view.skipped)}.")
        if not len(view):
            return page.reply("No file is there to search. Try another path or glob.")
        candidates = candidate_ranges(view, regex.required_literals(), deadline)
        documents = _kept_open(map(view.document, candidates), deadline)
        if output == "lines":
            return _lines(documents, finder, page, deadline, contextLines, offset)
        return _tally(documents, finder, regex, page, deadline, output, offset)

    return corpus._with_view(run)


def _scope(everything: View, path: str) -> View:
    view = readable(everything)
    if relative(view, path) in everything:
        return view.within([open_file(everything, path).path])
    folder = open_folder(view, path)
    return view.within([folder.removesuffix("/")]) if folder else view


def _kept_open(documents: Iterable[Document], deadline: Deadline) -> Iterator[Document]:
    for document in documents:
        if deadline.passed():
            return
        with document.body.kept_open():
            yield document


def _name_of(document: Document) -> str:
    return one_line(document.path) + f" {GENERATED}" * (document.role == "companion")


def _lines(
    documents: Iterable[Document],
    finder: Finder,
    page: ReplyBuilder,
    deadline: Deadline,
    context: int,
    offset: int,
) -> ToolReply:
    """`offset` is the number of matches to pass over."""
    room = page.room - size(_heading(MAX_COUNT, MAX_COUNT, is_exact=False)) - size(_STOPPED) - 4
    blocks, total, files, shown, is_full = [], 0, 0, 0, False
    for document in documents:
        name, before = shortened(_name_of(document), max(room // 3, 40)), total
        is_full = is_full or (shown > 0 and room < _MIN_ROOM_BYTES)
        rows = MatchRows(
            document, room=room - size(name) - 2, limit=MAX_COUNT, context=context, is_fuzzy=False
        )
        with closing(finder.spans(document.body, deadline)) as spans:
            for span in spans:
                total += 1
                is_full = is_full or (total > offset and not rows.add(span))
                if is_full and total > offset + _MAX_COUNTED:
                    break
        files += total > before
        if rows.count:
            blocks.append(f"{name}\n{rows.text()}\n")
            page.passages += rows.passages()
            room, shown = room - size(blocks[-1]) - 1, shown + rows.count
        if is_full and total > offset + _MAX_COUNTED:
            break
    is_exact = not deadline.cut_work_short and not (is_full and total > offset + _MAX_COUNTED)
    page.add(_heading(total, files, is_exact=is_exact))
    for block in blocks:
        page.add(block)
    if deadline.cut_work_short:
        page.add(_STOPPED)
    if (left := total - offset - shown) > 0:
        amount = f"{'' if is_exact else 'At least '}{counted(left, 'match')} left."
        return page.cut(amount, offset=offset + shown)
    return page.reply("" if shown or not is_exact else _advice(total))


def _tally(
    documents: Iterable[Document],
    finder: Finder,
    regex: Pattern,
    page: ReplyBuilder,
    deadline: Deadline,
    output: str,
    offset: int,
) -> ToolReply:
    """`offset` is the number of rows to pass over."""
    by_file: Counter[str] = Counter()
    by_value: Counter[str] = Counter()
    for document in documents:
        name = _name_of(document)
        for span, stretch in finder.matches(document.body, deadline):
            by_file[name] += 1
            if output == "files":
                break
            if output == "values":
                matched = stretch.text[span.start - stretch.offset : span.end - stretch.offset]
                by_value[regex.first_group(matched)[:_MAX_VALUE_CHARS]] += 1
                if len(by_value) > _MAX_VALUES:
                    raise InputError(f"Over {_MAX_VALUES:,} values match. Narrow the pattern.")
    heading = _heading(by_file.total(), len(by_file), is_exact=not deadline.cut_work_short)
    if output == "files":
        rows, heading = list(by_file), f"{counted(len(by_file), 'file')} with a match."
    else:
        counts = by_value if output == "values" else by_file
        rows = [f"{count}: {one_line(name)}" for name, count in counts.most_common()]
    page.head(heading + f" {counted(len(by_value), 'value')}." * bool(by_value))
    if deadline.cut_work_short:
        page.add(_STOPPED)
    if offset >= len(rows):
        return page.reply("" if deadline.cut_work_short else _advice(len(rows)))
    return page.add_rows(rows[offset:], "value" if by_value else "file", len(rows), offset)


def _heading(matches: int, files: int, *, is_exact: bool) -> str:
    return (
        f"{'' if is_exact else 'At least '}{counted(matches, 'match')} in {counted(files, 'file')}."
    )


def _advice(total: int) -> str:
    return "Try a lower offset." if total else _NO_MATCHES
