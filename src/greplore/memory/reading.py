"""The methods of `Memory` that read."""

from dataclasses import replace
from typing import TYPE_CHECKING

from greplore.backend.filters import When
from greplore.deadline import Deadline
from greplore.errors import InputError
from greplore.memory import browse
from greplore.memory.base import MemoryBase, Names
from greplore.memory.brief import DEFAULT_BRIEF_BUDGET, brief
from greplore.memory.checks import checked_flag
from greplore.memory.query import RecallQuery
from greplore.memory.ranking import MemoryRanker
from greplore.memory.recall import recalled
from greplore.memory.record import moment_or_now
from greplore.memory.results import (
    Brief,
    Recalled,
    Records,
    Timeline,
)
from greplore.memory.snapshot import Snapshot
from greplore.search.request import (
    DEFAULT_BUDGET,
    DEFAULT_LIMIT,
    MAX_BUDGET,
    MAX_LIMIT,
    Request,
    check_range,
)

if TYPE_CHECKING:
    pass

DEFAULT_LISTED = 100
MAX_LISTED = 1_000_000


class MemoryReader(MemoryBase):
    """Recalls, briefs and lists. It changes no memory."""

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
        asked = RecallQuery(request.queries[0], moment_or_now(now))
        filters = self._filters(kind, tags, author, scope, since, until, history)
        if self._hybrid or retrieval not in (None, "lexical"):
            from greplore.semantic import check_retrieval

            hybrid = self._hybrid
            retrieval = (
                hybrid.checked(retrieval) if hybrid else check_retrieval(retrieval, semantic=False)
            )
        floor = checked_flag("floor", floor)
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
            case_sensitive=checked_flag("case_sensitive", case_sensitive),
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


def _checked_query(query: object) -> str:
    if not isinstance(query, str):
        raise InputError("The query must be text.")
    return query


def _check_page(limit: int, offset: int) -> None:
    check_range("limit", limit, 1, MAX_LISTED)
    check_range("offset", offset, 0, MAX_LISTED)
