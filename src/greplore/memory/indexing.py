"""The memory folder as the index sees it: each file's words and events, and fields for the rest.

Headers and turn markers are left out of the text, but for a speaker's name, so that they match no
query and sway no word's rarity. A filter is then one look-up, and no unwanted file is parsed.
"""

import os
import stat
import threading
from pathlib import Path

from greplore.disk import OPEN_FLAGS
from greplore.errors import InputError
from greplore.memory.events import events_in
from greplore.memory.header import superseded_ids
from greplore.memory.kinds import KINDS_FILE
from greplore.memory.record import MAX_BYTES, Record, file_name, parse, text_digest
from greplore.memory.subjects import key_terms_of
from greplore.sources.local import LocalStore
from greplore.sources.rules import Rules
from greplore.sources.store import GLOSSARY_NAME, FieldedText, Listing, role_of
from greplore.structure.front_matter import Fields

# Raise this whenever the fields or the rules for dates change.
_VERSION = 6
KIND, AUTHOR, SCOPE, TAG, SUPERSEDES = "kind", "author", "scope", "tag", "supersedes"
PINNED, DIGEST = "pinned", "digest"
# A statement has its `Subject.key_terms` in the first. Any other memory has the second.
KEY_TERM, NO_STATEMENT = "key term", "no statement"
# Only a file that is not named after its id has this field.
ID = "id"
# Days are ordinals. These hold the file's own day and then its kind, any other day on which a turn
# was said, and each event's first and last day.
DAY_AND_KIND, SAID, EVENT = "day", "said", "event"
# A file with something to report has the first. One that is not searched has the second.
FLAWED, NO_MEMORY = "flawed", "no memory"


def read_record(folder: Path | str, path: str) -> Record:
    """Raises OSError, or InputError with the reason that it is no memory."""
    if not path.lower().endswith(".md"):
        raise InputError("it is not a Markdown file")
    return parse(path, *_read(f"{folder}/{path}"))


def _read(place: str) -> tuple[bytes, float]:
    """With as few system calls as can be, since a store may have many thousands of tiny files."""
    descriptor = os.open(place, OPEN_FLAGS)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(0, "not a regular file")
        data = os.read(descriptor, min(status.st_size, MAX_BYTES) + 1)
        if len(data) != status.st_size:  # it is too large or being written, or came in part
            with open(descriptor, "rb", closefd=False) as file:
                data += file.read(MAX_BYTES + 1 - len(data))
    finally:
        os.close(descriptor)
    return data, status.st_mtime


class MemoryStore:
    """The `Store` through which the index reads a memory folder."""

    reads_in_workers = True

    def __init__(self, folder: Path) -> None:
        self._folder = str(folder)
        # People tell git to ignore private memories, which must still be recalled.
        self._files = LocalStore(self._folder, Rules(no_ignore=True))
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return MemoryStore, (Path(self._folder),)

    @property
    def key(self) -> str:
        return f"{self._files.key}\0memory {_VERSION}"

    def scan(self, *, thorough: bool = False) -> Listing:
        with self._lock:  # during a `forget`, the old index and the new one share this store
            return self._files.scan(thorough=thorough)

    def locate(self, path: str) -> None:
        return None

    def read(self, path: str) -> bytes | FieldedText:
        if path.endswith(GLOSSARY_NAME) and role_of(path) == "glossary":
            return FieldedText(self._files.read(path), {NO_MEMORY: "yes"})
        if path == KINDS_FILE:
            return FieldedText(b"", {NO_MEMORY: "yes"})
        try:
            record = read_record(self._folder, path)
        except InputError:
            fields: Fields = {FLAWED: "yes", NO_MEMORY: "yes"}
            if path.lower().endswith(".md"):  # or the fact that it replaced would come back
                text = _read(f"{self._folder}/{path}")[0].decode(errors="replace")
                fields[SUPERSEDES] = superseded_ids(text)
            return FieldedText(b"", fields)
        # The blank first line keeps a note's own `---` from being read as a header.
        parts = ["", *(f"{t.speaker}\n{t.text}" if t.speaker else t.text for t in record.turns)]
        fields = _fields(record)
        if events := [event for n in range(len(record.turns)) for event in events_in(record, n)]:
            fields[EVENT] = [f"{each.start.toordinal()} {each.end.toordinal()}" for each in events]
            parts += [event.label for event in events]
        return FieldedText("\n\n".join(parts).encode("utf-8", "replace"), fields, is_bare=True)


def _fields(record: Record) -> Fields:
    day = record.at.toordinal()
    fields: Fields = {KIND: record.kind, DAY_AND_KIND: f"{day} {record.kind}"}
    if record.is_conversation:
        fields[SAID] = sorted({str(turn.at.toordinal()) for turn in record.turns})
    else:
        fields[DIGEST] = text_digest(record.turns[0].text)
    if not record.is_statement:
        fields[NO_STATEMENT] = "yes"
    elif terms := key_terms_of(record.turns[0].text):
        fields[KEY_TERM] = sorted(terms)
    if record.path != file_name(record.id):
        fields[ID] = record.id
    if record.author:
        fields[AUTHOR] = record.author
    if record.scope:
        fields[SCOPE] = record.scope
    if record.tags:
        fields[TAG] = list(record.tags)
    if record.supersedes:
        fields[SUPERSEDES] = [old for old in record.supersedes if old != record.id]
    if record.pinned:
        fields[PINNED] = "yes"
    if record.flaw:
        fields[FLAWED] = "yes"
    return fields
