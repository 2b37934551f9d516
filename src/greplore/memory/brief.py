"""What an agent should know before it starts, within a budget."""

from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import islice

from greplore.memory import indexing
from greplore.memory.kinds import CONVERSATION, Kind
from greplore.memory.record import Record
from greplore.memory.related import QUICK, RelatedNotes
from greplore.memory.results import Brief
from greplore.memory.snapshot import MemoryFilters, Snapshot
from greplore.text.edges import size_of

DEFAULT_BRIEF_BUDGET = 4_000
_OPENING = "Notes from earlier work, newest first. Use recall for details and for anything else.\n"
_PINNED, _FACTS, _PROCEDURES, _WORK = "Pinned", "Facts", "Procedures", "Latest work"
# A longer note is cut, unless it is pinned, so that it does not crowd out the rest.
_NOTE_BYTES = 500
_MAX_WORK_ITEMS = 8
# Each note costs a search for later ones, so a very large brief makes only so many.
_MAX_COMPARED = 100
# A section ends once this many of its notes did not fit.
_MAX_MISFITS = 5


def brief(
    snapshot: Snapshot, filters: MemoryFilters, kinds: Mapping[str, Kind], budget: int
) -> Brief:
    """Pinned notes come first. The other sections then take turns, so that each has a share."""
    view = snapshot.select(filters)
    paths = view.remembered("path set", lambda: frozenset(view.paths))
    pinned = set(view.files_with(indexing.PINNED, ["yes"]))
    names = snapshot.kind_names - {"file_index", "procedure"}
    work = {n for n in names if n == CONVERSATION or kinds.get(n, Kind()).half_life_days}

    def unpinned(wanted: Container[str]) -> Iterator[Record]:
        return (each for each in snapshot.newest_first(paths, wanted) if not each.pinned)

    page = _BriefPage(RelatedNotes(snapshot, view, kinds), budget)
    left_out = sum(not page.add(_PINNED, each) for each in snapshot.newest_first(pinned))
    sections: dict[str, Iterator[Record]] = {
        _FACTS: unpinned(names - work),
        _PROCEDURES: unpinned({"procedure"}),
        _WORK: islice(unpinned(work), _MAX_WORK_ITEMS),
    }
    misfits = dict.fromkeys(sections, 0)
    while sections:
        for title, records in list(sections.items()):
            if misfits[title] == _MAX_MISFITS or (record := next(records, None)) is None:
                del sections[title]
            else:
                misfits[title] += not page.add(title, record)
    warnings = snapshot.warnings
    if left_out:
        warnings.append(f"Pinned notes left out: {left_out}. Raise the budget, or unpin some.")
    ids = [record.id for record, _ in page.entries()]
    return Brief(page.text(), ids, bool(left_out or any(misfits.values())), warnings)


class _BriefPage:
    """The lines chosen so far, by section."""

    def __init__(self, related: RelatedNotes, budget: int) -> None:
        self._related = related
        self._room = budget - size_of(_OPENING)
        self._sections: dict[str, list[tuple[Record, str]]] = {
            title: [] for title in (_PINNED, _FACTS, _PROCEDURES, _WORK)
        }
        self._lines: set[str] = set()

    def add(self, title: str, record: Record) -> bool:
        """False if it does not fit. A repeat is passed over."""
        text = _text_of(record)
        if not text or text in self._lines:
            return True
        line = f"- {record.at:%Y-%m-%d} {text} (id {record.id}"
        if size_of(line) > self._room:
            return False
        later = [] if len(self._lines) > _MAX_COMPARED else self._related.later(record, QUICK)[:1]
        # An outdated note may be shown without its update, so it says that there is one.
        line += "".join(f"; a later note on this: {each.id}" for each in later) + ")\n"
        size = size_of(line) + (0 if self._sections[title] else size_of(_heading(title)))
        if size > self._room:
            return False
        self._room -= size
        self._sections[title].append((record, line))
        self._lines.add(text)
        return True

    def entries(self) -> Iterable[tuple[Record, str]]:
        return (entry for entries in self._sections.values() for entry in entries)

    def text(self) -> str:
        parts = [
            _heading(title) + "".join(line for _, line in entries)
            for title, entries in self._sections.items()
            if entries
        ]
        return _OPENING + "".join(parts) if parts else ""


def _heading(title: str) -> str:
    return f"\n## {title}\n"


def _text_of(record: Record) -> str:
    """On one line. A conversation is shown by its last request and the reply to it."""
    if not record.is_conversation:
        return _cut(record.text, None if record.pinned else _NOTE_BYTES)
    last = {turn.is_reply: turn for turn in record.turns if turn.text.strip()}
    turns = sorted(last.values(), key=lambda turn: turn.offset)
    return " / ".join(_cut(f"{each.role}: {each.text}", _NOTE_BYTES // 2) for each in turns)


def _cut(text: str, size: int | None) -> str:
    line = " ".join(text.split())
    if size is None or size_of(line) <= size:
        return line
    return line.encode()[:size].decode(errors="ignore") + "…"
