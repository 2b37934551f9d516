"""List a file's headings, chapters or definitions, with their lines."""

import argparse

from greplore.cli.browsing import print_listing
from greplore.cli.options import add_corpus_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("place", metavar="FILE", help="a file; or, with PATH, as search cites it")
    add_corpus_arguments(parser)


def run(args: argparse.Namespace) -> int:
    return print_listing(args, "outline", is_folder=False)
