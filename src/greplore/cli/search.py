"""Find ranked, cited passages. Exits 0 if any is found, 1 if none, and 2 on an error."""

import argparse
import re

from greplore.backend import summarise_skips
from greplore.cli.options import (
    ONE_PATH,
    add_case_arguments,
    add_collection_argument,
    add_corpus_arguments,
    add_json_argument,
    add_semantic_arguments,
    corpus_from,
)
from greplore.cli.output import (
    counted,
    details,
    marked,
    note,
    print_explanation,
    print_json,
    styled,
    uses_colour,
)
from greplore.errors import InputError
from greplore.search.request import (
    DEFAULT_BUDGET,
    DEFAULT_LIMIT,
    DEFAULT_SIMILARITY,
    MAX_LIMIT,
    MODES,
    Request,
)
from greplore.search.result import Passage, SearchResult

# Flags that are arguments of `Corpus.search`. The first also decide what is highlighted.
_MATCHING = ("mode", "case_sensitive", "similarity")
_PASSED_ON = (
    *("collection", "glob", "since", "until", "where", "budget", "offset", "context"),
    *("files_with_matches", "timeout", "retrieval", "explain"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("query", nargs="?", metavar="QUERY", help='a question, keywords or a "quoted phrase"')
    add_corpus_arguments(parser)
    add("-e", dest="queries", action="append", metavar="QUERY", help="a query that starts with -")
    add("-k", "--keywords", action="append", metavar="A,B", help="find any of these phrases")
    add("--mode", choices=MODES, default="auto", help="how to match (default: auto)")
    add_collection_argument(parser)
    add("-g", "--glob", action="append", help="only files that match; ! leaves out (repeatable)")
    add("--since", metavar="DATE", help="only files from this date on: 2026-03-01, or 7d ago")
    add("--until", metavar="DATE", help="only files up to this date")
    add("--where", action="append", metavar="FIELD=VALUE", help="front matter, also >= < != ...")
    add("--limit", type=int, help=f"the most passages (default: {DEFAULT_LIMIT})")
    add("--budget", type=int, default=DEFAULT_BUDGET, help="the most bytes (default: %(default)s)")
    add("--offset", type=int, default=0, help="pass over this many passages first")
    add("-C", "--context", type=int, metavar="LINES", help="lines of context, not paragraphs")
    add_case_arguments(parser)
    add("--similarity", type=float, default=DEFAULT_SIMILARITY, help="for fuzzy mode, up to 1")
    add("-l", "--files-with-matches", action="store_true", help="list files with their counts")
    add("--explain", action="store_true", help="show the parts of each score")
    add("--timeout", type=float, metavar="SECONDS", help="then return what has been found")
    add(
        "--retrieval",
        "--retriever",
        choices=("lexical", "vector", "fused"),
        help="what ranks (default: fused with --semantic, otherwise lexical)",
    )
    add_semantic_arguments(parser)
    add_json_argument(parser)


def run(args: argparse.Namespace) -> int:
    query = _take_query(args)
    default_limit = MAX_LIMIT if args.files_with_matches else DEFAULT_LIMIT
    matching = {name: getattr(args, name) for name in _MATCHING}
    options = {name: getattr(args, name) for name in _PASSED_ON}
    args.semantic |= args.retrieval in ("vector", "fused")
    limit = default_limit if args.limit is None else args.limit
    result = corpus_from(args).search(query, limit=limit, **matching, **options)
    if args.json:
        print_json(result.to_dict())
    else:
        print_result(result, Request(query=query, **matching))
    return 0 if result.passages or result.files else 1


def _take_query(args: argparse.Namespace) -> str | list[str]:
    """With -e or -k, the first positional argument is the path."""
    query: str | list[str] | None = args.query
    paths = [args.path]
    if args.queries or args.keywords is not None:
        paths.append(args.query)
        keywords = [] if args.keywords is None else re.split("[,，]", ",".join(args.keywords))
        query = [*(args.queries or ()), *(keyword.strip() for keyword in keywords)]
        if args.keywords is None and len(query) == 1:
            [query] = query
    if query is None:
        raise InputError('Give a query, as in: greplore search "what to find" FOLDER')
    given = [path for path in paths if path is not None]
    if len(given) > 1:
        raise InputError(ONE_PATH)
    args.path = given[0] if given else None
    return query


def print_result(result: SearchResult, request: Request) -> None:
    highlight = None
    if uses_colour():
        from greplore.search.highlight import highlighter

        highlight = highlighter(request, result)
    for file in result.files:
        print(f"{styled(file.path, 'magenta')}:{file.count}")
    for passage in result.passages:
        print(heading_of(passage))
        print(marked(passage.text, highlight(passage.text) if highlight else (), "bold", "red"))
        if passage.explanation:
            print_explanation(passage.score, passage.explanation)
        print()
    print_notes(result)


def heading_of(passage: Passage) -> str:
    about = [passage.page and f"page {passage.page}", passage.section, passage.url]
    if passage.origin == "companion":
        stale = "; stale: its source has changed since" if passage.stale else ""
        about.append(f"(generated, not a source{stale})")
    if passage.ocr:
        about.append("(from OCR)")
    if passage.via:
        about.append(f"via {passage.via}")
    return f"{styled(passage.citation, 'magenta')} {styled(details(*about), 'bold')}".rstrip()


def print_notes(result: SearchResult) -> None:
    shown = (
        counted(len(result.files), "file")
        if result.files
        else counted(len(result.passages), "passage")
    )
    summary = f"{shown} from {counted(result.files_searched, 'file')} searched"
    if result.total_matches is not None:
        summary += f", {counted(result.total_matches, 'match', 'matches')} in all"
    if result.next_offset is not None:
        summary += f". For more, add --offset {result.next_offset}"
    elif result.truncated:
        summary += ". The last was cut to fit --budget"
    note(f"{summary}.")
    if result.missing_terms:
        note(f"Found nowhere: {', '.join(result.missing_terms)}")
    for word, others in result.expansions.items():
        note(f"For {word}, also searched: {', '.join(others)}")
    for suggestion in result.suggestions:
        note(suggestion)
    if result.skipped:
        note(f"Skipped {summarise_skips(result.skipped)}. --json lists them.")
    for warning in result.warnings:
        note(f"{'Note' if result.complete else 'Incomplete'}: {warning}")
