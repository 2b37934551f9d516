"""Work out the changes that put greplore into a client's settings, or take it out."""

import os
import re
import shlex
import sys
import sysconfig
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from greplore.errors import InputError
from greplore.integrations.clients import Client, Moment
from greplore.integrations.settings import JsonFile, TextFile, TomlFile

NAME = "greplore"
_HOOK_LABEL = f"{NAME}: "
_PERMISSION = f"mcp__{NAME}"
_SKILL_MARK = "<!-- Written by `greplore install`. Remove this line to keep your own changes. -->"


@dataclass(frozen=True, slots=True)
class ClientHook:
    """A greplore command that a client runs at some moment. `label` says what it does."""

    moment: Moment
    label: str
    arguments: Sequence[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Installation:
    """What a client is to have. Paths in the arguments must be absolute."""

    corpus_arguments: Sequence[str]  # they name the files, as every command takes them
    server_arguments: Sequence[str] = ()  # more arguments for `greplore mcp`
    hooks: Sequence[ClientHook] = ()
    is_approved: bool = False  # the client calls the tools without asking


class SettingsChange:
    """Changes to one client's files. Nothing is written until `apply`."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.notes: list[str] = []
        self._settings: dict[Path, JsonFile] = {}
        servers = client.servers_file
        self._servers = TomlFile(servers) if servers.suffix == ".toml" else self._json(servers)
        folder = client.skills_folder
        self._skill = TextFile(folder / NAME / "SKILL.md") if folder else None

    @property
    def changed_files(self) -> list[TextFile]:
        every = dict.fromkeys([self._servers, *self._settings.values(), self._skill])
        return [file for file in every if file and file.is_changed]

    def install(self, wanted: Installation) -> None:
        """Hooks of an earlier installation are replaced. Settings that a user added stay."""
        client = self.client
        if lacking := [hook for hook in wanted.hooks if hook.moment not in client.hook_events]:
            raise InputError(
                f"{client.title} has no hook that can do this: {lacking[0].label}. "
                "Install without it. The agent can still call the tools."
            )
        if wanted.is_approved and not (client.approval_settings or client.permissions_file):
            raise InputError(f"Tools are approved in {client.title} itself. Leave out --approve.")
        command, *start = program()
        arguments = [*start, "mcp", *wanted.corpus_arguments, *wanted.server_arguments]
        entry = {"command": command, "args": arguments, **client.server_settings}
        if wanted.is_approved:
            entry |= client.approval_settings
            self._set_permission(True)
        for key, value in entry.items():
            self._servers.set([client.servers_key, NAME, key], value)
        self._set_hooks(wanted.hooks)
        self._set_skill(_skill_text(wanted.corpus_arguments))

    def uninstall(self) -> None:
        self._servers.remove([self.client.servers_key, NAME])
        self._set_permission(False)
        self._set_hooks([])
        self._set_skill("")

    def apply(self, *, private: bool) -> None:
        """Write the files. New ones are for their owner alone if `private`."""
        for file in self.changed_files:
            file.save(private=private)
        if self._skill and not self._skill.text:
            with suppress(OSError):  # something else is in them
                self._skill.path.parent.rmdir()
                self._skill.path.parent.parent.rmdir()

    def _json(self, path: Path) -> JsonFile:
        if path not in self._settings:
            self._settings[path] = JsonFile(path, has_comments=self.client.has_comments)
        return self._settings[path]

    def _set_permission(self, is_allowed: bool) -> None:
        if not self.client.permissions_file:
            return
        file, path = self._json(self.client.permissions_file), ["permissions", "allow"]
        rules = file.get(path, list)
        if is_allowed and _PERMISSION not in rules:
            file.set([*path, len(rules)], _PERMISSION)
        elif not is_allowed and _PERMISSION in rules:
            file.remove([*path, rules.index(_PERMISSION)])

    def _set_hooks(self, hooks: Sequence[ClientHook]) -> None:
        client = self.client
        if not client.hooks_file:
            return
        file = self._json(client.hooks_file)
        if hooks and not client.has_hook_groups and "version" not in file.get([], dict):
            file.set(["version"], 1)
        for event in dict.fromkeys(e for events in client.hook_events.values() for e in events):
            wanted = [hook for hook in hooks if event in client.hook_events[hook.moment]]
            self._set_event(file, event, wanted)
        if file.is_changed and file.get([], dict) == {"version": 1}:
            file.remove(["version"])

    def _set_event(self, file: JsonFile, event: str, hooks: Sequence[ClientHook]) -> None:
        """A hook that stays keeps its place, by which Codex remembers that it is trusted."""
        label_key, is_grouped = self.client.hook_label_key, self.client.has_hook_groups
        commands = {_HOOK_LABEL + h.label: shell_line([*program(), *h.arguments]) for h in hooks}
        for place, handler in reversed(_handlers(file.get(["hooks", event], list), is_grouped)):
            label, path = handler.get(label_key), ["hooks", event, *place]
            if not (isinstance(label, str) and label.startswith(_HOOK_LABEL)):
                continue
            if label in commands:
                file.set([*path, "command"], commands.pop(label))
                continue
            is_whole_group = is_grouped and len(file.get(path[:-1], list)) == 1
            file.remove(path[:-2] if is_whole_group else path)
            self.notes.append(f"The hook for {label.removeprefix(_HOOK_LABEL)} is removed.")
        for label, command in commands.items():
            added = {"type": "command", "command": command, label_key: label}
            end = len(file.get(["hooks", event], list))
            file.set(["hooks", event, end], {"hooks": [added]} if is_grouped else added)

    def _set_skill(self, text: str) -> None:
        if not self._skill:
            return
        if self._skill.text and _SKILL_MARK not in self._skill.text:
            self.notes.append(f'"{self._skill.path}" is your own, and is left as it is.')
        else:
            self._skill.text = text


def program() -> list[str]:
    """How to run this greplore from any folder, whatever is on the PATH."""
    script = Path(sysconfig.get_path("scripts"), NAME + ".exe" * (os.name == "nt"))
    # -P keeps a project's own modules from being imported in place of ours.
    return [str(script)] if script.is_file() else [sys.executable, "-P", "-m", NAME]


def shell_line(words: Sequence[str]) -> str:
    """Clients run hooks in a shell. Every shell on Windows takes forward slashes."""
    if os.name != "nt":
        return shlex.join(words)
    words = [word.replace("\\", "/") for word in words]
    return " ".join(word if re.fullmatch(r"[\w/:.=-]+", word) else f'"{word}"' for word in words)


def _handlers(entries: list[Any], is_grouped: bool) -> list[tuple[list[Any], dict[str, Any]]]:
    """Each hook of an event, after the keys that lead to it."""
    found = [([at], entry) for at, entry in enumerate(entries) if isinstance(entry, dict)]
    if not is_grouped:
        return found
    return [
        ([*outer, "hooks", *inner], handler)
        for outer, group in found
        if isinstance(group.get("hooks"), list)
        for inner, handler in _handlers(group["hooks"], False)
    ]


def _skill_text(corpus_arguments: Sequence[str]) -> str:
    """The skill, with this program and this folder written into its commands."""
    text = (files("greplore.integrations") / "SKILL.md").read_text(encoding="utf-8")
    text = re.sub(r"(?m)^FOLDER is .*$", lambda _: _SKILL_MARK, text)
    paths = [word.split("=", 2)[2] for word in corpus_arguments if word.startswith("--root=")]
    paths = paths or list(corpus_arguments[:1])
    # grep takes plain paths and no collection, so it is offered only for a whole folder.
    if any(word.startswith("--collection=") for word in corpus_arguments):
        text = re.sub(r"(?s) +For every line that matches.*?```\n\n", "", text)

    def filled(found: re.Match[str]) -> str:
        arguments = paths if found[2].startswith("grep ") else corpus_arguments
        return f"{found[1]}{shell_line(program())} {found[2]} {shell_line(arguments)}"

    return re.sub(r"(?m)^( +)greplore (.*) FOLDER$", filled, text)
