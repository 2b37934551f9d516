"""Look words up in the list of all words that the cluster has, whether in view or not."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

from greplore.cluster.client import Json
from greplore.cluster.requests import Requests
from greplore.cluster.snapshot import Search
from greplore.text.words import MAX_WORD_CHARS

# A search may give 65,535 buckets.
_MAX_WORDS = 60_000
_PREFIXES_PER_SEARCH = 100
# Past these, a pattern that says where a piece stands, or how long a word is, is too complex.
_MAX_PLACED_EDITS, _SHORT_WORD_CHARS = 2, 16
_ROUNDING = 1e-6


def words_starting(requests: Requests, prefixes: Sequence[str]) -> list[list[str]]:
    """For each prefix, in order, the words of only letters that start with it, and maybe others.

    Words with digits have no other forms, and a table of ids has too many of them to list.
    """
    memo = requests.snapshot.memo
    found = {prefix: memo.get(prefix) for prefix in prefixes}
    new = [_literal(prefix) for prefix, words in found.items() if words is None]
    groups = (new[n : n + _PREFIXES_PER_SEARCH] for n in range(0, len(new), _PREFIXES_PER_SEARCH))
    words = _matching(requests, [f"({'|'.join(some)})[^0-9]*" for some in groups])
    for prefix in [prefix for prefix in found if found[prefix] is None]:
        first, end = bisect_left(words, prefix), bisect_left(words, prefix + "\U0010ffff")
        found[prefix] = words[first:end]
        if requests.selection.files and not requests.deadline.cut_work_short:  # it was asked
            memo.put(prefix, words[first:end], end - first)
    return [found[prefix] or [] for prefix in prefixes]


def maybe_near(requests: Requests, word: str, similarity: float) -> list[str]:
    """Words among which are all that are within an edit similarity of one.

    With k edits, one of any k + 1 pieces of the word is unchanged, and has moved by at most k.
    """
    similarity = max(similarity - _ROUNDING, _ROUNDING)
    edits = int(len(word) * (1 - similarity) / similarity)
    if edits >= len(word):
        longest = min(len(word) + edits, MAX_WORD_CHARS)
        letters = "".join(map(_literal, sorted(set(word))))
        return _matching(requests, [f"(.*[{letters}].*)&.{{1,{longest}}}"])
    cuts = [len(word) * at // (edits + 1) for at in range(edits + 2)]
    if edits > _MAX_PLACED_EDITS:
        pieces = "|".join(sorted({_literal(word[start:end]) for start, end in pairwise(cuts)}))
        length = f"&.{{{len(word) - edits},{len(word) + edits}}}" * (len(word) <= _SHORT_WORD_CHARS)
        return _matching(requests, [f"(.*({pieces}).*){length}"])
    patterns = []
    for start, end in pairwise(cuts):
        rest = len(word) - end
        before, after = (f".{{{max(n - edits, 0)},{n + edits}}}" for n in (start, rest))
        patterns.append(f"{before}{_literal(word[start:end])}{after}")
    return _matching(requests, patterns)


def _matching(requests: Requests, patterns: Sequence[str]) -> list[str]:
    words: set[str] = set()
    for reply in requests.search([_search(requests, each) for each in patterns]) or ():
        buckets = reply["aggregations"]["words"]["buckets"]
        words.update(bucket["key"] for bucket in buckets)
        if len(buckets) == _MAX_WORDS:
            requests.deadline.stop(
                f"Over {_MAX_WORDS:,} words are spelt like one of the query's, and the rest were "
                "not tried. Use a longer word, or a higher similarity."
            )
    return sorted(words)


def _search(requests: Requests, pattern: str) -> Search:
    """With no document to count, this reads only the sorted list of words."""
    terms: Json = {"field": "vocabulary", "include": pattern, "min_doc_count": 0}
    terms |= {"size": _MAX_WORDS, "shard_size": _MAX_WORDS, "order": {"_key": "asc"}}
    nothing = {"term": {"extent": -1}}
    return requests.indexes.terms, {
        "size": 0,
        "query": nothing,
        "aggs": {"words": {"terms": terms}},
    }


def _literal(text: str) -> str:
    """In Lucene's dialect of regular expressions, only ASCII marks have a meaning."""
    return re.sub(r"[ -/:-@\[-`{-~]", r"\\\g<0>", text)
