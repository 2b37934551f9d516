"""Lay out a file's matches as grep does: `12: ` before a match's line, `11- ` before context."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from greplore.backend import Document
from greplore.search.result import Passage
from greplore.text.lines import line_end, line_start, split_lines
from greplore.text.phrase import Span
from greplore.tools.paths import passage_at
from greplore.tools.reply import shortened, size

# A longer line is shown in part, so that one minified file cannot fill a reply with one match.
_ROW_CHARS = 500
_MATCHED_WORDS_BYTES = 80


@dataclass(slots=True)
class _Row:
    line: int
    offset: int
    text: str
    column: int = 1
    is_cut: bool = False
    is_match: bool = False
    words: list[str] = field(default_factory=list)  # what matched fuzzily, and how well

    @property
    def end(self) -> int:
        return self.offset + len(self.text)

    def __str__(self) -> str:
        lead = f"(column {self.column}) …" if self.column > 1 else ""
        label = f"{self.line}{':' if self.is_match else '-'} "
        return "".join([label, lead, self.text, "…" * self.is_cut, *self.words])


class MatchRows:
    """The rows for as many matches as fit. The first match always does."""

    def __init__(
        self, document: Document, *, room: int, limit: int, context: int, is_fuzzy: bool
    ) -> None:
        self._document, self._body = document, document.body
        self._room, self._limit, self._is_fuzzy = room, limit, is_fuzzy
        self._context = min(context, room // 8)
        # A character takes up to four bytes.
        self._width = max(8, min(_ROW_CHARS, (room - 40 - _MATCHED_WORDS_BYTES * is_fuzzy) // 4))
        self._rows: dict[int, _Row] = {}
        self._last: _Row | None = None
        self.count = 0
        self.lacks_context = False

    def add(self, span: Span) -> bool:
        words = [self._matched_words(span)] if self._is_fuzzy else []
        last = self._last
        if last and last.offset <= span.start <= span.end <= last.end:
            words = [word for word in words if word not in last.words]
            if (needed := sum(map(size, words))) > self._room:
                return False
            last.words += words
            self._room -= needed
        elif not self._limit or not self._add_rows(span, words):
            return False
        self.count += 1
        return True

    def text(self) -> str:
        lines, previous = [], None
        for row in self._in_order():
            if self._context and previous and row.line > previous.line + 1:
                lines.append("--")
            lines.append(str(row))
            previous = row
        return "\n".join(lines)

    def passages(self) -> Iterator[Passage]:
        """One for each run of rows that is unbroken in the file."""
        runs: list[list[_Row]] = []
        for row in self._in_order():
            last = runs[-1][-1] if runs else None
            if last and row.line == last.line + 1 and not last.is_cut and row.column == 1:
                runs[-1].append(row)
            else:
                runs.append([row])
        for run in runs:
            first, last = run[0], run[-1]
            text = self._body.read(first.offset, last.end).text if run[1:] else first.text
            passage = passage_at(self._document, text, first.offset, (first.line, last.line))
            matched = next((row for row in run if row.is_match), first)
            yield replace(passage, page=self._document.page_at(matched.offset))

    def _in_order(self) -> list[_Row]:
        return sorted(self._rows.values(), key=lambda row: row.offset)

    def _add_rows(self, span: Span, words: list[str]) -> bool:
        matched = self._rows_of(span)
        matched[0].words = words
        context = self._context
        while True:
            rows = [*matched, *self._around(matched[0].line, matched[-1].line, context)]
            rows = [row for row in rows if row.is_match or row.offset not in self._rows]
            replaced = [self._rows[row.offset] for row in matched if row.offset in self._rows]
            if replaced and replaced[0].is_match:  # a match that runs on from the last one's line
                matched[0].words = list(dict.fromkeys([*replaced[0].words, *words]))
            needed = sum(size(str(row)) + 1 for row in rows) + len("--\n") * bool(context)
            needed -= sum(size(str(row)) + 1 for row in replaced)
            if needed <= self._room or not (self.count or context or matched[1:]):
                break
            if self.count:
                return False
            if context:
                context, self.lacks_context = context * 2 // 3, True
            else:
                matched = matched[:1]
        self._rows |= {row.offset: row for row in rows}
        self._room -= needed
        self._limit -= 1
        self._last = matched[-1]
        return True

    def _rows_of(self, span: Span) -> list[_Row]:
        width = self._width
        end = min(span.end, span.start + width)
        around = self._body.read(span.start - width - 1, end + width + 1)
        text, at = around.text, span.start - around.offset
        first, last = line_start(text, at), line_end(text, max(at, end - around.offset - 1))
        line = around.line_at(span.start)
        if line_end(text, at) - first > width:
            # The window holds the match, and is not taken for the end of the line.
            spare = width - (end - span.start)
            first = max(first, at - min(spare // 2, width // 4))
            last = min(last, max(first + width // 2, end - around.offset + min(spare // 2, 60)))
        rows, offset = [], around.offset + first
        for number, whole in enumerate(split_lines(text[first:last], keep_ends=True) or [""], line):
            row = _Row(number, offset, whole.rstrip("\r\n")[:width], is_match=True)
            row.is_cut = text[row.end - around.offset :][:1] not in ("", "\r", "\n")
            rows.append(row)
            offset += len(whole)
        if first != line_start(text, first) or (around.offset and not first):
            rows[0].column = rows[0].offset - self._body.line_offset(line) + 1
        return rows

    def _around(self, first: int, last: int, context: int) -> Iterator[_Row]:
        body = self._body
        shown = self._last.line if self._last else 0
        before = range(max(first - context, shown + 1), first)
        for line in (*before, *range(last + 1, min(last + context, body.line_count) + 1)):
            offset = body.line_offset(line)
            text = body.read(offset, offset + self._width + 1).text
            end = line_end(text, 0)
            yield _Row(line, offset, text[: min(end, self._width)], is_cut=end > self._width)

    def _matched_words(self, span: Span) -> str:
        words = " ".join(self._body.read(span.start, span.end).text.split())
        words = shortened(words, _MATCHED_WORDS_BYTES - len('  (matched "", similarity 0.00)'))
        return f'  (matched "{words}", similarity {span.quality:.2f})'
