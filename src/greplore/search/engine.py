"""Run one search over a view, in any mode."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from greplore.backend import Matches, Spot, View
from greplore.backend.matches import find_phrases
from greplore.deadline import Deadline
from greplore.search.glossary import Glossary
from greplore.search.matches import spread_over_files
from greplore.search.passages import PassageBuilder
from greplore.search.request import Request
from greplore.search.result import FileCount, SearchResult
from greplore.text.fold import fold_letters
from greplore.text.languages.persian import spacings
from greplore.text.phrase import Phrase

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
    if deadline.is_cancelled:
        warnings.append("The search was cancelled.")
    elif deadline.cause:
        warnings.append(deadline.cause)
    elif deadline.cut_work_short:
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
        from greplore.search.fuzzy import fuzzy_matches
        from greplore.text.fuzzy import Fuzzy

        fuzzy = [Fuzzy(text, request.similarity, case_sensitive=exact_case) for text in queries]
        if all(each.units for each in fuzzy):
            return fuzzy_matches(view, fuzzy, deadline)
    if request.mode != "regex":
        spaced = [spacing for text in queries for spacing in spacings(text)]
        phrases = [Phrase(text, case_sensitive=exact_case) for text in spaced]
        if all(phrase.needle for phrase in phrases):
            return view.searcher(deadline).find_phrases(phrases)
        # Folding leaves nothing of a phrase such as `---` or `**`, so it is found as it is.
        queries = [re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text.strip()) for text in queries]
    from greplore.search.regex import RegexSearch
    from greplore.text.pattern import Pattern

    patterns = [Pattern(text, case_sensitive=exact_case) for text in queries]
    if len(patterns) > 1:
        patterns = [Pattern("|".join(f"(?:{q})" for q in queries), case_sensitive=exact_case)]
    return RegexSearch(view, patterns[0], deadline).matches()


def _exact(view: View, request: Request, deadline: Deadline, follow: Follow) -> SearchResult:
    matches = find_matches(view, request, deadline)
    total = matches.total
    if request.files_with_matches:
        result = _file_list(
            request, (FileCount(each.path, each.matches) for each in matches.files())
        )
    else:
        builder = PassageBuilder(request)
        # A match in a companion's passage that is already shown may still lead somewhere new.
        spots = spread_over_files(
            view, matches, lambda s: builder.is_shown(s) and s.document.role != "companion"
        )
        result = _passages(builder, request, follow(_until(deadline, request, spots)))
    result = replace(result, total_matches=None if request.is_ranked else total)
    if deadline.cut_work_short or (total and len(request.queries) == 1):
        return result
    from greplore.search.advice import advise_exact

    return advise_exact(
        result,
        view.searcher(deadline),
        request,
        lambda one: bool(find_matches(view, one, deadline).total),
    )


def _ranked(
    view: View, request: Request, deadline: Deadline, glossary: Glossary | None, follow: Follow
) -> SearchResult:
    from greplore.search.advice import advise_ranked
    from greplore.search.logs import with_different_lines_first
    from greplore.search.rank import Ranker
    from greplore.search.repeats import with_copies_later

    ranker = Ranker(
        request.queries[0], view, deadline, glossary, case_sensitive=request.case_sensitive
    )
    query, expansion = ranker.query, ranker.expansion
    # The ranker works on folded text, so what folding hides is checked on each place it offers.
    checks = [[text] for text in query.required if not Phrase(text).needle]
    if request.case_sensitive:
        words = [term.label for term in query.terms if not term.is_minor]
        checks.append(query.required or words + list(chain(*expansion.others.values())))
    exact = [find_matches(view, replace(request, query=t, mode="phrase"), deadline) for t in checks]

    if request.files_with_matches:
        counts, scores = ranker.file_counts(), ranker.file_scores
        paths = set(counts if query.required else counts | scores)
        paths = paths.intersection(*({file.path for file in each.files()} for each in exact))
        scores = {path: round(scores.get(path, 0) * ranker.file_weight(path), 6) for path in paths}
        ordered = sorted(paths, key=lambda path: (-scores[path], path))
        result = _file_list(request, (FileCount(path, counts.get(path, 0)) for path in ordered))
    else:
        spots: Iterable[Spot] = ranker.spots(each_hit=request.context is not None)
        spots = with_different_lines_first(spots, ranker.score_lines)
        for texts in checks:
            phrases = [Phrase(text, case_sensitive=request.case_sensitive) for text in texts]
            spots = filter(partial(_holds, texts, [p for p in phrases if p.needle]), spots)
        if not query.text.isascii():
            from greplore.search.accents import accented_terms, with_other_accents_later

            if shares := accented_terms(ranker.weights):
                spots = with_other_accents_later(spots, shares)
        spots = with_copies_later(
            _until(deadline, request, spots) if all(each.total for each in exact) else ()
        )
        result = _passages(PassageBuilder(request), request, follow(spots))
    if deadline.cut_work_short and not (result.passages or result.files):
        return result  # a word that was not looked up is not missing
    return advise_ranked(result, request, query, expansion)


def _holds(texts: list[str], phrases: list[Phrase], spot: Spot) -> bool:
    """Whether a phrase is in a spot. Texts of bare marks make none, and are sought on its lines."""
    body = spot.document.body
    if phrases:
        return bool(
            find_phrases(phrases, body.read(spot.start - 4, spot.end + 4).text, spot.document.path)
        )
    lines = body.lines_over(spot.start, max(spot.start, spot.end - 1)).text
    return any(text.strip() in lines for text in texts)


def _passages(builder: PassageBuilder, request: Request, spots: Iterable[Spot]) -> SearchResult:
    builder.take(spots)
    return SearchResult(
        passages=builder.passages,
        truncated=builder.has_more or builder.is_shortened,
        next_offset=request.offset + len(builder.passages) if builder.has_more else None,
    )


def _until(deadline: Deadline, request: Request, spots: Iterable[Spot]) -> Iterator[Spot]:
    """Past the deadline, only enough for one page are still given."""
    for given, spot in enumerate(spots):
        if given > 2 * request.limit and deadline.passed():
            return
        yield spot


def _file_list(request: Request, files: Iterable[FileCount]) -> SearchResult:
    end = request.offset + request.limit
    shown = list(islice(files, request.offset, end + 1))
    has_more = len(shown) > request.limit
    return SearchResult(
        files=shown[: request.limit], truncated=has_more, next_offset=end if has_more else None
    )
