"""From a model's drafts to the two files: check each entry, merge the sections, write them out."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from greplore.companions.entries import CompanionEntry, EntryKind, parse_entries
from greplore.companions.names import Kind
from greplore.companions.quotations import (
    SHORTEST_IN_PROSE,
    SourceQuote,
    SourceText,
    is_long,
    marked_spans,
    readings,
)
from greplore.companions.stamp import storable
from greplore.compile.prompts import entry_count
from greplore.compile.sections import Chunk
from greplore.models.chat import without_thinking
from greplore.search.result import cite
from greplore.text.fold import fold

# For one short section. A longer one may have twice the concepts and answers that were asked for.
MOST: dict[EntryKind, int] = {"thesis": 1, "concept": 10, "quote": 5, "point": 6, "answer": 8}
MOST_TERMS = 6
MOST_SYNONYMS = 16
# A longer one is a sentence, which the body is for.
LONGEST_SYNONYM = 60
LEADING_KIND: dict[Kind, EntryKind] = {"concepts": "concept", "faq": "answer"}

_SENTENCE_END = re.compile(r"[.!?][\s)]+|[。！？]")
# What follows a closing quotation: punctuation, or the model's own unchecked reference.
_ATTRIBUTION = re.compile(r"[\s.。)）*_]*(?:(?:[—–(（\[]|--? ).{0,120})?")
_CITATION = re.compile(r"\s*\[[^\[\]]{1,200}:\d+(?:-\d+)?\]")


@dataclass(frozen=True, slots=True)
class CheckedEntry:
    """An entry that passed: each quotation in it is the source's own wording."""

    kind: EntryKind
    title: str
    body: str
    quotes: tuple[SourceQuote, ...]
    terms: tuple[str, ...]
    synonyms: tuple[str, ...] = ()


class EntryChecker:
    """Checks one section's drafts, and counts what it changed."""

    def __init__(self, source: SourceText, section: Chunk) -> None:
        self._source = source
        self._lines = section.start_line, section.end_line
        asked = entry_count(section.text)
        self._most = MOST | {kind: max(MOST[kind], 2 * asked) for kind in LEADING_KIND.values()}
        self.mended = self.dropped = 0

    def notes(self, draft: str) -> list[CheckedEntry]:
        text = without_thinking(draft.encode("utf-8", "replace").decode())
        text = re.sub(r"(?s)<(think|thinking)>.*?(?:</\1>|\Z)", "", text)
        notes: list[CheckedEntry] = []
        for entry in parse_entries(text):
            has_room = sum(note.kind == entry.kind for note in notes) < self._most[entry.kind]
            if has_room and (note := self._note(entry)):
                notes.append(note)
        return notes

    def _note(self, entry: CompanionEntry) -> CheckedEntry | None:
        quotes = [found for line in entry.quotes if (found := self._find(readings(line)))]
        body = self._prose(entry.body, quotes)
        title = self._prose(entry.title, [], is_title=True)
        if entry.kind in ("thesis", "point"):
            return CheckedEntry(entry.kind, "", body, (), ()) if body else None
        if not quotes or not (title or entry.kind == "quote"):
            return None
        distinct = tuple({found.start: found for found in quotes}.values())
        if entry.kind == "quote":
            return CheckedEntry("quote", "", "", distinct[:1], ())
        terms = [term for term in entry.terms if self._source.holds(term)]
        terms = terms or self._source.telling_words(quotes[0].text)
        words = (self._prose(word, [], is_title=True) for word in entry.synonyms)
        synonyms = tuple(dict.fromkeys(w for w in words if 0 < len(w) <= LONGEST_SYNONYM))
        kept = tuple(dict.fromkeys(terms))[:MOST_TERMS]
        return CheckedEntry(entry.kind, title, body, distinct, kept, synonyms[:MOST_SYNONYMS])

    def _find(self, wordings: Iterable[str]) -> SourceQuote | None:
        found = self._source.find([text for text in wordings if is_long(text)], self._lines)
        self.dropped += found is None
        self.mended += found is not None and not found.is_verified
        return found

    def _prose(self, text: str, quotes: list[SourceQuote], *, is_title: bool = False) -> str:
        """Check the quotations inside a sentence too, and add the real ones to `quotes`."""
        text = _CITATION.sub("", text)
        inline: list[SourceQuote] = []
        limit = len(text)
        # From the end, so that the earlier spans stay where they are.
        for start, end, inner in reversed(marked_spans(text)):
            if end > limit:
                continue
            before, after = text[:start], text[end:]
            limit = start
            if is_title or not is_long(inner, SHORTEST_IN_PROSE):
                text = before + inner + after
                continue
            found = self._find([inner])
            inline += [found] if found else []
            stands_apart = not re.search(r"[\w,，][\s]*$", before) and _ATTRIBUTION.fullmatch(after)
            if stands_apart:
                text = before.rstrip(" (（*_—–-:：")
            elif found:
                text = before + found.in_marks + after
            else:
                # The sentence rested on words that the author never wrote.
                begins = max((stop.end() for stop in _SENTENCE_END.finditer(before)), default=0)
                stop = _SENTENCE_END.search(after + " ")
                is_closed = inner.rstrip().endswith(tuple(".!?。！？"))
                rest = after if is_closed else after[stop.end() :] if stop else ""
                # Cutting through another quotation would lose it, or leave half of it unchecked.
                is_alone = all(other[1] <= begins for other in marked_spans(before))
                if is_alone and (before[:begins] + rest).strip():
                    text, limit = before[:begins] + rest, begins
                else:
                    text = f"{before}…{after}"
        quotes += reversed(inline)
        return " ".join(text.split()).lstrip("#> ")


