"""How often each term of a query occurs in the files in view."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from greplore.backend import Forms
from greplore.cluster.client import Json
from greplore.cluster.phrases import phrase_scans, settled
from greplore.cluster.requests import Requests
from greplore.cluster.scan import Hit, Scan, hits_in, merged, scans_for, search_for
from greplore.cluster.schema import PART
from greplore.cluster.snapshot import Search
from greplore.text.chars import CJK, WORD
from greplore.text.words import MAX_WORD_CHARS, runs

# A count lists the extents that have the term, if a shard has no more of them than this.
_LISTED_EXTENTS = 2000
_ALL_EXTENTS = 2**31 - 1
# A query may have 1,024 clauses.
_TERMS_PER_SEARCH = 400
# A script sees only one number of a query, its score. So an extent's score has the occurrences
# as its whole part, and their repeats within blocks, divided by this, as its fraction.
_REPEATS_SCALE = 1 << 16

_COUNT = {
    "init_script": "state.sums = new long[3]; state.listed = new ArrayList()",
    "map_script": f"""
        double score = _score;
        long count = (long) score;
        if (count > 0) {{
          long[] sums = state.sums;
          sums[0] += count;
          long firsts = count - Math.round((score - count) * {_REPEATS_SCALE});
          sums[1] += (long) Math.max(1, Math.min(firsts, doc['blocks'].value));
          if (++sums[2] <= params.most) state.listed.add(doc['extent'].value << 32 | count);
        }}""",
    "combine_script": """
        long[] sums = state.sums;
        return [sums[0], sums[1], sums[2] <= params.most ? state.listed : null]""",
    "reduce_script": "states",
}
_LIST = {
    "init_script": "state.listed = new ArrayList()",
    "map_script": "if (state.listed.size() < params.most) state.listed.add(doc['extent'].value)",
    "combine_script": "state.listed",
    "reduce_script": "states",
}


class Listed(NamedTuple):
    """A term's forms, by where the cluster has them. `texts` are not listed, and need a scan."""

    words: list[str]
    parts: list[str]
    letters: list[str]
    names: list[str]
    texts: list[str]


@lru_cache(maxsize=1024)
def listed(forms: Forms) -> Listed:
    words = [word for word in forms.words if _kind(word) == WORD]
    parts = [PART + word for word in words] if forms.in_identifiers else []
    words += [text for text in forms.texts if _kind(text) == WORD]
    letters = [text for text in forms.texts if _kind(text) == CJK]
    names = [*words, *letters] if forms.in_names else []
    texts = [text for text in forms.texts if not _kind(text)]
    return Listed(list(dict.fromkeys(words)), parts, letters, names, texts)


def _kind(text: str) -> int:
    """WORD or CJK if the cluster can have it as one term."""
    if len(found := runs(text)) != 1:
        return 0
    kind = found[0][0]
    return kind if len(text) <= (2 if kind == CJK else MAX_WORD_CHARS) else 0


def scans_of(forms: Forms) -> list[Scan]:
    """For the forms that are not listed."""
    if forms.phrase:
        return phrase_scans([forms.phrase])
    texts = scans_for(listed(forms).texts, is_whole=True)
    return [*texts, *scans_for(forms.substrings, is_whole=False)]


@dataclass(slots=True)
class Occurrences:
    """Of one term. `hits` has those that a scan found, which the other numbers include.

    `blocks` may count a block twice if it has two forms. `by_file` and `named` are whole
    only if `is_listed`.
    """

    total: int = 0
    blocks: int = 0
    in_identifiers: int = 0  # extents
    named_files: int = 0
    by_file: Counter[str] = field(default_factory=Counter)
    named: set[str] = field(default_factory=set)
    is_listed: bool = True
    hits: list[Hit] = field(default_factory=list)


