"""Seek each figure of an answer at its sentence's citation, or else anywhere in the sources."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import groupby, islice, pairwise

from greplore.backend import Document, Excerpt, View
from greplore.structure.front_matter import front_matter_end
from greplore.structure.syntax import is_prose, syntax_of
from greplore.verify.check import on_one_line
from greplore.verify.citations import Citation
from greplore.verify.figures.figure import Figure, supports
from greplore.verify.figures.reading import figures_in
from greplore.verify.figures.spellings import spellings, unit_names, unit_term, written_as
from greplore.verify.figures.working import working_for
from greplore.verify.language import words_of
from greplore.verify.lexicons import entries
from greplore.verify.markdown import LIST_MARK, Prose
from greplore.verify.quantities import alternatives
from greplore.verify.result import Claim, ClaimStatus
from greplore.verify.sources import NEARBY_LINES, OUT_OF_TIME, Sources
from greplore.verify.statements import Statement, Statements

# Sources of this size in all are read whole. In larger ones a figure is looked up by its spellings.
_WHOLE_CHARS = 100_000
_WHOLE_FILES = 100
_MAX_CITED_CHARS = 400_000
# How much text is read for one spelling of one figure.
_MAX_SOUGHT_CHARS = 20_000_000
# Reading the figures in a text costs this many times as much as scanning it.
_READING_COST = 40
_NUMBER_PART = re.compile(r"[\d.,]*")
_SHOWN_CHARS = 120
# With no citation, a number up to this that is spelt out is often the writer's own count.
_SMALL_COUNT = 12
# Numbering, addresses and marks of reference, whose digits state nothing.
_OWN_LENGTH = re.compile(rf"(?i)[ -]?{alternatives(entries('lengths'))}")
_NOT_FIGURES = re.compile(
    rf"""(?mx) ^[ \t>\#*_]*+ (?: {LIST_MARK} | \d+(?:\.\d+)+\.?[ \t](?=[A-Z]) | \d+[.):][*_]+
        | \d\d?[、）．] )
    | \b(?:https?://|www\.)\S+ | \[\^?\d+(?:[,–-]\ ?\d+)*\] | [(（]\d\d?[)）]
    | (?<=[:;,]\ )\d\d?\)"""
)


class _Stretch:
    """An excerpt of a source, whose figures are read when first needed."""

    def __init__(self, document: Document, excerpt: Excerpt) -> None:
        self.document, self.excerpt = document, excerpt

    @cached_property
    def figures(self) -> list[Figure]:
        return figures_in(self.excerpt.text, in_lists=_holds_data(self.document.path))

    @cached_property
    def labels(self) -> list[Figure]:
        """The figures in its path and its heading, which hold for all its lines."""
        section = self.document.section_at(self.excerpt.end - 1) or ""
        return figures_in(f"{self.document.path.replace('_', ' ')} | {section}")

    def holding(self, claimed: Figure, *, loosely: bool = True) -> Iterator[Figure]:
        """Its figures that support one of the answer's."""
        for real in self.figures:
            if supports(real, claimed, loosely=loosely):
                yield real
            elif real.dates and claimed.dates and not real.dates[0][0]:
                # A source may give the year once, apart from the day.
                year = Figure("year", 0, 0, values=(claimed.dates[0][0],))
                undated = replace(claimed, dates=tuple((0, m, d) for _, m, d in claimed.dates))
                others = (*self.figures, *self.labels)
                if supports(real, undated) and any(supports(each, year) for each in others):
                    yield real

    def nearest_first(self, figures: Iterable[Figure], citation: Citation) -> list[Figure]:
        """Those on the cited lines come before those on the lines beside them."""
        start = self.document.body.line_offset(citation.start_line) - self.excerpt.offset
        end = self.document.body.line_offset(citation.end_line + 1) - self.excerpt.offset
        return sorted(figures, key=lambda real: not start <= real.start < end)

    def words_around(self, figure: Figure) -> str:
        text = self.excerpt.text
        before = re.split(r"[\r\n]", text[max(0, figure.start - _SHOWN_CHARS) : figure.start])[-1]
        after = re.split(r"[\r\n]", text[figure.end : figure.end + _SHOWN_CHARS])[0]
        return on_one_line(before + text[figure.start : figure.end] + after)


