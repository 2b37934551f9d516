"""Check an answer against the sources. Exits 0 if it is verified, 1 if not."""

import argparse
import os
import sys

from greplore.cli.options import (
    add_cited_only_arguments,
    add_collection_argument,
    add_corpus_arguments,
    add_json_argument,
    corpus_from,
)
from greplore.cli.output import details, marked, note, print_json, styled, uses_colour
from greplore.corpus import Corpus
from greplore.errors import InputError, NotFoundError
from greplore.text.binary import is_binary
from greplore.text.decode import decode
from greplore.text.lines import count_line_ends
from greplore.verify.quotations import MAX_ANSWER_BYTES, find_citations
from greplore.verify.result import Claim, Quote, Verification

# A longer list of differing words says less than the two wordings do.
_MAX_DIFFERENCE = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] ANSWER_FILE... [PATH]"
    add = parser.add_argument
    add(
        "answers",
        nargs="+",
        metavar="ANSWER_FILE",
        help="text files, or - to read input; then PATH, unless --corpus gives it",
    )
    add_corpus_arguments(parser, positional=False)
    add_collection_argument(parser, "the quotations must be in this folder")
    add_cited_only_arguments(parser, default=False)
    add("--strict", action="store_true", help="also count citations, cited code and figures")
    add("--fix", action="store_true", help="print the answer mended; its file is not changed")
    add(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help="then leave the rest of an answer unchecked",
    )
    add_json_argument(parser)


def run(args: argparse.Namespace) -> int:
    names = list(args.answers)
    # The last of several names is the corpus, unless an option gives it.
    is_given = args.path or args.root
    if len(names) > 1 and not is_given:
        args.path = names.pop()
    if len(names) > 1 and not is_given and os.path.isfile(args.path):
        raise InputError(
            f'Is "{args.path}" an answer or the source? Name the sources with --corpus.'
        )
    if args.fix and len(names) > 1 and not args.json:
        raise InputError("--fix prints one answer. Name one file, or add --json.")
    answers = {name: _read_answer(name) for name in dict.fromkeys(names)}
    corpus = corpus_from(args)
    reports, is_verified = [], True
    for name, answer in answers.items():
        result = _verify(corpus, args, answer, name, names, fix=args.fix)
        reports.append({"file": name, **result.to_dict()})
        if result.fixed is not None:
            if not args.json:
                sys.stdout.buffer.write(result.fixed.encode("utf-8", "replace"))
            result = _verify(corpus, args, result.fixed, name, names, fix=False)
        is_verified &= result.verified
        if args.fix and not args.json:
            _note_unmended(result)
        elif not args.json:
            _print_result(result, answer, name if len(names) > 1 else None, args.cited_only)
    if args.json:
        print_json({"files": reports, "verified": is_verified} if len(names) > 1 else reports[0])
    return 0 if is_verified else 1


def _verify(
    corpus: Corpus, args: argparse.Namespace, answer: str, name: str, names: list[str], *, fix: bool
) -> Verification:
    # Two answers with one false quotation must not vouch for each other, but one may cite another.
    cited = {os.path.basename(each.path) for each in find_citations(answer)} if names[1:] else ()
    exclude = [n for n in names if n != "-" and (n == name or os.path.basename(n) not in cited)]
    return corpus.verify(
        answer,
        collection=args.collection,
        cited_only=args.cited_only,
        exclude=exclude,
        strict=args.strict,
        fix=fix,
        timeout=args.timeout,
    )


def _print_result(result: Verification, answer: str, name: str | None, cited_only: bool) -> None:
    """With the `name` of one of several files, only failures are shown, each with its line."""

    def place(span: tuple[int, int]) -> str:
        return f"{name}:{1 + count_line_ends(answer, 0, span[0])}: " if name else ""

    for quote in result.failed if name else result.quotes:
        print_quote(quote, place(quote.span))
    for claim in result.claims:
        if not claim.verified or (result.strict and not name and claim.kind != "citation"):
            print_claim(claim, place(claim.span), counts=result.strict)
    summary = result.summary
    if cited_only and not (result.quotes or result.strict):
        summary = "The answer holds no quotations with a citation."
    print(styled(f"{name}: {summary}" if name else summary))
    if result.failed_claims and not result.strict:
        note("Citations, code and figures count only with --strict.")
    for warning in result.warnings:
        note(warning)


def _note_unmended(result: Verification) -> None:
    failures: list[Quote | Claim] = [*result.failed, *result.failed_claims]
    for message in (*(each.describe() for each in failures), *result.warnings, result.summary):
        note(message)


def print_claim(claim: Claim, prefix: str = "", *, counts: bool = True) -> None:
    """A failure that does not count towards the exit status is yellow."""
    verdict, _, rest = claim.describe().partition(":")
    colour = "green" if claim.verified else "red" if counts else "yellow"
    print(f"{styled(prefix)}{styled(verdict, 'bold', colour)}:{styled(rest)}")


def _read_answer(name: str) -> str:
    shown = "The input" if name == "-" else f'"{name}"'
    try:
        with open(sys.stdin.fileno() if name == "-" else name, "rb", closefd=name != "-") as file:
            data = file.read(MAX_ANSWER_BYTES + 1)
    except OSError as error:
        raise NotFoundError(
            f"{shown} cannot be read: {error.strerror}. Give the answer's file, or - for input."
        ) from error
    if len(data) > MAX_ANSWER_BYTES:
        raise InputError(f"{shown} is over {MAX_ANSWER_BYTES:,} bytes. Check it in parts.")
    if is_binary(data):
        raise InputError(f"{shown} is not text. Save the answer as plain text or Markdown.")
    return decode(data)


def print_quote(quote: Quote, prefix: str = "") -> None:
    """Without colour, the differing words get a line of their own."""
    ours, theirs = quote.differences() if quote.status == "near" else ([], [])
    colour = "green" if quote.verified else "red"
    words = marked(quote.text.replace("\n", " "), ours, "bold", "red")
    print(f'{styled(prefix)}{styled(quote.status, "bold", colour)}: "{words}"')
    if quote.reason:
        print(f"  {styled(quote.reason)}")
    if quote.status == "near" and quote.closest:
        print(f'  source: "{marked(quote.closest, theirs, "bold", "green")}"')
        size = sum(end - start for start, end in ours + theirs)
        if 0 < size <= _MAX_DIFFERENCE and not uses_colour():
            changes = [f"[-{quote.text[start:end]}-]" for start, end in ours]
            changes += [f"{{+{quote.closest[start:end]}+}}" for start, end in theirs]
            print(f"  differs: {styled(' '.join(' '.join(changes).split()))}")
    for remark in quote.notes:
        print(f"  {styled(remark, 'yellow')}")
    if quote.citation:
        about = details(quote.page and f"page {quote.page}", quote.section, quote.url)
        print(f"  {styled(quote.citation, 'magenta')} {styled(about, 'bold')}".rstrip())
