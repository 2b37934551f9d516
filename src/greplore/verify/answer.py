"""Check a whole answer."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace

from greplore.backend import View
from greplore.deadline import Deadline
from greplore.verify.check import QuoteChecker
from greplore.verify.quotations import Quotation, find_quotations
from greplore.verify.result import Verification, skip_warning
from greplore.verify.roots import NOT_A_SOURCE
from greplore.verify.sources import Sources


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
    """Check an answer against a view. The arguments are those of `Corpus.verify`."""
    quotations = [q for q in find_quotations(answer) if q.citations or not cited_only]
    sources = Sources(
        view, collection=collection, answer=answer, exclude=exclude, deadline=deadline
    )
    result = Verification(quotes=list(map(QuoteChecker(sources).check, quotations)), strict=strict)
    return _with_warnings(result, sources)


def check_quotations(
    view: View,
    quotations: Sequence[Quotation],
    *,
    collection: str | None = None,
    answer: str = "",
    exclude: Iterable[str | os.PathLike[str]] = (),
) -> Verification:
    """Check quotations that were already found, and nothing else of their answer."""
    sources = Sources(view, collection=collection, answer=answer, exclude=exclude)
    quotes = list(map(QuoteChecker(sources).check, quotations))
    return _with_warnings(Verification(quotes=quotes), sources)


def _with_warnings(result: Verification, sources: Sources) -> Verification:
    scope = sources.scope
    warnings = [*scope.warnings, *dict.fromkeys(sources.warnings)]
    statuses = [each.status for each in result.quotes] + [each.status for each in result.claims]
    if "unchecked" in statuses and sources.deadline.cut_work_short:
        warnings.append(
            f"The timeout of {sources.deadline.seconds:g} s passed before all was checked."
            " Raise it, or cite the places."
        )
    complete = not warnings
    if sources.generated:
        warnings.append(NOT_A_SOURCE)
    if scope.skipped and "absent" in (
        statuses if result.strict else statuses[: len(result.quotes)]
    ):
        warnings.append(skip_warning(list(scope.skipped)))
    return replace(
        result,
        files_searched=len(scope),
        skipped=list(scope.skipped),
        complete=complete,
        warnings=warnings,
    )
