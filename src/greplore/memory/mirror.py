"""The memory folder as the index sees it: each file's words and events, and fields for the rest.

Headers and turn markers are left out of the text, but for a speaker's name, so that they match no
query and sway no word's rarity. A filter is then one look-up, and no unwanted file is parsed.
"""

import codecs
import os
import re
from pathlib import Path

from greplore.disk import read_regular
from greplore.errors import InputError
from greplore.memory.events import events_in
from greplore.memory.kinds import KINDS_FILE
from greplore.memory.record import MAX_BYTES, Record, parse
from greplore.sources.local import LocalStore
from greplore.sources.rules import Rules
from greplore.sources.store import FieldedText, Listing, role_of
from greplore.structure.front_matter import Fields

# Raise this whenever the fields or the rules for dates change.
_VERSION = 3
ID, KIND, AUTHOR, SCOPE, TAG, SUPERSEDES = "id", "kind", "author", "scope", "tag", "supersedes"
# These hold days as ordinals: the file's own, each turn's, and each event's first and last.
DAY, SAID, EVENT = "day", "said", "event"
FLAWED = "flawed"

# With these the text would pass for binary.
_CONTROLS = re.compile(r"[\0-\x08\x0e-\x1f]")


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

    def read(self, path: str) -> bytes | FieldedText:
        if role_of(path) == "glossary":
            return self._files.read(path)
        if path == KINDS_FILE:
            return b""
        try:
            record = read_record(self._folder, path)
        except InputError:
            return FieldedText(b"", {FLAWED: "yes"})
        lines = [f"{t.speaker}\n{t.text}" if t.speaker else t.text for t in record.turns]
        events = [event for n in range(len(record.turns)) for event in events_in(record, n)]
        fields = _fields(record)
        fields[EVENT] = [f"{event.start.toordinal()} {event.end.toordinal()}" for event in events]
        # The blank first line keeps a note's own `---` from being read as a header.
        text = "\n\n".join(["", *lines, *(event.label for event in events)])
        data = codecs.BOM_UTF8 + _CONTROLS.sub(" ", text).encode("utf-8", "replace")
        return FieldedText(data, {name: values for name, values in fields.items() if values})


def _fields(record: Record) -> Fields:
    days = sorted({at.toordinal() for at in (record.at, *(turn.at for turn in record.turns))})
    return {
        ID: record.id,
        KIND: record.kind,
        AUTHOR: record.author or "",
        SCOPE: record.scope or "",
        TAG: list(record.tags),
        SUPERSEDES: [old for old in record.supersedes if old != record.id],
        DAY: str(record.at.toordinal()),
        SAID: list(map(str, days)),
        FLAWED: "yes" if record.flaw else "",
    }
