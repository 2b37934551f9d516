"""Give each quotation its status, by looking where it is cited, then nearby, then everywhere."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from greplore.backend import View
from greplore.structure.reading import as_read
from greplore.text.lines import with_lf
from greplore.verify.citations import Citation
from greplore.verify.context import faithful_range, negation_before
from greplore.verify.edges import CONTEXT_CHARS
from greplore.verify.layout import LAYOUT_CHARS, parting_in, struck_range
from greplore.verify.places import Place, Places, place_around
from greplore.verify.quotations import Quotation
from greplore.verify.result import VERIFIED, Quote, Status
from greplore.verify.sources import OUT_OF_TIME, Sources
from greplore.verify.wording import Occurrence, Wording

# Only a quotation made of very common words has more text to be compared with.
MAX_COMPARED_CHARS = 4_000_000
# Once it is verified, this much more is read in search of a copy that is exact.
_BETTER_COPY_CHARS = 200_000
# A longer cited range is searched through the block lists.
_MAX_CITED_CHARS = 20_000
_UNSPACED = "[\u2e80-\u9fff\uf900-\uffef\U00020000-\U0003ffff“”‘’]"
_RANKS = {"exact": 0, "normalized": 1, "elided": 2, "near": 3}
_UNCHECKED = Quote(text="", status="unchecked", verified=False, reason=OUT_OF_TIME)


class _Hit(NamedTuple):
    """A quotation's words in one excerpt of a file."""

    place: Place
    found: Occurrence

    @property
    def lines(self) -> tuple[int, int]:
        excerpt = self.place.excerpt
        first, last = (excerpt.offset + at for at in (self.found.start, self.found.end - 1))
        return excerpt.line_at(first), excerpt.line_at(last)


def check_in_document(view: View, path: str, text: str) -> Quote:
    """Check one quotation, given without its marks, against one file."""
    only = view.within([view.document(path).path])
    sources = Sources(only)
    sources.evidence = sources.scope = only  # whatever its role
    return QuoteChecker(sources).check(Quotation(text, 0, len(text)))


def is_quoted_from(text: str, source: str, path: str = "") -> bool:
    """Whether a quotation, given without its marks, would verify against a string.

    `path` names the file that the string is from, whose markup is then seen through.
    """
    wording = Wording(text)
    return any(
        found.status in VERIFIED and wording.with_layout(found, source, path).status in VERIFIED
        for found in wording.find(source, path)
    )


