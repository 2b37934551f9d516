"""Serve a folder: a web page, an HTTP API, OpenAI-compatible personas and MCP, on one port."""

import argparse
import logging

from greplore.cli.agent_options import add_agent_arguments, agent_options
from greplore.cli.mcp import add_http_arguments
from greplore.cli.model_options import has_model, model_from
from greplore.cli.options import add_collection_argument, add_corpus_arguments, corpus_from
from greplore.cli.output import note
from greplore.web import DEFAULT_MAX_RUNS, DEFAULT_PORT, serve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus_arguments(parser)
    add_collection_argument(parser, "serve only this folder")
    add_http_arguments(parser, port=DEFAULT_PORT)
    parser.add_argument(
        "--max-runs",
        type=int,
        default=DEFAULT_MAX_RUNS,
        metavar="N",
        help="model runs at once in each worker; more get 429 (default: %(default)s)",
    )
    parser.add_argument(
        "--workers",
        type=int,
        default=1,
        metavar="N",
        help="processes that answer requests, to use more cores (default: %(default)s)",
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="do not log each request")
    add_agent_arguments(parser, output=False)


def run(args: argparse.Namespace) -> int:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%S")
    logging.getLogger("greplore.web").setLevel(logging.WARNING if args.quiet else logging.INFO)
    model = model_from(args) if has_model(args) else None

    def announce(url: str) -> None:
        note(f"Serving at {url}\nOpenAI clients use {url}/v1, and MCP clients {url}/mcp")
        if model is None:
            note("Chat and debate are off. To turn them on, give --model.")

    serve(
        corpus_from(args, progress=False),
        model=model,
        collection=args.collection,
        host=args.host,
        port=args.port,
        token=args.token,
        allow_origins=args.allow_origin,
        workers=args.workers,
        max_runs=args.max_runs,
        announce=announce,
        **agent_options(args),
    )
    return 0
