"""Have a language model write a concept file and a FAQ for each source, for search to read."""

import argparse
import os
import sys
from dataclasses import asdict

from greplore.cli.model_options import add_model_arguments, has_model, model_from
from greplore.cli.options import (
    add_collection_argument,
    add_corpus_arguments,
    add_json_argument,
    corpus_from,
    corpus_in_full,
)
from greplore.cli.output import counted, note, print_as
from greplore.compile import Compiler, Progress, Report, cron_line
from greplore.compile.compiler import check_limits
from greplore.errors import InputError
from greplore.models import load_model, notices
from greplore.models.chat import MissingKeyError
from greplore.models.ollama import DEFAULT_CONTEXT_WINDOW
from greplore.models.providers import PROVIDERS

ACTIONS = ("status", "list_needed", "compile", "compile_author", "compile_batch")
BAR_WIDTH = 20
# The options that a scheduled run repeats, besides its roots and its model.
SCHEDULED = (
    *("languages", "collection", "author", "limit", "max_minutes", "jobs"),
    *("hidden", "no_ignore", "include", "extractor", "no_cache", "refresh"),
    *("encoding", "ocr", "ocr_language"),
    *("fallback", "context_window", "max_reply_tokens", "timeout", "retries"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus_arguments(parser)
    add = parser.add_argument
    add("--languages", metavar="LIST", help="the readers' languages, as in zh,en")
    add_collection_argument(parser, "only the sources in this folder", "--domain")
    add("--author", metavar="NAME", help="only the sources that are also in this folder")
    add("--limit", metavar="N", type=int, help="take at most N sources")
    add("--max-minutes", metavar="M", type=float, help="start no call after M minutes")
    add("--jobs", metavar="N", type=int, default=1, help="calls at once (default: 1)")
    add("-f", "--force", action="store_true", help="rewrite all, also edited and unstamped ones")
    add_json_argument(parser)
    add("--action", choices=ACTIONS, help="LocalKin's way to say what to do")
    only = parser.add_argument_group("in place of a run").add_mutually_exclusive_group()
    only.add_argument("--status", action="store_true", help="count compiled, stale and missing")
    only.add_argument("--list-needed", action="store_true", help="list what a run would take")
    only.add_argument("--dry-run", action="store_true", help="count a run's calls and tokens")
    only.add_argument("--schedule", metavar="CRON", help='print a crontab line, as for "0 5 * * *"')
    add_model_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if args.action == "compile_author" and not args.author:
        raise InputError("--action compile_author needs --author NAME.")
    check_limits(limit=args.limit, max_minutes=args.max_minutes, jobs=args.jobs)
    compiler = Compiler(
        corpus_from(args), domain=args.collection, author=args.author, languages=args.languages
    )
    if args.schedule is not None:
        _schedule(args, compiler)
    elif args.status or args.action == "status":
        status = compiler.status()
        text = f"{counted(status.sources, 'source')}: {status.compiled} compiled, "
        print_as(args.json, asdict(status), f"{text}{status.stale} stale, {status.missing} missing")
        _warn(status.warnings)
    elif args.list_needed or args.action == "list_needed":
        needed = compiler.list_needed(limit=args.limit, force=args.force)
        print_as(args.json, {"needed": needed}, "\n".join(needed))
    elif args.dry_run:
        _dry_run(args, compiler)
    else:
        return _compile(args, compiler)
    return 0


def _compile(args: argparse.Namespace, compiler: Compiler) -> int:
    model = model_from(args)
    try:
        report = compiler.run(
            model,
            limit=args.limit,
            max_minutes=args.max_minutes,
            force=args.force,
            jobs=args.jobs,
            progress=_draw_bar if sys.stderr.isatty() else None,
        )
    finally:
        if sys.stderr.isatty():
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
    _warn([warning for warning in report.warnings if warning not in notices(model)])
    _warn([f"{path} failed: {report.errors[path]}" for path in report.failed])
    print_as(args.json, asdict(report), "\n".join([*report.files, _summary(report)]))
    return 1 if report.failed else 0


def _summary(report: Report) -> str:
    if not (report.written or report.failed or report.remaining):
        return "Nothing to compile."
    about = "about " if report.usage.estimated else ""
    return (
        f"{counted(len(report.written), 'source')} compiled, {len(report.failed)} failed, "
        f"{len(report.remaining)} left for the next run. {counted(report.calls, 'call')}, "
        f"{about}{report.usage.total_tokens:,} tokens. Quotations: {report.quotations_mended} "
        f"mended, {report.quotations_dropped} dropped."
    )


def _dry_run(args: argparse.Namespace, compiler: Compiler) -> None:
    window = _window(args) if has_model(args) else args.context_window or DEFAULT_CONTEXT_WINDOW
    plan = compiler.dry_run(context_window=window, limit=args.limit, force=args.force)
    text = (
        f"{counted(len(plan.sources), 'source')} would take {counted(plan.calls, 'call')}, about "
        f"{plan.input_tokens:,} input tokens and {plan.output_tokens:,} output tokens, "
        f"with a context window of {window:,}."
    )
    print_as(args.json, asdict(plan), text)


def _schedule(args: argparse.Namespace, compiler: Compiler) -> None:
    if args.force:
        raise InputError("--force would rewrite every companion each time. Leave it out.")
    compiler.check_writable(compiler.list_needed(force=True))  # fail now, and not at night
    _window(args)
    specs = _specs(args)
    roots = corpus_in_full(args)
    arguments = [*roots, "--model", specs[0]]
    defaults = argparse.ArgumentParser()
    add_arguments(defaults)
    for name in SCHEDULED:
        if (given := getattr(args, name)) != defaults.get_default(name):
            for value in given if isinstance(given, list) else [given]:
                arguments += [f"--{name.replace('_', '-')}", *[str(value)] * (value is not True)]
    line = cron_line(args.schedule, arguments)
    print_as(args.json, {"cron": line}, line)
    if any("://" in root for root in roots):
        _warn(["Keys are never printed: if a store needs any, set them in the crontab."])
    for provider in sorted({spec.partition(":")[0] for spec in specs}):
        hosted = PROVIDERS.get(provider)
        is_own_server = not hosted or os.getenv(hosted.url_variable)
        variable = hosted.key_variables[0] if hosted else "OLLAMA_API_KEY"
        if os.getenv(variable) or not is_own_server:
            _warn([f"Keys are never printed: set {variable} in the crontab."])


def _specs(args: argparse.Namespace) -> list[str]:
    return [args.model or os.environ.get("GREPLORE_MODEL", "").strip(), *args.fallback]


def _window(args: argparse.Namespace) -> int:
    """Check the models' names and give their smallest window. Planning needs no key."""
    windows = []
    for spec in _specs(args):
        try:
            model = load_model(
                spec, context_window=args.context_window, timeout=args.timeout, retries=args.retries
            )
        except MissingKeyError as error:
            windows.append(args.context_window or error.context_window)
        else:
            _warn(notices(model))
            windows.append(model.context_window)
    return min(windows)


def _draw_bar(progress: Progress) -> None:
    share = progress.done + progress.sections_done / max(progress.sections, 1)
    filled = min(int(BAR_WIDTH * share / progress.total), BAR_WIDTH)
    # Short enough for 80 columns even in wide characters, since a wrapped line cannot be redrawn.
    name = "".join(filter(str.isprintable, progress.path.rpartition("/")[2]))[:16]
    sections = f" part {progress.sections_done}/{progress.sections}" * (progress.sections > 1)
    bar = f"[{'#' * filled:.<{BAR_WIDTH}}] {progress.done}/{progress.total} {name}{sections}"
    print(f"\r{bar}\x1b[K", end="", file=sys.stderr, flush=True)


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        note(f"greplore: {warning}")
