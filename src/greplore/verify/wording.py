"""A quotation as parts and gaps, and the places where a text holds it."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from greplore.structure.reading import as_read
from greplore.text.lines import with_lf
from greplore.verify.context import faithful_range, part_fault
from greplore.verify.gaps import GAP, Gap, closes_sentence
from greplore.verify.insertions import INSERTION, OTHER_PERSON, Name, is_named_in
from greplore.verify.layout import STRUCK_OUT, Parting, Range, boundaries, keeps_apart, struck_range
from greplore.verify.letters import Letters
from greplore.verify.parts import Part as Part
from greplore.verify.sentences import sentence_ends

MAX_GAP_CHARS = 500
# Each gap widens the text to read. With more, the marks must be the source's own.
_MAX_GAPS = 50
# The work that one quotation with gaps may take. Trying a part at one place counts as 1.
MAX_WORK = 75_000
_GAP_WORK = 100


class Occurrence(NamedTuple):
    """A place where a text holds a quotation's words."""

    start: int
    end: int
    status: Literal["exact", "normalized", "elided", "near"]
    fault: str | None = None  # why it is only near
    pieces: tuple[Range, ...] = ()  # where each part is
    left_out: tuple[str, ...] = ()
    names: tuple[Name, ...] = ()  # those that insertions give to pronouns

    def moved(self, place: Callable[[int, int], Range]) -> "Occurrence":
        """The same, with each range put through a map of offsets."""
        start, end = place(self.start, self.end)
        return self._replace(start=start, end=end, pieces=tuple(place(*p) for p in self.pieces))


class _Chain(NamedTuple):
    """Some first parts, found in order."""

    pieces: tuple[Range, ...]
    fault: str | None
    replaced: str  # the pronoun that an insertion before the first part stands for
    names: tuple[Name, ...]

    @property
    def end(self) -> int:
        return self.pieces[-1][1]