class FigureChecker:
    """Gives the figures of one answer their verdicts."""

    def __init__(self, sources: Sources, answer: str, prose: Prose) -> None:
        self._sources, self._answer = sources, answer
        body = front_matter_end(answer)
        text = list(_NOT_FIGURES.sub(lambda found: "|" * len(found[0]), prose.text))
        for start, end in [(0, body), *((c.start, c.end) for c in prose.citations)]:
            text[start:end] = "|" * (end - start)
        self._text = "".join(text)
        self._stretches: dict[tuple[str, int, int], _Stretch] = {}
        self._anywhere: dict[Figure, tuple[_Stretch, Figure] | bool] = {}

    def check(
        self, statements: Statements, is_quoted: Callable[[int], bool], *, cited_only: bool
    ) -> Iterator[Claim]:
        """A figure at an offset that `is_quoted` is checked as a part of its quotation."""
        figures = [figure for figure in figures_in(self._text) if not figure.is_name]
        for statement, group in groupby(figures, lambda figure: statements.at(figure.start)):
            if cited_only and not statement.citations:
                continue
            known, claims = [], {}
            for figure in group:
                if is_quoted(figure.start):
                    known.append(figure)
                elif _is_checked(figure, statement, self._text):
                    claims[figure] = self._judge(figure, statement)
                    known += [figure] * claims[figure].verified
                elif figure.kind == "number":
                    known.append(figure)  # a count, as in "three nights at $80 come to $240"
            for figure, claim in claims.items():
                if not claim.verified and (working := working_for(figure, known, self._answer)):
                    known.append(figure)
                    claim = replace(
                        self._claim(figure, statement),
                        status="derived",
                        verified=True,
                        reason=f"It is {working}.",
                    )
                yield claim

    def _claim(self, figure: Figure, statement: Statement) -> Claim:
        return Claim(
            kind="figure",
            text=" ".join(self._answer[figure.start : figure.end].split()),
            span=(figure.start, figure.end),
            status="absent",
            verified=False,
            cited=statement.cited,
        )

    def _judge(self, figure: Figure, statement: Statement) -> Claim:
        sources, claim = self._sources, self._claim(figure, statement)
        if sources.deadline.passed():
            return replace(claim, status="unchecked", reason=OUT_OF_TIME)
        files = [(c, path) for c in statement.citations if (path := sources.file_of(c))]
        cited = [self._cited(citation, path) for citation, path in files]
        for (citation, _), stretch in zip(files, cited, strict=True):
            if reals := stretch.nearest_first(stretch.holding(figure), citation):
                return _placed(claim, "found", stretch, reals[0])
        for (citation, path), stretch in zip(files, cited, strict=True):
            if figure.kind in ("date", "year") and any(supports(f, figure) for f in stretch.labels):
                claim = replace(claim, start_line=citation.start_line, end_line=citation.end_line)
                return replace(claim, status="found", verified=True, path=path)
        if statement.citations:
            citations = {s: c for s, (c, _) in zip(cited, files, strict=True)}
            return self._miscited(claim, figure, statement, citations)
        found = self._find_anywhere(figure)
        if isinstance(found, tuple):
            return _placed(claim, "found", *found)
        if found:
            return replace(claim, reason="It is nowhere in the sources.")
        reason = (
            OUT_OF_TIME if sources.deadline.cut_work_short else "Its digits are too common to seek."
        )
        return replace(claim, status="unchecked", reason=f"{reason} Cite its place.")

    def _miscited(
        self, claim: Claim, figure: Figure, statement: Statement, cited: dict[_Stretch, Citation]
    ) -> Claim:
        """A figure is in another place only if the sentence's words are there too."""
        fault = next(filter(None, map(self._sources.path_fault, statement.citations)), None)
        reason = fault if fault and not cited else f"It is not at {statement.cited}."
        ours = _telling_words(self._text[statement.start : statement.end])
        files = [self._read(s.document, 0, _MAX_CITED_CHARS) for s in cited]
        others = [
            (s, real) for s in files for real in islice(s.holding(figure, loosely=False), 200)
        ]
        if not others and isinstance(found := self._find_anywhere(figure), tuple):
            others = [found]
        shared = [len(ours & _telling_words(s.words_around(real))) for s, real in others]
        if shared and max(shared) >= min(2, max(len(ours), 1)):
            best = others[shared.index(max(shared))]
            return replace(_placed(claim, "misattributed", *best), reason=reason)
        for stretch, citation in cited.items():
            alike = [real for real in stretch.figures if real.kind == figure.kind]
            alike = stretch.nearest_first(alike, citation)
            if real := max(alike, key=lambda real: real.unit == figure.unit, default=None):
                return replace(_placed(claim, "near", stretch, real), reason=reason)
        return replace(claim, reason=reason)

    def _cited(self, citation: Citation, path: str) -> _Stretch:
        document = self._sources.scope.document(path)
        start = document.body.line_offset(citation.start_line - NEARBY_LINES)
        end = document.body.line_offset(citation.end_line + NEARBY_LINES + 1)
        return self._read(document, start, min(end, start + _MAX_CITED_CHARS))

    def _read(self, document: Document, start: int, end: int) -> _Stretch:
        key = document.path, start, min(end, document.body.length)
        if key not in self._stretches:
            self._stretches[key] = _Stretch(document, document.body.read(start, end))
        return self._stretches[key]

    @cached_property
    def _whole(self) -> list[_Stretch] | None:
        """The text of every source, if they are few and short."""
        scope = self._sources.scope
        documents = list(scope.documents()) if len(scope) <= _WHOLE_FILES else None
        if documents is None or sum(each.body.length for each in documents) > _WHOLE_CHARS:
            return None
        return [self._read(d, 0, _WHOLE_CHARS) for d in documents if self._sources.is_source(d)]

    def _find_anywhere(self, figure: Figure) -> tuple[_Stretch, Figure] | bool:
        """Its place, or else whether the search for it was complete."""
        key = replace(figure, start=0, end=0)
        if key not in self._anywhere:
            self._anywhere[key] = self._search(figure)
        return self._anywhere[key]

    def _search(self, figure: Figure) -> tuple[_Stretch, Figure] | bool:
        if self._whole is not None:
            return next(((s, real) for s in self._whole for real in s.holding(figure)), True)
        units, is_complete = unit_names(figure), True
        # In much prose every small number occurs, so there it must have its unit.
        searches = [(self._sources.scope, units), *([(self._data, [])] if units else [])]
        for view, needed in searches:
            for words in spellings(figure, self._text[figure.start : figure.end]) if view else ():
                found = self._find_spelt(figure, words, view, needed)
                if isinstance(found, tuple):
                    return found
                is_complete &= found
        return is_complete and not self._sources.deadline.cut_work_short

    @cached_property
    def _data(self) -> View:
        scope = self._sources.scope
        return scope.within([path for path in scope.paths if _holds_data(path)])

    def _find_spelt(
        self, figure: Figure, words: list[str], view: View, units: list[str]
    ) -> tuple[_Stretch, Figure] | bool:
        """As `_find_anywhere`, for one spelling that has one of any `units` beside it."""
        # A spelling such as 5kg or "5 days" holds its own unit.
        has_unit = words[0][0].isdigit() and not words[-1].isdigit()
        beside = unit_term(units) if units and not has_unit else None
        pattern = written_as(words, units if beside else [], in_order=not figure.dates)
        room = _MAX_SOUGHT_CHARS
        for document, excerpt in self._sources.places_with(words, view=view, beside=beside):
            for near in _around(excerpt, pattern):
                if room < 0 or self._sources.deadline.passed():
                    return False
                if all(word in near.text.lower() for word in words):
                    room -= _READING_COST * len(near.text)
                    stretch = _Stretch(document, near)
                    for real in stretch.holding(figure):
                        if real.unit or not units:
                            return stretch, real
            if (room := room - len(excerpt.text)) < 0 or self._sources.deadline.passed():
                return False
        return True


