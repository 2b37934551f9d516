"""The memory tools."""

import json
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from greplore.errors import InputError
from greplore.search.request import DEFAULT_LIMIT, check_range
from greplore.search.result import SearchResult
from greplore.tools.definition import Tool, tool
from greplore.tools.render import ID_PREFIX, passage_budget
from greplore.tools.reply import (
    Call,
    ReplyBuilder,
    ToolReply,
    counted,
    head_of,
    one_line,
    shortened,
)

if TYPE_CHECKING:
    from greplore.memory import Memory, Record, Records
else:
    # Hints are read at run time, and a toolbox with no memory need not import it.
    Memory = Record = Records = Any

# More than a reply of the usual size holds.
_ROWS_AT_ONCE = 200
_EVENT_BYTES = 400
_PREVIEW_BYTES = 200


def memory_tools(memory: Memory) -> list[Tool]:
    """A pinned scope or author is left out of the schemas, so that a model cannot choose it."""
    scope: dict[str, Any] = {"scope": None} if memory.scope else {}
    author: dict[str, Any] = {"author": None} if memory.author else {}
    reading = [
        tool(partial(recall, memory, **scope), read_only=True),
        tool(partial(grep_memory, memory), read_only=True),
        tool(partial(timeline, memory), read_only=True),
    ]
    saving = tool(partial(remember, memory, **scope, **author), destructive=False)
    # If the folder's kinds cannot be read, a call says so.
    with suppress(InputError):
        saving.parameters["properties"]["kind"]["enum"] = _note_kinds(memory)
    return [*reading, saving, tool(partial(forget, memory))]


