"""Go through memories by time: a regex, a list and a timeline."""

from collections.abc import Iterator
from datetime import date
from itertools import islice

from greplore.deadline import Deadline
from greplore.memory.events import all_events
from greplore.memory.results import Event, Recalled, Records, Timeline
from greplore.memory.scoring import Hit
from greplore.memory.showing import Page
from greplore.memory.snapshot import Filters, Snapshot, WordIndex
from greplore.search.engine import REGEX_SECONDS, find_matches
from greplore.search.glossary import Glossary
from greplore.search.pattern import Pattern
from greplore.search.rank import Ranker
from greplore.search.request import Request

# Past this many matching files, counting every match would mean parsing them all.
_MAX_COUNTED_FILES = 2000
# On a timeline, a turn must score this share of the best to count as on the subject.
_ON_SUBJECT = 0.4
_MAX_SUBJECT_FILES = 2000


def grep(snapshot: Snapshot, request: Request, filters: Filters) -> Recalled:
    """The notes and turns in whose text or events the regex matches, newest first."""
    view, deadline = snapshot.select(filters), Deadline(REGEX_SECONDS)
    pattern = Pattern(request.queries[0], case_sensitive=request.case_sensitive)
    matching = find_matches(view, request, deadline).counts > 0

    def find() -> Iterator[Hit]:
        for number, record in snapshot.newest_first(matching):
            for index, turn in enumerate(record.turns):
                if turn.text.strip() and filters.admits(turn.at):
                    count = sum(1 for _ in pattern.find(turn.text))
                    labels = (event.label for event in snapshot.events(record, index))
                    if count := count or sum(any(pattern.find(each)) for each in labels):
                        yield Hit(number, record, index, score=count)
            if deadline.passed():
                return

    def first_match(hit: Hit) -> tuple[int, int]:
        start, end, *_ = next(pattern.find(hit.turn.text), (0, 0))
        return start, max(end, start + 1)

    is_counted = matching.sum() <= _MAX_COUNTED_FILES
    hits = list(islice(find(), None if is_counted else request.offset + request.limit + 1))
    page = Page(snapshot, first_match, request.limit, request.budget)
    page.fill(hits[request.offset :])
    end = request.offset + len(page.passages)
    warnings = snapshot.warnings
    if deadline.cut_work_short:
        warnings.append(f"The regex stopped after {REGEX_SECONDS} s. Narrow it, or add a filter.")
    return Recalled(
        passages=page.passages,
        total_matches=sum(int(hit.score) for hit in hits) if is_counted else None,
        truncated=page.truncated,
        next_offset=end if request.offset < end < len(hits) else None,
        files_searched=len(view),
        skipped=snapshot.skipped,
        suggestions=[] if hits else ["A regex sees one line at a time. Try recall."],
        complete=not warnings,
        warnings=warnings,
    )


def listing(snapshot: Snapshot, filters: Filters, limit: int, offset: int) -> Records:
    view = snapshot.select(filters)
    records = (record for _, record in snapshot.newest_first(view.mask))
    if filters.has_dates:
        found = [r for r in records if any(map(filters.admits, [t.at for t in r.turns] or [r.at]))]
        total = len(found)
    else:
        found, total = list(islice(records, offset + limit)), len(view)
    return Records(found[offset : offset + limit], total, offset + limit < total, snapshot.skipped)


def timeline(
    snapshot: Snapshot, query: str | None, filters: Filters, limit: int, offset: int
) -> Timeline:
    """Here `since` and `until` apply to the events' days, not to when they were spoken of."""
    first, last = filters.days
    view = snapshot.select(filters, by_events=True)
    turns, is_cut = None, False
    mask = view.mask
    if query is not None:
        ranker = Ranker(query, WordIndex(view), Glossary.of(snapshot.everything))
        turns, is_cut = _on_subject(snapshot, ranker)
        mask = view.catalog.mask([number for number, _ in turns])

    # Files are read in the order of their earliest days, until no later one can matter.
    events: list[Event] = []
    wanted = offset + limit + 1
    earliest = snapshot.earliest_days
    numbers = mask.nonzero()[0]
    day = 0
    for number in numbers[earliest[numbers].argsort(kind="stable")].tolist():
        if earliest[number] > day and len(events) >= wanted:
            events = sorted(events, key=_in_order)[:wanted]
            if events[-1].start.toordinal() < earliest[number]:
                break
        day = earliest[number]
        events += [
            event
            for index, event in all_events(snapshot.record(number))
            if event.start <= last and event.end >= first
            if turns is None or (number, index) in turns
        ]
    events.sort(key=_in_order)
    is_cut = is_cut or len(events) > offset + limit
    return Timeline(events[offset : offset + limit], is_cut, snapshot.skipped)


def _on_subject(snapshot: Snapshot, ranker: Ranker) -> tuple[set[tuple[int, int]], bool]:
    numbers = ranker.file_scores.nonzero()[0].tolist()
    paths = snapshot.everything.catalog.paths
    numbers.sort(key=lambda number: (-round(float(ranker.file_scores[number]), 9), paths[number]))
    texts = {}
    for number in numbers[:_MAX_SUBJECT_FILES]:
        record = snapshot.record(number)
        for index in range(len(record.turns)):
            texts[number, index] = snapshot.searched_text(record, index)
    scores = ranker.score_texts(list(texts.values()))
    least = _ON_SUBJECT * scores.max(initial=0)
    turns = {turn for turn, score in zip(texts, scores, strict=True) if score > least}
    return turns, len(numbers) > _MAX_SUBJECT_FILES


def _in_order(event: Event) -> tuple[date, date, float, str, int]:
    return event.start, event.end, event.at.timestamp(), event.path, event.line
