"""The files of a memory folder: write, find and erase one by its id."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from greplore.backend import Progress
from greplore.corpus import Corpus, erase_cached_file
from greplore.disk import TEMPORARY_SUFFIX, sync_folder, write_atomically
from greplore.errors import InputError, NotFoundError
from greplore.memory import indexing
from greplore.memory.record import Record, encode, file_name, parse
from greplore.memory.snapshot import RecordCache, Snapshot

T = TypeVar("T")


class MemoryFiles:
    """A memory folder. An id gives its file's name, so a write needs no lock, listing or cache."""

    def __init__(
        self, path: Path, *, scope: str | None, events: bool, cache: bool, progress: Progress | None
    ) -> None:
        try:
            new = [folder for folder in (path, *path.parents) if not folder.exists()]
            path.mkdir(parents=True, exist_ok=True)
            for folder in new:
                sync_folder(folder.parent)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise InputError(f'Cannot keep memories in "{path}": {cause}. Name a folder.') from None
        self.path, self._scope = path, scope
        self._store = indexing.MemoryStore(path)
        self._events, self._cache, self._progress = events, cache, progress
        self._start_afresh()

    def with_snapshot(self, work: Callable[[Snapshot], T]) -> T:
        return self._corpus._with_view(
            lambda view: work(Snapshot(view, self._records, events=self._events))
        )

    def get(self, memory_id: str) -> Record:
        """Only within the scope, if one is pinned."""
        if (record := self.find(memory_id)) and self._scope in (None, record.scope):
            return record
        raise NotFoundError(f'No memory "{memory_id}". List or recall memories to see their ids.')

    def find(self, memory_id: str) -> Record | None:
        """Also one whose file has been renamed."""
        if record := self.at_own_path(memory_id):
            return record
        return next(iter(self._having(indexing.ID, memory_id)), None)

    def at_own_path(self, memory_id: str) -> Record | None:
        if not (self.path / file_name(memory_id)).is_symlink():
            with suppress(OSError, InputError):
                return indexing.read_record(self.path, file_name(memory_id))
        return None

    def write(self, record: Record) -> str:
        place = self.path / record.path
        if place.is_symlink():
            raise InputError(f'"{record.path}" is a link, which may lead elsewhere. Remove it.')
        try:
            write_atomically(place, encode(record))
        except OSError as error:
            cause = f'Cannot write to "{self.path}": {error.strerror}.'
            raise InputError(f"{cause} Check the folder and its permissions.") from None
        return record.id

    def update(self, new: Record) -> str:
        """Keeps the labels that `new` does not give, and the events of unchanged turns."""
        if not (old := self.at_own_path(new.id)):
            return self.write(new)
        if old.is_conversation != new.is_conversation:
            raise InputError(f'"{new.id}" is the id of a {old.kind} memory. Choose another.')
        if self._scope and old.scope != self._scope:
            raise InputError(f'The id "{new.id}" is in use in another scope. Choose another.')
        pairs = enumerate(zip(old.turns, new.turns, strict=False))
        same = {number for number, (a, b) in pairs if (a.text, a.at) == (b.text, b.at)}
        merged = replace(
            new,
            author=new.author or old.author,
            scope=new.scope or old.scope,
            tags=new.tags or old.tags,
            supersedes=old.supersedes,
            pinned=old.pinned,
            other_fields=old.other_fields,
            generated=tuple(event for event in old.generated if event.turn in same),
            generated_by=old.generated_by,
        )
        return self.write(merged)

    def erase(self, memory_id: str) -> Record | None:
        """Delete a memory and its text in the cache. Gives it back, unless it was damaged."""
        own = self.path / file_name(memory_id)
        try:
            record = self.get(memory_id)
        except NotFoundError:
            if self._scope:
                raise
            if not own.is_file():
                erase_cached_file(own)  # it may have been deleted by hand
                raise
            record = None
        if record and record.supersedes:
            # Or the oldest fact of a chain would come back beside the newest.
            for later in self._having(indexing.SUPERSEDES, memory_id):
                chain = dict.fromkeys([*later.supersedes, *record.supersedes])
                self.write(replace(later, supersedes=tuple(chain)))
        place = self.path / record.path if record else own
        try:
            place.unlink(missing_ok=True)
        except OSError as error:
            cause = f'Cannot delete "{place}": {error.strerror}.'
            raise InputError(f"{cause} Check the folder and its permissions.") from None
        sync_folder(place.parent)
        # A writer that was killed leaves its text in a hidden file.
        for leftover in self.path.glob(f".*{TEMPORARY_SUFFIX}"):
            with suppress(OSError, InputError):
                if parse("", leftover.read_bytes(), 0).id == memory_id:
                    leftover.unlink()
        self._start_afresh()
        erase_cached_file(place)
        return record

    def _start_afresh(self) -> None:
        """Let go of every text that this process holds."""
        self._corpus = Corpus(self._store, cache=self._cache, progress=self._progress)
        self._records = RecordCache(self.path)

    def _having(self, field: str, value: str) -> list[Record]:
        def find(snapshot: Snapshot) -> list[Record]:
            return list(map(snapshot.record, snapshot.memories.files_with(field, [value])))

        return self.with_snapshot(find)
