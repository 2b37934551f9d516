"""`Memory`, the front door to an agent's notes."""

import builtins
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from greplore.backend import Progress
from greplore.backend.filters import When
from greplore.errors import InputError, did_you_mean
from greplore.memory import browse
from greplore.memory.checks import checked_name, checked_names, checked_turns
from greplore.memory.events import all_events
from greplore.memory.folder import Folder
from greplore.memory.kinds import BUILT_IN, CONVERSATION, Kind, checked_kinds, stored_kinds
from greplore.memory.question import Question
from greplore.memory.recall import recall
from greplore.memory.record import Record, Turn, file_name, moment
from greplore.memory.results import Event, Imported, Recalled, Records, Timeline
from greplore.memory.scoring import Scoring
from greplore.memory.snapshot import Filters, Snapshot
from greplore.search.request import DEFAULT_BUDGET, DEFAULT_LIMIT, Request, check_range

if TYPE_CHECKING:
    from greplore.models import Model
    from greplore.models.embeddings import Embedder
    from greplore.models.rerank import Reranker
    from greplore.semantic import CachedEmbedder

DEFAULT_LISTED = 100
MAX_LISTED = 1_000_000


class Selection(TypedDict, total=False):
    """The filters that every way of reading takes."""

    kind: str | Iterable[str] | None  # any of them
    tags: str | Iterable[str] | None  # all of them
    author: str | None
    scope: str | None
    since: When | None
    until: When | None
    history: bool  # also what has been superseded


