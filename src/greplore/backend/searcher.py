"""The steps of a query, as a back end answers them. All text here is folded."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol, TypeVar

from greplore.backend.matches import Matcher, Matches
from greplore.structure.kinds import FileKind
from greplore.text.phrase import Phrase

T = TypeVar("T")

# Rarity is counted in blocks of about this many UTF-8 bytes: a short paragraph.
BLOCK_BYTES = 600
BM25_K1, BM25_B = 1.2, 0.75
# BM25's k1 for picking windows. It is low: which terms are there matters more than how often.
WINDOW_K1 = 0.5
# A book is about a term only here and there. So that short files do not always beat it, a place
# gets this share of its own score wherever its file's score is less.
LOCAL_TOPIC = 0.25
# Past this many, a file's further windows are lowered no more.
MAX_SPREAD_STEPS = 6
# Enough to make a file's first window a candidate where only its name matches.
NAME_ALONE = 1e-6
CODE_KINDS = frozenset({FileKind.SOURCE, FileKind.TEST, FileKind.EXAMPLE})
_CODE_LENGTH_SHARE = 0.1


def code_length(size: int, usual_size: float) -> int:
    """The length that BM25 takes a file of CODE_KINDS to have.

    A long source file is the heart of its project, and a tiny one is a stub, so the length of
    code counts for less than that of prose.
    """
    return int(usual_size + size * _CODE_LENGTH_SHARE)


class Statistics(NamedTuple):
    """Of the files in view. `languages` gives each language's share of the text."""

    file_count: int
    block_count: int
    mean_size: float
    languages: Mapping[str, float]
    kinds: frozenset[int] = frozenset()  # each FileKind that is there


class Forms(NamedTuple):
    """The ways in which one term may be written. An occurrence of any of them is one of the term.

    `words` are whole words, and with `in_identifiers` also the parts of `validateToken`. `texts`
    stand between the edges of words, and `substrings` anywhere. `phrase` is as in phrase mode.
    With `in_names`, its words and texts are also sought in the files' names and titles.
    """

    words: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()
    substrings: tuple[str, ...] = ()
    phrase: Phrase | None = None
    in_identifiers: bool = False
    in_names: bool = False


class TermCount(NamedTuple):
    """A term's occurrences, those of them inside identifiers, and the files that it names."""

    occurrences: int
    in_identifiers: int = 0
    named_files: int = 0


class Frequency(NamedTuple):
    """How many blocks and how many files hold a term."""

    blocks: int
    files: int


class WeightedTerm(NamedTuple):
    """What a term counts for in a window, in a whole file, and in a file's name or title."""

    forms: Forms
    in_window: float = 0.0
    in_file: float = 0.0
    in_name: float = 0.0


class RankedQuery(NamedTuple):
    """A window is two blocks, and scores by BM25 on its terms with WINDOW_K1 and no length norm.

    To that is added its file's score, or LOCAL_TOPIC of its own if that is more. A file scores by
    BM25 with `usual_size` as the mean length (see `code_length`), and by its name. The sum is
    multiplied by the weight of the file's kind, by its path's weight (which is at most 1), and by
    `spread` for each better window of the same file.

    A window holds every one of `required`. Its text has `margin` characters to each side, and
    `tail` more at its end. Without `required`, it is cut in two at a heading.
    """

    terms: Sequence[WeightedTerm]
    usual_size: float = 1.0
    required: Sequence[Forms] = ()
    kind_weights: Mapping[FileKind, float] = {}
    path_weights: Mapping[str, float] = {}
    spread: float = 1.0
    margin: int = 120
    tail: int = 0
    batch_size: int = 48


class Window(NamedTuple):
    """Folded text that is worth scoring, and the heading above it.

    Folding the file from `start` to `end` gives `lead` characters, then `text`, and then any rest.
    `in_identifiers` holds the places in the query of the terms that it has inside identifiers.
    """

    path: str
    text: str
    title: str | None
    start: int
    end: int
    lead: int
    kind: FileKind
    language: str
    file_score: float  # of the file's text
    name_score: float
    in_identifiers: list[int]

    @property
    def opens_file(self) -> bool:
        return not self.start and not self.lead


def split_at_headings(
    query: RankedQuery,
    whole: tuple[int, int],
    core: tuple[int, int],
    headings: Iterable[tuple[int, T]],
) -> list[tuple[int, int, T | None]]:
    """A window's pieces, each as its range and the heading above it.

    `whole` is its range with the margins, and `core` without. `headings` are in order, each
    after its place.
    """
    (start, stop), (origin, core_end) = whole, core
    pieces: list[tuple[int, int, T | None]] = []
    title: T | None = None
    for cut, heading in headings:
        if query.required and cut > origin:  # a required phrase may run over a heading
            break
        if cut >= core_end > origin:
            stop = min(stop, cut)
            break
        if cut > max(origin, start):
            pieces.append((start, cut, title))
        start, title = max(start, cut), heading
    return [*pieces, (start, stop, title)]


class Region(NamedTuple):
    """A range of a file's own text."""

    path: str
    start: int
    end: int


class Searcher(Protocol):
    """Serves one query on one view, within one deadline. It may keep what it has looked up.

    Every answer follows from the files in view alone. Ties break by path and then by offset.
    """

    def statistics(self) -> Statistics: ...

    def words_starting(self, prefixes: Sequence[str]) -> list[list[str]]:
        """For each prefix, the words that start with it, in order. Some may be out of view."""

    def near_words(self, word: str, similarity: float) -> dict[str, tuple[float, int]]:
        """The words within an edit similarity, each with its similarity and its count."""

    def count(self, terms: Sequence[Forms]) -> list[TermCount]: ...

    def frequencies(self, terms: Sequence[Forms]) -> list[Frequency]:
        """Unlike `count`, this takes time for every occurrence."""

    def file_counts(self, terms: Sequence[Forms]) -> list[dict[str, int]]:
        """For each term, its occurrences in each file that has any."""

    def file_scores(self, query: RankedQuery) -> dict[str, float]:
        """The score of each file that has one, by its text and its name."""

    def best_windows(self, query: RankedQuery) -> Iterator[list[Window]]:
        """Batches of windows that do not overlap but for their margins, best first."""

    def find_phrases(self, phrases: Sequence[Phrase]) -> Matches:
        """Every occurrence of any of the phrases, as `matches.find_phrases` finds them."""

    def find_words(self, qualities: Mapping[str, float], find: Matcher) -> Matches:
        """Every occurrence of any of these whole words. `find` finds them in a file's own text."""

    def regions_with_all(self, terms: Sequence[Forms], reach: int) -> Iterator[Region]:
        """In order, regions that touch each place where the first term has all the others within
        `reach` bytes. There may be more. Without terms, all the text in view.
        """

    def regions_with_most(
        self, weights: Sequence[tuple[Forms, float]], least: float, reach: int
    ) -> Iterator[Region]:
        """In order, regions that hold the start of each stretch of `reach` bytes whose terms weigh
        `least` together. There may be more.
        """
