"""The files of a memory folder: write, find and erase one by its id."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from greplore.backend import Progress
from greplore.corpus import Corpus, erase_cached_file
from greplore.disk import TEMPORARY_SUFFIX, write_atomically
from greplore.errors import InputError, NotFoundError
from greplore.memory import mirror
from greplore.memory.record import Record, encode, file_name, parse
from greplore.memory.snapshot import Reader, Snapshot

T = TypeVar("T")


class Folder:
    """An id gives its file's name, so writing needs no lock, no listing and no cache."""

    def __init__(self, path: Path, *, events: bool, cache: bool, progress: Progress | None) -> None:
        try:
            path.mkdir(parents=True, exist_ok=True)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise InputError(f'Cannot keep memories in "{path}": {cause}. Name a folder.') from None
        self._path = path
        self._events, self._cache, self._progress = events, cache, progress
        self._start_afresh()

    def with_snapshot(self, work: Callable[[Snapshot], T]) -> T:
        return self._corpus._with_view(
            lambda view: work(Snapshot(view, self._reader, events=self._events))
        )

    def get(self, memory_id: str) -> Record:
        if record := self.at_own_path(memory_id):
            return record
        if moved := self._having(mirror.ID, memory_id):
            return moved[0]
        raise NotFoundError(f'No memory "{memory_id}". List or recall memories to see their ids.')

    def at_own_path(self, memory_id: str) -> Record | None:
        if not (self._path / file_name(memory_id)).is_symlink():
            with suppress(OSError, InputError):
                return mirror.read_record(self._path, file_name(memory_id))
        return None

    def write(self, record: Record) -> str:
        place = self._path / record.path
        if place.is_symlink():
            raise InputError(f'"{record.path}" is a link, which may lead elsewhere. Remove it.')
        try:
            write_atomically(place, encode(record))
        except OSError as error:
            cause = f'Cannot write to "{self._path}": {error.strerror}.'
            raise InputError(f"{cause} Check the folder and its permissions.") from None
        return record.id

    def update(self, new: Record) -> str:
        """Keeps the labels that `new` does not give, and the events of unchanged turns."""
        if not (old := self.at_own_path(new.id)):
            return self.write(new)
        if old.is_conversation != new.is_conversation:
            raise InputError(f'"{new.id}" is the id of a {old.kind} memory. Choose another.')
        pairs = enumerate(zip(old.turns, new.turns, strict=False))
        same = {number for number, (a, b) in pairs if (a.text, a.at) == (b.text, b.at)}
        merged = replace(
            new,
            author=new.author or old.author,
            scope=new.scope or old.scope,
            tags=new.tags or old.tags,
            supersedes=old.supersedes,
            generated=tuple(event for event in old.generated if event.turn in same),
            generated_by=old.generated_by,
        )
        return self.write(merged)

    def erase(self, memory_id: str) -> Record | None:
        """Gives what was erased, unless it was damaged."""
        own = self._path / file_name(memory_id)
        try:
            record = self.get(memory_id)
        except NotFoundError:
            if not own.is_file():
                erase_cached_file(own)  # it may have been deleted by hand
                raise
            record = None
        if record and record.supersedes:
            # Or the oldest fact of a chain would come back beside the newest.
            for later in self._having(mirror.SUPERSEDES, memory_id):
                chain = dict.fromkeys([*later.supersedes, *record.supersedes])
                self.write(replace(later, supersedes=tuple(chain)))
        place = self._path / record.path if record else own
        place.unlink(missing_ok=True)
        # A writer that was killed leaves its text in a hidden file.
        for leftover in self._path.glob(f".*{TEMPORARY_SUFFIX}"):
            with suppress(OSError, InputError):
                if parse("", leftover.read_bytes(), 0).id == memory_id:
                    leftover.unlink()
        self._start_afresh()
        erase_cached_file(place)
        return record

    def _start_afresh(self) -> None:
        store = mirror.Mirror(self._path)
        self._corpus = Corpus(store, cache=self._cache, progress=self._progress)
        self._reader = Reader(self._path)

    def _having(self, field: str, value: str) -> list[Record]:
        def find(snapshot: Snapshot) -> list[Record]:
            return list(map(snapshot.record, snapshot.everything.with_field(field, [value]).paths))

        return self.with_snapshot(find)
