"""Pick the windows worth scoring from the postings lists alone, and read their folded text."""

import heapq
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from greplore.backend import RankedQuery, Window
from greplore.backend.searcher import MAX_SPREAD_STEPS, split_at_headings
from greplore.index.postings import Tally
from greplore.index.scoring import FIRST_HOLDS, SECOND_HOLDS, WindowPicker
from greplore.index.selection import ExtentSelection
from greplore.structure.kinds import FileKind
from greplore.text.words import LANGUAGES

_MIN_BLOCK_CHARS = 100
# Bounds the work where all the best windows are lowered.
_MAX_WAITING = 1000
_KINDS = list(FileKind)


class Evidence(NamedTuple):
    """What the lists say of a query's terms, and the scores of the files."""

    weighted: Sequence[tuple[Tally, float]]
    required: Sequence[Tally]
    in_identifiers: Sequence[tuple[int, "array[int]"]]  # a term's place in the query, its blocks
    file_scores: "array[float]"  # by text and name together
    name_scores: "array[float]"


def best_windows(
    selection: ExtentSelection, query: RankedQuery, evidence: Evidence
) -> Iterator[list[Window]]:
    taken: set[int] = set()
    batch: list[Window] = []
    count = 0
    for item in _spread(selection, query, evidence):
        start = item >> 2
        at, block, file = selection.block_at(start)
        segment = selection.views[at].segment
        extent = segment.block_extents[block]
        low, high = segment.first_blocks[extent], segment.first_blocks[extent + 1]
        # Of a block that a better window has taken, only the other is left, if it holds a term.
        has_first, has_second = start not in taken, block + 1 < high and start + 1 not in taken
        if not (has_first and has_second):
            has_first = has_first and bool(item & FIRST_HOLDS or block == low)
            has_second = has_second and bool(item & SECOND_HOLDS)
        if has_first or has_second:
            first, end = block + (not has_first), block + 1 + has_second
            taken.update(range(start + first - block, start + end - block))
            batch += _read(selection, query, evidence, at, file, first, end)
            count += 1
            if count % query.batch_size == 0:
                yield batch
                batch = []
    if batch:
        yield batch


def _spread(selection: ExtentSelection, query: RankedQuery, evidence: Evidence) -> Iterator[int]:
    """Lower each window by its path's weight, and by `spread` for each better one of its file."""
    picked = _best_first(selection, query, evidence)
    if query.spread == 1 and not query.path_weights:
        yield from (item for _, _, item in picked)
        return
    seen: Counter[int] = Counter()
    starts: set[tuple[int, int, int]] = set()
    waiting: list[tuple[float, int, int]] = []
    for negated, order, item in picked:
        while waiting and (waiting[0] < (negated, order, item) or len(waiting) > _MAX_WAITING):
            yield heapq.heappop(waiting)[2]
        file, start = order >> 32, item >> 2
        steps = min(seen[file], MAX_SPREAD_STEPS)
        # A window that overlaps a better one is the same place, and lowers no other.
        at, block, _ = selection.block_at(start)
        extent = selection.views[at].segment.block_extents[block]
        seen[file] += starts.isdisjoint([(at, extent, block - 1), (at, extent, block + 1)])
        starts.add((at, extent, block))
        weight = query.path_weights.get(selection.catalog.paths[file], 1.0)
        heapq.heappush(waiting, (negated * weight * query.spread**steps, order, item))
    yield from (item for _, _, item in sorted(waiting))


def _best_first(
    selection: ExtentSelection, query: RankedQuery, evidence: Evidence
) -> Iterator[tuple[float, int, int]]:
    """Picks a few at a time, since most queries stop after the first batch."""
    views = selection.views
    kind_weights = array("d", [query.kind_weights.get(kind, 1.0) for kind in _KINDS])
    largest = max((view.block_count for view in views), default=0)
    given, limit = 0, query.batch_size * (3 if query.spread == 1 else 12)
    while True:
        picker = WindowPicker(limit, largest, evidence.file_scores, kind_weights)
        for at, view in enumerate(views):
            for tally, weight in evidence.weighted:
                picker.add(view, at, tally, weight)
            for tally in evidence.required:
                picker.require(view, at, tally)
            picker.end_segment(view)
        best = picker.top.best_first()
        yield from best[given:]
        if len(best) < limit:
            return
        given, limit = limit, 8 * limit


def _read(
    selection: ExtentSelection,
    query: RankedQuery,
    evidence: Evidence,
    at: int,
    file: int,
    first: int,
    end: int,
) -> list[Window]:
    """Terms on the two sides of a heading are not close, so the text is split there."""
    view = selection.views[at]
    segment, base = view.segment, view.first_block
    extent, edges = segment.block_extents[first], segment.block_starts
    tail = query.margin + query.tail
    before = max(first - 1, segment.first_blocks[extent])
    after = min(end + max(tail // _MIN_BLOCK_CHARS, 1), segment.first_blocks[extent + 1])
    codec, low = segment.codec(extent), edges[before]
    data = segment.read("text", low, edges[after])
    text = str(data, codec, "surrogatepass")
    unit = 1 if codec == "utf-8" else 2

    def chars(place: int) -> int:
        if len(text) * unit == len(data):
            return (place - low) // unit
        return len(str(data[: place - low], codec, "surrogatepass"))

    origin, core_end = chars(edges[first]), chars(edges[end])
    start, stop = max(0, origin - query.margin), core_end + tail
    heading, last = segment.first_headings[extent], segment.first_headings[extent + 1]
    cuts: Iterable[tuple[int, int]] = ()
    if heading < last:
        places = segment.heading_places
        heading = max(bisect_right(places, edges[first], heading, last) - 1, heading)
        numbers = range(heading, bisect_left(places, edges[after], heading, last))
        cuts = ((chars(max(places[number], low)), number) for number in numbers)
    pieces = split_at_headings(query, (start, stop), (origin, core_end), cuts)

    in_identifiers = [
        term
        for term, blocks in evidence.in_identifiers
        if bisect_left(blocks, base + first) < bisect_left(blocks, base + end)
    ]
    path, (offset, end_offset) = selection.catalog.paths[file], segment.block_range(before, after)
    kind, language = _KINDS[segment.kinds[extent]], LANGUAGES[segment.languages[extent]]
    name_score = evidence.name_scores[file]
    about = kind, language, evidence.file_scores[file] - name_score, name_score, in_identifiers
    return [
        Window(
            path,
            text[start:stop],
            None if title is None else segment.string("heading_titles", title),
            offset,
            end_offset,
            start,
            *about,
        )
        for start, stop, title in pieces
    ]
