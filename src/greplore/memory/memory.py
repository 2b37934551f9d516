"""`Memory`, the front door to an agent's notes."""

import builtins
import os
import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from greplore.backend import Progress
from greplore.backend.filters import When
from greplore.deadline import Deadline
from greplore.errors import InputError, did_you_mean
from greplore.memory import browse, notes
from greplore.memory.brief import DEFAULT_BRIEF_BUDGET, brief
from greplore.memory.checks import checked_name, checked_names, checked_text, checked_turns
from greplore.memory.events import all_events
from greplore.memory.files import MemoryFiles
from greplore.memory.kinds import BUILT_IN, CONVERSATION, Kind, checked_kinds, stored_kinds
from greplore.memory.query import RecallQuery
from greplore.memory.ranking import MemoryRanker
from greplore.memory.recall import recalled
from greplore.memory.record import Record, Turn, file_name, moment
from greplore.memory.results import (
    Brief,
    Event,
    Imported,
    NotePair,
    Recalled,
    Records,
    Remembered,
    Timeline,
)
from greplore.memory.snapshot import MemoryFilters, Snapshot
from greplore.search.request import (
    DEFAULT_BUDGET,
    DEFAULT_LIMIT,
    MAX_BUDGET,
    MAX_LIMIT,
    Request,
    check_range,
)

if TYPE_CHECKING:
    from greplore.models import Model
    from greplore.models.embeddings import Embedder
    from greplore.models.rerank import Reranker
    from greplore.semantic.hybrid import HybridRanker

DEFAULT_LISTED = 100
MAX_LISTED = 1_000_000

# One name, several, or none.
Names = str | Iterable[str] | None