class QuoteChecker:
    """Gives quotations their verdicts, and remembers them."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._scope = sources.scope
        self._verdicts: dict[tuple[str, str | None], Quote] = {}

    def check(self, quotation: Quotation) -> Quote:
        cited = " ".join(map(str, quotation.citations)) or None
        key = quotation.text, cited
        if key not in self._verdicts:
            self._verdicts[key] = self._judge(Wording(quotation.text), quotation.citations)
        span = quotation.start, quotation.end
        return replace(self._verdicts[key], text=quotation.text, cited=cited, span=span)

    def _judge(self, wording: Wording, citations: Sequence[Citation]) -> Quote:
        if self._sources.deadline.passed():
            return _UNCHECKED
        flawed: list[_Hit] = []  # its words are there, but quoting them so changes the meaning
        cited = [(c, path) for c in citations if (path := self._sources.file_of(c))]
        for citation, path in cited:
            places = self._cited_places(wording, citation, path)
            if hit := self._best(wording, places, flawed, _overlapping(citation)):
                return _quote(hit, hit.found.status)

        deadline = self._sources.deadline
        in_scope = Places(self._scope, wording, deadline)
        views = [self._scope.within([path]) for _, path in cited]
        searches = [*(Places(view, wording, deadline) for view in views), in_scope]
        if len(self._scope) < len(self._sources.evidence):
            searches.append(Places(self._sources.evidence, wording, deadline))
        for search in searches:
            is_ours = search is in_scope or search is not searches[-1]
            if hit := self._best(wording, search.holding_all(), flawed if is_ours else []):
                return self._real(hit, citations)
            if deadline.passed():
                return _UNCHECKED
        if not flawed:
            alike = [
                p for c, path in cited for p in self._cited_places(wording, c, path, near=True)
            ]
            alike += in_scope.most_alike()
            # The index spells a few words otherwise than a quotation may, such as _any_thing.
            if hit := self._best(wording, alike, flawed):
                return self._real(hit, citations)
        if flawed:
            return _quote(flawed[0], "near", flawed[0].found.fault)
        if deadline.passed():
            return _UNCHECKED
        return self._nearest(wording, [p for p in alike if self._sources.is_source(p.document)])

    def _real(self, hit: _Hit, citations: Sequence[Citation]) -> Quote:
        path = hit.place.document.path
        if path not in self._scope:
            return _quote(hit, "misattributed", f'It is not in "{self._sources.collection}".')
        if not citations or any(
            path == self._sources.file_of(c) and _overlapping(c)(hit) for c in citations
        ):
            return _quote(hit, hit.found.status)
        reason = f"It is not at {' or '.join(map(str, citations))}."
        return _quote(hit, "misattributed", self._sources.path_fault(citations[0]) or reason)

    def _nearest(self, wording: Wording, places: list[Place]) -> Quote:
        from greplore.verify.closest import MAX_ALIGNED_CHARS, closest_in

        reason = "Nothing like it is in the sources."
        if len(wording.text) > MAX_ALIGNED_CHARS:
            places, reason = [], "It is not in the sources, and too long to seek a near wording."
        alike = []
        for place in places:
            text = place.excerpt.text
            reading = as_read(text, place.document.path)
            like = closest_in(reading.text if reading else text, wording)
            # A quotation that copies the markup may be near only to the text as written.
            if as_written := bool(reading and not like):
                reading, like = None, closest_in(text, wording)
            if like:
                span = faithful_range(reading.text if reading else text, like.start, like.end)
                start, end = reading.span(*span) if reading else span
                # Struck-out words are shown with their marks.
                low, high = struck_range(text, [(start, end)]) or (start, end)
                found = Occurrence(min(start, low), max(end, high), "near")
                alike.append((like.score, _Hit(place, found), as_written))
        if not alike:
            return Quote(text="", status="absent", verified=False, reason=reason)
        _, hit, as_written = max(alike, key=lambda each: each[0])
        quote = _quote(hit, "near", "The wording differs from the source's.")
        return replace(quote, closest=quote.source_text) if as_written else quote

    def _cited_places(
        self, wording: Wording, citation: Citation, path: str, *, near: bool = False
    ) -> Iterator[Place]:
        document = self._scope.document(path)
        start = document.body.line_offset(citation.start_line)
        end = document.body.line_offset(citation.end_line + 1)
        if end - start <= _MAX_CITED_CHARS:
            yield place_around(document, start, end, wording)
        else:
            places = Places(self._scope.within([path]), wording, self._sources.deadline)
            yield from places.most_alike() if near else places.holding_all(start, end)

    def _best(
        self,
        wording: Wording,
        places: Iterable[Place],
        flawed: list[_Hit],
        accept: Callable[[_Hit], bool] = lambda hit: True,
    ) -> _Hit | None:
        """The first of the most faithful occurrences."""
        best, room = None, MAX_COMPARED_CHARS
        for place in places:
            if room < 0 or wording.is_spent or self._sources.deadline.passed():
                break
            text = place.excerpt.text
            room -= len(text)
            if best and wording.text not in with_lf(text):
                continue
            for found in wording.find(text, place.document.path):
                hit = _Hit(place, found)
                if _is_cut(hit) or not self._sources.is_source(place.document) or not accept(hit):
                    continue
                if best and _RANKS[found.status] >= _RANKS[best.found.status]:
                    continue
                if found.status != "near":
                    hit = _with_layout(hit, wording)
                if hit.found.status == "exact":
                    return hit
                if hit.found.status != "near":
                    best, room = hit, min(room, _BETTER_COPY_CHARS)
                elif not flawed:
                    flawed.append(hit)
        else:
            if not wording.is_spent:
                return best
        if best is None and not self._sources.deadline.cut_work_short:
            self._sources.warnings.append(
                f'The words of "{wording.text[:60]}" stand together too often to compare'
                " every place. Cite the place, or name a collection."
            )
        return best


def _with_layout(hit: _Hit, wording: Wording) -> _Hit:
    """The hit again, judged in a wider excerpt for what strikes it out or lies across it."""
    (document, excerpt), found = hit
    start, end = excerpt.offset + found.start, excerpt.offset + found.end
    wide = document.body.read(start - LAYOUT_CHARS, end + LAYOUT_CHARS)
    shift = excerpt.offset - wide.offset
    found = found.moved(lambda low, high: (low + shift, high + shift))
    found = wording.with_layout(found, wide.text, document.path, parting_in(document, wide))
    return _Hit(Place(document, wide), found)


def _overlapping(citation: Citation) -> Callable[[_Hit], bool]:
    return lambda hit: hit.lines[0] <= citation.end_line and citation.start_line <= hit.lines[1]


def _is_cut(hit: _Hit) -> bool:
    """Near the end of an excerpt, half of a word looks whole."""
    (document, excerpt), found = hit
    return (excerpt.offset > 0 and found.start < CONTEXT_CHARS) or (
        excerpt.end < document.body.length and found.end > len(excerpt.text) - CONTEXT_CHARS
    )


def _quote(hit: _Hit, status: Status, reason: str | None = None) -> Quote:
    (document, excerpt), found = hit
    start, end = excerpt.offset + found.start, excerpt.offset + found.end
    real = on_one_line(excerpt.text[found.start : found.end])
    is_real = status in VERIFIED or status == "misattributed"
    # What is offered for quoting has no markup in it.
    closest = real
    if not is_real and (reading := as_read(excerpt.text[found.start : found.end], document.path)):
        closest = on_one_line(reading.text) or real
    return Quote(
        text="",
        status=status,
        verified=status in VERIFIED,
        path=document.path,
        start_line=hit.lines[0],
        end_line=hit.lines[1],
        section=document.section_at(start),
        closest=None if status in VERIFIED else closest,
        page=document.page_at(start),
        reason=reason,
        source_span=(start, end),
        source_text=real,
        left_out=tuple(on_one_line(words).strip(" ,;:，；：、") for words in found.left_out),
        after_negation=negation_before(excerpt.text, found.start) if is_real else None,
        ocr=document.is_ocr(start, end),
    )


def on_one_line(text: str) -> str:
    """Lines of Chinese or Japanese join with no space."""
    if "\n" not in text and "\r" not in text:
        return " ".join(text.split())
    text = re.sub(r"[^\S\n]*+\n[\s>]*+", "\n", with_lf(text))
    return " ".join(re.sub(f"(?<={_UNSPACED})\n(?={_UNSPACED})", "", text).split())
