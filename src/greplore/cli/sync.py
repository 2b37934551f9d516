"""Bring an OpenSearch cluster up to date with a folder: send what changed, remove what is gone."""

import argparse
import math
import signal
import sys
import time
from dataclasses import asdict
from typing import TYPE_CHECKING

from greplore.backend import summarise_skips
from greplore.cli.options import add_corpus_arguments, add_json_argument, reading_from
from greplore.cli.output import ProgressLine, counted, note, print_json
from greplore.errors import GreploreError, InputError, require
from greplore.formats import ReadOptions
from greplore.sources.roots import open_stores
from greplore.sources.rules import Rules
from greplore.sources.store import NOT_A_SOURCE
from greplore.verify.roots import is_generated

if TYPE_CHECKING:
    from greplore.cluster.sync import Sync, SyncReport

EXIT_SOME_FAILED = 1
_WATCH_SECONDS = 2.0
_LOGGED_SECONDS = 10
_MAX_SHARDS = 1024


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("places", nargs="+", metavar="[PATH] URL", help="a corpus, and opensearch://HOST:PORT/NAME")
    add_corpus_arguments(parser, positional=False)
    add("--watch", action="store_true", help="keep running, and send each change")
    add("--part", default="1/1", metavar="N/M", help="only this share of the files, such as 2/8")
    add("--shards", type=int, metavar="N", help="for a new corpus (default: 3)")
    add("--replicas", type=int, metavar="N", help="more copies of each shard (default: 1)")
    add("--allow-empty", action="store_true", help="go on even if the source has no files")
    add(
        "--patience",
        type=float,
        default=120,
        metavar="SECONDS",
        help="how long to wait for a cluster that is busy or has lost a node (default: 120)",
    )
    add_json_argument(parser)


def run(args: argparse.Namespace) -> int:
    sync = _sync_from(args)
    progress = ProgressLine("Sending") if sys.stderr.isatty() else _ProgressLog()
    report = sync.run(progress)
    _print(report, args)
    if args.watch:
        _watch(sync, args)
    sync.end()
    return EXIT_SOME_FAILED if report.failed and not args.watch else 0


def _sync_from(args: argparse.Namespace) -> "Sync":
    for module in ("opensearchpy", "pyroaring"):
        require(module, "cluster")
    from greplore.cluster.address import Address
    from greplore.cluster.client import ClusterClient
    from greplore.cluster.sync import Sync
    from greplore.cluster.writer import SyncPart

    *paths, url = args.places
    address = Address.parse(url)
    if len(paths) + bool(args.path or args.root) != 1:
        raise InputError("Name one source and then the cluster: greplore sync PATH URL.")
    if not (args.shards is None or 0 < args.shards <= _MAX_SHARDS) or (args.replicas or 0) < 0:
        raise InputError(f"Give 1 to {_MAX_SHARDS:,} --shards, and 0 or more --replicas.")
    if not 0 <= args.patience < math.inf:
        raise InputError("Give --patience a number of seconds, 0 or more.")
    if args.base_url:
        raise InputError("A cluster keeps no links. Give --base-url to the commands that read it.")
    args.path = paths[0] if paths else args.path
    roots, encodings = reading_from(args)
    rules = Rules(args.hidden, args.no_ignore, tuple(args.include))
    stores = open_stores(roots or "", rules, not args.no_cache, args.refresh, None)
    if any(map(is_generated, stores.values())):
        raise InputError(NOT_A_SOURCE)
    return Sync(
        stores,
        ClusterClient(address),
        ReadOptions.of(args.ocr_language or args.ocr, encodings),
        part=SyncPart.parse(args.part),
        shards=args.shards,
        replicas=args.replicas,
        allow_empty=args.allow_empty,
        patience=args.patience,
    )


def _watch(sync: "Sync", args: argparse.Namespace) -> None:
    """Until Ctrl-C or SIGTERM. An outage of the source or of the cluster is reported once."""
    from greplore.cluster.writer import TakenOverError

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    note("Watching for changes. Press Ctrl-C to stop.")
    problem = ""
    try:
        while True:
            time.sleep(_WATCH_SECONDS)
            try:
                report = sync.run()
            except TakenOverError:
                raise
            except (GreploreError, OSError) as error:
                if problem != (problem := str(error)):
                    note(f"greplore: {problem}")
                continue
            if problem or report.sent or report.removed or report.failed:
                _print(report, args)
            problem = ""
    except KeyboardInterrupt:
        return


def _print(report: "SyncReport", args: argparse.Namespace) -> None:
    for failure in report.failed:
        note(f'greplore: "{failure.path}": {failure.reason}')
    if args.json:
        print_json(asdict(report))
    else:
        skipped = f" Skipped {summarise_skips(report.skipped)}." if report.skipped else ""
        failed = f" {counted(len(report.failed), 'file')} failed." if report.failed else ""
        print(
            f"Sent {counted(report.sent, 'file')} ({report.sent_bytes / 1e6:,.1f} MB), removed "
            f"{report.removed:,}, and left {report.unchanged:,} unchanged, in "
            f"{report.seconds:,.1f} s.{skipped}{failed}"
        )
    sys.stdout.flush()


class _ProgressLog:
    """A line now and then, for a log file."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _LOGGED_SECONDS

    def __call__(self, done: int, total: int) -> None:
        if done < total and time.monotonic() >= self._due:
            note(f"Sending: {done / total:.0%} of {total / 1e6:,.0f} MB")
            self._due = time.monotonic() + _LOGGED_SECONDS