class Memory:
    """A folder of Markdown files. Threads may share one, and processes may share the folder."""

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
    ) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self._files = Folder(self.folder, events=events, cache=cache, progress=progress)
        self._own_kinds = checked_kinds(kinds or {})
        self._embedder: CachedEmbedder | None = None
        self._reranker: Reranker | None = None
        if semantic or embedder is not None:
            from greplore import semantic as embeddings

            self._embedder = embeddings.CachedEmbedder(embedder, cache=cache, progress=progress)
        if reranker is not None:
            from greplore.models.rerank import load_reranker

            self._reranker = load_reranker(reranker)

    @property
    def kinds(self) -> dict[str, Kind]:
        return BUILT_IN | stored_kinds(self.folder) | self._own_kinds

    def add(
        self,
        text: str,
        kind: str = "manual",
        at: When | None = None,
        supersedes: str | Iterable[str] | None = None,
        *,
        author: str | None = None,
        scope: str | None = None,
        tags: str | Iterable[str] | None = (),
    ) -> str:
        """Store a note and give its id. Once this returns, the note is on disk."""
        if not isinstance(text, str) or not text.strip():
            raise InputError("The memory is empty. Give it some text.")
        if kind == CONVERSATION:
            raise InputError("Add a conversation with add_conversation, or import it.")
        self._check_kind(kind)
        when = _moment_or_now(at)
        memory_id = f"{when.year:04}{when:%m%d-%H%M%S}-{os.urandom(5).hex()}"
        note = Record(
            id=memory_id,
            kind=kind,
            at=when,
            turns=(Turn(None, text, when),),
            path=file_name(memory_id),
            author=checked_name("author", author),
            scope=checked_name("scope", scope),
            tags=checked_names("tag", tags),
            supersedes=tuple(self.get(old).id for old in checked_names("id", supersedes)),
        )
        return self._files.write(note)

    def add_conversation(
        self,
        conversation_id: str,
        messages: Iterable[Mapping[str, Any]],
        at: When | None = None,
        *,
        author: str | None = None,
        scope: str | None = None,
        tags: str | Iterable[str] | None = (),
    ) -> str:
        """Store messages with `role`, `content` and perhaps `at`. The same id replaces them."""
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
            author=checked_name("author", author),
            scope=checked_name("scope", scope),
            tags=checked_names("tag", tags),
        )
        return self._files.update(conversation)

    def recall(
        self,
        query: str,
        limit: int = DEFAULT_LIMIT,
        budget: int = DEFAULT_BUDGET,
        now: When | None = None,
        *,
        offset: int = 0,
        retrieval: str | None = None,
        floor: bool = True,
        explain: bool = False,
        **selection: Unpack[Selection],
    ) -> Recalled:
        """The notes and turns that best answer a query. Without `floor`, weak matches too."""
        request = _request(query, limit=limit, budget=budget, offset=offset)
        question = Question(request.queries[0], _moment_or_now(now))
        filters = self._filters(selection)
        opinion = None
        if self._embedder or self._reranker or retrieval not in (None, "lexical"):
            from greplore.memory.meaning import Opinion
            from greplore.semantic import check_retrieval

            retrieval = check_retrieval(retrieval, semantic=self._embedder is not None)
            opinion = Opinion(self._embedder, self._reranker, retrieval)
        try:
            kinds, problems = self.kinds, []
        except InputError as error:
            kinds, problems = BUILT_IN | self._own_kinds, [str(error)]

        def run(snapshot: Snapshot, question: Question = question) -> Recalled:
            scoring = Scoring(
                snapshot, question, filters, kinds, wanted=offset + limit, floor=floor
            )
            return recall(scoring, opinion, request, explain=explain)

        result = self._files.with_snapshot(run)
        if not result.passages and not offset and question.words != question.text:
            # Nothing is of those days, so the words may be meant as they stand.
            literal = Question(question.text, question.now, literal=True)
            result = self._files.with_snapshot(lambda snapshot: run(snapshot, literal))
        warnings = result.warnings + problems
        return replace(result, warnings=warnings, complete=not warnings)

    def grep(
        self,
        pattern: str,
        limit: int = DEFAULT_LIMIT,
        budget: int = DEFAULT_BUDGET,
        *,
        offset: int = 0,
        case_sensitive: bool = False,
        **selection: Unpack[Selection],
    ) -> Recalled:
        """The notes and turns whose text or events match a regex, newest first."""
        options = {"limit": limit, "budget": budget, "offset": offset}
        request = _request(pattern, mode="regex", case_sensitive=case_sensitive, **options)
        filters = self._filters(selection)
        return self._files.with_snapshot(lambda snapshot: browse.grep(snapshot, request, filters))

    def timeline(
        self,
        query: str | None = None,
        *,
        limit: int = DEFAULT_LISTED,
        offset: int = 0,
        **selection: Unpack[Selection],
    ) -> Timeline:
        """Dated events, oldest first. With a query, only those of the turns on that subject."""
        _check_page(limit, offset)
        text, filters = _request(query).queries[0] if query else None, self._filters(selection)
        return self._files.with_snapshot(lambda s: browse.timeline(s, text, filters, limit, offset))

    def list(
        self, *, limit: int = DEFAULT_LISTED, offset: int = 0, **selection: Unpack[Selection]
    ) -> Records:
        """Memories, newest first."""
        _check_page(limit, offset)
        filters = self._filters(selection)
        return self._files.with_snapshot(lambda s: browse.listing(s, filters, limit, offset))

    def get(self, memory_id: str) -> Record:
        """One memory in full, even if it has been superseded."""
        return self._files.get(checked_name("id", memory_id) or "")

    def forget(self, memory_id: str) -> None:
        """Delete a memory, with all that the cache and this object hold of it."""
        if record := self._files.erase(checked_name("id", memory_id) or ""):
            from greplore.memory.meaning import embedded_texts
            from greplore.semantic import erase_vectors

            erase_vectors(text for _, text in embedded_texts(record))

    def import_path(
        self,
        path: str | os.PathLike[str],
        *,
        author: str | None = None,
        scope: str | None = None,
        tags: str | Iterable[str] | None = (),
    ) -> Imported:
        """Take in JSON Lines of messages, Claude Code transcripts and Markdown, or a folder."""
        from greplore.memory.importing import import_path

        shared: dict[str, Any] = {
            "author": checked_name("author", author),
            "scope": checked_name("scope", scope),
            "tags": checked_names("tag", tags),
        }

        def write(record: Record) -> str:
            return self._files.update(replace(record, **shared))

        return import_path(Path(path).expanduser(), self.folder, write)

    def extract_events(
        self, memory_id: str, model: "str | Model | None" = None
    ) -> builtins.list[Event]:
        """Have a model find a memory's events, and store them in its file, marked as generated."""
        from greplore.memory.extraction import with_generated_events

        record = self.get(memory_id)
        found = with_generated_events(record, model)
        if self.get(memory_id) != record:
            raise InputError(f'"{memory_id}" changed while the model was reading it. Try again.')
        self._files.write(found)
        return [e for _, e in all_events(self.get(memory_id)) if e.source == "generated"]

    def _check_kind(self, kind: str) -> None:
        if not isinstance(kind, str) or (kind not in BUILT_IN and kind not in self.kinds):
            known = self.kinds
            raise InputError(
                f'No kind "{kind}".{did_you_mean(str(kind), known)} The kinds are: '
                f"{', '.join(known)}. Define others in _kinds.toml in the folder."
            )

    def _filters(self, selection: Selection) -> Filters:
        if unknown := selection.keys() - Selection.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        kinds = checked_names("kind", selection.get("kind"))
        if unusual := [kind for kind in kinds if kind not in BUILT_IN]:
            # Another program may have stored a kind that is not defined here.
            for kind in self._files.with_snapshot(
                lambda s: [k for k in unusual if k not in s.kinds.values()]
            ):
                self._check_kind(kind)
        since, until = selection.get("since"), selection.get("until")
        return Filters(
            kinds=kinds,
            tags=checked_names("tag", selection.get("tags")),
            author=checked_name("author", selection.get("author")),
            scope=checked_name("scope", selection.get("scope")),
            since=moment(since) if since else None,
            until=moment(until, is_end=True) if until else None,
            history=bool(selection.get("history")),
        )


def _moment_or_now(when: When | None) -> datetime:
    return datetime.now(UTC).astimezone() if when is None else moment(when)


def _request(query: str, **options: Any) -> Request:
    if not isinstance(query, str):
        raise InputError("The query must be text.")
    return Request(query=query, **options)


def _check_page(limit: int, offset: int) -> None:
    check_range("limit", limit, 1, MAX_LISTED)
    check_range("offset", offset, 0, MAX_LISTED)
