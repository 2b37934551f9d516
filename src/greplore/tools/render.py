"""The one renderer of a search result, as a model reads it."""

import json
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from greplore.backend import summarise_skips
from greplore.search.result import Passage, SearchResult
from greplore.text.lines import count_line_ends, with_lf
from greplore.tools.reply import (
    Call,
    ReplyBuilder,
    ToolReply,
    counted,
    head_of,
    one_line,
    shortened,
    size,
)

if TYPE_CHECKING:
    from greplore.memory import MemoryPassage

# With this before a memory's id, `recall` reads it in full.
ID_PREFIX = "id:"
GENERATED = "(generated: a lead, not a source to quote)"
_MAX_EXPANSIONS = 4
_MAX_EVENTS = 8
# The heading of a passage that was cut may have to say how to read the rest.
_HEADING_GROWTH_BYTES = 100


def passage_budget(call: Call) -> int:
    """What a search may spend on text. The rest of a reply is for citations and advice."""
    return call.max_bytes * 4 // 5


def render_result(result: SearchResult, call: Call | None = None) -> ToolReply:
    """Each passage under its citation, then what is missing and what to try.

    A cut reply gives the call that continues it if `call` has an `offset` among its arguments.
    """
    call = call or Call()
    page = ReplyBuilder(call)
    offset = call.arguments.get("offset")
    for note in _notes(result, bool(offset)):
        page.note(note)

    shown, is_shortened = 0, result.truncated and result.next_offset is None
    for passage in result.passages:
        heading = heading_of(passage)
        if call.has_seen(passage):
            if not page.add(f"{one_line(passage.citation)} (shown before)\n"):
                break
            page.repeated.append(passage)
        else:
            if not shown and size(heading) + size(passage.text) + 3 > page.room:
                spare = max(page.room // 2, page.room - size(heading) - _HEADING_GROWTH_BYTES)
                passage, is_shortened = _narrowed(passage, spare), True
                heading = shortened(heading_of(passage), page.room - size(passage.text) - 3)
            if not page.add(f"{heading}\n{with_lf(passage.text)}\n"):
                break
            page.passages.append(passage)
        shown += 1
    for file in result.files:
        if not page.add(f"{one_line(file.path)}: {counted(file.count, 'match')}"):
            break
        shown += 1

    dropped = len(result.passages) + len(result.files) - shown
    if not dropped and result.next_offset is None:
        return page.reply("The last passage was cut to fit." * is_shortened)
    more = result.next_offset is not None
    left = f"{'At least ' * more}{counted(dropped + more, 'more passage')} left."
    if isinstance(offset, int):
        return page.cut(left, offset=offset + shown)
    return page.reply(f"{left} Narrow the query to see them.")


def heading_of(passage: Passage) -> str:
    about: list[object] = [passage.page and f"page {passage.page}", passage.section, passage.url]
    if hasattr(passage, "memory_id"):
        about += _about_memory(cast("MemoryPassage", passage))
    if passage.origin == "companion":
        about += [GENERATED, passage.stale and "(older than its source)"]
    about.append(passage.ocr and "(from OCR)")
    about.append(passage.via and f"found via {passage.via}")
    details = " · ".join(str(detail) for detail in about if detail)
    return one_line(f"{passage.citation} {details}".rstrip())


def _about_memory(passage: "MemoryPassage") -> list[object]:
    whole = json.dumps({"query": ID_PREFIX + passage.memory_id}, ensure_ascii=False)
    return [
        f"id {passage.memory_id}",
        passage.partial and f"(in part; all of it: recall({whole}))",
        passage.kind,
        f"{passage.at:%a %Y-%m-%d %H:%M}",
        passage.role,
        passage.newer and f"(OLDER than {passage.newer}, on the same subject)",
        passage.older and f"(NEWER than {', '.join(passage.older)}, on the same subject)",
        passage.author and f"by {passage.author}",
        passage.scope and f"scope {passage.scope}",
        passage.tags and f"tags {', '.join(passage.tags)}",
        passage.events and f"dates {', '.join(passage.events[:_MAX_EVENTS])}",
    ]


def _notes(result: SearchResult, is_later_page: bool) -> list[str]:
    """The most needed come first, since a small reply has no room for all."""
    searched = f"{counted(result.files_searched, 'file')} searched"
    notes = []
    if not result.passages and not result.files:
        if is_later_page:
            notes.append(f"No more passages at this offset ({searched}). Try a lower one.")
        else:
            advice = "" if result.suggestions else " Try fewer or other words, or fewer filters."
            notes.append(f"No matches ({searched}).{advice}")
    elif result.total_matches is not None:
        notes.append(f"{counted(result.total_matches, 'match')} in all ({searched}).")
    notes += [f"{'Note' if result.complete else 'Incomplete'}: {w}" for w in result.warnings]
    if result.missing_terms:
        notes.append(f"Found nowhere: {', '.join(result.missing_terms)}.")
    notes += result.suggestions
    if others := [w for words in result.expansions.values() for w in words[:_MAX_EXPANSIONS]]:
        notes.append(f"Also searched: {', '.join(others)}.")
    if result.skipped:
        notes.append(f"Not searched: {summarise_skips(result.skipped)}.")
    return notes


def _narrowed(passage: Passage, max_bytes: int) -> Passage:
    """The part of a passage, from a little before its match, that fits."""
    first, last = passage.match
    start = max(0, min(first - max_bytes // 12, len(passage.text) - max_bytes // 4))
    text = head_of(passage.text[start:], max_bytes)
    line = passage.start_line + count_line_ends(passage.text, 0, start)
    changes: dict[str, Any] = {"partial": True} if hasattr(passage, "partial") else {}
    return replace(
        passage,
        text=text,
        offset=passage.offset + start,
        start_line=line,
        end_line=line + count_line_ends(text, 0, max(len(text) - 1, 0)),
        match=(min(first - start, len(text)), min(last - start, len(text))),
        **changes,
    )
