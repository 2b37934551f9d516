"""The one search that an agent under test has, whatever its harness."""

from collections.abc import Collection

from greplore.errors import GreploreError, InputError
from greplore.evals.history import History
from greplore.evals.retrievers import Hit, Retriever, within_budget
from greplore.search.request import MAX_LIMIT, check_range

DEFAULT_RESULTS = 15
_DAY = "%Y-%m-%d (%a) %H:%M"


class SearchTool:
    """Searches one question's history with one retriever, and keeps a list of the searches."""

    def __init__(
        self, history: History, retriever: Retriever, budget: int, *, events: bool
    ) -> None:
        self.is_regex = retriever.retrieval == "regex"
        self.has_events = events
        self.budget = budget
        self.searches: list[str] = []
        # A retriever that broke, unlike a bad query, spoils the trial.
        self.failure: GreploreError | None = None
        self._history, self._retriever = history, retriever

    @property
    def situation(self) -> str:
        return (
            "The question is from a user, about their past conversations with an assistant. "
            f"It is now {self._history.now:{_DAY}}. If the conversations do not hold the answer, "
            "say so and do not guess."
        )

    @property
    def query_form(self) -> str:
        if self.is_regex:
            return "a regular expression, matched without case; results with most matches are first"
        return "a question or keywords; the best results are first"

    def search(self, query: str, limit: int = DEFAULT_RESULTS, *, in_events: bool = False) -> str:
        return self.search_new(query, limit, in_events, ())[0]

    def search_new(
        self, query: str, limit: int, in_events: bool, seen: Collection[str]
    ) -> tuple[str, list[Hit]]:
        """The reply, and the results that it shows in full. Those `seen` are only named."""
        if not query.strip():
            raise InputError("The query is empty.")
        check_range("limit", limit, 1, MAX_LIMIT)
        try:
            found = (self._history.events() if in_events else self._history).search(
                self._retriever,
                query,
                limit=limit,
                budget=self.budget,
                floor=False,
                events=self.has_events and not in_events,
            )
        except InputError:
            raise
        except GreploreError as error:
            self.failure = error
            raise
        blocks = [
            Hit(s.source, f"[{s.source}, {s.at:{_DAY}}, {s.role}]\n{s.text}\n") for s in found
        ]
        # A repeat still takes its share of the budget, so every harness gets the same results.
        shown = within_budget(blocks, self.budget) or blocks[:1]
        place = "events" if in_events else "turns"
        self.searches.append(f"{place}, limit {limit}: {query} ({len(shown)} shown)")
        new = [hit for hit in shown if hit.text not in seen]
        lines = [hit.text for hit in new] if shown else ["Nothing was found."]
        if repeats := [hit.text.partition("\n")[0] for hit in shown if hit.text in seen]:
            lines.append(f"Also found, and shown before: {' '.join(dict.fromkeys(repeats))}")
        if len(shown) < len(found):
            lines.append(f"{len(found) - len(shown)} more did not fit. Narrow the query.")
        return "\n".join(lines), new