class Memory:
    """Notes and conversations in a folder of Markdown files.

    Threads may share one, and processes may share the folder.

    Args:
        folder: Where the files are kept. It is made if it is not there.
        semantic: Fuse recall with embeddings from the default model.
        embedder: The embedding model, by name or as an object. Implies `semantic`.
        reranker: A cross-encoder that reorders the best results.
        kinds: More kinds of memory, or other weights for the built-in ones.
        events: Let `recall` and `grep` use the dates that texts mention.
        cache: Keep the index and the vectors on disk between runs.
        progress: Is told how much of a long reading is done, and of how much.
        scope: Pin the scope: all that is written gets it, and no other can be read or changed.
        author: Pin the author of all that is written.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        semantic: bool = False,
        embedder: "str | Embedder | None" = None,
        reranker: "str | Reranker | None" = None,
        kinds: Mapping[str, Kind | Mapping[str, float]] | None = None,
        events: bool = True,
        cache: bool = True,
        progress: Progress | None = None,
        scope: str | None = None,
        author: str | None = None,
    ) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self.scope, self.author = checked_name("scope", scope), checked_name("author", author)
        self._files = MemoryFiles(
            self.folder, scope=self.scope, events=events, cache=cache, progress=progress
        )
        self._own_kinds = checked_kinds(kinds or {})
        self._rewriting = threading.Lock()  # held from reading a memory to writing it back
        self._hybrid: HybridRanker | None = None
        if semantic or embedder is not None or reranker is not None:
            from greplore.semantic import hybrid

            self._hybrid = hybrid.HybridRanker(
                semantic=semantic,
                embedder=embedder,
                reranker=reranker,
                cache=cache,
                progress=progress,
            )

    @property
    def kinds(self) -> dict[str, Kind]:
        """The built-in kinds, those of the folder's `_kinds.toml`, and this object's own."""
        return BUILT_IN | stored_kinds(self.folder) | self._own_kinds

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
        pinned: bool = False,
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
            pinned: Put it first in every brief.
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
        pinned: bool = False,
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
            pinned: Put it first in every brief.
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
            pinned: Whether every brief starts with it.
        """
        with self._rewriting:
            new = old = self.get(memory_id)
            if old.is_conversation and (text, kind, at) != (None, None, None):
                raise InputError("To change a conversation's messages, add it again with its id.")
            if text is not None and text != old.text:
                turns = (Turn(None, checked_text(text), old.at),)
                new = replace(new, turns=turns, generated=(), author=self.author or old.author)
            replaced = dict.fromkeys([*old.supersedes, *self._known_ids(supersedes)])
            new = replace(
                new,
                kind=old.kind if kind is None else self._note_kind(kind),
                at=old.at if at is None else moment(at),
                supersedes=tuple(replaced),
                tags=old.tags if tags is None else checked_names("tag", tags),
                pinned=old.pinned if pinned is None else pinned,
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
        when = _moment_or_now(at)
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

    def recall(
        self,
        query: str,
        limit: int | None = None,
        budget: int = DEFAULT_BUDGET,
        now: When | None = None,
        *,
        offset: int = 0,
        retrieval: str | None = None,
        floor: bool = True,
        explain: bool = False,
        kind: Names = None,
        tags: Names = None,
        author: str | None = None,
        scope: str | None = None,
        since: When | None = None,
        until: When | None = None,
        history: bool = False,
    ) -> Recalled:
        """The notes and turns that best answer a query. A note brings later ones on its subject.

        Args:
            query: Words or a question. A phrase in quotation marks must appear.
            limit: The most passages to give. By default only the budget bounds them.
            budget: The most bytes of text to give.
            now: The time of the question, for words such as "yesterday" and for decay.
            offset: How many passages to pass over, as `next_offset` gives it.
            retrieval: "lexical", "vector" or "fused". The default is the best that is on.
            floor: Leave out weak matches.
            explain: Give each passage the parts of its score.
            kind: Only memories of any of these kinds.
            tags: Only memories with all of these tags.
            author: Only memories by this author.
            scope: Only memories of this scope.
            since: Only what was said from then on: a datetime, `2026-03-01`, `2026-03` or `7d`.
            until: Only what was said up to then, inclusive.
            history: Also what has been superseded.
        """
        limit = MAX_LIMIT if limit is None else limit
        request = Request(query=_checked_query(query), limit=limit, budget=budget, offset=offset)
        asked = RecallQuery(request.queries[0], _moment_or_now(now))
        filters = self._filters(kind, tags, author, scope, since, until, history)
        if self._hybrid or retrieval not in (None, "lexical"):
            from greplore.semantic import check_retrieval

            hybrid = self._hybrid
            retrieval = (
                hybrid.checked(retrieval) if hybrid else check_retrieval(retrieval, semantic=False)
            )
        kinds, problems = self._usable_kinds()

        def run(snapshot: Snapshot) -> Recalled:
            ranker = MemoryRanker(snapshot, asked, filters, kinds, request, floor=floor)
            ranking, warnings = ranker.ranking(), problems.copy()
            if self._hybrid and retrieval:
                from greplore.memory.meaning import MemoryItems

                items = MemoryItems(ranker, self.folder)
                ranking = [
                    *self._hybrid.rank(asked.text, ranking, items, retrieval, Deadline(), warnings)
                ]
            return recalled(ranker, ranking, request, warnings, explain=explain)

        result = self._files.with_snapshot(run)
        if not result.passages and not offset and asked.words != asked.text:
            # Nothing is of those days, so the words may be meant as they stand.
            asked = RecallQuery(asked.text, asked.now, literal=True)
            result = self._files.with_snapshot(run)
        return result

    def brief(
        self,
        budget: int = DEFAULT_BRIEF_BUDGET,
        *,
        scope: str | None = None,
        author: str | None = None,
        tags: Names = None,
    ) -> Brief:
        """What an agent should know before it starts: pinned notes, facts, procedures, latest work.

        Args:
            budget: The most bytes that the whole text may have.
            scope: Only memories of this scope.
            author: Only memories by this author.
            tags: Only memories with all of these tags.
        """
        check_range("budget", budget, 1, MAX_BUDGET)
        filters, (kinds, problems) = self._filters(None, tags, author, scope), self._usable_kinds()
        found = self._files.with_snapshot(lambda snapshot: brief(snapshot, filters, kinds, budget))
        return replace(found, warnings=found.warnings + problems)

    def tidy(
        self, apply: Literal["repeats", "all"] | None = None, *, scope: str | None = None
    ) -> builtins.list[NotePair]:
        """Pairs of notes that seem to repeat or contradict each other.

        Args:
            apply: Have the newer note supersede the older, in exact "repeats" or in "all" pairs.
                By default nothing is changed, and nothing is ever deleted.
            scope: Only notes of this scope.
        """
        if apply not in (None, "repeats", "all"):
            raise InputError(f'apply is {apply!r}. Use "repeats" or "all".')
        filters, kinds = self._filters(scope=scope), self.kinds
        with self._rewriting:
            pairs = self._files.with_snapshot(lambda s: notes.untidy_pairs(s, filters, kinds))
            # Oldest first, so that a pin or a tag is handed down a whole chain of notes.
            for number, pair in sorted(enumerate(pairs), key=lambda each: each[1].older.at):
                if apply == "all" or (apply and pair.relation == "repeat"):
                    pairs[number] = notes.apply(self._files, pair)
            return pairs

    def grep(
        self,
        pattern: str,
        limit: int = DEFAULT_LIMIT,
        budget: int = DEFAULT_BUDGET,
        *,
        offset: int = 0,
        case_sensitive: bool = False,
        kind: Names = None,
        tags: Names = None,
        author: str | None = None,
        scope: str | None = None,
        since: When | None = None,
        until: When | None = None,
        history: bool = False,
    ) -> Recalled:
        """The notes and turns whose text or events match a regex, newest first.

        Args:
            pattern: The regex. It sees one line at a time.
            limit: The most passages to give.
            budget: The most bytes of text to give.
            offset: How many passages to pass over.
            case_sensitive: Tell capitals from small letters.
            kind: Only memories of any of these kinds.
            tags: Only memories with all of these tags.
            author: Only memories by this author.
            scope: Only memories of this scope.
            since: Only what was said from then on: a datetime, `2026-03-01`, `2026-03` or `7d`.
            until: Only what was said up to then, inclusive.
            history: Also what has been superseded.
        """
        request = Request(
            query=_checked_query(pattern),
            mode="regex",
            case_sensitive=case_sensitive,
            limit=limit,
            budget=budget,
            offset=offset,
        )
        filters = self._filters(kind, tags, author, scope, since, until, history)
        return self._files.with_snapshot(lambda snapshot: browse.grep(snapshot, request, filters))

    def timeline(
        self,
        query: str | None = None,
        *,
        limit: int = DEFAULT_LISTED,
        offset: int = 0,
        kind: Names = None,
        tags: Names = None,
        author: str | None = None,
        scope: str | None = None,
        since: When | None = None,
        until: When | None = None,
        history: bool = False,
    ) -> Timeline:
        """Dated events, oldest first.

        Args:
            query: Only the events of turns on this subject.
            limit: The most events to give.
            offset: How many events to pass over.
            kind: Only memories of any of these kinds.
            tags: Only memories with all of these tags.
            author: Only memories by this author.
            scope: Only memories of this scope.
            since: Only events from then on: a datetime, `2026-03-01`, `2026-03` or `7d`.
            until: Only events up to then, inclusive.
            history: Also what has been superseded.
        """
        _check_page(limit, offset)
        text = Request(query=_checked_query(query)).queries[0] if query else None
        filters = self._filters(kind, tags, author, scope, since, until, history)
        return self._files.with_snapshot(lambda s: browse.timeline(s, text, filters, limit, offset))

    def list(
        self,
        *,
        limit: int = DEFAULT_LISTED,
        offset: int = 0,
        kind: Names = None,
        tags: Names = None,
        author: str | None = None,
        scope: str | None = None,
        since: When | None = None,
        until: When | None = None,
        history: bool = False,
    ) -> Records:
        """Memories, newest first.

        Args:
            limit: The most memories to give.
            offset: How many memories to pass over.
            kind: Only memories of any of these kinds.
            tags: Only memories with all of these tags.
            author: Only memories by this author.
            scope: Only memories of this scope.
            since: Only what was said from then on: a datetime, `2026-03-01`, `2026-03` or `7d`.
            until: Only what was said up to then, inclusive.
            history: Also what has been superseded.
        """
        _check_page(limit, offset)
        filters = self._filters(kind, tags, author, scope, since, until, history)
        return self._files.with_snapshot(lambda s: browse.listing(s, filters, limit, offset))

    def get(self, memory_id: str) -> Record:
        """One memory in full, even if it has been superseded.

        Args:
            memory_id: Its id. NotFoundError is raised if no memory has it.
        """
        return self._files.get(checked_name("id", memory_id) or "")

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

        return import_path(Path(path).expanduser(), self._files, self._labels(author, scope, tags))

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
        labels = self._labels(author, scope, tags)
        with self._rewriting:
            return capture(self._files, name, Path(transcript).expanduser(), reply, labels)

    def extract_events(
        self, memory_id: str, model: "str | Model | None" = None
    ) -> builtins.list[Event]:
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
        labels: dict[str, Any],
        pinned: bool,
    ) -> Record:
        when = _moment_or_now(at)
        memory_id = f"{when.year:04}{when:%m%d-%H%M%S}-{os.urandom(5).hex()}"
        return Record(
            id=memory_id,
            turns=(Turn(None, checked_text(text), when),),
            kind=self._note_kind(kind),
            at=when,
            path=file_name(memory_id),
            supersedes=self._known_ids(supersedes),
            pinned=pinned,
            **labels,
        )

    def _known_ids(self, ids: Names) -> tuple[str, ...]:
        return tuple(self.get(each).id for each in checked_names("id", ids))

    def _labels(self, author: str | None, scope: str | None, tags: Names) -> dict[str, Any]:
        return {
            "author": _pinned_or("author", self.author, author),
            "scope": _pinned_or("scope", self.scope, scope),
            "tags": checked_names("tag", tags),
        }

    def _usable_kinds(self) -> tuple[dict[str, Kind], builtins.list[str]]:
        """With a warning if the folder's own kinds cannot be read."""
        try:
            return self.kinds, []
        except InputError as error:
            return BUILT_IN | self._own_kinds, [str(error)]

    def _note_kind(self, kind: str) -> str:
        if kind == CONVERSATION:
            raise InputError("Add a conversation with add_conversation, or import it.")
        if not isinstance(kind, str) or (kind not in BUILT_IN and kind not in self.kinds):
            known = self.kinds
            raise InputError(
                f'No kind "{kind}".{did_you_mean(str(kind), known)} The kinds are: '
                f"{', '.join(known)}. Define others in _kinds.toml in the folder."
            )
        return kind

    def _filters(
        self,
        kind: Names = None,
        tags: Names = None,
        author: str | None = None,
        scope: str | None = None,
        since: When | None = None,
        until: When | None = None,
        history: bool = False,
    ) -> MemoryFilters:
        kinds = checked_names("kind", kind)
        if unusual := set(kinds) - BUILT_IN.keys():
            # Another program may have stored a kind that is not defined here.
            for name in sorted(unusual - self._files.with_snapshot(lambda s: s.kind_names)):
                self._note_kind(name)
        return MemoryFilters(
            kinds=kinds,
            tags=checked_names("tag", tags),
            author=checked_name("author", author),
            scope=_pinned_or("scope", self.scope, scope),
            since=moment(since) if since else None,
            until=moment(until, is_end=True) if until else None,
            history=bool(history),
        )


def _pinned_or(what: str, pinned: str | None, given: str | None) -> str | None:
    if (name := checked_name(what, given)) and pinned and name != pinned:
        raise InputError(f'The {what} of this memory is pinned to "{pinned}". Leave it out.')
    return pinned or name


def _moment_or_now(when: When | None) -> datetime:
    return datetime.now(UTC).astimezone() if when is None else moment(when)


def _checked_query(query: object) -> str:
    if not isinstance(query, str):
        raise InputError("The query must be text.")
    return query


def _check_page(limit: int, offset: int) -> None:
    check_range("limit", limit, 1, MAX_LISTED)
    check_range("offset", offset, 0, MAX_LISTED)