def recall(
    memory: Memory,
    call: Call,
    query: str,
    kind: str | None = None,
    since: str | None = None,
    until: str | None = None,
    author: str | None = None,
    scope: str | None = None,
    tags: list[str] | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> SearchResult | ToolReply:
    """Find saved notes and past conversations. Query * lists them."""
    if query.strip() in ("*", ""):
        listed = memory.list(
            limit=limit or _ROWS_AT_ONCE,
            offset=offset,
            kind=kind or None,
            since=since,
            until=until,
            author=author,
            scope=scope,
            tags=tags,
        )
        return _listing(listed, call, offset)
    if query.startswith(ID_PREFIX):
        try:
            record = memory.get(query.removeprefix(ID_PREFIX).strip())
        except InputError:
            pass  # then it is an ordinary query
        else:
            return _in_full(f"id {record.id} · {record.kind}", record.text, call, offset)
    found = memory.recall(
        query,
        limit,
        passage_budget(call),
        offset=offset,
        kind=kind or None,
        since=since,
        until=until,
        author=author or None,
        scope=scope or None,
        tags=tags,
    )
    # The tool has no switch for the floor, and a regex serves the same end.
    advice = [each.replace("turn the floor off", "use grep_memory") for each in found.suggestions]
    return replace(found, suggestions=advice)


def grep_memory(
    memory: Memory,
    call: Call,
    pattern: str,
    since: str | None = None,
    until: str | None = None,
    limit: int = DEFAULT_LIMIT,
    offset: int = 0,
) -> SearchResult:
    """Regex search of memories, newest first."""
    budget = passage_budget(call)
    return memory.grep(pattern, limit, budget, offset=offset, since=since, until=until)


def timeline(
    memory: Memory,
    call: Call,
    query: str | None = None,
    since: str | None = None,
    until: str | None = None,
    offset: int = 0,
) -> ToolReply:
    """Dated events in memory, oldest first."""
    found = memory.timeline(query, limit=_ROWS_AT_ONCE, offset=offset, since=since, until=until)
    page = ReplyBuilder(call)
    if found.skipped:
        page.note(f"Not read: {counted(len(found.skipped), 'file')}.")
    if not found.events:
        return page.reply("No events. Try wider dates, other words or no offset, or use recall.")
    shown = 0
    for event in found.events:
        dated_by = event.expression if event.source == "mentioned" else event.source
        about = [f"{event.days} ({dated_by})", event.role, f"id {event.memory_id}", event.citation]
        text = shortened(" ".join(event.text.split()), _EVENT_BYTES)
        row = one_line(f"{' · '.join(filter(None, about))} {text}")
        if not page.add(row if shown else shortened(row, page.room - 1)):
            break
        shown += 1
    if not (left := len(found.events) - shown + found.truncated):
        return page.reply()
    amount = f"{'At least ' * found.truncated}{counted(left, 'event')} left."
    return page.cut(amount, offset=offset + shown)


def _listing(found: Records, call: Call, offset: int) -> ToolReply:
    page, shown = ReplyBuilder(call), 0
    if any(len(record.text.encode()) > _PREVIEW_BYTES for record in found.memories):
        page.note(f'To read a cut one in full, recall "{ID_PREFIX}" and its id.')
    for record in found.memories:
        if not page.add(_row(record) if shown else shortened(_row(record), page.room - 1)):
            break
        shown += 1
    if (left := found.total - offset - shown) > 0:
        return page.cut(f"{left:,} more left.", offset=offset + shown)
    return page.reply("" if shown else "No memories here.")


def remember(
    memory: Memory,
    text: str,
    kind: str | None = None,
    supersedes: Annotated[list[str] | None, "Ids it edits or replaces"] = None,
    author: str | None = None,
    scope: str | None = None,
    tags: list[str] | None = None,
    pinned: bool | None = None,
) -> str:
    """Save a fact for later sessions."""
    from greplore.memory.checks import checked_names

    replaced = checked_names("id", supersedes)
    # A model edits a note by replacing it, which destroys nothing. The labels carry over.
    olds = [memory.get(each) for each in replaced]
    tags = tags or [tag for old in olds for tag in old.tags]
    scope = scope or (olds[0].scope if olds else None)
    kind = kind or next((old.kind for old in olds if old.kind in _note_kinds(memory)), "manual")
    saved = memory.remember(
        text,
        kind,
        supersedes=replaced,
        author=author,
        scope=scope,
        tags=tags,
        pinned=pinned,
    )
    lines = [f"{'Already saved' if saved.is_repeat else 'Saved'} with id {saved.id}"]
    lines[0] += f", in place of {', '.join(replaced)}" * bool(replaced)
    if saved.similar:
        lines += ["It may replace:", *map(_row, saved.similar)]
        # The next copy would take the old note's scope, and must then replace this one too.
        old, is_moved = saved.similar[0], saved.similar[0].scope and not (scope or memory.scope)
        ids = json.dumps([old.id, saved.id] if is_moved else [old.id], ensure_ascii=False)
        lines.append(f"If it does, send the same text again with their ids, as supersedes={ids}.")
    return "\n".join(lines)


def forget(memory: Memory, id: str) -> str:
    """Delete a memory for good."""
    memory.forget(id)
    return f"Forgot {id}"


def _note_kinds(memory: Memory) -> list[str]:
    return [name for name in memory.kinds if name != "conversation"]


def _row(record: Record) -> str:
    about = [f"id {record.id}", record.kind, f"{record.at:%Y-%m-%d}", "pinned" * record.pinned]
    about += [f"in {record.scope}" * bool(record.scope), " ".join(f"#{t}" for t in record.tags)]
    preview = shortened(" ".join(record.text[: 2 * _PREVIEW_BYTES].split()), _PREVIEW_BYTES)
    return one_line(f"{' · '.join(filter(None, about))} {preview}")


def _in_full(heading: str, text: str, call: Call, offset: int) -> ToolReply:
    """Here `offset` counts characters."""
    check_range("offset", offset, 0, max(len(text) - 1, 0))
    page = ReplyBuilder(call)
    page.head(one_line(heading))
    part = head_of(text[offset : offset + page.room], page.room - 1)
    page.add(part)
    if left := len(text) - offset - len(part):
        return page.cut(f"{counted(left, 'character')} left.", offset=offset + len(part))
    return page.reply()
