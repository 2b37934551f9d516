"""One recall, from the ranking to the result."""

import re
from collections.abc import Callable
from functools import partial

from greplore.memory.results import Recalled
from greplore.memory.scoring import Hit, Scoring
from greplore.memory.showing import Page
from greplore.search.request import Request

# The best place in a long text is looked for in pieces of this size, which overlap by half.
_PIECE_CHARS = 300

# Takes the lexical ranking, and gives a better one and any warnings.
SecondOpinion = Callable[[Scoring, list[Hit]], tuple[list[Hit], list[str]]]


def recall(
    scoring: Scoring,
    second_opinion: SecondOpinion | None,
    request: Request,
    *,
    explain: bool,
) -> Recalled:
    snapshot, expansion = scoring.snapshot, scoring.ranker.expansion
    hits, warnings = scoring.ordered(scoring.lexical()), snapshot.warnings
    if second_opinion:
        hits, more = second_opinion(scoring, hits)
        warnings += more
    page = Page(snapshot, partial(_best_place, scoring), request.limit, request.budget, explain)
    page.fill(hits[request.offset :])
    end = request.offset + len(page.passages)
    suggestions = [f'For "{typed}", did you mean "{w}"?' for typed, w in expansion.respelt.items()]
    if not len(scoring.view):
        suggestions = ["No memory is in view. Check the folder and the filters."]
    elif not hits:
        suggestions.append("No memory is a good match. Try other words, or turn the floor off.")
    return Recalled(
        passages=page.passages,
        truncated=page.truncated,
        next_offset=end if request.offset < end < len(hits) else None,
        files_searched=len(scoring.view),
        skipped=snapshot.skipped,
        missing_terms=expansion.missing,
        suggestions=suggestions,
        expansions=expansion.others,
        complete=not warnings,
        warnings=warnings,
    )


def _best_place(scoring: Scoring, hit: Hit) -> tuple[int, int]:
    text = hit.turn.text
    for pattern in scoring.question.identifiers.values():
        if found := pattern.search(text):
            return found.span()
    starts = range(0, len(text), _PIECE_CHARS // 2)
    scores = scoring.ranker.score_texts([text[at : at + _PIECE_CHARS] for at in starts])
    start = starts[scores.index(max(scores))]
    # Within the piece, the rarest word that stands there as it was typed.
    for term, _ in sorted(scoring.ranker.weights.items(), key=lambda item: -item[1]):
        word = re.compile(re.escape(term.label), re.IGNORECASE)
        if found := word.search(text, start, start + _PIECE_CHARS):
            return found.span()
    return start, start + 1