class Wording:
    """A quotation, ready to be sought in many texts."""

    def __init__(self, text: str) -> None:
        self.text = text = with_lf(text).strip()
        self.whole = Part(text, 0, len(text))
        cuts = [0, *(at for gap in GAP.finditer(text) for at in gap.span()), len(text)]
        parts = [self.whole]
        if 0 < len(cuts) // 2 - 1 <= _MAX_GAPS:
            parts = [Part(text, *ends) for ends in zip(cuts[::2], cuts[1::2], strict=True)]
        self.parts = [part for part in parts if part.letters.text] or [self.whole]
        edges = [0, *(at for part in self.parts for at in (part.start, part.end)), len(text)]
        self._gaps = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
        self._has_gaps = len(self.parts) > 1 or bool(re.search(INSERTION, "".join(self._gaps)))
        self._has_gaps &= self.parts[0] is not self.whole
        # About how many characters of a source it can cover.
        self.reach = len(text) + MAX_GAP_CHARS * (len(self.parts) - 1)
        self._work = 0

    @property
    def is_spent(self) -> bool:
        """Whether it has had its share of work, after which no more gaps are tried."""
        return self._work > MAX_WORK

    def find(self, text: str, path: str = "") -> Iterator[Occurrence]:
        """Its places in a text as written, then in the text as a reader of that file sees it.

        The caller must still put each through `with_layout`.
        """
        read: list[Occurrence] = []
        if reading := as_read(text, path):
            read = [found.moved(reading.span) for found in self._find(reading.text)]
        # Markup between a number and its bound or unit must not hide that they belong together.
        cut: dict[tuple[Range, ...], Occurrence] = {
            f.pieces: f for f in read if f.fault and len(f.pieces) == 1
        }
        yield from (cut.get(found.pieces, found) for found in self._find(text))
        yield from (f._replace(status="normalized") if f.status == "exact" else f for f in read)

    def with_layout(
        self,
        found: Occurrence,
        text: str,
        path: str = "",
        parting: Parting | None = None,
    ) -> Occurrence:
        """The same place, or a near one if the text around it does not allow the quotation.

        It may be struck out, run over a row or a heading, or be about someone else.
        """
        if struck := struck_range(text, found.pieces):
            start, end = min(found.start, struck[0]), max(found.end, struck[1])
            return found._replace(start=start, end=end, status="near", fault=STRUCK_OUT)
        if found.status == "exact":
            return found
        # In a source's first sentence a pronoun has nothing before it to be checked against.
        is_stranger = not all(is_named_in(name, f"{path} {text}") for name in found.names)
        if is_stranger and any(sentence_ends(text, 0, found.start)):
            return found._replace(status="near", fault=OTHER_PERSON)
        parts = self.parts if found.status == "elided" else [self.whole]
        for part, (start, end) in zip(parts, found.pieces, strict=True):
            for at, fault in boundaries(text, start, end, path, parting):
                if not keeps_apart(part.text, text[max(start, at - 300) : at], path, fault):
                    return found._replace(status="near", fault=fault)
        for quoted, ((_, start), (end, _)) in zip(
            self._gaps[1:], pairwise(found.pieces), strict=False
        ):
            if not closes_sentence(quoted) and not re.fullmatch(
                r"(?s)[.!?。！？].*\n[\s>]*", text[start:end]
            ):
                for _, fault in boundaries(text, start, end, path, parting):
                    return found._replace(status="near", fault=fault)
        return found

    def _find(self, text: str) -> Iterator[Occurrence]:
        """An ellipsis or a bracket may be the source's own, so the whole is tried first."""
        source = Letters(text)
        lead, trail = self.text[: self.whole.start], self.text[self.whole.end :]
        for start, end in self.whole.spans(source, may_open=False):
            pieces = ((start, end),)
            has_ends = text.endswith(lead, 0, start) and text.startswith(trail, end)
            if fault := part_fault(self.whole.text, trail, text, start, end):
                start, end = faithful_range(text, start - self.whole.is_negative, end)
                yield Occurrence(start, end, "near", fault, pieces)
            elif has_ends and with_lf(text[start:end]) == self.whole.text:
                yield Occurrence(start - len(lead), end + len(trail), "exact", None, pieces)
            else:
                yield Occurrence(start - self.whole.is_negative, end, "normalized", None, pieces)
        if self._has_gaps and not self.is_spent:
            yield from (self._finished(chain, text) for chain in self._chains(source))

    def _chains(self, source: Letters) -> Iterator[_Chain]:
        text = source.original
        spans = self._linked_spans(source)
        chains = []
        for span in spans[0] if spans else ():
            gap = Gap(self._gaps[0], None, self.parts[0], text, span[0], span[0])
            self._work += _GAP_WORK
            if self.is_spent:
                return
            fault = gap.fault() or self._edge_fault(0, text, span)
            chains.append(_Chain((span,), fault, gap.replaced, gap.names))
        for number in range(1, len(spans)):
            # The nearest part before leaves the smallest gap, and so the least to object to.
            pools = [[chain for chain in chains if not chain.fault], chains]
            chains = []
            for span in spans[number]:
                for pool in pools:
                    at = bisect_right(pool, span[0], key=lambda chain: chain.end)
                    if at and self._is_close(number, text, pool[at - 1].end, span[0]):
                        chains.append(self._extended(pool[at - 1], number, text, span))
                        break
                if self.is_spent:
                    return
        yield from chains

    def _linked_spans(self, source: Letters) -> list[list[Range]]:
        """For each part, its places from which the later parts are within reach. Empty if none."""
        if not all(part.letters.text in source.text for part in self.parts):
            return []
        spans: dict[int, list[Range]] = {}
        for number in sorted(range(len(self.parts)), key=lambda n: -len(self.parts[n].text)):
            part = self.parts[number]
            self._work += source.text.count(part.letters.text)
            spans[number] = [] if self.is_spent else list(part.spans(source, may_open=True))
            if not spans[number]:
                return []
        for number in range(len(self.parts) - 2, -1, -1):
            starts = [start for start, _ in spans[number + 1]]
            spans[number] = [
                (start, end)
                for start, end in spans[number]
                if (at := bisect_right(starts, end - 1)) < len(starts)
                and self._is_close(number + 1, source.original, end, starts[at])
            ]
        return [spans[number] for number in range(len(self.parts))]

    def _extended(self, chain: _Chain, number: int, text: str, span: Range) -> _Chain:
        fault, names = chain.fault, chain.names
        if not fault:
            self._work += _GAP_WORK
            before, after = self.parts[number - 1 : number + 1]
            gap = Gap(self._gaps[number], before, after, text, chain.end, span[0])
            fault = gap.fault() or self._edge_fault(number, text, span)
            names += gap.names
        return _Chain((*chain.pieces, span), fault, chain.replaced, names)

    def _finished(self, chain: _Chain, text: str) -> Occurrence:
        last = Gap(self._gaps[-1], self.parts[-1], None, text, chain.end, chain.end)
        fault = chain.fault or last.fault()
        between = [text[end:start] for (_, end), (start, _) in pairwise(chain.pieces)]
        left_out = [chain.replaced, *between, last.replaced]
        shown = tuple(words for words in left_out if any(map(str.isalnum, words)))
        start, end = chain.pieces[0][0], chain.end
        if fault:
            # Show the whole of a word that brackets cut.
            start -= (
                len(re.findall(r"\w*\Z", text[max(0, start - 40) : start])[0])
                * self.parts[0].open_start
            )
            end += len(re.findall(r"\w*", text[end : end + 40])[0]) * self.parts[-1].open_end
            start, end = faithful_range(text, start, end)
        names = chain.names + last.names
        return Occurrence(
            start, end, "near" if fault else "elided", fault, chain.pieces, shown, names
        )

    def _edge_fault(self, number: int, text: str, span: Range) -> str | None:
        marks = GAP.sub("", self._gaps[number + 1])
        return part_fault(self.parts[number].text, marks, text, *span)

    def _is_close(self, number: int, text: str, start: int, end: int) -> bool:
        if not MAX_GAP_CHARS < end - start <= 3 * MAX_GAP_CHARS:
            return end - start <= MAX_GAP_CHARS
        quoted = GAP.split(self._gaps[number])
        gap = with_lf(text[start:end]).removeprefix(quoted[0].rstrip())
        return len(gap.removesuffix(quoted[-1].lstrip())) <= MAX_GAP_CHARS