def _around(excerpt: Excerpt, pattern: re.Pattern[str]) -> Iterator[Excerpt]:
    """A short excerpt at each match."""
    text, done = excerpt.text, 0
    for found in pattern.finditer(text):
        if found.end() > done:
            done = found.end() + _SHOWN_CHARS // 2
            start, end = max(0, found.start() - _SHOWN_CHARS), found.end() + _SHOWN_CHARS
            # Never cut a number, or 1,200 could be read as 200.
            start += len(_NUMBER_PART.findall(text[start : found.start()])[0]) if start else 0
            end += len(_NUMBER_PART.findall(text[end : end + 40])[0])
            yield excerpt.slice(excerpt.offset + start, excerpt.offset + end)


def _holds_data(path: str) -> bool:
    """Whether a file is a table or code, whose numbers stand in lists and without units."""
    return path.lower().endswith((".csv", ".tsv", ".xlsx")) or not is_prose(syntax_of(path))


def _is_checked(figure: Figure, statement: Statement, text: str) -> bool:
    """A writer counts things and words figures loosely, so some are too noisy to fail on."""
    if figure.is_word:
        # "One day" and 一天 tell a story, and state no amount.
        return figure.kind == "measure" and figure.values[0] > (
            1 if statement.citations else _SMALL_COUNT
        )
    # "In 200 words" tells the length of the answer itself.
    return bool(statement.citations) or not _OWN_LENGTH.match(text, figure.end)


def _telling_words(text: str) -> set[str]:
    words = words_of(text)
    pairs = (a + b for a, b in pairwise(words) if min(a, b) > "\u2e80")
    return {word[:5] for word in words if len(word) > 3 and word.isalpha()} | set(pairs)


def _placed(claim: Claim, status: ClaimStatus, stretch: _Stretch, real: Figure) -> Claim:
    excerpt = stretch.excerpt
    return replace(
        claim,
        status=status,
        verified=status == "found",
        path=stretch.document.path,
        start_line=excerpt.line_at(excerpt.offset + real.start),
        end_line=excerpt.line_at(excerpt.offset + real.end - 1),
        source_text=stretch.words_around(real),
        page=stretch.document.page_at(excerpt.offset + real.start),
    )
