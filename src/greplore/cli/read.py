"""Print a file's lines as citations count them, whatever its format."""

import argparse
import os
import re
from dataclasses import asdict

from greplore.cli.options import add_corpus_arguments, add_json_argument, corpus_from
from greplore.cli.output import details, note, print_json, printable
from greplore.search.result import cite, name_pages
from greplore.text.lines import split_lines

_CITATION = re.compile(r"(.+):(\d{1,12})(?:([-–])(\d{1,12})?)?", re.DOTALL)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("citation", metavar="FILE[:START-END]", help="as search cites it: a.pdf:12 or a.pdf:12-14")
    add_corpus_arguments(parser)
    add("-n", "--line-numbers", action="store_true", help="put its number before each line")
    add("--section", metavar="NAME", help="a whole section or definition: Install, Session.send")
    add("--markup", action="store_true", help="show HTML and JSON as they are written")
    add_json_argument(parser)


def run(args: argparse.Namespace) -> int:
    path, start, end = _parse(args.citation)
    if not args.path and not args.root and _stands_alone(path):
        args.path, path = path, os.path.basename(path.partition("::")[0])
    lines = corpus_from(args).read(
        path, start_line=start, end_line=end, markup=args.markup, section=args.section
    )
    if args.json:
        print_json(asdict(lines))
        return 0
    for number, line in enumerate(split_lines(lines.text), lines.start_line):
        print(f"{number}:{printable(line)}" if args.line_numbers else printable(line))
    about = [name_pages(lines.page, lines.end_page), lines.section, lines.url]
    about.append("(from OCR)" if lines.ocr else None)
    where = cite(lines.path, lines.start_line, lines.end_line) if lines.total_lines else "Empty."
    note(f"{where} {details(*about)}".rstrip())
    return 0


def _parse(citation: str) -> tuple[str, int, int | None]:
    is_bracketed = citation.startswith("[") and citation.endswith("]")
    found = _CITATION.fullmatch(citation[1:-1] if is_bracketed else citation)
    if not found:
        return citation, 1, None
    path, start, dash, end = found.groups()
    return path, int(start), int(end or start) if end or not dash else None


def _stands_alone(path: str) -> bool:
    """Such a file is opened by itself, which spares reading the whole current folder."""
    is_here = os.path.isfile(path) and not os.environ.get("KNOWLEDGE_BASE")
    return "://" in path or os.path.isabs(path) or is_here
