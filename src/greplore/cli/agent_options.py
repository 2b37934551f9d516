"""The flags of every command that runs an agent."""

import argparse
import sys
import threading
from typing import Any

from greplore.agent import bounds, hooks
from greplore.agent.agent import DELIVERIES
from greplore.cli.model_options import add_model_arguments, model_from
from greplore.cli.options import (
    add_json_argument,
    add_memory_pins,
    add_semantic_arguments,
    memory_from,
)
from greplore.cli.output import note
from greplore.errors import InputError

_BOUNDS = (
    ("--max-rounds", bounds.DEFAULT_ROUNDS, "answers that may be checked"),
    ("--max-calls", bounds.DEFAULT_CALLS, "tool calls"),
    ("--max-tokens", bounds.DEFAULT_TOKENS, "tokens sent and received"),
    ("--max-seconds", bounds.DEFAULT_SECONDS, "seconds"),
)
# The speakers of a debate run side by side, and must ask one at a time.
_asking = threading.Lock()


def add_agent_arguments(parser: argparse.ArgumentParser, *, output: bool = True) -> None:
    if output:
        add_json_argument(parser)
        parser.add_argument("-q", "--quiet", action="store_true", help="do not show the searches")
    parser.add_argument("--trace", metavar="FILE", help="append every step, as JSON Lines")
    add_model_arguments(parser)

    group = parser.add_argument_group("way of working")
    group.add_argument("--memory", metavar="FOLDER", help="also give the agent this memory")
    add_memory_pins(group)
    group.add_argument(
        "--forget",
        choices=("requested", "confirm", "never") if output else ("requested", "never"),
        default="requested",
        help="when the agent may delete a memory (default: when the user's message requests it)",
    )
    group.add_argument("--instructions", default="", metavar="TEXT", help="add to the prompt")
    group.add_argument(
        "--no-adaptive", action="store_true", help="leave out the advice on how to search"
    )
    group.add_argument(
        "--start-with",
        type=int,
        default=0,
        metavar="N",
        help="begin with the top N results for the question in the context",
    )
    group.add_argument(
        "--delivery",
        choices=DELIVERIES,
        default=DELIVERIES[0],
        help="send search results inline (the default), or to a scratch file",
    )

    group = parser.add_argument_group("more checks")
    group.add_argument("--cite-glob", metavar="GLOB", help="cited files must match")
    group.add_argument("--cite-since", metavar="DATE", help="cited files must be this recent")
    group.add_argument("--cite-where", metavar="CONDITION", help="such as rating>=4")
    group.add_argument(
        "--min-score", type=float, metavar="X", help="what --reranker must give each cited passage"
    )
    group.add_argument("--judge", metavar="SPEC", help="a model that must accept the answer")

    group = parser.add_argument_group("bounds on one answer")
    for flag, default, about in _BOUNDS:
        about = f"{about} (default: {default:,.0f})"
        group.add_argument(flag, type=type(default), default=default, metavar="N", help=about)
    add_semantic_arguments(parser)


def agent_options(args: argparse.Namespace) -> dict[str, Any]:
    if args.forget == "confirm" and not sys.stdin.isatty():
        raise InputError("--forget confirm needs a terminal to ask at. Use requested or never.")
    checks = []
    if args.cite_glob or args.cite_since or args.cite_where:
        rule = {"glob": args.cite_glob, "since": args.cite_since, "where": args.cite_where}
        checks.append(hooks.cited_files(**rule))
    if args.min_score is not None:
        if not args.reranker:
            raise InputError("--min-score needs a --reranker to give the scores.")
        checks.append(hooks.min_score(args.reranker, args.min_score))
    if args.judge:
        checks.append(hooks.llm_judge(model_from(args, args.judge)))
    return {
        "hooks": checks,
        "memory": memory_from(args),
        "forget": _confirm if args.forget == "confirm" else args.forget,
        "instructions": args.instructions,
        "adaptive": not args.no_adaptive,
        "start_with": args.start_with,
        "delivery": args.delivery,
        "max_rounds": args.max_rounds,
        "max_calls": args.max_calls,
        "max_tokens": args.max_tokens,
        "max_seconds": args.max_seconds,
        "trace": args.trace,
    }


def _confirm(memory_id: str, text: str) -> bool:
    with _asking:
        note(f"Delete the memory {memory_id} for good?\n{text[:500]}\nType yes to delete it.")
        return sys.stdin.readline().strip().lower() in ("y", "yes")
