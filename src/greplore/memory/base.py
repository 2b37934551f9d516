"""What reading and writing a memory share: its files, its kinds and its pinned labels."""

import os
import threading
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from greplore.backend import Progress
from greplore.backend.filters import When
from greplore.errors import InputError, did_you_mean
from greplore.memory.checks import checked_flag, checked_name, checked_names, checked_path
from greplore.memory.files import MemoryFiles
from greplore.memory.kinds import BUILT_IN, CONVERSATION, Kind, checked_kinds, stored_kinds
from greplore.memory.record import Labels, Record, moment
from greplore.memory.snapshot import MemoryFilters

if TYPE_CHECKING:
    from greplore.models.embeddings import Embedder
    from greplore.models.rerank import Reranker
    from greplore.semantic.hybrid import HybridRanker

# One name, several, or none.
Names = str | Iterable[str] | None


class MemoryBase:
    """An open memory folder. `Memory` describes the arguments."""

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
        if progress is not None and not callable(progress):
            raise InputError("progress must be a function of the work done and the total.")
        self._own_kinds = checked_kinds(kinds or {})
        self.folder = checked_path("folder", folder).absolute()
        self.scope, self.author = checked_name("scope", scope), checked_name("author", author)
        self._files = MemoryFiles(
            self.folder, scope=self.scope, events=events, cache=cache, progress=progress
        )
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

    def get(self, memory_id: str) -> Record:
        """One memory in full, even if it has been superseded.

        Args:
            memory_id: Its id. NotFoundError is raised if no memory has it.
        """
        return self._files.get(checked_name("id", memory_id) or "")

    def _labels(self, author: str | None, scope: str | None, tags: Names) -> Labels:
        return {
            "author": _pinned_or("author", self.author, author),
            "scope": _pinned_or("scope", self.scope, scope),
            "tags": checked_names("tag", tags),
        }

    def _usable_kinds(self) -> tuple[dict[str, Kind], list[str]]:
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
            history=checked_flag("history", history),
        )


def _pinned_or(what: str, pinned: str | None, given: str | None) -> str | None:
    if (name := checked_name(what, given)) and pinned and name != pinned:
        raise InputError(f'The {what} of this memory is pinned to "{pinned}". Leave it out.')
    return pinned or name
