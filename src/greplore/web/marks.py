"""What a reader's page needs to mark up a checked text, and to open each place that it names."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from greplore.backend import Document, View
from greplore.corpus import Corpus
from greplore.verify import Citation, find_citations, resolve_path
from greplore.verify.closest import differences
from greplore.web.markdown import tokens_of
from greplore.web.pins import MAX_PINNED_CHARS, pin_of

# As many as a text may have quotations.
_MOST_CITATIONS = 1_000

# A quotation, a claim or a passage, as JSON has it.
Fields = dict[str, Any]


def marks_of(corpus: Corpus, text: str, checked: Mapping[str, Any]) -> Fields:
    """The fields that replace or join those of `checked`, a verification or an agent's answer.

    Each place gets a `pin`, and `marks`: the ranges of its file to highlight.
    """

    def run(view: View) -> Fields:
        view = view.with_roles("source", "companion")
        found = {
            kind: [each | _opening(view, each) for each in checked[kind]]
            for kind in ("quotes", "code", "figures")
        }
        for quote in found["quotes"]:
            closest = quote["closest"]
            quote["differences"] = differences(quote["text"], closest) if closest else ([], [])
        evidence = [each for kind in found.values() for each in kind]
        # Only an agent's answer has passages, and it has no verdict on each citation.
        cited = _agents_citations if "passages" in checked else _verified_citations
        listed = list(cited(view, text, checked))
        starts = sorted({each["span"][0] for each in listed})
        citations = [each | _cited_opening(view, each, evidence, starts) for each in listed]
        return {**found, "citations": citations, "markdown": tokens_of(text)}

    return corpus._with_view(run)


def places_in(corpus: Corpus, text: str) -> list[Fields]:
    """The places that a text cites. One that is in no file, as a memory is not, has no pin."""
    places = [
        {"path": each.path, "start_line": each.start_line, "end_line": each.end_line}
        for each in find_citations(text)
    ]

    def run(view: View) -> list[Fields]:
        view = view.with_roles("source", "companion")
        return [place | {"pin": _opening(view, place).get("pin")} for place in places]

    return corpus._with_view(run)


def _own_spans(text: str) -> Iterator[tuple[Citation, tuple[int, int]]]:
    """Each citation with its own part of a bracket that several share, as in [a.md:3, 9]."""
    for _, group in groupby(find_citations(text), lambda citation: citation.start):
        sharing = list(group)
        start = sharing[0].start
        for citation in sharing:
            end = citation.end if citation is sharing[-1] else citation.lines_at[1]
            yield citation, (start, end)
            rest = text[end : citation.end]
            start = citation.end - len(rest.lstrip(",;，；、 "))


def _verified_citations(view: View, text: str, checked: Mapping[str, Any]) -> Iterator[Fields]:
    own = {(each.start, str(each)): span for each, span in _own_spans(text)}
    for claim in checked["citations"]:
        yield claim | {"own_span": own.get((claim["span"][0], claim["text"]), claim["span"])}


def _agents_citations(view: View, text: str, answer: Mapping[str, Any]) -> Iterator[Fields]:
    """The agent is the judge here: it knows what the model read, and of memories too."""
    faults = {(bad["span"][0], bad["text"]): bad for bad in answer["bad_citations"]}
    read = {passage["path"] for passage in answer["passages"]}
    for citation, span in list(_own_spans(text))[:_MOST_CITATIONS]:
        fault = faults.get((citation.start, str(citation)), {})
        # A short path may fit several files, and means the one that the model read.
        path = next((each for each in resolve_path(view, citation.path) if each in read), None)
        if path or fault:
            yield {
                "text": str(citation),
                "span": (citation.start, citation.end),
                "own_span": span,
                "path": None if fault.get("kind") == "missing" else path,
                "start_line": citation.start_line,
                "end_line": citation.end_line,
                "verified": not fault,
                "status": fault.get("kind", "found"),
            }


def _document(view: View, place: Fields) -> Document | None:
    return view.find_document(place["path"]) if place["path"] and place["start_line"] else None


def _opening(view: View, place: Fields, marks: Sequence[Sequence[int]] = ()) -> Fields:
    if not (document := _document(view, place)):
        return {}
    body = document.body
    if span := place.get("source_span"):
        (start, end), marks = span, [span]
    else:
        start = body.line_offset(place["start_line"])
        end = body.line_offset((place["end_line"] or place["start_line"]) + 1)
    text = body.read(start, min(end, start + MAX_PINNED_CHARS)).text.rstrip()
    if place.get("kind") in ("code", "figure"):
        words = r"\s*".join(map(re.escape, place["text"][:MAX_PINNED_CHARS].split()))
        found = re.search(rf"(?<![0-9A-Za-z]){words}(?![0-9])", text)
        marks = [(start + found.start(), start + found.end())] if found else []
    focus = max(marks[0][0] - start, 0) if marks else 0
    return {"pin": pin_of(text, start, focus), "marks": list(marks)}


def _cited_opening(
    view: View, citation: Fields, evidence: Sequence[Fields], starts: Sequence[int]
) -> Fields:
    """A citation highlights the words that it was given for, and not another's on its lines.

    Those stand between it and the citation before it, or else it introduces them. `starts` says
    where each citation of the text begins.
    """
    if not citation["path"]:
        return {}
    start = citation["span"][0]
    at = bisect_left(starts, start)
    previous, following = starts[at - 1] if at else -1, starts[at + 1 : at + 2]
    there = [each for each in evidence if each["path"] == citation["path"]]
    own = [each for each in there if previous < each["span"][0] < start] or [
        each for each in there if start < each["span"][0] < min(following, default=math.inf)
    ]
    first, last = citation["start_line"], citation["end_line"]
    marks: set[tuple[int, ...]] = set()
    for each in own:
        if "kind" in each:  # code or a figure, which may have been found a line or two away
            each = _opening(view, each | {"start_line": first, "end_line": last})
        elif last < each["start_line"] or each["end_line"] < first:
            continue
        marks.update(map(tuple, each.get("marks", ())))
    return _opening(view, citation, sorted(marks))
