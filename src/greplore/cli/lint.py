"""List the quoted spans in persona prompts that are not in the corpus. Exits 1 if any is left."""

import argparse
import os

from greplore.cli.options import (
    add_collection_argument,
    add_corpus_arguments,
    add_json_argument,
    corpus_from,
    names_a_corpus,
)
from greplore.cli.output import counted, note, print_json, printable
from greplore.cli.verify import print_quote
from greplore.verify.lint import persona_files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("personas", nargs="+", metavar="PERSONAS", help="prompt files, or folders of *.soul.md")
    parser.epilog = "The sources are --corpus, $KNOWLEDGE_BASE, or the folder of the personas."
    add("--fix", action="store_true", help='turn **"phrase"** into *phrase*, add the citation rule')
    add_collection_argument(parser, "the quotations must be in this folder")
    add_corpus_arguments(parser, positional=False)
    add_json_argument(parser)


def run(args: argparse.Namespace) -> int:
    files = persona_files(args.personas)
    if not names_a_corpus(args):
        places = map(os.path.abspath, args.personas)
        args.path = os.path.commonpath(
            p if os.path.isdir(p) else os.path.dirname(p) for p in places
        )
    report = corpus_from(args).lint(files, fix=args.fix, collection=args.collection)
    if args.json:
        print_json(report.to_dict())
        return 0 if report.clean else 1
    for finding in report.findings:
        fixed = "fixed, was " if finding.fixed else ""
        print_quote(finding.quote, f"{finding.persona}:{finding.line}: {fixed}")
    for path in report.changed:
        print(printable(f"Rewrote {path}"))
    left = sum(not finding.fixed for finding in report.findings)
    print(f"{counted(left, 'unverified span')} in {counted(len(files), 'persona')}.")
    if left and args.fix:
        note("--fix changes only emphasised spans. Reword the others, or take off their marks.")
    if report.without_rule:
        note(f"{counted(len(report.without_rule), 'persona')} without the rule that --fix adds.")
    for warning in report.warnings:
        note(warning)
    return 0 if report.clean else 1
