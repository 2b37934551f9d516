"""A crontab line that runs `greplore compile` under cron's bare environment."""

import os
import re
import shlex
import sys
from collections.abc import Sequence

from greplore.companions.stamp import storable
from greplore.errors import InputError
from greplore.models.providers import PROVIDERS
from greplore.models.transport import redact

_NICKNAMES = ("@hourly", "@daily", "@midnight", "@weekly", "@monthly", "@yearly", "@reboot")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_FIELDS = ((0, 59, ()), (0, 23, ()), (1, 31, ()), (1, 12, _MONTHS), (0, 7, _DAYS))
_ITEM = re.compile(r"(?:\*|([0-9]{1,2}|[a-z]{3})(?:-([0-9]{1,2}|[a-z]{3}))?)(?:/0?[1-9][0-9]?)?")
# Cron passes none of the user's settings on. Keys are left out: the line is printed and logged.
_ADDRESSES = ("OLLAMA_HOST", "OLLAMA_URL", *(each.url_variable for each in PROVIDERS.values()))
_S3_ADDRESSES = (
    *("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "FSSPEC_S3_ENDPOINT_URL"),
    *("AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION"),
)
_FOLDERS = ("GREPLORE_CACHE_DIR", "XDG_CACHE_HOME")


def cron_line(schedule: str, arguments: Sequence[str]) -> str:
    """A crontab line that runs `greplore compile`.

    Args:
        schedule: Cron's five fields, such as "0 5 * * *".
        arguments: Those of the command. They should hold full paths and a model.
    """
    fields = schedule.lower().split()
    is_valid = len(fields) == len(_FIELDS) and all(
        _is_item(item, *limits)
        for field, limits in zip(fields, _FIELDS, strict=True)
        for item in field.split(",")
    )
    if not is_valid and " ".join(fields) not in _NICKNAMES:
        raise InputError(
            f'"{schedule}" is not a cron schedule. Give minute, hour, day, month and weekday: '
            '"0 5 * * *" is every day at 05:00.'
        )
    if any(redact(word) != word for word in arguments):
        raise InputError("A crontab line must hold no key or password. Set them in the crontab.")
    has_extractor = "--extractor" in arguments  # its command is sought as it is here and now
    names = [*_ADDRESSES, *_S3_ADDRESSES * any("s3://" in word for word in arguments)]
    names += ["PATH"] * has_extractor
    settings = {name: redact(value) for name in names if (value := os.environ.get(name))}
    for name in _FOLDERS:
        if value := os.environ.get(name):
            settings[name] = os.path.abspath(os.path.expanduser(value))
    words = ["cd", shlex.quote(os.getcwd()), "&&"] if has_extractor else []
    words += [f"{name}={shlex.quote(value)}" for name, value in settings.items()]
    # -P keeps cron's working folder, which may be the user's home, off the import path.
    words += map(shlex.quote, [sys.executable, "-P", "-m", "greplore", "compile", *arguments])
    command = " ".join(words)
    if storable(command) != command or "\\%" in command:
        raise InputError("A crontab line cannot hold this path or name. Rename it, or link to it.")
    # Cron reads a bare % as a line break.
    return " ".join([*fields, command.replace("%", r"\%")])


def _is_item(item: str, lowest: int, highest: int, names: Sequence[str]) -> bool:
    match = _ITEM.fullmatch(item)
    return match is not None and all(
        value in names or (value.isdecimal() and lowest <= int(value) <= highest)
        for value in filter(None, match.groups())
    )
