"""Keep notes current: store a repeat once, and find notes that repeat or contradict others."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from greplore.errors import InputError
from greplore.memory import indexing
from greplore.memory.dates import mentions
from greplore.memory.files import MemoryFiles
from greplore.memory.kinds import CONVERSATION, Kind
from greplore.memory.record import Record, text_digest
from greplore.memory.related import RelatedNotes
from greplore.memory.results import NotePair, Remembered
from greplore.memory.snapshot import MemoryFilters, Snapshot
from greplore.memory.subjects import difference

_MAX_SIMILAR = 3
# `tidy` compares a note with the next so many notes that have each of its rarest terms.
_RAREST_TERMS = 6
_NOTES_PER_TERM = 20


def remember(
    files: MemoryFiles, note: Record, filters: MemoryFilters, kinds: Mapping[str, Kind]
) -> Remembered:
    """Store a note unless it is there already."""

    def look(snapshot: Snapshot) -> tuple[Record | None, bool, list[Record]]:
        view = snapshot.select(filters)
        related = RelatedNotes(snapshot, view, kinds)
        same = view.files_with(indexing.DIGEST, [text_digest(note.text)])
        repeats = [each for each in map(snapshot.record, same) if _says_the_same(each, note)]
        old = max(repeats, key=lambda each: each.at, default=None)
        is_overtaken = bool(old and any(each.at <= note.at for each in related.later(old)))
        similar = [each for each in related.earlier(note) if each not in repeats]
        return old, is_overtaken, [each for each in similar if each.id not in note.supersedes]

    old, is_overtaken, similar = files.with_snapshot(look)
    # A note that names its own copy is an edit of that copy's labels.
    if old and old.id not in note.supersedes:
        labels = replace(
            old,
            tags=tuple(dict.fromkeys([*old.tags, *note.tags])),
            supersedes=tuple(dict.fromkeys([*old.supersedes, *note.supersedes])),
            pinned=old.pinned or note.pinned,
        )
        if is_overtaken or labels.supersedes != old.supersedes:
            # A fact that is true again must be the newest on its subject.
            replaced = tuple(dict.fromkeys([*labels.supersedes, old.id]))
            note = replace(note, tags=labels.tags, pinned=labels.pinned, supersedes=replaced)
        else:
            if labels != old:
                files.write(labels)
            return Remembered(old.id, True, similar[:_MAX_SIMILAR])
    return Remembered(files.write(note), False, similar[:_MAX_SIMILAR])


def check_no_circle(files: MemoryFiles, note: Record) -> None:
    """Notes that supersede each other would all be hidden."""
    waiting, seen = list(note.supersedes), set()
    while waiting:
        if (other := waiting.pop()) == note.id:
            raise InputError(f'"{note.id}" would supersede itself. Add a new note instead.')
        if other not in seen and (record := files.find(other)):
            seen.add(other)
            waiting += record.supersedes


def tidy(
    files: MemoryFiles, filters: MemoryFilters, kinds: Mapping[str, Kind], apply: bool
) -> list[NotePair]:
    """Find the pairs. With `apply`, the newer of each repeat supersedes the older."""
    pairs = files.with_snapshot(lambda snapshot: _untidy_pairs(snapshot, filters, kinds))
    return [_supersede(files, p) if apply and p.relation == "repeat" else p for p in pairs]


def _untidy_pairs(
    snapshot: Snapshot, filters: MemoryFilters, kinds: Mapping[str, Kind]
) -> list[NotePair]:
    """Each note that a later one seems to repeat or contradict, with the likeliest such note."""
    view = snapshot.select(filters)
    related = RelatedNotes(snapshot, view, kinds)
    names = snapshot.kind_names - {CONVERSATION}
    newest: dict[tuple[object, ...], Record] = {}
    notes, pairs = [], []
    found = snapshot.newest_first(set(view.paths), names)
    for note in sorted(found, key=related.order, reverse=True):
        key = note.kind, note.scope, note.author, _plain(note.text), _day_meant(note)
        if (kept := newest.setdefault(key, note)) is not note:
            pairs.append(NotePair("repeat", note, kept))
        elif note.is_statement:
            notes.append(note)
    return pairs + list(_differing(notes, related))


def _supersede(files: MemoryFiles, pair: NotePair) -> NotePair:
    """Have the newer note supersede the older, and take over its tags and its pin."""
    # Another pair may have changed either note since they were compared.
    older, newer = files.get(pair.older.id), files.get(pair.newer.id)
    newer = replace(
        newer,
        supersedes=tuple(dict.fromkeys([*newer.supersedes, older.id])),
        tags=tuple(dict.fromkeys([*newer.tags, *older.tags])),
        pinned=newer.pinned or older.pinned,
    )
    check_no_circle(files, newer)
    files.write(newer)
    return replace(pair, newer=newer, applied=True)


def _differing(newest_first: list[Record], related: RelatedNotes) -> Iterator[NotePair]:
    """Only within one scope, or in none. Any other note is not seen by all who see the older."""
    by_scope: dict[str | None, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, note in enumerate(newest_first):
        subject = related.subject(note)
        later = by_scope[note.scope]  # the notes so far that have each term
        shared = sorted((len(later[term]), term) for term in subject.terms if later[term])
        near = {n for _, term in shared[:_RAREST_TERMS] for n in later[term][-_NOTES_PER_TERM:]}
        for score, n in sorted((-related.likeness(note, newest_first[n]), n) for n in near):
            if score and (relation := difference(subject, related.subject(newest_first[n]))):
                yield NotePair(relation, note, newest_first[n])
                break
        for term in subject.terms:
            later[term].append(number)


def _says_the_same(old: Record, new: Record) -> bool:
    """A note that is sent again to supersede another may have taken that one's kind."""
    labels = [(each.scope, each.author, _day_meant(each)) for each in (old, new)]
    return labels[0] == labels[1] and (old.kind == new.kind or bool(new.supersedes))


def _day_meant(note: Record) -> tuple[object, ...]:
    """The words "deployed today" are a new fact each day."""
    return tuple((each.start, each.end) for each in mentions(note.text, note.at.date()))


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".!。")
