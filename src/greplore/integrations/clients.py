"""Where each agent client keeps its settings, and what it calls things."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from greplore.errors import InputError, did_you_mean
from greplore.integrations import cursor

CLIENT_NAMES = ("claude", "codex", "gemini", "cursor", "claude-desktop")
# When a hook runs. At "answer given" it gets the answer, and may send the agent back.
Moment = Literal["conversation start", "answer given", "turn end"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Client:
    """One client's settings, either a user's or a project's."""

    title: str
    servers_file: Path
    servers_key: str = "mcpServers"
    # Settings of our server's entry, beside its command.
    server_settings: Mapping[str, Any] = field(default_factory=dict)
    # What the entry needs for the tools to be called without asking.
    approval_settings: Mapping[str, Any] = field(default_factory=dict)
    # Or the file whose `permissions.allow` lists them.
    permissions_file: Path | None = None
    skills_folder: Path | None = None
    hooks_file: Path | None = None
    # The client's own names for the events on which a hook of each moment must run.
    hook_events: Mapping[Moment, tuple[str, ...]] = field(default_factory=dict)
    # The field of a hook that the client shows while it runs. It also marks the hook as ours.
    hook_label_key: str = "statusMessage"
    # Cursor lists an event's hooks directly, where the others list groups of them.
    has_hook_groups: bool = True
    has_comments: bool = False
    # What the user must still do, always and if there are hooks.
    steps: tuple[str, ...] = ()
    hook_steps: tuple[str, ...] = ()


def find_client(name: str, project: Path | None) -> Client:
    """The settings of the folder `project`, or else the user's."""
    makers = (_claude, _codex, _gemini, _cursor, _claude_desktop)
    if not (make := dict(zip(CLIENT_NAMES, makers, strict=True)).get(name)):
        raise InputError(
            f'No client "{name}".{did_you_mean(name, CLIENT_NAMES)} '
            f"The clients are: {', '.join(CLIENT_NAMES)}."
        )
    return make(project)


def _claude(project: Path | None) -> Client:
    moved = _folder_in("CLAUDE_CONFIG_DIR")
    folder = project / ".claude" if project else moved or Path.home() / ".claude"
    return Client(
        title="Claude Code",
        servers_file=project / ".mcp.json" if project else (moved or Path.home()) / ".claude.json",
        # Otherwise it neither waits for the server, nor shows the model its tools until asked.
        server_settings={"alwaysLoad": True},
        # An approval is the user's own, so in a project it goes in the file that is not shared.
        permissions_file=folder / ("settings.local.json" if project else "settings.json"),
        skills_folder=folder / "skills",
        hooks_file=folder / "settings.json",
        hook_events=_events("Stop"),
        steps=("Start claude here, and approve the greplore server.",) if project else (),
    )


def _codex(project: Path | None) -> Client:
    folder = project / ".codex" if project else _folder_in("CODEX_HOME") or Path.home() / ".codex"
    return Client(
        title="Codex",
        servers_file=folder / "config.toml",
        servers_key="mcp_servers",
        # Codex will not start without a required server, which is too much for every project.
        server_settings={"startup_timeout_sec": 60} | ({"required": True} if project else {}),
        approval_settings={"default_tools_approval_mode": "approve"},
        skills_folder=folder / "skills",
        hooks_file=folder / "hooks.json",
        hook_events=_events("Stop"),
        steps=("Start codex here, and trust this folder.",) if project else (),
        hook_steps=("In codex, type /hooks and trust greplore's. Until then they do not run.",),
    )


def _gemini(project: Path | None) -> Client:
    folder = (project or _folder_in("GEMINI_CLI_HOME") or Path.home()) / ".gemini"
    return Client(
        title="Gemini CLI",
        servers_file=folder / "settings.json",
        approval_settings={"trust": True},
        skills_folder=folder / "skills",
        hooks_file=folder / "settings.json",
        hook_events=_events("AfterAgent"),
        hook_label_key="name",
        has_comments=True,
        steps=("Gemini CLI starts servers only in a folder that you trust. It will ask.",),
    )


def _cursor(project: Path | None) -> Client:
    folder = (project or Path.home()) / ".cursor"
    return Client(
        title="Cursor",
        servers_file=folder / "mcp.json",
        skills_folder=folder / "skills",
        hooks_file=folder / "hooks.json",
        hook_events={"answer given": cursor.EVENTS},
        hook_label_key="name",
        has_hook_groups=False,
        has_comments=True,
        steps=("Check that the greplore server is turned on in Cursor's settings.",),
    )


def _claude_desktop(project: Path | None) -> Client:
    if project:
        raise InputError("Claude Desktop has no settings for a project. Leave out --project.")
    if sys.platform == "darwin":
        base = Path.home() / "Library/Application Support"
    elif sys.platform == "win32":
        base = _folder_in("APPDATA") or Path.home() / "AppData/Roaming"
    else:
        base = _folder_in("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Client(
        title="Claude Desktop",
        servers_file=base / "Claude/claude_desktop_config.json",
        steps=("Quit Claude Desktop, and start it again.",),
    )


def _events(end: str) -> dict[Moment, tuple[str, ...]]:
    return {"conversation start": ("SessionStart",), "answer given": (end,), "turn end": (end,)}


def _folder_in(variable: str) -> Path | None:
    return Path(value).expanduser().absolute() if (value := os.environ.get(variable)) else None
