"""Follow a hit in a companion to the passage of the source that the entry is about.

The bridge adds places to the stream from which passages are cut, so the limit, the budget,
paging and the rule against overlap hold for them as for any other.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from greplore.backend import Document, Excerpt, Spot, View
from greplore.companions.entries import CompanionEntry, parse_entries
from greplore.companions.links import links_of, without_orphans
from greplore.companions.quotations import (
    LONGEST_QUOTATION,
    is_long,
    marked_spans,
    readings,
    stored_line,
)
from greplore.companions.stamp import read_stamp
from greplore.deadline import Deadline
from greplore.search.glossary import Glossary
from greplore.search.matches import spread_over_files
from greplore.search.rank import Ranker
from greplore.search.request import Request
from greplore.search.result import Passage, SearchResult, cite
from greplore.search.share import SOURCES_PER_COMPANION
from greplore.structure.front_matter import front_matter_end
from greplore.text.phrase import Phrase

# Far above the companion of the longest book. A larger file is searched, and not followed.
MAX_COMPANION_CHARS = 5_000_000
# A refrain can stand in a book thousands of times; the cited one is sought among this many.
MAX_OCCURRENCES = 50
# An entry is a few sentences. More of one would only slow its search.
MAX_ENTRY_CHARS = 1_000
# The ranker gives one place for words this close together, though they stand in two entries.
NEIGHBOUR_CHARS = 200
# Of the best score among neighbouring entries. Below it, one was only brushed by a common word.
LEAST_SHARE = 0.6

_GAP = re.compile(r"…+|\.{3,}|(?:\. ){2,}\.|\[[^\]]*\]")
_END_MARKS = " .,;:!?。，、；：！？"


class _Companion(NamedTuple):
    text: Excerpt
    entries: list[CompanionEntry]
    stamp_end: int


def search_through_companions(
    search: Callable[..., SearchResult],
    view: View,
    request: Request,
    deadline: Deadline,
    glossary: Glossary | None,
) -> SearchResult:
    """`search` is the engine's, or any function that takes the same arguments."""
    view = without_orphans(view)
    bridge = _Bridge(view, request, deadline, glossary)
    result = search(view, request, deadline, glossary, follow=bridge.follow)
    return replace(result, passages=[bridge.label(passage) for passage in result.passages])


