"""Go through memories by time: a regex, a list and a timeline."""

from collections.abc import Iterator
from datetime import date
from itertools import islice

from greplore.deadline import Deadline
from greplore.memory.events import all_events
from greplore.memory.ranking import word_ranker
from greplore.memory.results import Event, Recalled, Records, Timeline
from greplore.memory.scoring import Candidate
from greplore.memory.showing import MemoryPage
from greplore.memory.snapshot import MemoryFilters, Snapshot
from greplore.search.engine import REGEX_SECONDS, find_matches
from greplore.search.glossary import Glossary
from greplore.search.rank import Ranker
from greplore.search.request import Request
from greplore.text.pattern import Pattern

# Past this many matching files, counting every match would mean parsing them all.
_MAX_COUNTED_FILES = 2000
# On a timeline, a turn must score this share of the best to count as on the subject.
_ON_SUBJECT = 0.4
_MAX_SUBJECT_FILES = 2000


def grep(snapshot: Snapshot, request: Request, filters: MemoryFilters) -> Recalled:
    """The notes and turns in whose text or events the regex matches, newest first."""
    view, deadline = snapshot.select(filters), Deadline(REGEX_SECONDS)
    pattern = Pattern(request.queries[0], case_sensitive=request.case_sensitive)
    matching = {file.path for file in find_matches(view, request, deadline).files()}

    def find() -> Iterator[Candidate]:
        for record in snapshot.newest_first(matching):
            for index, turn in enumerate(record.turns):
                if turn.text.strip() and filters.admits(turn.at):
                    count = sum(1 for _ in pattern.find(turn.text))
                    labels = (event.label for event in snapshot.events(record, index))
                    if count := count or sum(any(pattern.find(each)) for each in labels):
                        yield Candidate(record, index, score=count)
            if deadline.passed():
                return

    def first_match(hit: Candidate) -> tuple[int, int]:
        start, end, *_ = next(pattern.find(hit.turn.text), (0, 0))
        return start, max(end, start + 1)

    is_counted = len(matching) <= _MAX_COUNTED_FILES
    hits = list(islice(find(), None if is_counted else request.offset + request.limit + 1))
    page = MemoryPage(snapshot, first_match, request.limit, request.budget)
    page.fill([hit] for hit in hits[request.offset :])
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


def listing(snapshot: Snapshot, filters: MemoryFilters, limit: int, offset: int) -> Records:
    view = snapshot.select(filters)
    records = snapshot.newest_first(set(view.paths))
    if filters.has_dates:
        found = [r for r in records if any(map(filters.admits, [t.at for t in r.turns] or [r.at]))]
        total = len(found)
    else:
        found, total = list(islice(records, offset + limit)), len(view)
    return Records(found[offset : offset + limit], total, offset + limit < total, snapshot.skipped)


def timeline(
    snapshot: Snapshot, query: str | None, filters: MemoryFilters, limit: int, offset: int
) -> Timeline:
    """Here `since` and `until` apply to the events' days, not to when they were spoken of."""
    first, last = filters.days
    view = snapshot.select(filters, by_events=True)
    turns, is_cut = None, False
    paths = view.paths
    if query is not None:
        ranker = word_ranker(query, view, Glossary.of(snapshot.everything))
        turns, is_cut = _on_subject(snapshot, ranker)
        paths = sorted({path for path, _ in turns})

    # Files are read in the order of their earliest days, until no later one can matter.
    events: list[Event] = []
    wanted = offset + limit + 1
    earliest = snapshot.earliest_days
    day = 0
    for path in sorted(paths, key=earliest.__getitem__):
        if earliest[path] > day and len(events) >= wanted:
            events = sorted(events, key=_in_order)[:wanted]
            if events[-1].start.toordinal() < earliest[path]:
                break
        day = earliest[path]
        events += [
            event
            for index, event in all_events(snapshot.record(path))
            if event.start <= last and event.end >= first
            if turns is None or (path, index) in turns
        ]
    events.sort(key=_in_order)
    is_cut = is_cut or len(events) > offset + limit
    return Timeline(events[offset : offset + limit], is_cut, snapshot.skipped)


def _on_subject(snapshot: Snapshot, ranker: Ranker) -> tuple[set[tuple[str, int]], bool]:
    paths = sorted(ranker.file_scores, key=lambda path: (-round(ranker.file_scores[path], 9), path))
    texts = {}
    for path in paths[:_MAX_SUBJECT_FILES]:
        record = snapshot.record(path)
        for index in range(len(record.turns)):
            texts[path, index] = snapshot.searched_text(record, index)
    scores = ranker.score_texts(list(texts.values()))
    least = _ON_SUBJECT * max(scores, default=0)
    turns = {turn for turn, score in zip(texts, scores, strict=True) if score > least}
    return turns, len(paths) > _MAX_SUBJECT_FILES


def _in_order(event: Event) -> tuple[date, date, float, str, int]:
    return event.start, event.end, event.at.timestamp(), event.path, event.line
