"""Give each quotation its status, by looking where it is cited, then nearby, then everywhere."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from greplore.backend import Document, View
from greplore.deadline import Deadline
from greplore.text.lines import with_lf
from greplore.verify.citations import Citation, files_named, resolve_path
from greplore.verify.edges import CONTEXT_CHARS
from greplore.verify.places import Place, Places, place_around
from greplore.verify.quotations import Quotation, find_quotations
from greplore.verify.result import VERIFIED, Quote, Status, Verification, skip_warning
from greplore.verify.roots import NOT_A_SOURCE, generated_roots
from greplore.verify.wording import Found, Wording

# Only a quotation made of very common words has more text to be compared with.
MAX_COMPARED_CHARS = 4_000_000
# Once it is verified, this much more is read in search of a copy that is exact.
_BETTER_COPY_CHARS = 200_000
# A longer cited range is searched through the block lists.
_MAX_CITED_CHARS = 20_000
_UNSPACED = "[\u2e80-\u9fff\uf900-\uffef\U00020000-\U0003ffff“”‘’]"
_RANKS = {"exact": 0, "normalized": 1, "elided": 2, "near": 3}


class _Hit(NamedTuple):
    place: Place
    found: Found

    @property
    def lines(self) -> tuple[int, int]:
        excerpt = self.place.excerpt
        first, last = (excerpt.offset + at for at in (self.found.start, self.found.end - 1))
        return excerpt.line_at(first), excerpt.line_at(last)


def check_answer(
    view: View,
    answer: str,
    *,
    collection: str | None = None,
    cited_only: bool = False,
    exclude: Iterable[str | os.PathLike[str]] = (),
    strict: bool = False,
    fix: bool = False,
    deadline: Deadline | None = None,
) -> Verification:
    """`exclude` names files on this machine that are no source, such as the answer's own."""
    quotations = [q for q in find_quotations(answer) if q.citations or not cited_only]
    result = check_quotations(
        view, quotations, collection=collection, answer=answer, exclude=exclude
    )
    return replace(result, strict=strict)


def check_quotations(
    view: View,
    quotations: Sequence[Quotation],
    *,
    collection: str | None = None,
    answer: str = "",
    exclude: Iterable[str | os.PathLike[str]] = (),
) -> Verification:
    excluded = [path for file in exclude for path in _paths_of(view, file)]
    if generated := tuple(generated_roots(view)):
        excluded += [path for path in view.paths if path.startswith(generated)]
    sources = view.with_roles("source").without(excluded)
    scope = view.in_collection(collection).with_roles("source").without(excluded)
    checker = _Checker(view, sources, scope, collection, answer)
    quotes = [checker.check(quotation) for quotation in quotations]
    warnings = [*scope.warnings, *checker.warnings]
    complete = not warnings
    if generated:
        warnings.append(NOT_A_SOURCE)
    if scope.skipped and any(quote.status == "absent" for quote in quotes):
        warnings.append(skip_warning(list(scope.skipped)))
    return Verification(
        quotes=quotes,
        files_searched=len(scope),
        skipped=list(scope.skipped),
        complete=complete,
        warnings=warnings,
    )


def check_in_document(view: View, path: str, text: str) -> Quote:
    """Check one quotation, given without its marks, against one file."""
    only = view.within([view.document(path).path])
    return _Checker(only, only, only, None, "").check(Quotation(text, 0, len(text)))


def is_quoted_from(text: str, source: str) -> bool:
    """Whether a quotation, given without its marks, would verify against a string."""
    return any(found.status in VERIFIED for found in Wording(text).find(source))


