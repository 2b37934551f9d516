"""List a folder as an agent sees it: what search reads, and a count of what it leaves out."""

import argparse

from greplore.cli.browsing import print_listing
from greplore.cli.options import add_corpus_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about = "a folder or a URL; or, with PATH, a folder inside that"
    parser.add_argument("place", nargs="?", default=".", metavar="FOLDER", help=about)
    add_corpus_arguments(parser)


def run(args: argparse.Namespace) -> int:
    return print_listing(args, "list_directory", is_folder=True)
