"""The actions of `greplore memory`, and their flags."""

import argparse

from greplore.cli.model_options import add_model_arguments
from greplore.cli.options import add_case_arguments, add_json_argument
from greplore.memory.brief import DEFAULT_BRIEF_BUDGET
from greplore.memory.reading import DEFAULT_LISTED
from greplore.search.request import DEFAULT_BUDGET, DEFAULT_LIMIT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    folder_help = "the memory folder (default: $GREPLORE_MEMORY)"
    parser.add_argument("--memory", metavar="FOLDER", help=folder_help)
    parser.set_defaults(hook=False, semantic=False, embedder=None, reranker=None, retrieval=None)

    def action(
        name: str, about: str, subject: str = "", subject_help: str | None = None
    ) -> argparse.ArgumentParser:
        sub = actions.add_parser(name, help=about, description=about)
        if subject:
            sub.add_argument("subject", metavar=subject, help=subject_help)
        sub.add_argument("folder", nargs="?", metavar="FOLDER", help="in place of --memory")
        sub.add_argument("--memory", metavar="FOLDER", default=argparse.SUPPRESS, help=folder_help)
        sub.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")
        add_json_argument(sub)
        return sub

    for name, about in (
        ("add", "store a note and print its id"),
        ("remember", "store a note unless it is a repeat, and show those that it may replace"),
    ):
        add = action(name, about, "TEXT", "- reads standard input")
        add.add_argument("--kind", default="manual", help="default: manual")
        add.add_argument("--at", metavar="TIME", help="when it was learnt (default: now)")
        add.add_argument("--supersedes", action="append", metavar="ID", help="a note it replaces")
        add.add_argument(
            "--pin", action="store_true", default=None, dest="pinned", help="start briefs with it"
        )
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
    tidy.add_argument("--apply", action="store_true", help="hide the older of each exact repeat")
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
    add_case_arguments(grep)

    _add_filters(action("list", "list memories, newest first"), DEFAULT_LISTED)
    timeline = action("timeline", "list dated events, oldest first")
    timeline.add_argument("--query", help="only events on this subject")
    _add_filters(timeline, DEFAULT_LISTED)
    action("show", "print one memory in full", "ID")
    action("forget", "delete a memory, from the cache too", "ID")
    about = "take in JSON Lines of messages, agent clients' transcripts or Markdown"
    _add_labels(action("import", about, "PATH", "a file or a folder"))
    add_model_arguments(action("extract", "have a model find a memory's dated events", "ID"))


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