class TermCounter:
    """Asks for each term once, and for any number of terms in one request."""

    def __init__(self, requests: Requests) -> None:
        self._requests = requests
        self._known: dict[Forms, Occurrences] = {}

    def count(self, terms: Sequence[Forms], *, by_file: bool = False) -> list[Occurrences]:
        known = self._known
        new = [
            t
            for t in dict.fromkeys(terms)
            if t not in known or (by_file and not known[t].is_listed)
        ]
        if new:
            known.update(
                zip(new, self._ask(new, _ALL_EXTENTS if by_file else _LISTED_EXTENTS), strict=True)
            )
        return [known[term] for term in terms]

    def _ask(self, terms: list[Forms], most: int) -> Iterator[Occurrences]:
        requests = self._requests
        plans = [(list(self._searches(listed(forms), most)), scans_of(forms)) for forms in terms]
        searches = [
            search
            for counts, scans in plans
            for search in (*counts, *(search_for(requests, scan) for scan in scans))
        ]
        if (found := requests.search(searches)) is None:
            yield from (Occurrences() for _ in terms)
            return
        replies = iter(found)
        for forms, (counts, scans) in zip(terms, plans, strict=True):
            occurrences = Occurrences()
            for _ in counts:
                self._add_reply(occurrences, next(replies)["aggregations"])
            if scans:
                hits = [hits_in(requests, scan, next(replies)) for scan in scans]
                phrase = forms.phrase
                found_in = settled(requests, [phrase], hits) if phrase else merged(hits)
                self._add_hits(occurrences, forms, found_in)
            yield occurrences

    def _searches(self, forms: Listed, most: int) -> Iterator[Search]:
        terms = [*forms.words, *forms.letters, *forms.parts]
        for first in range(0, len(terms), _TERMS_PER_SEARCH):
            some = terms[first : first + _TERMS_PER_SEARCH]
            # Listed terms hold no spaces, and these fields' analyser only splits at spaces.
            text = {"query": " ".join(some), "analyzer": "spaces"}
            should: list[Json] = [
                {"match": {"counts": text}},
                {"match": {"repeats": text | {"boost": 1 / _REPEATS_SCALE}}},
            ]
            aggs: Json = {"counts": {"scripted_metric": {**_COUNT, "params": {"most": most}}}}
            if forms.parts and not first:
                aggs["parts"] = {"filter": {"terms": {"counts": forms.parts}}}
            if forms.names and not first:
                names = {"terms": {"names": forms.names}}
                should.append({"constant_score": {"filter": names, "boost": 0}})
                listing = {"scripted_metric": {**_LIST, "params": {"most": most}}}
                aggs["names"] = {"filter": names, "aggs": {"listed": listing}}
            scope = self._requests.selection.query
            query = {"bool": {"should": should, "minimum_should_match": 1, "filter": scope}}
            yield self._requests.indexes.terms, {"size": 0, "query": query, "aggs": aggs}

    def _add_reply(self, occurrences: Occurrences, found: Json) -> None:
        extents, by_file = self._requests.snapshot.extents, occurrences.by_file
        for total, blocks, numbers in filter(None, found["counts"]["value"]):
            occurrences.total += total
            occurrences.blocks += blocks
            occurrences.is_listed &= numbers is not None
            for number in numbers or ():
                path = extents[number >> 32][0]
                by_file[path] = by_file.get(path, 0) + (number & 0xFFFFFFFF)
        if "parts" in found:
            occurrences.in_identifiers = found["parts"]["doc_count"]
        if (names := found.get("names")) and names["doc_count"]:
            shards = filter(None, names["listed"]["value"])
            occurrences.named = {extents[extent][0] for some in shards for extent in some}
            occurrences.named_files = names["doc_count"]
            occurrences.is_listed &= len(occurrences.named) == names["doc_count"]

    def _add_hits(self, occurrences: Occurrences, forms: Forms, hits: list[Hit]) -> None:
        occurrences.hits = hits
        occurrences.by_file.update(matches_by_file(hits))
        occurrences.total += sum(hit.matches for hit in hits)
        # A window has two blocks, and its matches would reach this many of them by chance.
        reached: dict[int, float] = defaultdict(float)
        for hit in hits:
            reached[hit.extent] += 2 - 0.5 ** (hit.matches - 1)
        extents = self._requests.snapshot.extents
        blocks = round(sum(min(n, extents[extent][2].blocks) for extent, n in reached.items()))
        # A substring is also found in the term's own words.
        both = max(blocks, occurrences.blocks) if forms.substrings else blocks + occurrences.blocks
        occurrences.blocks = both


def matches_by_file(hits: Iterable[Hit]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for hit in hits:
        counts[hit.path] += hit.matches
    return counts
