"""Have the cluster pick the windows worth scoring, and read their folded text."""

import heapq
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from greplore.backend import BLOCK_BYTES, LOCAL_TOPIC, WINDOW_K1, Forms, RankedQuery, Window
from greplore.backend.searcher import MAX_SPREAD_STEPS, NAME_ALONE, split_at_headings
from greplore.cluster.client import Json
from greplore.cluster.counts import Occurrences, listed, scans_of
from greplore.cluster.extents import window_id
from greplore.cluster.pages import keys_for_passage, keys_over
from greplore.cluster.requests import Requests
from greplore.cluster.scan import any_of
from greplore.cluster.schema import PART
from greplore.cluster.terms import SpacedText, identifier_parts
from greplore.structure.kinds import FileKind
from greplore.text.fold import fold

# So many of the best files' scores go to the cluster. For picking, the others count as 0.
_SCORED_FILES = 1000
# Text that a scan found in more windows than this is picked by its words alone.
_MAX_NAMED_WINDOWS = 20_000
# A query may have 1,024 clauses.
_MAX_CLAUSES = 900
# What a second form of a term adds, which is what a second occurrence does.
_SECOND_FORM = 2 * (1 + WINDOW_K1) / (2 + WINDOW_K1) - 1
_MAX_PAGE = 5000
# The text for the passages of so many windows is fetched with them.
_LIKELY_SHOWN = 16
_KINDS = list(FileKind)

_SCORE = f"""
int at = Collections.binarySearch(params.extents, (int) doc['extent'].value);
double score = _score, file = at < 0 ? 0 : (double) params.scores[at];
return (score + Math.max(file, {LOCAL_TOPIC} * score)) * params.kinds[(int) doc['kind'].value];
"""


class QueryCounts(NamedTuple):
    """What is known of a query's terms, and the scores of the files."""

    terms: Sequence[Occurrences]
    required: Sequence[Occurrences]
    file_scores: Mapping[str, float]  # by text and name together
    name_scores: Mapping[str, float]


class _Picked(NamedTuple):
    negated_score: float
    path: str
    start: int
    end: int
    extent: int


def best_windows(
    requests: Requests, query: RankedQuery, evidence: QueryCounts
) -> Iterator[list[Window]]:
    """Each window is lowered by its path's weight, and by `spread` for each better one."""
    if not (body := _search_body(requests, query, evidence)):
        return
    # The cluster knows neither of those, so it must then give more than a batch.
    size = query.batch_size * (12 if query.path_weights else 1 if query.spread == 1 else 4)
    seen: Counter[str] = Counter()
    waiting: list[_Picked] = []
    has_more = True
    while has_more or waiting:
        if has_more and (
            len(waiting) < query.batch_size or query.spread != 1 or query.path_weights
        ):
            body["size"] = size = min(size, _MAX_PAGE)
            replies = requests.search([(requests.indexes.text, body)])
            hits = replies[0]["hits"]["hits"] if replies else []
            has_more, size = len(hits) == size, size * (2 if seen else 1)
            for hit in hits:
                score, _, span, extent = body["search_after"] = hit["sort"]
                path = requests.path_of(extent)
                score *= query.path_weights.get(path, 1.0)
                score *= query.spread ** min(seen[path], MAX_SPREAD_STEPS)
                seen[path] += 1
                start, end = divmod(span, 1 << 32)
                heapq.heappush(waiting, _Picked(-score, path, start, end, extent))
        if batch := [heapq.heappop(waiting) for _ in range(min(query.batch_size, len(waiting)))]:
            yield _read(requests, query, evidence, batch)


def _search_body(requests: Requests, query: RankedQuery, evidence: QueryCounts) -> Json | None:
    should, room = [], _MAX_CLAUSES // max(len(query.terms) + len(query.required), 1)
    for term, found in zip(query.terms, evidence.terms, strict=True):
        if term.in_window and found.total:
            clauses = _clauses(term.forms, found, room)
            scored = {"queries": clauses, "tie_breaker": _SECOND_FORM, "boost": term.in_window}
            should.append({"dis_max": scored})
    if names := [name for term in query.terms if term.in_name for name in listed(term.forms).names]:
        should.append({"terms": {"names": names, "boost": NAME_ALONE}})
    if not should:
        return None
    filters = [requests.selection.query, *_required(query.required, evidence.required)]
    scores = evidence.file_scores
    best = heapq.nsmallest(_SCORED_FILES, scores, key=lambda path: (-scores[path], path))
    by_extent = sorted(
        (e.id, scores[path]) for path in best for e in requests.selection.files[path]
    )
    params = {
        "extents": [extent for extent, _ in by_extent],
        "scores": [round(score, 5) for _, score in by_extent],
        "kinds": [float(query.kind_weights.get(kind, 1.0)) for kind in _KINDS],
    }
    matching = {
        "should": should,
        "filter": filters,
        "minimum_should_match": int(not query.required),
    }
    return {
        "query": {
            "script_score": {
                "query": {"bool": matching},
                "script": {"source": _SCORE, "params": params},
            }
        },
        "sort": ["_score", "path", "span", "extent"],
        "stored_fields": "_none_",
        "track_total_hits": False,
    }


