"""Set an agent client up with the MCP server and the skill, and on request the hook and memory.

Running it again replaces the earlier set-up. Every other setting is kept.
"""

import argparse
import os
from pathlib import Path

from greplore.cli.mcp import is_home_or_top
from greplore.cli.options import (
    add_collection_argument,
    add_corpus_arguments,
    add_memory_pins,
    add_semantic_arguments,
    corpus_from,
    corpus_in_full,
    full_path,
    names_a_corpus,
)
from greplore.cli.output import note, printable
from greplore.errors import InputError, without_login
from greplore.integrations.clients import CLIENT_NAMES, find_client
from greplore.integrations.install import ClientHook, Installation, SettingsChange


def add_client_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("client", metavar="CLIENT", help=", ".join(CLIENT_NAMES))
    add("--project", action="store_true", help="the current folder's settings, not the user's")
    add("--dry-run", action="store_true", help="show the changes, and make none")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_client_arguments(parser)
    add_corpus_arguments(parser)
    add_collection_argument(parser, "serve only this folder")
    add = parser.add_argument
    add("--hook", action="store_true", help="send the agent back to mend its false quotations")
    add("--strict", action="store_true", help="as --hook, also for citations, code and figures")
    add(
        "--memory",
        nargs="?",
        const="",
        metavar="FOLDER",
        help="add the memory tools, and a brief at the start of each conversation (default folder: "
        "$GREPLORE_MEMORY, then one in the user's data folder)",
    )
    add_memory_pins(parser)
    add("--capture", action="store_true", help="also store what is said in each turn")
    add("--approve", action="store_true", help="let the client call the tools without asking")
    add_semantic_arguments(parser)


def run(args: argparse.Namespace) -> int:
    plan = plan_for(args)
    corpus_arguments = _corpus_arguments(args)
    memory = _memory_folder(args)
    hooks = _hooks(args, corpus_arguments, memory, plan)
    plan.install(
        Installation(
            corpus_arguments=corpus_arguments,
            server_arguments=_server_arguments(args, memory),
            hooks=hooks,
            is_approved=args.approve,
        )
    )
    if carry_out(plan, args, f"{plan.client.title} is already set up this way."):
        if memory:
            print(printable(f"Memories are kept in {memory}"))
        if args.capture:
            print("What is said in each turn is stored there. What looks like a key is masked.")
        for step in (*plan.client.steps, *(plan.client.hook_steps if hooks else ())):
            print(f"Next: {step}")
    return 0


def plan_for(args: argparse.Namespace) -> SettingsChange:
    return SettingsChange(find_client(args.client, Path.cwd() if args.project else None))


def carry_out(plan: SettingsChange, args: argparse.Namespace, if_unchanged: str) -> bool:
    """Make the changes or only show them, and say whether any was made."""
    changed = plan.changed_files
    if not args.dry_run:
        plan.apply(private=not args.project)
    for file in changed:
        verb = "Removed" if not file.text else "Changed" if file.old_text else "Wrote"
        print(printable(without_login(file.diff()) if args.dry_run else f"{verb} {file.path}"))
    if not changed:
        print(if_unchanged)
    for message in dict.fromkeys(plan.notes):
        note(message)
    if changed and args.dry_run:
        note("This was a dry run, so nothing was changed.")
    return bool(changed) and not args.dry_run


def _hooks(
    args: argparse.Namespace, corpus_arguments: list[str], memory: str | None, plan: SettingsChange
) -> list[ClientHook]:
    """The commands that the client is to run by itself."""
    hooks = []
    if args.hook or args.strict:
        arguments = ["hook", *corpus_arguments, *_flags(args, "strict")]
        hooks.append(ClientHook("answer given", "checking quotations", arguments))
    if not memory:
        return hooks
    where = ["--hook", f"--memory={memory}"]
    where += [f"--scope={args.memory_scope}"] if args.memory_scope else []
    if "conversation start" in plan.client.hook_events:
        hooks.append(
            ClientHook("conversation start", "reading memory", ["memory", "brief", *where])
        )
    else:
        plan.notes.append(f"{plan.client.title} gets no brief. Its agent must call recall itself.")
    if args.capture:
        where += [f"--author={args.memory_author}"] if args.memory_author else []
        hooks.append(
            ClientHook("turn end", "storing what was said", ["memory", "capture", *where[1:]])
        )
    return hooks


def _corpus_arguments(args: argparse.Namespace) -> list[str]:
    """The arguments that name the files, with full paths. Raises if the files are not there."""
    if not names_a_corpus(args) and is_home_or_top("."):
        raise InputError(
            "No PATH was given, and the current folder is your home or the top of a disk. "
            "Name the folder that the agent should search."
        )
    corpus = corpus_from(args, models=False)
    if args.collection:
        corpus._view().in_collection(args.collection)
    words = corpus_in_full(args)
    shared = argparse.ArgumentParser()
    add_corpus_arguments(shared, positional=False)
    others = [name for name in vars(shared.parse_args([])) if name not in ("path", "root")]
    words += _flags(args, "collection", *others)
    if not all(word.isprintable() for word in words):
        raise InputError("A path or an option holds a control character, or is not UTF-8.")
    return words


def _server_arguments(args: argparse.Namespace, memory: str | None) -> list[str]:
    for name in ("embedder", "reranker"):
        if (model := getattr(args, name)) and os.path.isdir(model):
            setattr(args, name, full_path(model))
    return _flags(args, "semantic", "embedder", "reranker", "memory_scope", "memory_author") + (
        [f"--memory={memory}"] if memory else []
    )


def _memory_folder(args: argparse.Namespace) -> str | None:
    if args.memory is None and not (args.capture or args.memory_scope or args.memory_author):
        return None
    if folder := args.memory or os.environ.get("GREPLORE_MEMORY"):
        return full_path(folder)
    from platformdirs import user_data_path

    return str(user_data_path("greplore", appauthor=False) / "memory")


def _flags(args: argparse.Namespace, *names: str) -> list[str]:
    """Those of the named options that were given, written out again."""
    words = []
    for name in names:
        flag, given = f"--{name.replace('_', '-')}", getattr(args, name)
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is not None and value is not False:
                words.append(flag if value is True else f"{flag}={value}")
    return words
