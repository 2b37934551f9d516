"""Count and locate exact matches. Folded text settles most, and the file's own text the rest."""

from array import array
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from greplore.arrays import float_zeros
from greplore.backend import Document, FileMatches, Matches, Spot
from greplore.backend.matches import Matcher, find_near, find_phrases
from greplore.deadline import Deadline
from greplore.index.needle import Needle
from greplore.index.postings import Postings
from greplore.index.scoring import best_files, raise_where_counted
from greplore.index.segment import Segment
from greplore.index.selection import ExtentSelection
from greplore.text.phrase import Phrase, Span

# About 100 KB of text is folded at a time.
_RUN_BLOCKS = 160
_FIRST_FILES = 24


def phrase_postings(
    selection: ExtentSelection, phrases: Sequence[Phrase], deadline: Deadline
) -> Postings:
    """The occurrences of any of the phrases, each in the block of its first hard character."""
    views = selection.views
    postings = Postings(views)
    needles = [Needle(phrase.needle, views) for phrase in phrases]
    needs_original = any(phrase.needs_original for phrase in phrases)
    # "well-known" is also "well-" and "known" on two lines, which folding has joined.
    joined = [
        (Needle(before + after, views), needle.reach)
        for phrase, needle in zip(phrases, needles, strict=True)
        for before, after in zip(phrase.hyphenated, phrase.hyphenated[1:], strict=False)
    ]
    for at, view in enumerate(views):
        if not deadline.passed():
            doubtful = {block for needle in needles for block in needle.across_extents(at)}
            marked = {block for needle in needles for block in needle.through_markup(at)}
            for needle, reach in joined:
                doubtful.update(_near_joins(view.segment, needle, at, reach))
            if len(needles) == 1 and not doubtful and not needs_original:
                needles[0].add_to(postings, at)
                if marked:  # markup only adds to the occurrences as they are written
                    more = Counter(_recount(selection, at, sorted(marked), phrases, deadline))
                    more.subtract(needles[0].found_in(at, marked))
                    postings.add_blocks(array("i", more.elements()))
            else:
                found = _blocks_of_any(needles, at)
                doubtful.update(marked, found if needs_original else ())
                settled = [block for block in found if block not in doubtful]
                recounted = _recount(selection, at, sorted(doubtful), phrases, deadline)
                postings.add_blocks(array("i", [*settled, *recounted]))
        postings.end_segment()
    return postings


def phrase_reach(phrases: Sequence[Phrase]) -> int:
    """The most characters that a match is expected to have."""
    return max(4 * len(phrase.text) for phrase in phrases)


def matches_of(
    selection: ExtentSelection,
    counted: Sequence[Postings],
    qualities: Sequence[tuple[float, Postings]],
    find: Matcher,
    reach: int,
) -> Matches:
    """`counted` has each match once. `qualities` has them again, best first."""
    catalog = selection.catalog
    counts = counted[0].file_counts(len(catalog.paths))
    for postings in counted[1:]:
        postings.add_to_files(counts)
    best = float_zeros(len(counts))
    for quality, postings in qualities:
        is_all = len(counted) == 1 and postings is counted[0]
        raise_where_counted(best, counts if is_all else postings.file_counts(len(counts)), quality)

    def files() -> Iterator[FileMatches]:
        given, limit = 0, _FIRST_FILES
        while given < len(numbers := best_files(counts, best, limit)):
            yield from (FileMatches(catalog.paths[n], counts[n], best[n]) for n in numbers[given:])
            given, limit = limit, 8 * limit

    def locate(document: Document) -> Iterator[Spot]:
        extents = selection.blocks_of(bisect_left(catalog.paths, document.path))
        for quality, postings in qualities:
            for at, block, end in extents:
                while (block := postings.next_block(at, block, end)) < end:
                    segment = selection.views[at].segment
                    spans = _find_in(document, segment, block, block + 1, find, reach)
                    for span in sorted(spans, key=lambda span: -span.quality):
                        yield Spot(document, span.start, span.end, quality)
                    block += 1

    return Matches(sum(postings.count for postings in counted), files, locate)


def _find_in(
    document: Document, segment: Segment, first: int, end: int, find: Matcher, reach: int
) -> list[Span]:
    """The matches that touch some blocks, found in the file's own text."""
    start, stop = segment.block_range(first, end)
    # Folding drops indentation, so where there is much of it a match is longer than it seems.
    after = segment.block_range(first, end + 1)[1] - stop
    return find_near(document, find, start, stop, reach + max(0, after - 1000))


def _blocks_of_any(needles: Sequence[Needle], segment: int) -> Sequence[int]:
    """Of two occurrences that overlap, the first or longer counts."""
    scans = [(needle, scanner) for needle in needles if (scanner := needle.scan(segment))]
    if len(scans) == 1:
        return scans[0][1].blocks.to_array()
    found = [
        (place, -needle.size_in(segment, block), block)
        for needle, scanner in scans
        for place, block in zip(scanner.places.to_array(), scanner.blocks.to_array(), strict=True)
    ]
    blocks, free = [], 0
    for place, negated_size, block in sorted(found):
        if place >= free:
            blocks.append(block)
            free = place - negated_size
    return blocks


def _near_joins(segment: Segment, joined: Needle, at: int, reach: int) -> Iterator[int]:
    """The blocks in which a phrase might start, were one of its hyphens at a line's end."""
    if (joins := set(segment.numbers("joined"))) and (scanner := joined.scan(at)):
        for block in set(scanner.blocks.to_array()):
            if not joins.isdisjoint(range(block, block + joined.reach + 1)):
                first = segment.first_blocks[segment.block_extents[block]]
                yield from range(max(block - reach, first), block + 1)


def _recount(
    selection: ExtentSelection,
    at: int,
    blocks: Sequence[int],
    phrases: Sequence[Phrase],
    deadline: Deadline,
) -> Iterator[int]:
    view, document = selection.views[at], None
    segment, find = view.segment, partial(find_phrases, phrases)
    for first, end in block_runs(segment, blocks, 1, _RUN_BLOCKS):
        if deadline.passed():
            return
        file = selection.block_at(view.first_block + first)[2]
        if document is None or document.path != selection.catalog.paths[file]:
            document = selection.catalog.document(file)
        low, high = segment.block_range(first, end)
        for span in _find_in(document, segment, first, end, find, phrase_reach(phrases)):
            if low <= span.start + span.lead < high:
                yield bisect_right(segment.block_origins, span.start + span.lead, first, end) - 1


def block_runs(
    segment: Segment, blocks: Iterable[int], step: int, longest: int
) -> Iterator[tuple[int, int]]:
    """Group sorted blocks into ranges within one extent, joining those at most `step` apart."""
    first = last = limit = -1
    for block in blocks:
        if block - last > step or block >= limit:
            if first >= 0:
                yield first, last + 1
            first = block
            limit = min(block + longest, segment.first_blocks[segment.block_extents[block] + 1])
        last = block
    if first >= 0:
        yield first, last + 1
