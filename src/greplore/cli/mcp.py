"""Serve the agent tools over MCP: on standard input and output, or with --http on a port."""

import argparse
import os

from greplore.cli.options import (
    add_collection_argument,
    add_corpus_arguments,
    add_memory_pins,
    add_semantic_arguments,
    corpus_from,
    memory_from,
    names_a_corpus,
)
from greplore.errors import InputError
from greplore.mcp import DEFAULT_HOST, DEFAULT_PORT, serve
from greplore.tools.reply import DEFAULT_MAX_BYTES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus_arguments(parser)
    add_collection_argument(parser, "serve only this folder")
    add_semantic_arguments(parser)
    add = parser.add_argument
    add("--memory", metavar="FOLDER", help="add the memory tools, which write to this folder")
    add_memory_pins(parser)
    add(
        "--max-bytes",
        "--budget",
        type=int,
        default=DEFAULT_MAX_BYTES,
        help="the size of a reply (default: %(default)s)",
    )
    add("--http", action="store_true", help="serve streamable HTTP at /mcp; --port implies it")
    add_http_arguments(parser, port=DEFAULT_PORT)
    parser.set_defaults(host=None, port=None)


def add_http_arguments(parser: argparse.ArgumentParser, *, port: int) -> None:
    add = parser.add_argument_group("listening").add_argument
    add("--host", default=DEFAULT_HOST, help=f"the address (default: {DEFAULT_HOST})")
    add("--port", type=int, default=port, help=f"0 takes any free one (default: {port})")
    add(
        "--token",
        default=os.environ.get("GREPLORE_TOKEN") or None,
        help="what clients must send as a bearer token; needed on any address but loopback "
        "(default: $GREPLORE_TOKEN)",
    )
    add(
        "--allow-origin",
        action="append",
        default=[],
        metavar="URL",
        help="let this site's pages call the server, as https://docs.example.com (repeatable)",
    )


def is_home_or_top(folder: str) -> bool:
    """Nobody means to serve all of such a folder without naming it."""
    real = os.path.realpath(folder)
    return real in (os.path.dirname(real), os.path.realpath(os.path.expanduser("~")))


def run(args: argparse.Namespace) -> int:
    memory = memory_from(args)
    is_named = names_a_corpus(args)
    # Desktop clients start a server in one of these folders.
    is_too_wide = is_home_or_top(".")
    if not is_named and is_too_wide and memory is None:
        raise InputError(
            "No PATH was given, and the current folder is your home or the top of a disk. "
            "Name the folder to serve."
        )
    serve(
        corpus_from(args, progress=False) if is_named or not is_too_wide else None,
        memory=memory,
        collection=args.collection,
        max_bytes=args.max_bytes,
        http=args.http or args.host is not None or args.port is not None,
        host=DEFAULT_HOST if args.host is None else args.host,
        port=DEFAULT_PORT if args.port is None else args.port,
        token=args.token,
        allow_origins=args.allow_origin,
    )
    return 0
