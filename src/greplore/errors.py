"""Errors whose message names the cause and the next step, fit to show as they are."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any

# A message may hold a file's name, whose control characters must not steer a terminal.
_CONTROLS = dict.fromkeys([*range(9), *range(11, 32), *range(127, 160)], "\ufffd")


class GreploreError(Exception):
    """The base of every error that greplore raises on purpose."""

    def __str__(self) -> str:
        return without_login(super().__str__()).translate(_CONTROLS)


class InputError(GreploreError, ValueError):
    """The caller's query, option or file cannot be used."""


class NotFoundError(InputError, FileNotFoundError):
    """A folder, file or collection is not there, or not in view."""


class MissingExtraError(GreploreError, ImportError):
    """An optional part is not installed."""


def install_hint(extra: str) -> str:
    return f'In a copy of greplore\'s source, run: pip install ".[{extra}]"'


def require(module: str, extra: str) -> Any:
    """Import a module that comes with an extra, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'This needs the "{extra}" extra ({error}). {install_hint(extra)}'
        ) from error


def without_login(text: str) -> str:
    """A text without the user and password of any cluster's URL in it, even a mistyped one."""
    if "@" not in text:
        return text
    import re

    login = r"[^/\s:\[]*:(?!\d+[/,])\S*@(?=[^/\s@]*(?:[/\s\"']|$))|[^/]*@"
    return re.sub(rf"(?i)(opensearch(?:\+\w+)?:/+)(?:{login})", r"\1", text)


def without_flags(message: str) -> str:
    """A message for a server's client, who cannot follow advice about command-line flags."""
    import re

    # A clause ends at a full stop or a semicolon, unless that is inside quotation marks.
    clauses = re.findall(r'(?s)(?:"[^"]*"|.)+?(?:[.;](?: +|$)|$)', message)
    kept = [c for c in clauses if not re.search(r" --[a-z]", re.sub(r'"[^"]*"', "", f" {c}"))]
    if kept == clauses:
        return message
    return f"{''.join(kept).rstrip('.; ')}. Whoever runs this server can change that.".lstrip(". ")


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    """A sentence, with its leading space, that offers the closest choice; or nothing."""
    from difflib import get_close_matches

    spellings: dict[str, str] = {}
    for choice in choices:
        spellings.setdefault(choice.rpartition("/")[2], choice)
        spellings[choice] = choice
    close = get_close_matches(name, spellings, n=1, cutoff=0.7)
    return f' Did you mean "{spellings[close[0]]}"?' if close else ""
