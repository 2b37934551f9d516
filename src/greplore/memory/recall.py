"""One recall, from the ranking to the result."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from greplore.memory.ranking import MemoryRanker
from greplore.memory.related import with_later_notes
from greplore.memory.results import MemoryPassage, Recalled
from greplore.memory.scoring import Candidate
from greplore.memory.showing import MemoryPage
from greplore.search.request import Request

# The best place in a long text is looked for in pieces of this size, which overlap by half.
_PIECE_CHARS = 300


def recalled(
    ranker: MemoryRanker,
    ranking: list[Candidate],
    request: Request,
    warnings: list[str],
    *,
    explain: bool,
) -> Recalled:
    """The page of a ranking that was asked for, with advice on what it lacks."""
    snapshot, expansion = ranker.snapshot, ranker.words.expansion
    warnings = snapshot.warnings + warnings
    focus = partial(_best_place, ranker)
    page = MemoryPage(snapshot, focus, request.limit, request.budget, explain)
    page.fill(_after(request.offset, with_later_notes(ranker, ranking)))
    suggestions = [f'For "{typed}", did you mean "{w}"?' for typed, w in expansion.respelt.items()]
    if not len(ranker.view):
        suggestions = ["No memory is in view. Check the folder and the filters."]
    elif not ranking:
        suggestions.append("No memory is a good match. Try other words, or turn the floor off.")
    has_more = page.passages and not page.is_last
    return Recalled(
        passages=_with_older(page.passages),
        truncated=page.truncated,
        next_offset=request.offset + len(page.passages) if has_more else None,
        files_searched=len(ranker.view),
        skipped=snapshot.skipped,
        missing_terms=[w for w in expansion.missing if not ranker.query.asks_for_current_by(w)],
        suggestions=suggestions,
        expansions=expansion.others,
        complete=not warnings,
        warnings=warnings,
    )


def _after(offset: int, groups: Iterable[list[Candidate]]) -> Iterator[list[Candidate]]:
    for group in groups:
        yield group[offset:]
        offset = max(offset - len(group), 0)


def _with_older(passages: list[MemoryPassage]) -> list[MemoryPassage]:
    older: dict[str | None, list[str]] = {}
    for passage in passages:
        older.setdefault(passage.newer, []).append(passage.memory_id)
    return [
        replace(each, older=tuple(older[each.memory_id])) if each.memory_id in older else each
        for each in passages
    ]


def _best_place(ranker: MemoryRanker, hit: Candidate) -> tuple[int, int]:
    text = hit.turn.text
    for pattern in ranker.query.identifiers.values():
        if found := pattern.search(text):
            return found.span()
    starts = range(0, len(text), _PIECE_CHARS // 2)
    scores = ranker.words.score_texts([text[at : at + _PIECE_CHARS] for at in starts])
    start = starts[scores.index(max(scores))]
    # Within the piece, the rarest word that stands there as it was typed.
    for term, _ in sorted(ranker.words.weights.items(), key=lambda item: -item[1]):
        word = re.compile(re.escape(term.label), re.IGNORECASE)
        if found := word.search(text, start, start + _PIECE_CHARS):
            return found.span()
    return start, start + 1
