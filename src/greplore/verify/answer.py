"""Check a whole answer."""

import os
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from greplore.backend import View
from greplore.deadline import Deadline
from greplore.sources.store import NOT_A_SOURCE
from greplore.verify.check import QuoteChecker
from greplore.verify.citations import Citation
from greplore.verify.code.attribution import WHOLE_FILE, find_cited_code, labelled
from greplore.verify.code.check import CodeChecker
from greplore.verify.figures.check import FigureChecker
from greplore.verify.fix import marked, mended, unmarked
from greplore.verify.markdown import Prose
from greplore.verify.quotations import Quotation, quotations_in, read_answer
from greplore.verify.result import Claim, ClaimStatus, Quote, Verification, skip_warning
from greplore.verify.sources import Sources
from greplore.verify.statements import Statements

# Of each kind: citations, pieces of code and figures.
MAX_CLAIMS = 1000
# The roles of the files that a citation may open. A persona's prompt is not shown.
_OPENED = ("source", "companion")

C = TypeVar("C", Quote, Claim)


def check_answer(
    view: View,
    answer: str,
    *,
    collection: str | Sequence[str] | None = None,
    cited_only: bool = False,
    exclude: Iterable[str | os.PathLike[str]] = (),
    strict: bool = False,
    fix: bool = False,
    deadline: Deadline | None = None,
) -> Verification:
    """Check an answer against a view. The arguments are those of `Corpus.verify`."""
    prose = read_answer(answer)
    sources = Sources(
        view, collection=collection, answer=answer, exclude=exclude, deadline=deadline
    )
    checker = _AnswerChecker(sources, cited_only)
    result = checker.check(answer, prose)
    if fix:
        result = replace(result, fixed=checker.fixed(answer))
    return _with_warnings(replace(result, strict=strict), sources)


def may_fail(answer: str, *, cited_only: bool = False, strict: bool = False) -> bool:
    """Whether an answer holds anything to check. It reads no source, so it is quick."""
    prose = read_answer(answer)
    if strict and (prose.citations or prose.blocks or not cited_only):
        return True
    return any(each.citations or not cited_only for each in quotations_in(answer, prose))


def check_quotations(
    view: View,
    quotations: Sequence[Quotation],
    *,
    collection: str | Sequence[str] | None = None,
    answer: str = "",
    exclude: Iterable[str | os.PathLike[str]] = (),
) -> Verification:
    """Check quotations that were already found, and nothing else of their answer."""
    sources = Sources(view, collection=collection, answer=answer, exclude=exclude)
    quotes = list(map(QuoteChecker(sources).check, quotations))
    return _with_warnings(Verification(quotes=quotes), sources)


