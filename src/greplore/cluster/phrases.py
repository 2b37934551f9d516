"""Count and locate exact matches. The cluster settles most, and the files' own text the rest."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby, pairwise

from greplore.backend import Document, FileMatches, Matches, Spot
from greplore.backend.matches import MARKUP_CHARS, Matcher, find_near, find_phrases
from greplore.cluster.extents import within_context
from greplore.cluster.pages import keys_for_passage, keys_over
from greplore.cluster.requests import Requests
from greplore.cluster.scan import NEEDLES_PER_SCAN, UNSURE, Scan, WindowHit, any_of, may_hold
from greplore.structure.reading import has_markup
from greplore.text.phrase import Phrase, Span

# No more than this is fetched to count one query's matches.
MAX_RECOUNTED_CHARS = 250_000_000
_RUN_WINDOWS = 80
_EDGE_CHARS = 64
# The files that a page of results shows, and one more.
_FILES_AHEAD = 11
_MAX_WINDOWS_AHEAD = 256


def phrase_scans(phrases: Sequence[Phrase]) -> list[Scan]:
    """They find every window in which one of the phrases may start."""
    scans = []
    for first in range(0, len(phrases), NEEDLES_PER_SCAN // 2):
        needles, joined = [], []
        for phrase in phrases[first : first + NEEDLES_PER_SCAN // 2]:
            needle = within_context(phrase.needle)
            if needle != phrase.needle:
                needle = needle.rstrip("-") or needle
            needles.append(needle)
            # "well-known" is also "well-" and "known" on two lines, which folding has joined.
            pieces = _cut_to(phrase.hyphenated, len(needle))
            joined += [before + after for before, after in pairwise(pieces)]
        queries = [may_hold(text, is_whole=False) for text in (*needles, *joined)]
        query = (
            any_of(queries) if len(queries) <= NEEDLES_PER_SCAN else may_hold("", is_whole=False)
        )
        scans.append(Scan(query, needles, is_phrase=True, joined=joined))
    return scans


def _cut_to(pieces: Sequence[str], length: int) -> Iterator[str]:
    """The pieces that lie within the first characters of their hyphenated whole."""
    for piece in pieces:
        if length > 0:
            yield piece[:length]
        length -= len(piece) + 1


def phrase_reach(phrases: Sequence[Phrase]) -> int:
    """The most characters that a match is expected to have."""
    return max(4 * len(phrase.text) for phrase in phrases)


def settled(
    requests: Requests, phrases: Sequence[Phrase], found: Sequence[Sequence[WindowHit]]
) -> list[WindowHit]:
    """From what `phrase_scans` found, the windows with matches, each with its exact count."""
    is_exact = len(found) == 1 and not any(
        phrase.needs_original or within_context(phrase.needle) != phrase.needle
        for phrase in phrases
    )
    if is_exact:
        hits = [hit for hit in found[0] if hit.matches != UNSURE]
        unsure = [hit for hit in found[0] if hit.matches == UNSURE]
    else:
        hits, unsure = [], sorted({hit._replace(matches=UNSURE) for some in found for hit in some})
    return sorted([*hits, *_recount(requests, phrases, unsure)]) if unsure else hits


def _recount(
    requests: Requests, phrases: Sequence[Phrase], hits: list[WindowHit]
) -> Iterator[WindowHit]:
    find, reach = partial(find_phrases, phrases), phrase_reach(phrases)
    expect(requests, hits, reach)
    read = 0
    for run in runs_of(hits, _RUN_WINDOWS):
        if (read := read + run[-1].end - run[0].start) > MAX_RECOUNTED_CHARS:
            requests.deadline.stop(
                "Too many places had to be read to count this phrase, so the count is too low and "
                "later files are missing. Narrow the search, or let it ignore case."
            )
        if requests.deadline.passed():
            return
        starts, counts = [hit.start for hit in run], [0] * len(run)
        for span in _starting_in(
            requests.document(run[0].path), find, run[0].start, run[-1].end, reach
        ):
            counts[bisect_right(starts, span.start + span.lead) - 1] += 1
        yield from (hit._replace(matches=n) for hit, n in zip(run, counts, strict=True) if n)


def runs_of(hits: Sequence[WindowHit], longest: int) -> Iterator[list[WindowHit]]:
    """Sorted hits, grouped where their windows touch."""
    run: list[WindowHit] = []
    for hit in hits:
        if run and (
            len(run) == longest or (run[-1].extent, run[-1].end) != (hit.extent, hit.start)
        ):
            yield run
            run = []
        run.append(hit)
    if run:
        yield run


def expect(requests: Requests, hits: Sequence[WindowHit], reach: int) -> None:
    """Say that the text around these windows is about to be read, in this order."""
    keys = []
    for run in runs_of(hits, len(hits)):
        file = requests.snapshot.files[run[0].path]
        margin = reach + _EDGE_CHARS + MARKUP_CHARS * has_markup(file.path)
        keys += keys_over(file, file.body, run[0].start - margin, run[-1].end + margin)
    requests.cache.expect(requests.snapshot, keys)


def _starting_in(document: Document, find: Matcher, start: int, end: int, reach: int) -> list[Span]:
    # Folding drops indentation, so where there is much of it a match is longer than it seems.
    extra = max(0, min(end - start, 8000) - 1500)
    spans = find_near(document, find, start, end, reach + extra)
    return [span for span in spans if start <= span.start + span.lead < end]


def matches_of(
    requests: Requests,
    hits: Sequence[WindowHit],
    files: Mapping[str, FileMatches],
    find: Matcher,
    reach: int,
    *,
    is_graded: bool,
) -> Matches:
    """`hits` has the windows in which `find` may find them. With `is_graded`, qualities differ."""
    windows = {path: list(some) for path, some in groupby(hits, lambda hit: hit.path)}
    ordered = sorted(files.values(), key=lambda file: (-file.score, file.path))
    places = {file.path: at for at, file in enumerate(ordered)}
    fetched: set[str] = set()

    def fetch(some: Sequence[WindowHit]) -> None:
        records = requests.snapshot.files
        requests.fetch([k for h in some for k in keys_for_passage(records[h.path], h.start, h.end)])

    def locate(document: Document) -> Iterator[Spot]:
        path, at = document.path, places.get(document.path, len(ordered))
        if path not in fetched:
            paths = [file.path for file in ordered[at : at + _FILES_AHEAD]]
            fetched.update(paths)
            fetch([hit for each in paths for hit in windows.get(each, ())[:2]])
        own, worse, ready = windows.get(path, []), [], 2
        best = files[path].quality if path in files else 1.0
        for number, hit in enumerate(own):
            if number == ready:
                ready += min(4 * ready, _MAX_WINDOWS_AHEAD)
                fetch(own[number:ready])
            spans = _starting_in(document, find, hit.start, hit.end, reach)
            for span in sorted(spans, key=lambda span: -span.quality):
                spot = Spot(
                    document, span.start, span.end, min(span.quality, best) if is_graded else best
                )
                if spot.score < best - 1e-6:
                    worse.append(spot)
                else:
                    yield spot
        yield from sorted(worse, key=lambda spot: -spot.score)

    return Matches(sum(file.matches for file in ordered), ordered.__iter__, locate)
