"""Find folded text in the cluster: terms pick the windows, and a script reads each of them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from greplore.cluster.client import Json
from greplore.cluster.extents import within_context
from greplore.cluster.requests import Requests
from greplore.cluster.schema import UNLISTED, of_extents
from greplore.text.chars import CJK, WORD
from greplore.text.words import MAX_WORD_CHARS, runs

# One reply has at most this many windows from a shard. With more, the files are taken in groups.
WINDOWS_PER_REPLY = 200_000
_GROUPS = 8
# Past this many windows a search stops, and says so. They take about 300 MB.
MAX_HITS = 2_000_000
# A query may have 1,024 clauses.
NEEDLES_PER_SCAN, _MAX_PIECES = 48, 8
# A shorter end of a word is in too many words to narrow anything.
_MIN_OPEN_PIECE = 3

# Users' text reaches this only as `params`. Of two matches that overlap, the first or the longer
# counts. A window gives -1 where only the file's own text can settle its count.
_READ_WINDOW = """
boolean isWord(String text, int at) {
  if (at < 0 || at >= text.length()) return false;
  int code = text.charAt(at);
  return (code >= 97 && code <= 122) || (code >= 48 && code <= 57);
}
boolean cutsWord(String text, int at) { return isWord(text, at - 1) && isWord(text, at); }

long marks = doc['marks'].value;
int from = (int) (marks >> 16 & 65535), to = (int) (marks & 65535), count = 1;
List needles = params.needles;
if (!needles.isEmpty()) {
  String text = doc['folded'].value.utf8ToString();
  boolean isWhole = params.is_whole, isPhrase = params.is_phrase, isUnsure = false;
  count = 0;
  int at = 0;
  while (true) {
    int first = to;
    String found = null;
    for (String needle : needles) {
      int place = text.indexOf(needle, at);
      while (isWhole && place >= 0
          && (cutsWord(text, place) || cutsWord(text, place + needle.length()))) {
        place = text.indexOf(needle, place + 1);
      }
      if (place >= 0 && (place < first
          || (place == first && found != null && needle.length() > found.length()))) {
        first = place;
        found = needle;
      }
    }
    if (found == null) break;
    at = first + found.length();
    if (first >= from) count++;
    // A run such as "aaaa" that crosses the window's edge must be counted from its start.
    if (isPhrase && ((first < from && at >= from) || at >= to)) {
      int next = text.indexOf(found, first + 1);
      if (next >= 0 && next < at) isUnsure = true;
    }
  }
  for (String joined : params.joined) {
    if (text.indexOf(joined, from) >= 0) isUnsure = true;
  }
  if (isPhrase && !isUnsure && doc['edits'].size() > 0) {
    String read = doc['read'].value.utf8ToString();
    for (String joined : params.joined) {
      if (read.contains(joined)) isUnsure = true;
    }
    for (String needle : needles) {
      for (int place = read.indexOf(needle); place >= 0 && !isUnsure;
          place = read.indexOf(needle, place + 1)) {
        for (long edit : doc['edits']) {
          if (edit >= place && edit < place + needle.length()) isUnsure = true;
        }
      }
    }
  }
  if (isUnsure) count = -1;
}
if (count != 0) {
  List hits = state.hits;
  hits.add(doc['extent'].value << 32 | marks >> 32);
  hits.add(doc['span'].value);
  hits.add(count);
}
"""
_SCRIPTS = {
    "init_script": "state.hits = new ArrayList()",
    "map_script": _READ_WINDOW,
    "combine_script": "state.hits",
    "reduce_script": "states",
}
UNSURE = -1


class WindowHit(NamedTuple):
    """A window, its range in its file, and how many matches start in it."""

    path: str
    start: int
    end: int
    extent: int
    number: int
    matches: int


class Scan(NamedTuple):
    """What to look for in the windows that `query` picks. Without needles, each of them is a hit.

    For a phrase, a window is UNSURE if it has one of `joined`, or a needle that markup breaks.
    """

    query: Json
    needles: Sequence[str] = ()
    is_whole: bool = False
    is_phrase: bool = False
    joined: Sequence[str] = ()


def scans_for(texts: Sequence[str], *, is_whole: bool) -> Iterator[Scan]:
    """A text too long for a window's context is sought by its start, which may find more."""
    short = [text for text in texts if text and within_context(text) == text]
    starts = [start for text in texts if (start := within_context(text)) != text]
    for needles, whole in ((short, is_whole), (starts, False)):
        for first in range(0, len(needles), NEEDLES_PER_SCAN):
            some = needles[first : first + NEEDLES_PER_SCAN]
            yield Scan(any_of([may_hold(text, is_whole=whole) for text in some]), some, whole)


