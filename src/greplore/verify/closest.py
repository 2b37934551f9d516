"""The real wording that a failed quotation is most like, and the words in which they differ."""

from collections import defaultdict
from itertools import count
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein
from rapidfuzz.fuzz import partial_ratio_alignment

from greplore.text.chars import Strength
from greplore.text.fold import fold
from greplore.text.words import is_word_char, unit_spans
from greplore.verify.edges import widened
from greplore.verify.wording import MAX_GAP_CHARS, Wording

Range = tuple[int, int]

# Aligning takes time in the square of the length.
MAX_ALIGNED_CHARS = 10_000
# A short phrase shares half of its words with something by chance, and a long one does not.
# Each row: the words shared, their share of the quotation, and the likeness of the letters.
_NEAR_ENOUGH = ((0, 0.0, 0.85), (2, 0.6, 0.7), (3, 0.7, 0.0), (6, 0.5, 0.62))
_MAX_END_SHIFT = 12


class Likeness(NamedTuple):
    """A range of a source, and how much it resembles a quotation."""

    score: float
    start: int
    end: int


class _Units:
    """A text's words and CJK characters, each as a number."""

    def __init__(self, text: str, numbers: dict[str, int], strength: Strength = "search") -> None:
        self.folded = fold(text, strength)
        starts, ends = unit_spans(self.folded.text)
        self.starts, self.ends = list(map(int, starts)), list(map(int, ends))
        self.words = [self.folded.text[a:b] for a, b in zip(self.starts, self.ends, strict=True)]
        self.numbers = [numbers[word] for word in self.words]

    def is_parted(self, n: int) -> bool:
        """Whether punctuation stands between this unit and the next."""
        return n + 1 < len(self.words) and bool(
            self.folded.text[self.ends[n] : self.starts[n + 1]].strip()
        )

    def span(self, first: int, end: int) -> Range:
        return self.folded.span(self.starts[first], self.ends[end - 1])


def closest_in(text: str, wording: Wording) -> Likeness | None:
    """The wording in a text that is nearest to a quotation, or None if nothing is near."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    source = _Units(text, numbers)
    parts = [units for part in wording.parts if (units := _Units(part.text, numbers)).words]
    if not parts or not source.words:
        return None
    # The longest part is the surest, so the others are sought on either side of it.
    anchor = max(range(len(parts)), key=lambda n: len(parts[n].words))
    first, end = _aligned(parts[anchor].numbers, source.numbers, 0, len(source.words))
    ranges = {anchor: (first, end)}
    for n in (*range(anchor - 1, -1, -1), *range(anchor + 1, len(parts))):
        room = MAX_GAP_CHARS // (5 if is_word_char(parts[n].words[0][0]) else 1)
        room += len(parts[n].words)
        low, high = (max(0, first - room), first) if n < anchor else (end, end + room)
        a, b = _aligned(parts[n].numbers, source.numbers, low, min(high, len(source.words)))
        if Levenshtein.normalized_similarity(parts[n].numbers, source.numbers[a:b]) >= 0.5:
            ranges[n] = a, b
            first, end = min(first, a), max(end, b)

    wanted = [word for part in parts for word in part.words]
    real = [word for n in sorted(ranges) for word in source.words[slice(*ranges[n])]]
    shared = (len(wanted) + len(real) - Indel.distance(wanted, real)) // 2
    share = shared / max(len(wanted), len(real))
    letters = Indel.normalized_similarity("".join(wanted), "".join(real))
    # A word of Chinese is about two characters.
    words = shared * (1 + sum(is_word_char(word[0]) for word in wanted) / len(wanted)) / 2
    if not any(words >= w and share >= s and letters >= c for w, s, c in _NEAR_ENOUGH):
        return None
    # An end word that differs and lies beyond punctuation belongs to another clause.
    if end - first > 2:
        head, tail = parts[0], parts[-1]
        if source.words[first] != wanted[0] and source.is_parted(first):
            first += not head.is_parted(0)
        if source.words[end - 1] != wanted[-1] and source.is_parted(end - 2):
            end -= not tail.is_parted(max(len(tail.words) - 2, 0))
    start, stop = widened(text, *source.span(first, end))
    # Of two places with the same words, the one with the same punctuation is closer.
    spelling = Indel.normalized_similarity(wording.whole.text, " ".join(text[start:stop].split()))
    return Likeness(share + letters + spelling / 100, start, stop)


def _aligned(wanted: list[int], source: list[int], low: int, high: int) -> Range:
    """The range of source[low:high] that the fewest edits turn into `wanted`."""
    found = partial_ratio_alignment(wanted, source[low:high]) if high - low > len(wanted) else None
    first, end = (low + found.dest_start, low + found.dest_end) if found else (low, high)
    shift = min(_MAX_END_SHIFT, len(wanted) // 2 + 1)

    def cost(span: Range) -> tuple[int, int, int]:
        words = source[slice(*span)]
        # A word added or dropped is one edit, so keep every shared word and the like length.
        unshared = Indel.distance(wanted, words) - len(words)
        return Levenshtein.distance(wanted, words), unshared, abs(len(words) - len(wanted))

    for _ in range(2):
        firsts = range(max(low, first - shift), min(end, first + shift + 1))
        first, end = min(((at, end) for at in firsts), key=cost, default=(first, end))
        ends = range(max(first + 1, end - shift), min(high, end + shift) + 1)
        first, end = min(((first, at) for at in ends), key=cost, default=(first, end))
    return first, end


def differences(quoted: str, real: str) -> tuple[list[Range], list[Range]]:
    """The ranges of each text that the other lacks: words, and inner punctuation."""
    (ours, our_spans), (theirs, their_spans) = _tokens(quoted), _tokens(real)
    found: tuple[list[Range], list[Range]] = ([], [])
    for step in Indel.opcodes(ours, theirs):
        if step.tag == "delete":
            found[0].append((our_spans[step.src_start][0], our_spans[step.src_end - 1][1]))
        elif step.tag == "insert":
            found[1].append((their_spans[step.dest_start][0], their_spans[step.dest_end - 1][1]))
    return found


def _tokens(text: str) -> tuple[list[str], list[Range]]:
    units = _Units(text, defaultdict(int), "verify")
    folded = units.folded
    spans = list(zip(units.starts, units.ends, strict=True))
    for end, start in zip(units.ends, units.starts[1:], strict=False):
        spans += [(at, at + 1) for at in range(end, start) if folded.text[at] != " "]
    spans.sort()
    return [folded.text[a:b] for a, b in spans], [folded.span(a, b) for a, b in spans]
