"""Keep an agent's notes and conversations as Markdown files, and recall them."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import Any

from greplore.cli.memory_hooks import run_hook
from greplore.cli.model_options import add_model_arguments, model_from
from greplore.cli.options import add_json_argument
from greplore.cli.output import (
    ProgressLine,
    counted,
    note,
    print_explanation,
    print_json,
    printable,
    styled,
)
from greplore.errors import InputError, NotFoundError
from greplore.memory import Event, Memory, MemoryPassage, Record
from greplore.memory.brief import DEFAULT_BRIEF_BUDGET
from greplore.memory.memory import DEFAULT_LISTED
from greplore.memory.results import Recalled, Timeline, record_as_dict
from greplore.search.request import DEFAULT_BUDGET, DEFAULT_LIMIT
from greplore.sources.store import Skip
from greplore.text.decode import decode

_PREVIEW_CHARS = 100
_MAX_NAMED_SKIPS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    folder_help = "the memory folder (default: $GREPLORE_MEMORY)"
    parser.add_argument("--memory", metavar="FOLDER", help=folder_help)

    def action(name: str, about: str, subject: str = "", **how: Any) -> argparse.ArgumentParser:
        sub = actions.add_parser(name, help=about, description=about)
        if subject:
            sub.add_argument("subject", metavar=subject, **how)
        sub.add_argument("folder", nargs="?", metavar="FOLDER", help="in place of --memory")
        sub.add_argument("--memory", metavar="FOLDER", default=argparse.SUPPRESS, help=folder_help)
        sub.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")
        add_json_argument(sub)
        return sub

    for name, about in (
        ("add", "store a note and print its id"),
        ("remember", "store a note unless it is a repeat, and show those that it may replace"),
    ):
        add = action(name, about, "TEXT", help="- reads standard input")
        add.add_argument("--kind", default="manual", help="default: manual")
        add.add_argument("--at", metavar="TIME", help="when it was learnt (default: now)")
        add.add_argument("--supersedes", action="append", metavar="ID", help="a note it replaces")
        add.add_argument("--pin", action="store_true", dest="pinned", help="start briefs with it")
        _add_labels(add)

    edit = action("edit", "change a note in place", "ID")
    edit.add_argument("--text", help="the new wording; - reads standard input")
    edit.add_argument("--kind", help="the new kind")
    edit.add_argument("--at", metavar="TIME", help="the new time")
    edit.add_argument("--supersedes", action="append", metavar="ID", help="a note it replaces")
    edit.add_argument("--tag", action="append", dest="tags", metavar="TAG", help="all its tags")
    edit.add_argument(
        "--pin", action=argparse.BooleanOptionalAction, dest="pinned", help="start briefs with it"
    )

    brief = action("brief", "print what an agent should know before it starts")
    brief.add_argument("--budget", type=int, default=DEFAULT_BRIEF_BUDGET, help="bytes in all")
    brief.add_argument("--hook", action="store_true", help="reply as a client's SessionStart hook")
    _add_labels(brief)
    _add_labels(action("capture", "as a client's end-of-turn hook, store what was said"))
    tidy = action("tidy", "list likely repeats and contradictions")
    tidy.add_argument("--apply", choices=("repeats", "all"), help="supersede the older of each")
    tidy.add_argument("--scope", "--memory-scope", help="only this project or team")

    recall = action("recall", "find the notes and turns that answer a query", "QUERY")
    _add_filters(recall, None, budget=True)
    recall.add_argument("--now", metavar="TIME", help="the time of the question (default: now)")
    recall.add_argument("--explain", action="store_true", help="show the parts of each score")
    recall.add_argument("--no-floor", action="store_true", help="also show weak matches")
    recall.add_argument("--semantic", action="store_true", help="fuse with embeddings")
    recall.add_argument("--embedder", metavar="SPEC", help="the model; implies --semantic")
    recall.add_argument("--retrieval", "--retriever", choices=("lexical", "vector", "fused"))
    recall.add_argument("--reranker", metavar="SPEC", help="a cross-encoder to reorder the best")

    grep = action("grep", "find notes, turns and events by a regex", "REGEX")
    _add_filters(grep, DEFAULT_LIMIT, budget=True)
    grep.add_argument("-s", "--case-sensitive", action="store_true", help="match case")

    _add_filters(action("list", "list memories, newest first"), DEFAULT_LISTED)
    timeline = action("timeline", "list dated events, oldest first")
    timeline.add_argument("--query", help="only events on this subject")
    _add_filters(timeline, DEFAULT_LISTED)
    action("show", "print one memory in full", "ID")
    action("forget", "delete a memory, from the cache too", "ID")
    about = "take in JSON Lines of messages, agent clients' transcripts or Markdown"
    _add_labels(action("import", about, "PATH", help="a file or a folder"))
    add_model_arguments(action("extract", "have a model find a memory's dated events", "ID"))


def run(args: argparse.Namespace) -> int:
    if args.action == "capture" or getattr(args, "hook", False):
        return run_hook(args, lambda: _memory_from(args, creates=True))
    creates = args.action in ("add", "remember", "import")
    return _ACTIONS[args.action](_memory_from(args, creates=creates), args)


def _add_labels(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--author", "--memory-author", help="who wrote it")
    parser.add_argument("--scope", "--memory-scope", help="the project or team that it belongs to")
    parser.add_argument("--tag", action="append", dest="tags", metavar="TAG", help="repeatable")


def _add_filters(
    parser: argparse.ArgumentParser, limit: int | None, *, budget: bool = False
) -> None:
    parser.add_argument("--kind", action="append", help="only this kind (repeatable)")
    _add_labels(parser)
    parser.add_argument("--since", metavar="TIME", help="such as 2026-03-01, 2026-03 or 7d")
    parser.add_argument("--until", metavar="TIME", help="inclusive")
    parser.add_argument("--history", action="store_true", help="also what has been superseded")
    parser.add_argument(
        "--limit", type=int, default=limit, help=f"default: {limit or 'all that fit'}"
    )
    parser.add_argument("--offset", type=int, default=0, help="pass over this many")
    if budget:
        parser.add_argument("--budget", type=int, default=DEFAULT_BUDGET, help="bytes of text")


def _memory_from(args: argparse.Namespace, *, creates: bool) -> Memory:
    if args.folder and args.memory:
        raise InputError("Give either FOLDER or --memory, not both.")
    if not (folder := args.folder or args.memory or os.environ.get("GREPLORE_MEMORY")):
        raise InputError("Name the memory folder with --memory FOLDER, or set GREPLORE_MEMORY.")
    if not creates and not os.path.isdir(os.path.expanduser(folder)):
        raise NotFoundError(f'No memory folder "{folder}". Check the name, or add a memory to it.')
    options = _taken(args, "semantic", "embedder", "reranker")
    if getattr(args, "retrieval", None) in ("vector", "fused"):
        options["semantic"] = True
    progress = ProgressLine("Reading") if sys.stderr.isatty() else None
    return Memory(folder, cache=not args.no_cache, progress=progress, **options)


def _taken(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names if hasattr(args, name)}


def _selection(args: argparse.Namespace) -> dict[str, Any]:
    filters = ("kind", "author", "scope", "tags", "since", "until", "history")
    return _taken(args, *filters, "limit", "offset", "budget")


def _text(given: str) -> str:
    return decode(sys.stdin.buffer.read()) if given == "-" else given


def _note_options(args: argparse.Namespace) -> dict[str, Any]:
    return _taken(args, "kind", "at", "supersedes", "author", "scope", "tags", "pinned")


def _add(memory: Memory, args: argparse.Namespace) -> int:
    memory_id = memory.add(_text(args.subject), **_note_options(args))
    _report(args, {"id": memory_id}, [memory_id])
    return 0


def _remember(memory: Memory, args: argparse.Namespace) -> int:
    saved = memory.remember(_text(args.subject), **_note_options(args))
    _report(args, saved.to_dict(), [saved.id])
    if saved.is_repeat and not args.json:
        note("It was known already.")
    if saved.similar and not args.json:
        for each in saved.similar:
            note(f"It may replace: {_record_line(each)}")
        note(f"If so: greplore memory edit {saved.id} --supersedes ID")
    return 0


def _edit(memory: Memory, args: argparse.Namespace) -> int:
    options = _note_options(args)
    if args.text is None and all(value is None for value in options.values()):
        raise InputError("Say what to change, such as --text, --pin or --supersedes.")
    record = memory.edit(args.subject, args.text and _text(args.text), **options)
    _report(args, record_as_dict(record), [_record_line(record)])
    return 0


def _brief(memory: Memory, args: argparse.Namespace) -> int:
    found = memory.brief(**_taken(args, "budget", "author", "scope", "tags"))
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
        note("To hide an older note: greplore memory edit NEWER --supersedes OLDER, or --apply.")
    return 0


def _recall(memory: Memory, args: argparse.Namespace) -> int:
    options = _selection(args) | _taken(args, "now", "retrieval", "explain")
    return _report_passages(args, memory.recall(args.subject, floor=not args.no_floor, **options))


def _grep(memory: Memory, args: argparse.Namespace) -> int:
    result = memory.grep(args.subject, case_sensitive=args.case_sensitive, **_selection(args))
    return _report_passages(args, result)


def _list(memory: Memory, args: argparse.Namespace) -> int:
    found = memory.list(**_selection(args))
    lines = [_record_line(each) for each in found.memories]
    _report(args, found.to_dict(), lines, found.skipped)
    if found.truncated and not args.json:
        note(f"{len(lines)} of {found.total:,}. For more, add --offset {args.offset + len(lines)}.")
    return 0 if lines else 1


def _timeline(memory: Memory, args: argparse.Namespace) -> int:
    found = memory.timeline(args.query, **_selection(args))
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
    done = memory.import_path(args.subject, **_taken(args, "author", "scope", "tags"))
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
    print(styled(passage.citation, "magenta"), styled(" · ".join(filter(None, about)), "bold"))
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
