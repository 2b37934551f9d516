"""Where an outside agent works: an empty folder with one command, `./search`.

The command asks this process through files, which a sandbox with no network allows. So the
workspace holds no conversation, and not even the path to one.
"""

import json
import os
import shlex
import sys
from pathlib import Path

from greplore.disk import write_atomically
from greplore.errors import GreploreError, InputError
from greplore.evals.search_tool import DEFAULT_RESULTS, SearchTool

_POST = ".search"
_CLIENT = """\
import json, os, sys, time
name = os.path.join(os.path.dirname(os.path.abspath(__file__)), os.urandom(8).hex())
with open(name, "w") as file:
    json.dump(sys.argv[1:], file)
os.replace(name, name + ".ask")
give_up = time.monotonic() + 600
while not os.path.exists(name + ".reply"):
    if time.monotonic() > give_up or not os.path.exists(__file__):
        sys.exit("search: no reply came")
    time.sleep(0.02)
with open(name + ".reply", "rb") as file:
    reply = file.read()
os.remove(name + ".reply")
(sys.stdout if reply[:1] == b"0" else sys.stderr).buffer.write(reply[1:] + b"\\n")
sys.exit(int(reply[:1]))
"""
_USAGE = "./search [--events] [-k COUNT] QUERY"
# The variables by which the three programs, and most others, find their configuration.
_HOMES = (
    "HOME",
    "USERPROFILE",
    "XDG_CONFIG_HOME",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "GEMINI_CLI_HOME",
)
_WITHHELD = ("GREPLORE_", "KNOWLEDGE_BASE", "OLDPWD", "CLAUDECODE")


class Workspace:
    """The folder in which an agent's program runs, with a script that reaches the search."""

    def __init__(self, scratch: Path, search_tool: SearchTool, delivery: str) -> None:
        self.folder, self._home = scratch / "workspace", scratch / "home"
        self._search_tool, self._delivery = search_tool, delivery
        self._results = 0
        client = self.folder / _POST / "client.py"
        client.parent.mkdir(parents=True)
        self._home.mkdir()
        client.write_text(_CLIENT)
        command = shlex.join([Path(sys.executable).as_posix(), "-I", client.as_posix()])
        (self.folder / "search").write_bytes(os.fsencode(f'#!/bin/sh\nexec {command} "$@"\n'))
        (self.folder / "search").chmod(0o700)
        if sys.platform == "win32":
            (self.folder / "search.cmd").write_text(f'@"{sys.executable}" -I "{client}" %*\n')

    @property
    def environment(self) -> dict[str, str]:
        kept = {n: value for n, value in os.environ.items() if not n.startswith(_WITHHELD)}
        homes = dict.fromkeys(_HOMES, str(self._home))
        return {**kept, **homes, "PWD": str(self.folder), "GEMINI_CLI_TRUST_WORKSPACE": "true"}

    @property
    def manual(self) -> str:
        """What the prompt says of the command."""
        delivery = (
            "It writes them to a file and prints its name. Read or search that file."
            if self._delivery == "file"
            else "It prints them."
        )
        return (
            f"Your only way to the conversations is this shell command:\n{_USAGE}\n"
            f"QUERY, in quotes, is {self._search_tool.query_form}. It finds up to COUNT turns "
            f"({DEFAULT_RESULTS} by default), or with --events, events with the days on which "
            f"they happened. {delivery}"
        )

    def serve(self) -> None:
        """Answer the searches that are waiting."""
        for request in sorted((self.folder / _POST).glob("*.ask")):
            try:
                reply = "0" + self._search(list(map(str, json.loads(request.read_bytes()))))
            except (GreploreError, ValueError, TypeError) as error:
                reply = f"2search: {error}"
            request.unlink()
            self._write(request.with_suffix(".reply"), reply)

    def _search(self, arguments: list[str]) -> str:
        words, limit = [], str(DEFAULT_RESULTS)
        rest = iter(arguments)
        for argument in rest:
            if argument == "-k":
                limit = next(rest, "")
            elif argument not in ("--events", "--"):
                words.append(argument)
        if not words or words in (["-h"], ["--help"]) or not limit.isdecimal():
            raise InputError(f"Usage: {_USAGE}")
        text = self._search_tool.search(
            " ".join(words), int(limit), in_events="--events" in arguments
        )
        if self._delivery != "file":
            return text
        self._results += 1
        name = f"results-{self._results}.txt"
        self._write(self.folder / name, text)
        return f"The results are in {name}."

    def _write(self, path: Path, text: str) -> None:
        # The agent may be in a sandbox, and this process is not: follow none of its links.
        if path.resolve() != path:
            raise GreploreError(f"The agent put a link at {path.name} in its workspace.")
        write_atomically(path, text.encode("utf-8", "replace"), durable=False)