class _Bridge:
    def __init__(
        self, view: View, request: Request, deadline: Deadline, glossary: Glossary | None
    ) -> None:
        self._view, self._request = view, request
        self._deadline, self._glossary = deadline, glossary
        self._links = links_of(view)
        self._companions: dict[str, _Companion] = {}
        # Each entry that was followed, and whether it led to a place in its source.
        self._followed: dict[tuple[str, int], bool] = {}
        # For each place in a source that was given out, the entry that first led to it.
        self._leads: dict[tuple[str, int], str | None] = {}

    def follow(self, spots: Iterable[Spot]) -> Iterator[Spot]:
        """The source goes first: where only one of the two fits, it is the evidence."""
        evidence = generated = 0
        for spot in spots:
            path = spot.document.path
            source = self._links.sources.get(path)
            if source is None or spot.document.body.length > MAX_COMPANION_CHARS:
                self._leads.setdefault((path, spot.start), None)
                evidence += 1
                yield spot
                continue
            companion = self._read(spot.document)
            if self._request.is_ranked and 0 < spot.end <= companion.stamp_end:
                continue  # "model" and "source" are in every stamp, and answer no question
            entries = self._entries_at(spot, companion) if source in self._view else []
            for entry in entries:
                if (path, entry.start_line) in self._followed:
                    continue
                found = self._in_source(entry, self._view.within([source]))
                self._followed[path, entry.start_line] = found is not None
                if found:
                    lead = cite(path, entry.start_line, entry.end_line)
                    evidence += (source, found.start) not in self._leads
                    self._leads.setdefault((source, found.start), lead)
                    yield found._replace(score=spot.score)
            # An entry that led to its source is named in `via`, and need not be shown too.
            has_led = any(self._followed[path, entry.start_line] for entry in entries)
            is_crowded = generated and evidence < (generated + 1) * SOURCES_PER_COMPANION
            if not (self._request.is_ranked and has_led and is_crowded):
                generated += 1
                yield spot

    def label(self, passage: Passage) -> Passage:
        if passage.origin == "companion":
            document = self._view.document(passage.path)
            return replace(passage, stale=self._links.is_stale(document, self._view))
        lead = self._leads.get((passage.path, passage.offset + passage.match[0]))
        return replace(passage, via=lead) if lead else passage

    def _read(self, document: Document) -> _Companion:
        if document.path not in self._companions:
            whole = document.body.read(0, document.body.length)
            stamp_end = front_matter_end(whole.text) if read_stamp(document.fields) else 0
            self._companions[document.path] = _Companion(
                whole, parse_entries(whole.text), stamp_end
            )
        return self._companions[document.path]

    def _entries_at(self, spot: Spot, companion: _Companion) -> list[CompanionEntry]:
        def within(reach: int) -> list[CompanionEntry]:
            ends = max(spot.start - reach, 0), max(spot.end - 1, 0) + reach
            first, last = map(companion.text.line_at, ends)
            return [e for e in companion.entries if e.start_line <= last and first <= e.end_line]

        hit, near = within(0), within(NEIGHBOUR_CHARS)
        if len(near) < 2 or not self._request.is_ranked:
            return hit
        view = self._view.within([spot.document.path])
        texts = [spot.document.body.lines(e.start_line, e.end_line).text for e in near]
        scores = Ranker(self._request.queries[0], view, self._deadline, self._glossary).score_texts(
            texts
        )
        if not max(scores):  # found by its meaning or its file's name, not by its words
            return hit
        best_first = sorted(zip(scores, near, strict=True), key=lambda pair: -pair[0])
        return [entry for score, entry in best_first if score >= max(scores) * LEAST_SHARE]

    def _in_source(self, entry: CompanionEntry, source: View) -> Spot | None:
        """The entry's quotation, else the best place for its key terms, else for its own words."""
        lines = [line[: 2 * LONGEST_QUOTATION] for line in entry.quotes[:MAX_OCCURRENCES]]
        quotes = [(text, stored_line(line)) for line in lines for text in readings(line)]
        quotes += [(text, None) for _, _, text in marked_spans(entry.body[:MAX_ENTRY_CHARS])]
        for text, line in quotes:
            parts = [part.strip(_END_MARKS) for part in _GAP.split(text[:MAX_ENTRY_CHARS])]
            for part in sorted(filter(is_long, parts), key=len, reverse=True):
                if found := self._phrase(part, line, source):
                    return found
        if entry.kind == "thesis":
            return None  # it is about the whole source, and no line of it more than another
        # What is left of a reworded quotation helps the terms to find its place.
        words = [*(entry.terms or [entry.title, entry.body]), *(text for text, _ in quotes[:1])]
        return self._best_place(" ".join(words), source)

    def _phrase(self, text: str, line: int | None, source: View) -> Spot | None:
        phrase = Phrase(text)
        if not phrase.needle:
            return None
        spots = spread_over_files(source, source.searcher(self._deadline).find_phrases([phrase]))
        first = next(spots, None)
        if first is None or line is None:
            return first
        # The cited line only chooses among occurrences, since the source may have moved on.
        cited = first.document.body.line_offset(line)
        others = islice(spots, MAX_OCCURRENCES)
        return min([first, *others], key=lambda spot: abs(spot.start - cited))

    def _best_place(self, words: str, source: View) -> Spot | None:
        # Without quotation marks, so that the ranker requires no phrase.
        query = re.sub(r"[^\w\s'’-]+", " ", words[:MAX_ENTRY_CHARS])
        if not any(map(str.isalnum, query)):
            return None
        ranker = Ranker(query, source, self._deadline, self._glossary)
        best = next(ranker.spots(), None)
        return best if best and best.start < best.end else None
