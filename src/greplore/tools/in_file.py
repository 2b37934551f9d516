"""Tools that find a pattern in named files."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import NotRequired, TypedDict

from greplore.backend import Document, View
from greplore.corpus import Corpus
from greplore.deadline import Deadline
from greplore.errors import InputError
from greplore.search.engine import REGEX_SECONDS
from greplore.search.request import DEFAULT_SIMILARITY, MAX_CONTEXT, check_range
from greplore.search.result import Passage
from greplore.tools.browse import MAX_COUNT
from greplore.tools.finder import Finder
from greplore.tools.match_rows import MatchRows
from greplore.tools.paths import note_omissions, open_file
from greplore.tools.render import GENERATED
from greplore.tools.reply import Call, ReplyBuilder, ToolReply, counted, one_line, shortened, size

_MAX_SEARCHES = 1_000
# Counting on past this would take long and tell a model nothing new.
_MAX_COUNTED = 20_000
# Enough for a search's heading and a match or two.
_MIN_SHARE_BYTES = 400
_TIMED_OUT = f"The search stopped at its time-out of {REGEX_SECONDS} s. Try a simpler pattern."
_LESS_CONTEXT = "Context was cut to fit: read_file_lines shows more."


class FileSearch(TypedDict):
    """One entry of `batch_search_in_files`."""

    path: str
    pattern: str
    offset: NotRequired[int]


@dataclass(frozen=True, slots=True)
class _FileMatches:
    text: str
    passages: Sequence[Passage] = ()
    next_offset: int | None = None
    left: str = ""


def search_in_file(
    corpus: Corpus,
    call: Call,
    path: str,
    pattern: str,
    isRegex: bool = False,
    caseSensitive: bool = True,
    contextLines: int = 0,
    maxMatches: int = 100,
    offset: int = 0,
) -> ToolReply:
    """Find the lines of one file that hold a phrase or regex."""
    check_range("contextLines", contextLines, 0, MAX_CONTEXT)
    check_range("maxMatches", maxMatches, 1, MAX_COUNT)
    finder = Finder(pattern, is_regex=isRegex, case_sensitive=caseSensitive)

    def run(view: View) -> ToolReply:
        document, page = open_file(view, path), ReplyBuilder(call)
        note_omissions(page, view, document)
        options = _MatchOptions(maxMatches, contextLines, caseSensitive, Deadline(REGEX_SECONDS))
        found = _find(document, finder, options, offset, page.room - 1, "")
        page.add(found.text)
        page.passages += found.passages
        if found.next_offset is None:
            return page.reply()
        return page.cut(found.left, offset=found.next_offset)

    return corpus._with_view(run)


def batch_search_in_files(
    corpus: Corpus,
    call: Call,
    searches: list[FileSearch],
    isRegex: bool = False,
    isFuzzy: bool = False,
    fuzzyThreshold: float = DEFAULT_SIMILARITY,
    caseSensitive: bool | None = None,
    contextLines: int = 0,
    maxMatchesPerFile: int = 50,
) -> ToolReply:
    """Several in-file searches at once. isFuzzy also finds misspellings."""
    check_range("contextLines", contextLines, 0, MAX_CONTEXT)
    check_range("maxMatchesPerFile", maxMatchesPerFile, 1, MAX_COUNT)
    if not 0 < len(searches) <= _MAX_SEARCHES:
        raise InputError(f"searches must hold from 1 to {_MAX_SEARCHES} of {{path, pattern}}.")
    if isRegex and isFuzzy:
        raise InputError("Set either isRegex or isFuzzy, not both.")
    if isFuzzy and not 0 < fuzzyThreshold <= 1:
        raise InputError(f"fuzzyThreshold is {fuzzyThreshold}. Use a number above 0, up to 1.")
    exact_case = not isFuzzy if caseSensitive is None else caseSensitive
    similarity = fuzzyThreshold if isFuzzy else None

    def run(view: View) -> ToolReply:
        longest = [{**search, "offset": MAX_COUNT} for search in searches]
        page = ReplyBuilder(call, longest={**call.arguments, "searches": longest})
        options = _MatchOptions(
            maxMatchesPerFile, contextLines, exact_case, Deadline(REGEX_SECONDS)
        )
        rest: list[FileSearch] = []
        in_words, done, failures = [], 0, 0
        for number, search in enumerate(searches, 1):
            if done and (page.room < _MIN_SHARE_BYTES or options.deadline.passed()):
                break
            pattern = search["pattern"]
            try:
                document = open_file(view, search["path"])
                finder = Finder(
                    pattern, is_regex=isRegex, case_sensitive=exact_case, similarity=similarity
                )
                note_omissions(page, view, document)
                share = _share(page, len(searches) - done)
                label = f' for "{shortened(one_line(pattern), 40)}"'
                found = _find(document, finder, options, search.get("offset", 0), share, label)
            except InputError as error:
                problem = one_line(f"Error in search {number}: {error}")
                found = _FileMatches(shortened(problem, _share(page, len(searches) - done)))
                failures += 1
            page.add(f"{found.text}\n")
            page.passages += found.passages
            done += 1
            if found.next_offset is not None:
                rest.append({**search, "offset": found.next_offset})
                in_words.append(f'{number} (with "offset": {found.next_offset})')
        if done < len(searches):
            rest += searches[done:]
            in_words.append(f"{done + 1} to {len(searches)}")
        if not rest:
            return page.reply(is_error=failures == len(searches))
        left = f"{counted(len(rest), 'search')} left to finish."
        return page.cut(left, f"only searches {', '.join(in_words)}", searches=rest)

    return corpus._with_view(run)


def _share(page: ReplyBuilder, searches: int) -> int:
    """The same for each, so that one file with many matches cannot hide the others."""
    return min(max(page.room // searches, _MIN_SHARE_BYTES), page.room) - 2


@dataclass(frozen=True, slots=True)
class _MatchOptions:
    limit: int
    context: int
    case_sensitive: bool
    deadline: Deadline


def _find(
    document: Document, finder: Finder, options: _MatchOptions, offset: int, room: int, label: str
) -> _FileMatches:
    """`offset` is the number of matches to pass over."""
    check_range("offset", offset, 0, MAX_COUNT)
    generated = f" {GENERATED}" * (document.role == "companion")
    name = shortened(one_line(document.path) + generated, room // 4)
    longest_heading = f"{name}: over {MAX_COUNT} matches{label}, {MAX_COUNT} shown.\n"
    rows = MatchRows(
        document,
        room=room - size(longest_heading) - (len(_LESS_CONTEXT) + 1) * bool(options.context),
        limit=options.limit,
        context=options.context,
        is_fuzzy=finder.is_fuzzy,
    )
    body = document.body
    with body.kept_open(), closing(finder.spans(body, options.deadline)) as spans:
        passed = sum(1 for _ in islice(spans, offset))
        left = 0
        for span in spans:
            if not rows.add(span):
                left = 1 + sum(1 for _ in islice(spans, _MAX_COUNTED))
                break
        passages = list(rows.passages())

    total = passed + rows.count + left
    is_exact = left <= _MAX_COUNTED and not options.deadline.cut_work_short
    if options.deadline.cut_work_short and not left:
        ending = _TIMED_OUT
    elif not total:
        ending = _advice(finder, options)
    else:
        ending = _LESS_CONTEXT * rows.lacks_context if rows.count else "Try a lower offset."
    amount = counted(total, "match") if is_exact else f"{total} or more matches"
    part = f", {rows.count} shown" if 0 < rows.count < total else ""
    heading = f"{name}: {amount if total else 'no matches'}{label}{part}."
    text = shortened("\n".join(filter(None, [heading, rows.text(), ending])), room)
    if not left:
        return _FileMatches(text, passages)
    how_many = f"{'' if is_exact else 'At least '}{counted(left, 'match')} left."
    return _FileMatches(text, passages, offset + rows.count, how_many)


def _advice(finder: Finder, options: _MatchOptions) -> str:
    steps = ["caseSensitive false"] * options.case_sensitive
    steps.append("a lower fuzzyThreshold" if finder.is_fuzzy else "a shorter pattern")
    return f"Try {', '.join(steps)}, or knowledge_search."
