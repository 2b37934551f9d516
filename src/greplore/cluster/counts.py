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
from greplore.cluster.scan import Scan, WindowHit, hits_in, merged, scans_for, search_for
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
_NAMED = {
    "init_script": "state.asked = new HashSet(params.names); state.named = new HashMap()",
    "map_script": """
        for (String name : doc['names']) {
          if (state.asked.contains(name)) {
            if (!state.named.containsKey(name)) state.named[name] = new ArrayList();
            state.named[name].add(doc['extent'].value);
          }
        }""",
    "combine_script": "state.named",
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

    `blocks` may count a block twice if it has two forms. `by_file` is whole only if `is_listed`.
    """

    total: int = 0
    blocks: int = 0
    in_identifiers: int = 0  # extents
    by_file: dict[str, int] = field(default_factory=dict)
    named: set[str] = field(default_factory=set)
    is_listed: bool = True
    hits: list[WindowHit] = field(default_factory=list)


class TermCounter:
    """Asks for each term once, and for any number of terms in one request.

    What is small enough is kept for later queries on the same view.
    """

    def __init__(self, requests: Requests) -> None:
        self._requests = requests
        self._kept, self._view = requests.snapshot.memo, requests.selection.identity
        self._known: dict[Forms, Occurrences] = {}

    def count(self, terms: Sequence[Forms], *, by_file: bool = False) -> list[Occurrences]:
        known, new = self._known, []
        for term in dict.fromkeys(terms):
            found = known.get(term) or self._kept.get((self._view, term))
            if found and (found.is_listed or not by_file):
                known[term] = found
            else:
                new.append(term)
        answers = self._ask(new, _ALL_EXTENTS if by_file else _LISTED_EXTENTS) if new else ()
        for term, found in zip(new, answers, strict=True):
            known[term] = found
            if not (term.phrase or self._requests.deadline.cut_work_short):
                size = len(found.by_file) + len(found.named) + len(found.hits)
                self._kept.put((self._view, term), found, size)
        return [known[term] for term in terms]

    def _ask(self, terms: list[Forms], most: int) -> Iterator[Occurrences]:
        requests = self._requests
        plans = [(list(self._searches(listed(forms), most)), scans_of(forms)) for forms in terms]
        searches = [
            search
            for counts, scans in plans
            for search in (*counts, *(search_for(requests, scan) for scan in scans))
        ]
        names = sorted({name for forms in terms for name in listed(forms).names})
        parts = sorted({part for forms in terms for part in listed(forms).parts})
        others = list(self._other_searches(names, parts))
        if (found := requests.search([*others, *searches])) is None:
            yield from (Occurrences() for _ in terms)
            return
        named, in_parts = self._read_others(found[: len(others)])
        replies = iter(found[len(others) :])
        for forms, (counts, scans) in zip(terms, plans, strict=True):
            occurrences = Occurrences()
            occurrences.named = {path for name in listed(forms).names for path in named[name]}
            occurrences.in_identifiers = sum(in_parts[part] for part in listed(forms).parts)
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
            # Listed terms hold no spaces, and this analyser only splits at spaces.
            text = {
                "query": " ".join(terms[first : first + _TERMS_PER_SEARCH]),
                "analyzer": "spaces",
            }
            should: list[Json] = [
                {"match": {"counts": text}},
                {"match": {"repeats": text | {"boost": 1 / _REPEATS_SCALE}}},
            ]
            counts = {"scripted_metric": {**_COUNT, "params": {"most": most}}}
            yield self._search(should, {"counts": counts})

    def _other_searches(self, names: list[str], parts: list[str]) -> Iterator[Search]:
        """For all terms together: the files that they name, and the identifiers that hold them."""
        for first in range(0, max(len(names), len(parts)), _TERMS_PER_SEARCH):
            some_names, some_parts = (e[first : first + _TERMS_PER_SEARCH] for e in (names, parts))
            should: list[Json] = [
                {"terms": {"names": some_names}},
                {"terms": {"counts": some_parts}},
            ]
            aggs: Json = {"named": {"scripted_metric": {**_NAMED, "params": {"names": some_names}}}}
            if some_parts:
                filters = {part: {"term": {"counts": part}} for part in some_parts}
                aggs["parts"] = {"filters": {"filters": filters}}
            yield self._search(should, aggs)

    def _search(self, should: list[Json], aggs: Json) -> Search:
        scope = self._requests.selection.query
        query = {"bool": {"should": should, "minimum_should_match": 1, "filter": scope}}
        return self._requests.indexes.terms, {"size": 0, "query": query, "aggs": aggs}

    def _read_others(self, replies: list[Json]) -> tuple[dict[str, list[str]], Counter[str]]:
        named: dict[str, list[str]] = defaultdict(list)
        in_parts: Counter[str] = Counter()
        for found in (reply["aggregations"] for reply in replies):
            for shard in filter(None, found["named"]["value"]):
                for name, extents in shard.items():
                    named[name] += map(self._requests.path_of, extents)
            for part, bucket in found.get("parts", {}).get("buckets", {}).items():
                in_parts[part] = bucket["doc_count"]
        return named, in_parts

    def _add_reply(self, occurrences: Occurrences, found: Json) -> None:
        extents, by_file = self._requests.snapshot.extents, occurrences.by_file
        for total, blocks, numbers in filter(None, found["counts"]["value"]):
            occurrences.total += total
            occurrences.blocks += blocks
            occurrences.is_listed &= numbers is not None
            for number in numbers or ():
                path = extents[number >> 32][0]
                by_file[path] = by_file.get(path, 0) + (number & 0xFFFFFFFF)

    def _add_hits(self, occurrences: Occurrences, forms: Forms, hits: list[WindowHit]) -> None:
        occurrences.hits = hits
        occurrences.by_file = dict(matches_by_file(hits) + Counter(occurrences.by_file))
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


def matches_by_file(hits: Iterable[WindowHit]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for hit in hits:
        counts[hit.path] += hit.matches
    return counts
