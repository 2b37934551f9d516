"""The options that name a corpus, shared by every command that opens one."""

import argparse
import sys
from typing import TYPE_CHECKING, Any

from greplore.cli.output import ProgressLine
from greplore.corpus import Corpus
from greplore.errors import InputError
from greplore.formats import register_extractor

if TYPE_CHECKING:
    from greplore.memory import Memory


def add_corpus_arguments(parser: argparse.ArgumentParser, *, positional: bool = True) -> None:
    """Without `positional`, the command adds its own argument named `path`."""
    if positional:
        parser.add_argument(
            "path",
            nargs="?",
            metavar="PATH",
            help="a folder, a file or a URL (default: $KNOWLEDGE_BASE, then the current folder)",
        )
    group = parser.add_argument_group("which files")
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
    parser: argparse.ArgumentParser, about: str = "only this folder"
) -> None:
    about += ", by its own name or as ./PATH (repeatable)"
    parser.add_argument("-c", "--collection", action=_OneOrMore, help=about)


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


def corpus_from(args: argparse.Namespace, **options: Any) -> Corpus:
    for extractor in args.extractor:
        extension, found, command = extractor.partition("=")
        if not found:
            raise InputError(f'Cannot use --extractor "{extractor}". Write .EXT=COMMAND.')
        register_extractor(extension, command)
    roots = named_roots(args)
    if roots and args.path:
        raise InputError("Give either PATH or --root, not both.")
    options.setdefault("progress", ProgressLine("Reading") if sys.stderr.isatty() else None)
    for name in {"semantic", "embedder", "reranker"} & vars(args).keys():
        options.setdefault(name, getattr(args, name))
    encodings = (setting.rpartition("=") for setting in args.encoding)
    return Corpus(
        roots or args.path,
        no_cache=args.no_cache,
        hidden=args.hidden,
        no_ignore=args.no_ignore,
        include=args.include,
        ocr=args.ocr_language or args.ocr,
        encoding={glob or "*": name for glob, _, name in encodings},
        base_url=args.base_url,
        refresh=args.refresh,
        **options,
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

    models = {"embedder": args.embedder, "reranker": args.reranker}
    models |= {"scope": args.memory_scope, "author": args.memory_author}
    return Memory(args.memory, semantic=args.semantic, cache=not args.no_cache, **models)
