"""Turn ranked notes and turns into passages: whole, as far as the budget allows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from greplore.memory.results import MemoryPassage
from greplore.memory.scoring import Candidate
from greplore.memory.snapshot import Snapshot
from greplore.structure.headings import find_headings
from greplore.text.edges import Sizes, Surroundings, size_of
from greplore.text.lines import count_line_ends

# A text that cannot be whole is shown by a part of about this size.
_PART_BYTES = 1500
_MIN_PART_BYTES = 200
# An imported document is no single statement, so a long one does not get the whole budget.
_WHOLE_DOCUMENT_BYTES = 3000
_MAX_LISTED_EVENTS = 10

# The range of a hit's text that matters most.
Focus = Callable[[Candidate], tuple[int, int]]


@dataclass(slots=True)
class MemoryPage:
    """Collects one page of passages, within a limit and a budget of bytes."""

    snapshot: Snapshot
    focus: Focus
    limit: int
    budget: int
    explain: bool = False
    passages: list[MemoryPassage] = field(default_factory=list)
    truncated: bool = False
    is_last: bool = False  # whether nothing is left for another page

    def fill(self, groups: Iterable[Sequence[Candidate]]) -> None:
        """Stops at a text, or a group of notes, that would be whole on the next page."""
        room = self.budget
        for hit, rest in ((hit, group[n:]) for group in groups for n, hit in enumerate(group)):
            places = self.limit - len(self.passages)
            size = sum(size_of(each.turn.text) for each in rest)
            is_split = len(rest) > 1 and (len(rest) > places or size > room)
            if not places or (is_split and len(rest) <= self.limit and size <= self.budget):
                self.truncated = True
                return
            text = hit.turn.text
            start, end, size = 0, len(text), size_of(text)
            is_long_document = hit.record.kind == "file_index" and size > _WHOLE_DOCUMENT_BYTES
            if size > room or is_long_document:
                self.truncated = True
                is_never_whole = is_long_document or size > self.budget
                if self.passages and not (is_never_whole and room >= _MIN_PART_BYTES):
                    return
                start, end = _part(text, *self.focus(hit), min(room, _PART_BYTES))
            if start == end:
                return
            room -= size_of(text[start:end])
            self.passages.append(self._passage(hit, start, end))
        self.is_last = True

    def _passage(self, hit: Candidate, start: int, end: int) -> MemoryPassage:
        record, turn = hit.record, hit.turn
        headings = find_headings(turn.text, record.path) if start else []
        events = dict.fromkeys(event.label for event in self.snapshot.events(record, hit.index))
        return MemoryPassage(
            path=record.path,
            start_line=turn.line + count_line_ends(turn.text, 0, start),
            end_line=turn.line + count_line_ends(turn.text, 0, end - 1),
            page=None,
            section=next((h[2] for h in reversed(headings) if h[0] <= start), None),
            text=turn.text[start:end],
            score=round(hit.score, 4),
            origin="source",
            offset=turn.offset + start,
            match=(0, end - start),
            memory_id=record.id,
            kind=record.kind,
            at=turn.at,
            role=turn.role,
            turn=hit.index if record.is_conversation else None,
            author=record.author,
            scope=record.scope,
            tags=record.tags,
            events=list(events)[:_MAX_LISTED_EVENTS],
            partial=end - start < len(turn.text),
            superseded=hit.path in self.snapshot.superseded,
            newer=hit.newer,
            explanation=hit.explanation() if self.explain else None,
        )


def _part(text: str, start: int, end: int, room: int) -> tuple[int, int]:
    base = max(start - room, 0)
    around = Surroundings(text[base : end + room], start - base, end - base)
    if base:
        around.drop_first_line()
    if end + room < len(text):
        around.drop_last_line()
    if around.core_size > room:
        first, last = around.window(room)
    else:
        first, last = around.paragraph(Sizes(room // 2, room, room))
    fitting = text[base + first : base + last].encode()[:room].decode(errors="ignore")
    return base + first, base + first + len(fitting)
