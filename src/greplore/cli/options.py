"""The options that name a corpus, shared by every command that opens one."""

import argparse
import os
import sys
from functools import partial
from typing import TYPE_CHECKING, Any

from greplore.cli.output import ProgressLine
from greplore.corpus import Corpus
from greplore.errors import InputError
from greplore.formats import register_extractor

if TYPE_CHECKING:
    from greplore.memory import Memory

ONE_PATH = "Give one PATH. For several, use --root NAME=PATH for each."


def add_corpus_arguments(parser: argparse.ArgumentParser, *, positional: bool = True) -> None:
    """Without `positional`, only a flag gives `args.path`."""
    if positional:
        parser.add_argument(
            "path",
            nargs="?",
            action=_OnePath,
            default=argparse.SUPPRESS,  # or an absent PATH would erase the flag's
            metavar="PATH",
            help="a folder, a file or a URL (default: $KNOWLEDGE_BASE, then the current folder)",
        )
    group = parser.add_argument_group("which files")
    group.add_argument(
        "-b", "--base", "--corpus", dest="path", action=_OnePath, help="another way to give PATH"
    )
    group.add_argument(
        "--root",
        action="append",
        metavar="NAME=PATH",
        help="one of several roots, each a collection (repeatable, in place of PATH)",
    )
    group.add_argument("--hidden", action="store_true", help="also read hidden files and folders")
    group.add_argument(
        "--no-ignore", action="store_true", help="disregard .gitignore and .greploreignore"
    )
    group.add_argument(
        "--include",
        action="append",
        default=[],
        metavar="GLOB",
        help="admit the hidden or ignored files that match (repeatable)",
    )
    group.add_argument(
        "--extractor",
        action="append",
        default=[],
        metavar=".EXT=COMMAND",
        help="read such files with a command that prints their text; {} is the file (repeatable)",
    )
    group.add_argument(
        "--encoding",
        action="append",
        default=[],
        metavar="[GLOB=]NAME",
        help="the encoding of text files that are not Unicode, in place of a guess (repeatable)",
    )
    group.add_argument(
        "--ocr", action="store_true", help="read scanned pages and pictures with Tesseract"
    )
    group.add_argument(
        "--ocr-language", metavar="LANGS", help="as --ocr, in languages such as deu+fra"
    )
    group.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")
    group.add_argument(
        "--base-url",
        metavar="URL",
        help="link each citation to URL/path, or by a template such as URL/{route}#{anchor}",
    )
    group.add_argument(
        "--refresh", type=float, metavar="SECONDS", help="how often to list a remote store again"
    )


def add_collection_argument(
    parser: argparse.ArgumentParser, about: str = "only this folder", *aliases: str
) -> None:
    about += ", by its own name or as ./PATH (repeatable)"
    parser.add_argument("-c", "--collection", *aliases, action=_OneOrMore, help=about)


class _OnePath(argparse.Action):
    """Stores PATH, and refuses a second one."""

    def __call__(self, _: object, args: argparse.Namespace, value: Any, __: object = None) -> None:
        if args.path is not None:
            raise argparse.ArgumentError(None, ONE_PATH)
        args.path = value


class _OneOrMore(argparse.Action):
    """Stores a flag's value, or a list of them if it is repeated."""

    def __call__(self, _: object, args: argparse.Namespace, value: Any, __: object = None) -> None:
        if (earlier := getattr(args, self.dest)) is not None:
            value = [earlier, value] if isinstance(earlier, str) else [*earlier, value]
        setattr(args, self.dest, value)


def add_semantic_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("embeddings")
    group.add_argument("--semantic", action="store_true", help="also rank by meaning")
    group.add_argument(
        "--embedder",
        metavar="SPEC",
        help="OWNER/MODEL, a folder, openai:NAME or ollama:NAME (default: $GREPLORE_EMBEDDER, "
        "then a small local model)",
    )
    group.add_argument("--reranker", metavar="SPEC", help="reorder the top with a cross-encoder")


