"""The methods of `Memory` that write."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from greplore.backend.filters import When
from greplore.errors import InputError
from greplore.memory import notes
from greplore.memory.base import MemoryBase, Names
from greplore.memory.checks import (
    checked_flag,
    checked_name,
    checked_names,
    checked_path,
    checked_text,
    checked_turns,
)
from greplore.memory.events import all_events
from greplore.memory.kinds import CONVERSATION
from greplore.memory.record import Labels, Record, Turn, file_name, moment, moment_or_now, new_id
from greplore.memory.results import (
    Event,
    Imported,
    NotePair,
    Remembered,
)
from greplore.memory.snapshot import MemoryFilters

if TYPE_CHECKING:
    from greplore.models import Model


class MemoryWriter(MemoryBase):
    """Stores, changes and forgets memories."""

    def add(
        self,
        text: str,
        kind: str = "manual",
        at: When | None = None,
        supersedes: Names = None,
        *,
        author: str | None = None,
        scope: str | None = None,
        tags: Names = (),
        pinned: bool | None = None,
    ) -> str:
        """Store a note and give its id, without looking at the others. It is then on disk.

        Args:
            text: The note, best a single fact with its exact names and numbers.
            kind: One of `kinds`, but not "conversation".
            at: When it was learnt. The default is now.
            supersedes: The ids of notes that it replaces. They are hidden, and not deleted.
            author: Who wrote it.
            scope: The project or team that it belongs to.
            tags: Words to filter by.
            pinned: Put it first in every brief. By default, if a note that it replaces is.
        """
        labels = self._labels(author, scope, tags)
        return self._files.write(self._note(text, kind, at, supersedes, labels, pinned))

    def remember(
        self,
        text: str,
        kind: str = "manual",
        at: When | None = None,
        supersedes: Names = None,
        *,
        author: str | None = None,
        scope: str | None = None,
        tags: Names = (),
        pinned: bool | None = None,
    ) -> Remembered:
        """Store a note unless it is an exact repeat, and give the notes that it may replace.

        Args:
            text: The note, best a single fact with its exact names and numbers.
            kind: One of `kinds`, but not "conversation".
            at: When it was learnt. The default is now.
            supersedes: The ids of notes that it replaces. They are hidden, and not deleted.
            author: Who wrote it.
            scope: The project or team that it belongs to.
            tags: Words to filter by.
            pinned: Put it first in every brief. By default, if a note that it replaces is.
        """
        note = self._note(text, kind, at, supersedes, self._labels(author, scope, tags), pinned)
        filters = MemoryFilters(scope=self.scope)
        with self._rewriting:
            return notes.remember(self._files, note, filters, self._usable_kinds()[0])

    def edit(
        self,
        memory_id: str,
        text: str | None = None,
        *,
        kind: str | None = None,
        at: When | None = None,
        supersedes: Names = None,
        tags: Names = None,
        pinned: bool | None = None,
    ) -> Record:
        """Change a memory in place, and give it back. What is not given stays as it is.

        Args:
            memory_id: The memory to change. Of a conversation, only labels can be changed.
            text: The new wording. The old is not kept.
            kind: The new kind.
            at: The new time, against which words such as "yesterday" are then read.
            supersedes: The ids of more notes that it replaces.
            tags: All its tags. An empty list removes them.
            pinned: Whether every brief starts with it. It takes the pin of a note that it replaces.
        """
        with self._rewriting:
            new = old = self.get(memory_id)
            if old.is_conversation and (text, kind, at) != (None, None, None):
                raise InputError("To change a conversation's messages, add it again with its id.")
            if text is not None and text != old.text:
                turns = (Turn(None, checked_text(text), old.at),)
                new = replace(new, turns=turns, generated=(), author=self.author or old.author)
            others = list(map(self.get, checked_names("id", supersedes)))
            replaced = dict.fromkeys([*old.supersedes, *(each.id for each in others)])
            if pinned is None:
                pinned = any(each.pinned for each in (old, *others))
            new = replace(
                new,
                kind=old.kind if kind is None else self._note_kind(kind),
                at=old.at if at is None else moment(at),
                supersedes=tuple(replaced),
                tags=old.tags if tags is None else checked_names("tag", tags),
                pinned=checked_flag("pinned", pinned),
            )
            if supersedes:
                notes.check_no_circle(self._files, new)
            return self.get(self._files.write(new))

    def add_conversation(
        self,
        conversation_id: str,
        messages: Iterable[Mapping[str, Any]],
        at: When | None = None,
        *,
        author: str | None = None,
        scope: str | None = None,
        tags: Names = (),
    ) -> str:
        """Store a conversation and give its id.

        Args:
            conversation_id: Any text. Adding the same id again replaces the messages.
            messages: Each with `role`, `content` and perhaps `at`.
            at: The time of messages that have none. The default is now.
            author: Who wrote it.
            scope: The project or team that it belongs to.
            tags: Words to filter by.
        """
        if not (memory_id := checked_name("id", conversation_id)):
            raise InputError("A conversation needs an id. Any text will do.")
        old = self._files.at_own_path(memory_id) if at is None else None
        when = moment_or_now(at)
        turns = checked_turns(messages, when, old.turns if old else ())
        conversation = Record(
            id=memory_id,
            kind=CONVERSATION,
            at=turns[0].at if at is None and turns else when,
            turns=turns,
            path=file_name(memory_id),
            **self._labels(author, scope, tags),
        )
        return self._files.update(conversation)

    def tidy(self, apply: bool = False, *, scope: str | None = None) -> list[NotePair]:
        """Pairs of notes that seem to repeat or contradict each other.

        Args:
            apply: Have the newer of each exact repeat supersede the older. Other pairs may both
                be true, so they are left for `edit`. Nothing is ever deleted.
            scope: Only notes of this scope.
        """
        apply = checked_flag("apply", apply)
        filters, kinds = self._filters(scope=scope), self.kinds
        with self._rewriting:
            return notes.tidy(self._files, filters, kinds, apply)

    def forget(self, memory_id: str) -> None:
        """Delete a memory, with all that the cache and this object hold of it.

        Args:
            memory_id: Its id. What it superseded is seen again.
        """
        from greplore.memory.meaning import erase_vectors_of

        name = checked_name("id", memory_id) or ""
        record, path = None, file_name(name)
        try:
            with self._rewriting:
                record = self._files.erase(name)
            path = record.path if record else path
        finally:
            if not (self.folder / path).exists():  # also if it had been deleted by hand
                erase_vectors_of(self.folder / path, record)
                if self._hybrid:
                    self._hybrid.drop(path)

    def import_path(
        self,
        path: str | os.PathLike[str],
        *,
        author: str | None = None,
        scope: str | None = None,
        tags: Names = (),
    ) -> Imported:
        """Take in JSON Lines of messages, agent clients' transcripts and Markdown.

        Args:
            path: A file or a folder. Importing it again updates the same memories.
            author: Who wrote it.
            scope: The project or team that it belongs to.
            tags: Words to filter by.
        """
        from greplore.memory.importing import import_path

        labels = self._labels(author, scope, tags)
        return import_path(checked_path("path", path), self._files, labels)

    def capture(
        self,
        conversation_id: str,
        transcript: str | os.PathLike[str],
        reply: str | None = None,
        *,
        author: str | None = None,
        scope: str | None = None,
        tags: Names = (),
    ) -> Imported:
        """Store what was said in a client's transcript since the last call, with secrets masked.

        Args:
            conversation_id: The client's id for the conversation.
            transcript: The file that Claude Code, Codex or Gemini CLI is writing.
            reply: The last reply, in case the client has not written it down yet.
            author: Who wrote it.
            scope: The project or team that it belongs to.
            tags: Words to filter by.
        """
        from greplore.memory.capture import capture

        if not (name := checked_name("id", conversation_id)):
            raise InputError("A conversation needs an id. Any text will do.")
        if not isinstance(reply, str | None):
            raise InputError("The reply must be text, or be left out.")
        labels, file = self._labels(author, scope, tags), checked_path("transcript", transcript)
        with self._rewriting:
            return capture(self._files, name, file, reply, labels)

    def extract_events(self, memory_id: str, model: "str | Model | None" = None) -> list[Event]:
        """Have a model find a memory's events, and store them in its file, marked as generated.

        Args:
            memory_id: The memory to read.
            model: The language model, by name or as an object. The default is the usual one.
        """
        from greplore.memory.extraction import with_generated_events

        record = self.get(memory_id)
        found = with_generated_events(record, model)
        if self.get(memory_id) != record:
            raise InputError(f'"{memory_id}" changed while the model was reading it. Try again.')
        self._files.write(found)
        return [e for _, e in all_events(self.get(memory_id)) if e.source == "generated"]

    def _note(
        self,
        text: str,
        kind: str,
        at: When | None,
        supersedes: Names,
        labels: Labels,
        pinned: bool | None,
    ) -> Record:
        when = moment_or_now(at)
        memory_id = new_id(when, is_now=at is None)
        replaced = list(map(self.get, checked_names("id", supersedes)))
        if pinned is None:
            pinned = any(old.pinned for old in replaced)
        return Record(
            id=memory_id,
            turns=(Turn(None, checked_text(text), when),),
            kind=self._note_kind(kind),
            at=when,
            path=file_name(memory_id),
            supersedes=tuple(old.id for old in replaced),
            pinned=checked_flag("pinned", pinned),
            **labels,
        )
