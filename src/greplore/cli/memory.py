"""Keep an agent's notes and conversations as Markdown files, and recall them."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import TypedDict

from greplore.cli.memory_hooks import run_hook
from greplore.cli.memory_options import add_arguments as add_arguments
from greplore.cli.model_options import model_from
from greplore.cli.output import (
    ProgressLine,
    counted,
    details,
    note,
    print_explanation,
    print_json,
    printable,
    styled,
)
from greplore.errors import InputError, NotFoundError
from greplore.memory import Event, Memory, MemoryPassage, Record
from greplore.memory.record import Labels
from greplore.memory.results import Recalled, Timeline, record_as_dict
from greplore.sources.store import Skip
from greplore.text.decode import decode

_PREVIEW_CHARS = 100
_MAX_NAMED_SKIPS = 10


class _Selection(TypedDict):
    """The filters, and the offset, that every reading takes."""

    kind: list[str] | None
    tags: list[str] | None
    author: str | None
    scope: str | None
    since: str | None
    until: str | None
    history: bool
    offset: int


def run(args: argparse.Namespace) -> int:
    if args.action == "capture" or args.hook:
        return run_hook(args, lambda: _memory_from(args, creates=True))
    creates = args.action in ("add", "remember", "import")
    return _ACTIONS[args.action](_memory_from(args, creates=creates), args)


def _memory_from(args: argparse.Namespace, *, creates: bool) -> Memory:
    if args.folder and args.memory:
        raise InputError("Give either FOLDER or --memory, not both.")
    if not (folder := args.folder or args.memory or os.environ.get("GREPLORE_MEMORY")):
        raise InputError("Name the memory folder with --memory FOLDER, or set GREPLORE_MEMORY.")
    if not creates and not os.path.isdir(os.path.expanduser(folder)):
        raise NotFoundError(f'No memory folder "{folder}". Check the name, or add a memory to it.')
    return Memory(
        folder,
        semantic=args.semantic or args.retrieval in ("vector", "fused"),
        embedder=args.embedder,
        reranker=args.reranker,
        cache=not args.no_cache,
        progress=ProgressLine("Reading") if sys.stderr.isatty() else None,
    )


def _selection(args: argparse.Namespace) -> _Selection:
    return _Selection(
        kind=args.kind,
        tags=args.tags,
        author=args.author,
        scope=args.scope,
        since=args.since,
        until=args.until,
        history=args.history,
        offset=args.offset,
    )


def _labels(args: argparse.Namespace) -> Labels:
    return Labels(author=args.author, scope=args.scope, tags=tuple(args.tags or ()))


def _text(given: str) -> str:
    return decode(sys.stdin.buffer.read()) if given == "-" else given


def _add(memory: Memory, args: argparse.Namespace) -> int:
    memory_id = memory.add(
        _text(args.subject),
        args.kind,
        args.at,
        args.supersedes,
        pinned=args.pinned,
        **_labels(args),
    )
    _report(args, {"id": memory_id}, [memory_id])
    return 0


def _remember(memory: Memory, args: argparse.Namespace) -> int:
    saved = memory.remember(
        _text(args.subject),
        args.kind,
        args.at,
        args.supersedes,
        pinned=args.pinned,
        **_labels(args),
    )
    _report(args, saved.to_dict(), [saved.id])
    if saved.is_repeat and not args.json:
        note("It was known already.")
    if saved.similar and not args.json:
        for each in saved.similar:
            note(f"It may replace: {_record_line(each)}")
        note(f"If so: greplore memory edit {saved.id} --supersedes ID")
    return 0


def _edit(memory: Memory, args: argparse.Namespace) -> int:
    if {args.text, args.kind, args.at, args.pinned} == {None} and not (
        args.tags or args.supersedes
    ):
        raise InputError("Say what to change, such as --text, --pin or --supersedes.")
    record = memory.edit(
        args.subject,
        args.text and _text(args.text),
        kind=args.kind,
        at=args.at,
        supersedes=args.supersedes,
        tags=args.tags,
        pinned=args.pinned,
    )
    _report(args, record_as_dict(record), [_record_line(record)])
    return 0


def _brief(memory: Memory, args: argparse.Namespace) -> int:
    found = memory.brief(args.budget, **_labels(args))
    _report(args, found.to_dict(), [found.text.rstrip()] if found.text else [])
    for warning in () if args.json else found.warnings:
        note(warning)
    return 0


def _tidy(memory: Memory, args: argparse.Namespace) -> int:
    pairs = memory.tidy(args.apply, scope=args.scope)
    lines = [
        f"{pair.relation}{', now superseded' * pair.applied}\n"
        f"  older: {_record_line(pair.older)}\n  newer: {_record_line(pair.newer)}"
        for pair in pairs
    ]
    _report(args, {"pairs": [pair.to_dict() for pair in pairs]}, lines or ["Nothing to tidy."])
    if not args.json and not all(pair.applied for pair in pairs):
        note("To hide an older note: greplore memory edit NEWER --supersedes OLDER.")
    return 0


def _recall(memory: Memory, args: argparse.Namespace) -> int:
    result = memory.recall(
        args.subject,
        args.limit,
        args.budget,
        args.now,
        retrieval=args.retrieval,
        floor=not args.no_floor,
        explain=args.explain,
        **_selection(args),
    )
    return _report_passages(args, result)


def _grep(memory: Memory, args: argparse.Namespace) -> int:
    result = memory.grep(
        args.subject,
        args.limit,
        args.budget,
        case_sensitive=args.case_sensitive,
        **_selection(args),
    )
    return _report_passages(args, result)


def _list(memory: Memory, args: argparse.Namespace) -> int:
    found = memory.list(limit=args.limit, **_selection(args))
    lines = [_record_line(each) for each in found.memories]
    _report(args, found.to_dict(), lines, found.skipped)
    if found.truncated and not args.json:
        note(f"{len(lines)} of {found.total:,}. For more, add --offset {args.offset + len(lines)}.")
    return 0 if lines else 1


def _timeline(memory: Memory, args: argparse.Namespace) -> int:
    found = memory.timeline(args.query, limit=args.limit, **_selection(args))
    _report(args, found.to_dict(), [_event_line(each) for each in found.events], found.skipped)
    if found.truncated and not args.json:
        note(f"For more, add --offset {args.offset + len(found.events)}.")
    return 0 if found.events else 1


def _show(memory: Memory, args: argparse.Namespace) -> int:
    record = memory.get(args.subject)
    heading = f"{record.id} · {record.kind} · {record.at:%Y-%m-%d %H:%M}"
    _report(args, record_as_dict(record), [heading, record.text])
    return 0


def _forget(memory: Memory, args: argparse.Namespace) -> int:
    memory.forget(args.subject)
    _report(args, {"forgotten": args.subject}, [f"Forgot {args.subject}."])
    return 0


def _import(memory: Memory, args: argparse.Namespace) -> int:
    done = memory.import_path(args.subject, **_labels(args))
    summary = f"Imported {counted(len(done.ids), 'memory', 'memories')}."
    _report(args, done.to_dict(), [summary, *done.notices], done.skipped)
    return 0 if done.ids else 2


def _extract(memory: Memory, args: argparse.Namespace) -> int:
    events = memory.extract_events(args.subject, model_from(args))
    _report(args, Timeline(events, False, []).to_dict(), [_event_line(each) for each in events])
    return 0


def _report(
    args: argparse.Namespace, facts: object, lines: Sequence[str], skipped: Sequence[Skip] = ()
) -> None:
    if args.json:
        print_json(facts)
        return
    for line in lines:
        print(printable(line))
    for skip in skipped[:_MAX_NAMED_SKIPS]:
        note(f"{skip.path}: {skip.reason}")
    if len(skipped) > _MAX_NAMED_SKIPS:
        note(f"And {len(skipped) - _MAX_NAMED_SKIPS} more, which --json lists.")


def _report_passages(args: argparse.Namespace, result: Recalled) -> int:
    if args.json:
        print_json(result.to_dict())
        return 0 if result.passages else 1
    for passage in result.passages:
        _print_passage(passage)
    summary = f"{counted(len(result.passages), 'passage')} from "
    summary += counted(result.files_searched, "memory", "memories")
    more = f" For more, add --offset {result.next_offset}." if result.next_offset else ""
    note(f"{summary}.{more}")
    if result.missing_terms:
        note(f"Found nowhere: {', '.join(result.missing_terms)}")
    for line in (*result.suggestions, *(f"Incomplete: {each}" for each in result.warnings)):
        note(line)
    _report(args, None, [], result.skipped)
    return 0 if result.passages else 1


def _print_passage(passage: MemoryPassage) -> None:
    about = [
        passage.memory_id if passage.path != f"{passage.memory_id}.md" else None,
        passage.kind,
        f"{passage.at:%Y-%m-%d %H:%M}",
        passage.role,
        passage.author and f"by {passage.author}",
        passage.scope and f"in {passage.scope}",
        " ".join(f"#{tag}" for tag in passage.tags),
        passage.newer and f"older than {passage.newer}",
        f"newer than {', '.join(passage.older)}" if passage.older else None,
        "superseded" if passage.superseded else None,
        "in part" if passage.partial else None,
    ]
    print(styled(passage.citation, "magenta"), styled(details(*about), "bold"))
    print(printable(passage.text))
    if passage.events:
        print(styled(f"dates: {'; '.join(passage.events)}", "dim"))
    if passage.explanation:
        print_explanation(passage.score, passage.explanation)
    print()


def _event_line(event: Event) -> str:
    mark = " (generated)" if event.source == "generated" else ""
    return f"{event.days}  {' '.join(event.text.split())}{mark}  {event.citation}"


def _record_line(record: Record) -> str:
    kind = record.kind + " (pinned)" * record.pinned
    return f"{record.id}  {record.at:%Y-%m-%d}  {kind}  {_preview(record.text)}"


def _preview(text: str) -> str:
    line = " ".join(text[: 2 * _PREVIEW_CHARS].split())
    return line if len(line) <= _PREVIEW_CHARS else f"{line[:_PREVIEW_CHARS]}…"


_ACTIONS = {
    "add": _add,
    "remember": _remember,
    "edit": _edit,
    "brief": _brief,
    "tidy": _tidy,
    "recall": _recall,
    "grep": _grep,
    "list": _list,
    "timeline": _timeline,
    "show": _show,
    "forget": _forget,
    "import": _import,
    "extract": _extract,
}