def add_case_arguments(parser: argparse.ArgumentParser) -> None:
    add = partial(parser.add_argument, dest="case_sensitive", default=False)
    add("-s", "--case-sensitive", action="store_true", help="match case")
    add("-i", "--ignore-case", action="store_false", help="ignore case (the default)")


def add_cited_only_arguments(parser: argparse.ArgumentParser, *, default: bool) -> None:
    for flag, action, about in (
        ("--cited-only", "store_true", "check only what carries a citation"),
        ("--all", "store_false", "also check what has no citation"),
    ):
        about += " (the default)" * (default == (action == "store_true"))
        parser.add_argument(flag, dest="cited_only", action=action, default=default, help=about)


def add_json_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def named_roots(args: argparse.Namespace) -> dict[str, str]:
    """The path of each `--root NAME=PATH`, by its name."""
    roots = {}
    for root in args.root or ():
        name, found, path = root.partition("=")
        if not found or not path or name in roots:
            raise InputError(
                f'Cannot use --root "{root}". Write NAME=PATH, with a new name each time.'
            )
        roots[name] = path
    return roots


def names_a_corpus(args: argparse.Namespace) -> bool:
    """Whether a flag or the environment says where the files are."""
    return bool(args.path or args.root or os.environ.get("KNOWLEDGE_BASE"))


def full_path(place: str) -> str:
    """A path that holds from any folder. A remote URL already does."""
    path = place.removeprefix("file://")
    return place if "://" in path else os.path.abspath(os.path.expanduser(path))


def corpus_in_full(args: argparse.Namespace) -> list[str]:
    """The arguments that name the same corpus to a command that runs later, in another folder."""
    roots = [f"--root={name}={full_path(path)}" for name, path in named_roots(args).items()]
    return roots or [full_path(args.path or os.environ.get("KNOWLEDGE_BASE") or ".")]


def reading_from(args: argparse.Namespace) -> tuple[dict[str, str] | str | None, dict[str, str]]:
    """Register the extractors that the flags name. Gives the roots, and the encodings by glob."""
    for extractor in args.extractor:
        extension, found, command = extractor.partition("=")
        if not found:
            raise InputError(f'Cannot use --extractor "{extractor}". Write .EXT=COMMAND.')
        register_extractor(extension, command)
    roots = named_roots(args)
    if roots and args.path:
        raise InputError("Give either PATH or --root, not both.")
    encodings = (setting.rpartition("=") for setting in args.encoding)
    return roots or args.path, {glob or "*": name for glob, _, name in encodings}


def corpus_from(args: argparse.Namespace, *, progress: bool = True, models: bool = True) -> Corpus:
    """Open the corpus that the flags name.

    Args:
        args: What `add_corpus_arguments` parsed.
        progress: Show a terminal how far reading has come.
        models: Load the models that `add_semantic_arguments` asks for, if the command has them.
    """
    roots, encodings = reading_from(args)
    models = models and "semantic" in args
    return Corpus(
        roots,
        no_cache=args.no_cache,
        hidden=args.hidden,
        no_ignore=args.no_ignore,
        include=args.include,
        ocr=args.ocr_language or args.ocr,
        encoding=encodings,
        base_url=args.base_url,
        refresh=args.refresh,
        progress=ProgressLine("Reading") if progress and sys.stderr.isatty() else None,
        semantic=models and args.semantic,
        embedder=args.embedder if models else None,
        reranker=args.reranker if models else None,
    )


def add_memory_pins(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--memory-scope", metavar="NAME", help="confine the memory to this scope")
    parser.add_argument("--memory-author", metavar="NAME", help="the author of all that is stored")


def memory_from(args: argparse.Namespace) -> "Memory | None":
    """The folder of --memory, read with the same models and cache as the corpus."""
    if not args.memory:
        if args.memory_scope or args.memory_author:
            raise InputError("--memory-scope and --memory-author need --memory FOLDER.")
        return None
    from greplore.memory import Memory

    return Memory(
        args.memory,
        cache=not args.no_cache,
        semantic=args.semantic,
        embedder=args.embedder,
        reranker=args.reranker,
        scope=args.memory_scope,
        author=args.memory_author,
    )
