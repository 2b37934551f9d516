"""Run one search over a view, in any mode."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from greplore.deadline import Deadline
from greplore.index.view import View
from greplore.search.glossary import Glossary
from greplore.search.literal import PhraseSearch
from greplore.search.matches import Matches, Spot
from greplore.search.passages import PassageBuilder
from greplore.search.phrase import Phrase, find_any
from greplore.search.request import Request
from greplore.search.result import FileCount, SearchResult
from greplore.text.chars import Array
from greplore.text.fold import fold_letters

# Each match of a regex costs a microsecond or two, and `.` has a hundred million in a library.
REGEX_SECONDS = 20

# Given the places that a search found, best first, gives those to show.
Follow = Callable[[Iterable[Spot]], Iterable[Spot]]


def search(
    view: View,
    request: Request,
    deadline: Deadline,
    glossary: Glossary | None = None,
    *,
    follow: Follow = iter,
) -> SearchResult:
    """Search every file of `view`, whatever its role."""
    if request.mode == "regex" and deadline.seconds is None:
        deadline = Deadline(REGEX_SECONDS)
    if request.is_ranked and any(map(str.isalnum, fold_letters(request.queries[0]))):
        result = _ranked(view, request, deadline, glossary, follow)
    else:
        if request.is_ranked and (
            quoted := re.fullmatch(r'\s*["“](.*\S.*)["”]\s*', request.queries[0])
        ):
            request = replace(request, query=quoted[1])
        result = _exact(view, request, deadline, follow)
    warnings = [*view.warnings, *result.warnings]
    if deadline.cut_work_short:
        warnings.append(
            f"The search stopped at its time-out of {deadline.seconds:g} s, so matches may be "
            "missing. Narrow it, or give a longer time-out."
        )
    if not len(view):
        advice = "No file is in view. Check the path, and each filter's name and value."
        result = replace(result, missing_terms=[], suggestions=[advice])
    elif not result.passages and not result.files and (request.offset or result.truncated):
        advice = "Raise the budget." if result.truncated else "The offset is past the last result."
        result = replace(result, suggestions=[advice, *result.suggestions])
    return replace(
        result,
        files_searched=len(view),
        skipped=list(view.skipped),
        complete=not warnings,
        warnings=warnings,
    )


def find_matches(view: View, request: Request, deadline: Deadline) -> Matches:
    """Every occurrence, in an exact mode."""
    queries, exact_case = request.queries, request.case_sensitive
    if request.mode == "fuzzy":
        from greplore.search.fuzzy import Fuzzy, fuzzy_matches

        fuzzy = [Fuzzy(text, request.similarity, case_sensitive=exact_case) for text in queries]
        if all(each.units for each in fuzzy):
            return fuzzy_matches(view, fuzzy, deadline)
    if request.mode != "regex":
        phrases = [Phrase(text, case_sensitive=exact_case) for text in queries]
        if all(phrase.needle for phrase in phrases):
            return PhraseSearch(view, phrases, deadline).matches()
        # Folding leaves nothing of a phrase such as `---` or `**`, so it is found as it is.
        queries = [re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text.strip()) for text in queries]
    from greplore.search.pattern import Pattern
    from greplore.search.regex import RegexSearch

    patterns = [Pattern(text, case_sensitive=exact_case) for text in queries]
    if len(patterns) > 1:
        patterns = [Pattern("|".join(f"(?:{q})" for q in queries), case_sensitive=exact_case)]
    return RegexSearch(view, patterns[0], deadline).matches()


def _exact(view: View, request: Request, deadline: Deadline, follow: Follow) -> SearchResult:
    matches = find_matches(view, request, deadline)
    total = int(matches.counts.sum())
    if request.files_with_matches:
        result = _file_list(view, request, matches.files()[0], matches.counts)
    else:
        builder = PassageBuilder(request)
        # A match in a companion's passage that is already shown may still lead somewhere new.
        spots = matches.spots(lambda s: builder.is_shown(s) and s.document.role != "companion")
        result = _passages(builder, request, follow(spots))
    result = replace(result, total_matches=None if request.is_ranked else total)
    if deadline.cut_work_short or (total and len(request.queries) == 1):
        return result
    from greplore.search.advice import advise_exact

    return advise_exact(
        result, view, request, lambda one: bool(find_matches(view, one, deadline).counts.any())
    )


def _ranked(
    view: View, request: Request, deadline: Deadline, glossary: Glossary | None, follow: Follow
) -> SearchResult:
    from greplore.search.advice import advise_ranked
    from greplore.search.index import ViewIndex
    from greplore.search.rank import Ranker
    from greplore.search.repeats import with_copies_later

    index = ViewIndex(view, deadline)
    ranker = Ranker(request.queries[0], index, glossary, case_sensitive=request.case_sensitive)
    query, expansion = ranker.query, ranker.expansion
    # The ranker works on folded text, so what folding hides is checked on each place it offers.
    checks = [[text] for text in query.required if not Phrase(text).needle]
    if request.case_sensitive:
        words = [term.label for term in query.terms if not term.is_minor]
        checks.append(query.required or words + list(chain(*expansion.others.values())))
    allowed = view.mask
    for texts in checks:
        exact = replace(request, query=texts, mode="phrase")
        allowed = allowed & (find_matches(view, exact, deadline).counts > 0)

    if request.files_with_matches:
        counts = ranker.file_counts()
        matched = counts > 0 if query.required else counts + ranker.file_scores > 0
        numbers = (matched & allowed).nonzero()[0]
        scores = ranker.file_scores[numbers].round(6)
        order = np.lexsort((view.catalog.path_ranks[numbers], -scores))
        result = _file_list(view, request, numbers[order], counts)
    else:
        spots: Iterable[Spot] = ranker.spots(deadline, each_hit=request.context is not None)
        for texts in checks:
            phrases = [Phrase(text, case_sensitive=request.case_sensitive) for text in texts]
            spots = filter(partial(_holds, texts, [p for p in phrases if p.needle]), spots)
        spots = with_copies_later(spots if allowed.any() else ())
        result = _passages(PassageBuilder(request), request, follow(spots))
    return advise_ranked(result, request, query, expansion)


def _holds(texts: list[str], phrases: list[Phrase], spot: Spot) -> bool:
    """Whether a phrase is in a spot. Texts of bare marks make none, and are sought on its lines."""
    body = spot.document.body
    if phrases:
        return bool(find_any(phrases, body.read(spot.start - 4, spot.end + 4).text))
    lines = body.lines_over(spot.start, max(spot.start, spot.end - 1)).text
    return any(text.strip() in lines for text in texts)


def _passages(builder: PassageBuilder, request: Request, spots: Iterable[Spot]) -> SearchResult:
    builder.take(spots)
    return SearchResult(
        passages=builder.passages,
        truncated=builder.has_more or builder.is_shortened,
        next_offset=request.offset + len(builder.passages) if builder.has_more else None,
    )


def _file_list(view: View, request: Request, numbers: Array, counts: Array) -> SearchResult:
    end = request.offset + request.limit
    shown = numbers[request.offset : end].tolist()
    return SearchResult(
        files=[FileCount(view.catalog.paths[number], int(counts[number])) for number in shown],
        truncated=end < len(numbers),
        next_offset=end if end < len(numbers) else None,
    )
