"""A search's arguments, checked."""

from collections.abc import Sequence
from dataclasses import dataclass

from greplore.errors import InputError

MODES = ("auto", "phrase", "regex", "fuzzy")
DEFAULT_LIMIT = 10
# Agent clients start to cut tool replies near 10 KB.
DEFAULT_BUDGET = 8_000
DEFAULT_SIMILARITY = 0.7
MAX_LIMIT = 1_000
MAX_BUDGET = 1_000_000
MAX_OFFSET = 100_000
MAX_CONTEXT = 10_000
# Several pages of text: far above a question, a pasted paragraph or a stack trace.
MAX_QUERY_CHARS = 10_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    """The arguments of `Corpus.search` that say what to find and how much to show."""

    query: str | Sequence[str]
    mode: str = "auto"
    limit: int = DEFAULT_LIMIT
    budget: int = DEFAULT_BUDGET
    offset: int = 0
    context: int | None = None
    case_sensitive: bool = False
    similarity: float = DEFAULT_SIMILARITY
    files_with_matches: bool = False
    explain: bool = False

    def __post_init__(self) -> None:
        if self.mode not in MODES:
            raise InputError(f'No mode "{self.mode}". Use one of: {", ".join(MODES)}.')
        if not isinstance(self.query, Sequence) or not all(isinstance(q, str) for q in self.query):
            raise InputError("The query must be text, or a list of phrases.")
        if not self.queries:
            raise InputError("The query is empty. Give a word, a phrase or a question.")
        if (length := sum(map(len, self.queries))) > MAX_QUERY_CHARS:
            raise InputError(
                f"The query has {length:,} characters, over the limit of {MAX_QUERY_CHARS:,}. "
                "Search for a part of it."
            )
        check_range("limit", self.limit, 1, MAX_LIMIT)
        check_range("budget", self.budget, 1, MAX_BUDGET)
        check_range("offset", self.offset, 0, MAX_OFFSET)
        if self.context is not None:
            check_range("context", self.context, 0, MAX_CONTEXT)
        if not isinstance(self.similarity, int | float) or not 0 < self.similarity <= 1:
            raise InputError(f"similarity is {self.similarity}. Use a number above 0, up to 1.")

    @property
    def queries(self) -> list[str]:
        given = [self.query] if isinstance(self.query, str) else self.query
        # A lone surrogate is an undecodable byte of the command line, as U+FFFD is of a file.
        clean = (q.encode("utf-16", "surrogatepass").decode("utf-16", "replace") for q in given)
        return list(dict.fromkeys(query for query in clean if query.strip()))

    @property
    def is_ranked(self) -> bool:
        return self.mode == "auto" and isinstance(self.query, str)


def check_range(name: str, value: object, low: int, high: int) -> None:
    if not isinstance(value, int) or isinstance(value, bool) or not low <= value <= high:
        raise InputError(f"{name} is {value!r}. Use a whole number from {low:,} to {high:,}.")
