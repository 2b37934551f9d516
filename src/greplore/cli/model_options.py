"""The flags of every command that talks to a language model."""

import argparse
import os
import sys

from greplore.models import Model, load_model, notices
from greplore.models.chain import DEFAULT_RETRIES, DEFAULT_TIMEOUT
from greplore.models.tokens import DEFAULT_MAX_TOKENS


def add_model_arguments(parser: argparse.ArgumentParser, *, several: bool = False) -> None:
    """With `several`, --model may be repeated and `args.model` is a list."""
    group = parser.add_argument_group("model")
    group.add_argument(
        "--model",
        metavar="SPEC",
        action="append" if several else "store",
        help="ollama:NAME, openai:NAME, anthropic:NAME, gemini:NAME or openrouter:NAME "
        "(default: $GREPLORE_MODEL)",
    )
    group.add_argument(
        "--fallback",
        metavar="SPEC",
        action="append",
        default=[],
        help="the model to ask after an error or an empty or cut reply; may be repeated",
    )
    group.add_argument(
        "--context-window",
        metavar="TOKENS",
        type=int,
        help="what a prompt and its reply may take (default: 16384 for Ollama, 128000 at OpenAI "
        "and OpenRouter, 200000 at Anthropic, 1000000 for Gemini, 32768 at other servers)",
    )
    group.add_argument(
        "--max-reply-tokens",
        metavar="TOKENS",
        type=int,
        default=DEFAULT_MAX_TOKENS,
        help="what one reply may take, with its reasoning (default: %(default)s)",
    )
    group.add_argument(
        "--timeout",
        metavar="SECONDS",
        type=float,
        default=DEFAULT_TIMEOUT,
        help="how long one try may take (default: %(default)g)",
    )
    group.add_argument(
        "--retries",
        metavar="N",
        type=int,
        default=DEFAULT_RETRIES,
        help="further tries after a time-out, a 429 or a server error (default: %(default)s)",
    )


def has_model(args: argparse.Namespace) -> bool:
    return bool(args.model or os.environ.get("GREPLORE_MODEL", "").strip())


def model_from(args: argparse.Namespace, spec: str | None = None) -> Model:
    """Load `spec`, or else --model, and tell the user if it is a cloud model."""
    model = load_model(
        spec or args.model,
        fallback=args.fallback,
        context_window=args.context_window,
        timeout=args.timeout,
        retries=args.retries,
        max_reply_tokens=args.max_reply_tokens,
    )
    for notice in notices(model):
        print(f"greplore: {notice}", file=sys.stderr)
    return model