def _clauses(forms: Forms, found: Occurrences, room: int) -> list[Json]:
    """One for each form of a term, or fewer that do not count how often it occurs."""
    terms = listed(forms)
    words = terms.words + terms.parts * bool(found.in_identifiers)
    clauses: list[Json] = []
    for field, texts in (("words", words), ("letters", terms.letters)):
        if len(texts) < room:
            clauses += [{"term": {field: text}} for text in texts]
        else:
            clauses.append({"terms": {field: texts}})
    if len(found.hits) > _MAX_NAMED_WINDOWS:
        clauses.append({"constant_score": {"filter": scans_of(forms)[0].query}})
    elif found.hits:
        clauses.append({"ids": {"values": [window_id(h.extent, h.number) for h in found.hits]}})
    return clauses


def _required(terms: Sequence[Forms], found: Sequence[Occurrences]) -> Iterator[Json]:
    """With several phrases, a window has one of them, and the next may have the others."""
    starts = []
    for forms, each in zip(terms, found, strict=True):
        if forms.phrase:
            starts.append({(hit.extent, hit.number) for hit in each.hits})
        else:
            yield any_of(_clauses(forms, each, 0))
    if starts:
        places = [
            (extent, number)
            for extent, number in set().union(*starts)
            if all((extent, number) in some or (extent, number + 1) in some for some in starts)
        ]
        if len(places) > _MAX_NAMED_WINDOWS:
            yield from (scans_of(forms)[0].query for forms in terms if forms.phrase)
        else:
            yield {"ids": {"values": [window_id(*place) for place in sorted(places)]}}


def _read(
    requests: Requests, query: RankedQuery, evidence: QueryCounts, batch: list[_Picked]
) -> list[Window]:
    files = requests.snapshot.files
    ranges = [_with_margins(requests, query, each) for each in batch]
    keys = [
        key
        for each, (low, high) in zip(batch, ranges, strict=True)
        for key in keys_over(files[each.path], files[each.path].body, low - 1, high + 1)
    ]
    around = (keys_for_passage(files[each.path], each.start, each.end) for each in batch)
    requests.fetch(keys + [key for some in islice(around, _LIKELY_SHOWN) for key in some])
    requests.cache.expect(requests.snapshot, (key for some in around for key in some))
    return [
        window
        for each, (low, high) in zip(batch, ranges, strict=True)
        for window in _windows(requests, query, evidence, each, low, high)
    ]


def _with_margins(requests: Requests, query: RankedQuery, picked: _Picked) -> tuple[int, int]:
    """Enough of a file's own text to fold into the margins, but none of another message."""
    _, file, extent = requests.snapshot.extents[picked.extent]
    assert file.body
    margin = query.margin * 3 // 2
    end = picked.end + margin + 4 * query.tail + 2 * BLOCK_BYTES * (len(query.required) > 1)
    if file.body.extents[-1].fields is None:
        return max(picked.start - margin, 0), min(end, file.body.length)
    return max(picked.start - margin, extent.start), min(end, extent.end)


def _windows(
    requests: Requests,
    query: RankedQuery,
    evidence: QueryCounts,
    picked: _Picked,
    low: int,
    high: int,
) -> list[Window]:
    """Terms on the two sides of a heading are not close, so the text is split there."""
    path, file, extent = requests.snapshot.extents[picked.extent]
    first = max(low - 1, 0)  # a neighbour on each side decides how white space folds
    pages = requests.cache.get(requests.snapshot, keys_over(file, file.body, first, high + 1))
    offset = pages[0]["start"]
    folded = fold("".join([page["text"] for page in pages])[first - offset : high + 1 - offset])

    def place(at: int) -> int:
        return bisect_left(folded.origins, at - first)

    shift, origin, core_end, stop = map(place, (low, picked.start, picked.end, high))
    start = max(shift, origin - query.margin)
    if len(query.required) < 2:
        stop = min(stop, core_end + query.margin + query.tail)
    headings = {at: text for page in pages for at, _, text in page["headings"]}
    cuts = ((place(at), heading) for at, heading in headings.items())
    pieces = split_at_headings(query, (start, stop), (origin, core_end), cuts)

    in_identifiers = []
    if asked := [at for at, each in enumerate(evidence.terms) if each.in_identifiers]:
        forms = [(at, listed(query.terms[at].forms).parts) for at in asked]
        if forms := [(at, ps) for at, ps in forms if any(p[1:] in folded.text for p in ps)]:
            parts = {PART + part for _, part in identifier_parts(folded, SpacedText(folded.text))}
            in_identifiers = [at for at, wanted in forms if not parts.isdisjoint(wanted)]
    name_score = evidence.name_scores.get(path, 0.0)
    file_score = evidence.file_scores.get(path, 0.0) - name_score
    about = _KINDS[file.kind], extent.language, file_score, name_score, in_identifiers
    return [
        Window(path, folded.text[start:stop], title, low, high, start - shift, *about)
        for start, stop, title in pieces
    ]