def merge(sections: Sequence[Sequence[CheckedEntry]]) -> list[CheckedEntry]:
    """In the source's order. A concept or question that comes again gains a quotation."""
    merged: dict[tuple[EntryKind, str], CheckedEntry] = {}
    for kind in MOST:
        groups = [[note for note in notes if note.kind == kind] for notes in sections]
        if kind in ("quote", "point"):
            # Each section gives its first before any gives its second.
            by_turns = filter(None, chain.from_iterable(zip_longest(*groups)))
            chosen = set(list(by_turns)[: max(MOST[kind], len(groups))])
            groups = [[note for note in group if note in chosen] for group in groups]
        for note in chain.from_iterable(groups):
            key = kind, fold(note.title or note.body or note.quotes[0].text).text
            first = merged.setdefault(key, note)
            if first is not note and note.title:
                quotes = {found.start: found for found in (*first.quotes, *note.quotes)}
                terms = dict.fromkeys((*first.terms, *note.terms))
                synonyms = tuple(dict.fromkeys((*first.synonyms, *note.synonyms)))
                merged[key] = replace(
                    first, quotes=tuple(quotes.values()), terms=tuple(terms), synonyms=synonyms
                )
    return list(merged.values())


def render(kind: Kind, path: str, notes: Sequence[CheckedEntry]) -> str:
    """A blank line ends each entry, so that search can show one alone."""

    def of(wanted: EntryKind) -> list[CheckedEntry]:
        return [note for note in notes if note.kind == wanted]

    def evidence(note: CheckedEntry, indent: str = "") -> str:
        lines = [f"> {_cited(found, path)}" for found in note.quotes]
        terms = [f"Key terms: {'; '.join(note.terms)}"] if note.terms else []
        synonyms = [f"Synonyms: {'; '.join(note.synonyms)}"] if note.synonyms else []
        return "\n".join(indent + line for line in (*synonyms, *terms, *lines))

    name = storable(path.rpartition("/")[2])
    if kind == "faq":
        blocks = [f"# {name} — FAQ"]
        for number, note in enumerate(of("answer"), 1):
            blocks.append(f"## Q{number}: {note.title}\nA: {note.body}\n{evidence(note)}")
        return "\n\n".join(blocks) + "\n"
    parts = {
        "Thesis": [note.body for note in of("thesis")],
        "Core Concepts": [f"- **{n.title}**: {n.body}\n{evidence(n, '  ')}" for n in of("concept")],
        "Key Quotes": [evidence(note) for note in of("quote")],
        "Practical Points": [f"- {note.body}" for note in of("point")],
    }
    blocks = [f"## {title}\n" + "\n\n".join(items) for title, items in parts.items() if items]
    return "\n\n".join([f"# {name} — Core Concepts", *blocks]) + "\n"


def _cited(found: SourceQuote, path: str) -> str:
    chapter = f" — {found.section}" if found.section else ""
    return f"{found.in_marks} {cite(storable(path), found.start_line, found.end_line)}{chapter}"