class _AnswerChecker:
    """Checks an answer, and each version of it while it is mended."""

    def __init__(self, sources: Sources, cited_only: bool) -> None:
        self._sources, self._cited_only = sources, cited_only
        self._quotes, self._code = QuoteChecker(sources), CodeChecker(sources)

    def check(self, answer: str, prose: Prose) -> Verification:
        quotations = quotations_in(answer, prose)
        quotes = [self._quotes.check(each) for each in self._wanted(quotations)]
        quoted = [quotation.words_at for quotation in quotations]

        def is_quoted(offset: int) -> bool:
            at = bisect_right(quoted, offset, key=lambda span: span[0])
            return at > 0 and offset < quoted[at - 1][1]

        # What a quotation holds is the source's to say, and is checked with its words.
        prose = prose._replace(
            citations=[each for each in prose.citations if not is_quoted(each.start)],
            code_spans=[span for span in prose.code_spans if not is_quoted(span[0])],
        )
        statements = Statements(prose)
        on_fences = [c for block in prose.blocks for c in labelled(block)[1]]
        on_fences = [each for each in on_fences if each.end_line != WHOLE_FILE]
        citations = (self._citation(answer, each) for each in (*prose.citations, *on_fences))
        code = map(self._code.check, find_cited_code(answer, prose, statements))
        figures = FigureChecker(self._sources, answer, prose)
        return Verification(
            quotes=quotes,
            citations=_limited(citations),
            code=_limited(code),
            figures=_limited(figures.check(statements, is_quoted, cited_only=self._cited_only)),
        )

    def fixed(self, answer: str) -> str:
        prose = read_answer(answer := unmarked(answer))
        quotations = self._wanted(quotations_in(answer, prose))
        result = self.check(answer, prose)
        if self._sources.scope.is_partial:
            result = _without_failures(result)
        answer = mended(answer, result, quotations, prose.citations, self._sources)
        return marked(answer, self.check(answer, read_answer(answer)))

    def _wanted(self, quotations: list[Quotation]) -> list[Quotation]:
        return [each for each in quotations if each.citations or not self._cited_only]

    def _citation(self, answer: str, citation: Citation) -> Claim | None:
        """None for a label that only looks like a citation, such as [rating: 5]."""
        sources, paths = self._sources, self._sources.named(citation)
        is_label = answer.endswith(": ", 0, citation.lines_at[0]) and "." not in citation.path
        if is_label and not paths:
            return None
        reason, path, page = sources.path_fault(citation), None, None
        status: ClaimStatus = "absent"
        if len(paths) == 1 and (document := sources.everything.document(paths[0])).role in _OPENED:
            count = document.body.line_count
            path = document.path if 1 <= citation.start_line <= count else None
            if path and document.page_starts:
                page = document.page_at(document.body.line_offset(citation.start_line))
            # An editor counts the empty line after the last line break.
            if not reason and not (path and citation.end_line <= count + 1):
                reason = f'"{document.path}" has {count:,} line{"s" * (count != 1)}.'
            elif not reason and document.path not in sources.scope:
                status, reason = "misattributed", f'It is not in "{sources.collection}".'
        return Claim(
            kind="citation",
            text=str(citation),
            span=(citation.start, citation.end),
            status=status if reason else "found",
            verified=not reason,
            reason=reason,
            cited=str(citation),
            path=path,
            start_line=citation.start_line,
            end_line=citation.end_line,
            page=page,
        )


def _limited(claims: Iterable[Claim | None]) -> list[Claim]:
    """The first few. One more stands for all the rest, so that they never pass in silence."""
    first = list(islice(filter(None, claims), MAX_CLAIMS + 1))
    if len(first) > MAX_CLAIMS:
        reason = f"Only the first {MAX_CLAIMS:,} are checked. Check the text in parts."
        first[-1] = replace(first[-1], status="unchecked", verified=False, reason=reason)
    return first


def _without_failures(result: Verification) -> Verification:
    """What failed may stand word for word in the files that the index lacks.

    So a likeness in another file is no correction, and is not offered as one.
    """

    def doubted(found: list[C]) -> list[C]:
        return [each if each.verified else _unchecked(each) for each in found]

    return replace(
        result,
        quotes=doubted(result.quotes),
        citations=doubted(result.citations),
        code=doubted(result.code),
        figures=doubted(result.figures),
    )


def _unchecked(verdict: C) -> C:
    reason = "Some sources could not be searched."
    text, span, cited = verdict.text, verdict.span, verdict.cited
    if isinstance(verdict, Quote):
        return Quote(
            text=text, span=span, cited=cited, status="unchecked", verified=False, reason=reason
        )
    return Claim(
        kind=verdict.kind,
        text=text,
        span=span,
        cited=cited,
        status="unchecked",
        verified=False,
        reason=reason,
    )


def _with_warnings(result: Verification, sources: Sources) -> Verification:
    scope = sources.scope
    if scope.is_partial:
        result = _without_failures(result)
    warnings = [*scope.warnings, *dict.fromkeys(sources.warnings)]
    counted: list[Quote | Claim] = [*result.quotes, *(result.claims if result.strict else ())]
    statuses = {each.status for each in counted}
    if "unchecked" in statuses and sources.deadline.cut_work_short:
        warnings.append(
            sources.deadline.cause
            or f"The timeout of {sources.deadline.seconds:g} s passed before all was checked."
            " Raise it, or cite the places."
        )
    complete = not warnings and "unchecked" not in statuses
    if sources.generated:
        warnings.append(NOT_A_SOURCE)
    if scope.skipped and "absent" in statuses:
        warnings.append(skip_warning(list(scope.skipped)))
    return replace(
        result,
        files_searched=len(scope),
        skipped=list(scope.skipped),
        complete=complete,
        warnings=warnings,
    )
