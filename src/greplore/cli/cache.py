"""Show, warm or clear the cache. It only makes search faster, and can always be deleted."""

import argparse
import os

from greplore.cli.options import add_corpus_arguments, add_json_argument, corpus_from
from greplore.cli.output import counted, print_as
from greplore.disk import cache_limit, cache_root, remove_folder
from greplore.index.cache import cached_corpora
from greplore.semantic.store import vectors_folder, vectors_size


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        choices=("info", "warm", "clear"),
        help="with no PATH, info and clear cover every corpus",
    )
    add_corpus_arguments(parser)
    add_json_argument(parser)


def run(args: argparse.Namespace) -> int:
    if args.action == "warm":
        count = corpus_from(args).warm()
        print_as(args.json, {"files": count}, f"{counted(count, 'file')} ready.")
        return 0
    named = [args.path] if args.path else [root.partition("=")[2] for root in args.root or ()]
    origins = {*named, *map(os.path.realpath, named)}
    corpora = [corpus for corpus in cached_corpora() if not origins or corpus.origin in origins]
    # Vectors are kept by text, and so belong to no one corpus.
    vectors = 0 if origins else vectors_size()
    total = sum(corpus.size for corpus in corpora) + vectors
    if args.action == "clear":
        for corpus in corpora:
            remove_folder(corpus.folder)
        freed = total - sum(
            each.size for each in cached_corpora() if each.folder in {c.folder for c in corpora}
        )
        if not origins:
            remove_folder(vectors_folder())
            freed -= vectors_size()
        print_as(args.json, {"freed_bytes": freed}, f"Freed {_megabytes(freed)}.")
        return 0
    lines = [f"{cache_root()}: {_megabytes(total)} of at most {_megabytes(cache_limit())}"]
    lines += [f"{_megabytes(corpus.size):>12}  {corpus.origin}" for corpus in corpora]
    lines += [f"{_megabytes(vectors):>12}  (embeddings)"] * bool(vectors)
    listed = [{"path": corpus.origin, "bytes": corpus.size} for corpus in corpora]
    facts = {"folder": str(cache_root()), "bytes": total, "limit_bytes": cache_limit()}
    print_as(args.json, {**facts, "corpora": listed, "vector_bytes": vectors}, "\n".join(lines))
    return 0


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