class _Checker:
    def __init__(
        self, everything: View, sources: View, scope: View, collection: str | None, answer: str
    ) -> None:
        self._everything, self._sources, self._scope = everything, sources, scope
        self._collection = collection
        self._answer = with_lf(answer).strip("\ufeff \t\n")
        self._counts: dict[str, bool] = {}
        self._verdicts: dict[tuple[str, str | None], Quote] = {}
        self.warnings: list[str] = []

    def check(self, quotation: Quotation) -> Quote:
        cited = " ".join(map(str, quotation.citations)) or None
        key = quotation.text, cited
        if key not in self._verdicts:
            self._verdicts[key] = self._judge(Wording(quotation.text), quotation.citations)
        span = quotation.start, quotation.end
        return replace(self._verdicts[key], text=quotation.text, cited=cited, span=span)

    def _judge(self, wording: Wording, citations: Sequence[Citation]) -> Quote:
        flawed: list[_Hit] = []  # its parts are there, but a gap is not honest
        cited = [(c, path) for c in citations for path in self._files_of(c) if path in self._scope]
        for citation, path in cited:
            places = self._cited_places(wording, citation, path)
            if hit := self._best(wording, places, flawed, _overlapping(citation)):
                return _quote(hit, hit.found.status)

        in_scope = Places(self._scope, wording)
        views = [self._scope.within([path]) for _, path in cited]
        searches = [*(Places(view, wording) for view in views), in_scope]
        if len(self._scope) < len(self._sources):
            searches.append(Places(self._sources, wording))
        for search in searches:
            is_ours = search is in_scope or search is not searches[-1]
            if hit := self._best(wording, search.holding_all(), flawed if is_ours else []):
                return self._real(hit, citations)
        if flawed:
            return _quote(flawed[0], "near", flawed[0].found.fault)

        alike = [p for c, path in cited for p in self._cited_places(wording, c, path, near=True)]
        alike += in_scope.most_alike()
        # The index spells a few words otherwise than a quotation may, such as _any_thing.
        if hit := self._best(wording, alike, flawed):
            return self._real(hit, citations)
        return self._nearest(wording, [place for place in alike if self._is_source(place.document)])

    def _real(self, hit: _Hit, citations: Sequence[Citation]) -> Quote:
        path = hit.place.document.path
        if path not in self._scope:
            return _quote(hit, "misattributed", f'It is not in "{self._collection}".')
        if not citations or any(
            path in self._files_of(c) and _overlapping(c)(hit) for c in citations
        ):
            return _quote(hit, hit.found.status)
        reason = f"It is not at {' or '.join(map(str, citations))}."
        named = resolve_path(self._everything, citations[0].path)
        if len(named) != 1:
            problem = "names several files" if named else "is not a file of the corpus"
            reason = f'"{citations[0].path}" {problem}.'
        elif named[0] not in self._sources:
            reason = f'"{named[0]}" is not a source.'
        return _quote(hit, "misattributed", reason)

    def _nearest(self, wording: Wording, places: list[Place]) -> Quote:
        from greplore.verify.closest import MAX_ALIGNED_CHARS, closest_in

        reason = "Nothing like it is in the sources."
        if len(wording.text) > MAX_ALIGNED_CHARS:
            places, reason = [], "It is not in the sources, and too long to seek a near wording."
        alike = [(like, p) for p in places if (like := closest_in(p.excerpt.text, wording))]
        if not alike:
            return Quote(text="", status="absent", verified=False, reason=reason)
        like, place = max(alike, key=lambda pair: pair[0].score)
        hit = _Hit(place, Found(like.start, like.end, "near"))
        return _quote(hit, "near", "The wording differs from the source's.")

    def _files_of(self, citation: Citation) -> list[str]:
        """A path that could name several files cites none."""
        paths = resolve_path(self._everything, citation.path)
        if len(paths) > 1:
            paths = [path for path in paths if path in self._scope]
        return paths if len(paths) == 1 else []

    def _cited_places(
        self, wording: Wording, citation: Citation, path: str, *, near: bool = False
    ) -> Iterator[Place]:
        document = self._scope.document(path)
        start = document.body.line_offset(citation.start_line)
        end = document.body.line_offset(citation.end_line + 1)
        if end - start <= _MAX_CITED_CHARS:
            yield place_around(document, start, end, wording)
        else:
            places = Places(self._scope.within([path]), wording)
            yield from places.most_alike() if near else places.holding_all(start, end)

    def _best(
        self,
        wording: Wording,
        places: Iterable[Place],
        flawed: list[_Hit],
        accept: Callable[[_Hit], bool] = lambda hit: True,
    ) -> _Hit | None:
        """The first of the most faithful occurrences."""
        best, room = None, MAX_COMPARED_CHARS
        for place in places:
            if room < 0:
                if best is None:
                    self.warnings.append(
                        f'The words of "{wording.text[:60]}" stand together too often to compare'
                        " every place. Cite the place, or name a collection."
                    )
                break
            text = place.excerpt.text
            room -= len(text)
            if best and wording.text not in with_lf(text):
                continue
            for found in wording.find(text):
                hit = _Hit(place, found)
                if _is_cut(hit) or not self._is_source(place.document) or not accept(hit):
                    continue
                if found.status == "exact":
                    return hit
                if found.status == "near":
                    flawed.append(hit)
                elif best is None or _RANKS[found.status] < _RANKS[best.found.status]:
                    best, room = hit, min(room, _BETTER_COPY_CHARS)
        return best

    def _is_source(self, document: Document) -> bool:
        """A saved copy of the answer is none."""
        if document.path not in self._counts:
            is_answer = (
                len(self._answer) <= document.body.length <= 2 * len(self._answer) + 8
                and with_lf(document.body.text()).strip(" \t\n") == self._answer
            )
            self._counts[document.path] = not is_answer
        return self._counts[document.path]


def _overlapping(citation: Citation) -> Callable[[_Hit], bool]:
    return lambda hit: hit.lines[0] <= citation.end_line and citation.start_line <= hit.lines[1]


def _is_cut(hit: _Hit) -> bool:
    """Near the end of an excerpt, half of a word looks whole."""
    (document, excerpt), found = hit
    return (excerpt.offset > 0 and found.start < CONTEXT_CHARS) or (
        excerpt.end < document.body.length and found.end > len(excerpt.text) - CONTEXT_CHARS
    )


def _paths_of(view: View, file: str | os.PathLike[str]) -> Iterator[str]:
    for path in files_named(view, os.path.basename(file)):
        with suppress(OSError):
            if os.path.samefile(view.document(path).location or "", file):
                yield path


def _quote(hit: _Hit, status: Status, reason: str | None = None) -> Quote:
    (document, excerpt), found = hit
    start, end = excerpt.offset + found.start, excerpt.offset + found.end
    real = _on_one_line(excerpt.text[found.start : found.end])
    return Quote(
        text="",
        status=status,
        verified=status in VERIFIED,
        path=document.path,
        start_line=hit.lines[0],
        end_line=hit.lines[1],
        section=document.section_at(start),
        closest=None if status in VERIFIED else real,
        page=document.page_at(start),
        reason=reason,
        source_span=(start, end),
        source_text=real,
    )


def _on_one_line(text: str) -> str:
    """Lines of Chinese or Japanese join with no space."""
    text = re.sub(r"[^\S\n]*+\n[\s>]*+", "\n", with_lf(text))
    return " ".join(re.sub(f"(?<={_UNSPACED})\n(?={_UNSPACED})", "", text).split())