def any_of(queries: Sequence[Json]) -> Json:
    return queries[0] if len(queries) == 1 else {"bool": {"should": queries}}


def may_hold(text: str, *, is_whole: bool) -> Json:
    """A query for the windows that have a text's terms. Its first and last word may be cut."""
    pieces, ends = [], []
    parts = runs(text)
    for at, (kind, run) in enumerate(parts):
        if kind == CJK:
            pieces += [("letters", run[n : n + 2]) for n in range(max(len(run) - 1, 1))]
        elif kind == WORD and len(run) <= MAX_WORD_CHARS:
            before, after = "*" * (at == 0), "*" * (at == len(parts) - 1)
            if is_whole or not (before or after):
                pieces.append(("words", run))
            elif len(run) >= _MIN_OPEN_PIECE:
                ends.append(f"{before}{run}{after}")  # a word holds no character of a wildcard
    longest = sorted(dict.fromkeys(pieces), key=lambda piece: -len(piece[1]))
    step = -(-len(longest) // _MAX_PIECES) if longest and longest[0][0] == "letters" else 1
    clauses: list[Json] = [{"term": {field: term}} for field, term in longest[::step][:_MAX_PIECES]]
    # Finding the words that end with a piece takes a pass over all words, so it comes last.
    for pattern in reversed(ends):
        if not (pattern.startswith("*") and clauses):
            either = [{"wildcard": {"words": pattern}}, {"term": {"words": UNLISTED}}]
            clauses.append({"bool": {"should": either}})
    return {"bool": {"filter": clauses or {"exists": {"field": "span"}}}}


def search_for(requests: Requests, scan: Scan, extents: Json | None = None) -> tuple[str, Json]:
    params = {name: getattr(scan, name) for name in Scan._fields[1:]}
    return requests.indexes.text, {
        "size": 0,
        "terminate_after": WINDOWS_PER_REPLY,
        "query": {"bool": {"filter": [scan.query, extents or requests.selection.query]}},
        "aggs": {"hits": {"scripted_metric": {**_SCRIPTS, "params": params}}},
    }


def hits_in(requests: Requests, scan: Scan, reply: Json) -> list[WindowHit]:
    """In order, from the reply to `search_for` and from any more that it takes."""
    hits: list[WindowHit] = []
    waiting: list[tuple[list[int], Json | None]] = [(requests.selection.extents, reply)]
    while waiting:
        extents, found = waiting.pop()
        if len(hits) >= MAX_HITS:
            requests.deadline.stop(
                f"The search stopped after {MAX_HITS:,} places that match, so counts are too low "
                "and later files are missing. Narrow it."
            )
            break
        if found is None:
            replies = requests.search([search_for(requests, scan, of_extents(extents))])
            if not replies or requests.deadline.passed():
                break
            [found] = replies
        if found.get("terminated_early") and len(extents) > 1:
            size = -(-len(extents) // _GROUPS)
            waiting += [(extents[at : at + size], None) for at in range(0, len(extents), size)][
                ::-1
            ]
            continue
        for numbers in filter(None, found["aggregations"]["hits"]["value"]):
            for place, span, count in zip(numbers[::3], numbers[1::3], numbers[2::3], strict=True):
                (extent, number), (start, end) = divmod(place, 1 << 32), divmod(span, 1 << 32)
                hits.append(WindowHit(requests.path_of(extent), start, end, extent, number, count))
    return sorted(hits)


def run_scans(requests: Requests, scans: Sequence[Scan]) -> list[list[WindowHit]]:
    replies = requests.search([search_for(requests, scan) for scan in scans])
    if replies is None:
        return [[] for _ in scans]
    return [hits_in(requests, scan, reply) for scan, reply in zip(scans, replies, strict=True)]


def merged(lists: Sequence[Sequence[WindowHit]]) -> list[WindowHit]:
    """Each window once, with its matches added up."""
    if len(lists) == 1:
        return list(lists[0])
    hits: list[WindowHit] = []
    for hit in sorted(each for some in lists for each in some):
        if hits and hits[-1][:5] == hit[:5]:
            hit = hit._replace(matches=hit.matches + hits.pop().matches)
        hits.append(hit)
    return hits
