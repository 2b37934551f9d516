"""The memory folder as the cache sees it: each file's words, its events and its labels.

Headers and turn markers are left out, but for a speaker's name, so that they match no query and
sway no word's rarity. What they say comes back as labels: made-up words that no query holds. The
cache lists words anyway, so a filter costs one look-up, and no unwanted file is parsed.
"""

import os
import re
from datetime import date
from pathlib import Path

from greplore.disk import read_regular
from greplore.errors import InputError
from greplore.memory.events import events_in
from greplore.memory.kinds import KINDS_FILE
from greplore.memory.record import MAX_BYTES, Record, digest, parse
from greplore.sources.local import LocalStore
from greplore.sources.rules import Rules
from greplore.sources.store import Listing, role_of

# Raise this whenever the labels or the rules for dates change.
_VERSION = 2
_PREFIX = "0z0"
# Each is followed by a digest of the value,
ID, KIND, AUTHOR, SCOPE, TAG, SUPERSEDES = (_PREFIX + letter for letter in "ikasgr")
# or by numbers: the day of any turn, an event's first and last day, the file's month and day.
SAID, EVENT, MONTH, DAY = (_PREFIX + letter for letter in "temd")
FLAWED = _PREFIX + "f"
# With these the text would pass for binary.
_CONTROLS = re.compile(r"[\0-\x08\x0e-\x1f]")


def label(prefix: str, value: str) -> str:
    return prefix + digest(value)


def day_label(prefix: str, *days: date) -> str:
    return prefix + "".join(f"{day.toordinal():07}" for day in days)


def read_record(folder: Path, path: str) -> Record:
    """Raises OSError, or InputError with the reason that it is no memory."""
    if not path.lower().endswith(".md"):
        raise InputError("it is not a Markdown file")
    place = os.path.join(folder, path)
    return parse(path, read_regular(place, MAX_BYTES + 1), os.stat(place).st_mtime)


class Mirror:
    """A `Store`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # People tell git to ignore private memories, which must still be recalled.
        self._files = LocalStore(str(folder), Rules(no_ignore=True))

    @property
    def key(self) -> str:
        return f"{self._files.key}\0memory {_VERSION}"

    def scan(self, *, thorough: bool = False) -> Listing:
        return self._files.scan(thorough=thorough)

    def locate(self, path: str) -> None:
        return None

    def read(self, path: str) -> bytes:
        if role_of(path) == "glossary":
            return self._files.read(path)
        if path == KINDS_FILE:
            return b""
        try:
            record = read_record(self._folder, path)
        except InputError:
            return FLAWED.encode()
        lines = [f"{t.speaker}\n{t.text}" if t.speaker else t.text for t in record.turns]
        labels = _labels(record)
        for number in range(len(record.turns)):
            for event in events_in(record, number):
                lines.append(event.label)
                labels.add(day_label(EVENT, event.start, event.end))
        # The blank first line keeps a note's own `---` from being read as a header.
        text = "\n\n".join(["", *lines, " ".join(sorted(labels))])
        return _CONTROLS.sub(" ", text).encode("utf-8", "replace")


def _labels(record: Record) -> set[str]:
    values = [(ID, record.id), (KIND, record.kind), (AUTHOR, record.author), (SCOPE, record.scope)]
    values += [(TAG, tag) for tag in record.tags]
    values += [(SUPERSEDES, old) for old in record.supersedes if old != record.id]
    labels = {label(prefix, value) for prefix, value in values if value}
    labels |= {day_label(SAID, at.date()) for at in {record.at, *(t.at for t in record.turns)}}
    labels |= {day_label(MONTH, record.at.date().replace(day=1)), f"{DAY}{record.at.day - 1}"}
    return labels | {FLAWED} if record.flaw else labels
