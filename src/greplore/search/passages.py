"""Cut a passage around each spot, at natural edges, until the limit or the budget is spent."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from greplore.backend import Document, Excerpt, PagedText, Spot
from greplore.search.layout import CodeSurroundings, ProseSurroundings
from greplore.search.request import DEFAULT_LIMIT, Request
from greplore.search.result import Passage
from greplore.search.share import CompanionShare
from greplore.structure.front_matter import front_matter_end
from greplore.structure.syntax import is_prose, syntax_of
from greplore.text.edges import Sizes, size_of
from greplore.text.lines import LINE_END

# Ten of these about fill the default budget. An answer to a question needs more around it.
EXACT_SIZES = Sizes(200, 600, 1000)
RANKED_SIZES = Sizes(300, 900, 1400)
# Passages with no more white space than this between them touch, and become one.
_MAX_GAP_CHARS = 12
# A section this short is a heading with next to nothing under it.
_BARE_SECTION_CHARS = 100
_MAX_BARE_CHARS = 400
_FIELDS_CHARS = 4096
# A line longer than this is shown in part.
_WHOLE_LINE_BYTES = 2000
_USUAL_LINE_CHARS = 80
# Less room than this would hold only a scrap.
_MIN_ROOM_BYTES = 200
_UNLIMITED = 1 << 40


@dataclass(slots=True)
class _Cut:
    """A passage in the making."""

    spot: Spot
    excerpt: Excerpt
    section_end: int


class PassageBuilder:
    """Turns spots, best first, into the passages of one page."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._sizes = RANKED_SIZES if request.is_ranked else EXACT_SIZES
        self._shown: dict[tuple[str, bool], list[tuple[int, int]]] = defaultdict(list)
        self._share = CompanionShare(request.budget)
        self.passages: list[Passage] = []
        self.has_more = False
        self.is_shortened = False

    def is_shown(self, spot: Spot) -> bool:
        shown = self._shown.get((spot.document.path, spot.in_markup))
        if not shown:
            return False
        middle = (spot.start + spot.end) // 2
        at = bisect_left(shown, (middle + 1, 0))
        return at > 0 and middle <= shown[at - 1][1] - (spot.start < spot.end)

    def take(self, spots: Iterable[Spot]) -> None:
        request = self._request
        room, to_pass = request.budget, request.offset
        for cut, is_last in self._cuts(spots):
            # Earlier pages are cut in full, so that this one does not depend on their budgets.
            if to_pass:
                to_pass -= 1
                continue
            excerpt = cut.excerpt
            if (size := size_of(excerpt.text)) > room:
                if self.passages and (room < _MIN_ROOM_BYTES or self.is_shortened):
                    self.has_more = True
                    return
                self.is_shortened, smaller = True, room
                # Cuts take a CRLF for one byte, so one may come out a little too long.
                while size > room:
                    excerpt = self._excerpt(
                        cut.spot, cut.excerpt.offset, cut.excerpt.end, self._sizes, smaller
                    )
                    size = size_of(excerpt.text)
                    smaller -= size - room
                if not excerpt.text:
                    self.has_more = bool(self.passages)
                    return
            room -= size
            self.passages.append(passage_of(cut.spot, excerpt, explain=request.explain))
            if len(self.passages) == request.limit:
                self.has_more = not is_last
                return

    def _cuts(self, spots: Iterable[Spot]) -> Iterator[tuple[_Cut, bool]]:
        """Each passage, and whether it is the last.

        Neighbours merge within each ten, whatever the limit and the offset, so that pages join up.
        """
        cuts: list[_Cut] = []
        for spot in spots:
            if self.is_shown(spot):
                continue
            if len(cuts) == DEFAULT_LIMIT:
                yield from ((cut, False) for cut in self._within_share(cuts))
                cuts = []
            shown = self._shown[spot.document.path, spot.in_markup]
            cut = self._cut(spot, shown)
            extent = cut.excerpt.offset, cut.excerpt.end
            cuts.append(cut)
            if shown and self._request.context is None and spot.document.role != "companion":
                extent = self._merge_last(cuts)
                shown[:] = [each for each in shown if not extent[0] <= each[0] < extent[1]]
            shown.insert(bisect_left(shown, extent), extent)
        yield from ((cut, cut is cuts[-1]) for cut in self._within_share(cuts))

    def _within_share(self, cuts: list[_Cut]) -> list[_Cut]:
        """Cut companions' passages down, unless the search is exact and so reports every match."""
        if self._request.is_ranked:
            excerpts = self._share.cut([(cut.spot, cut.excerpt) for cut in cuts])
            for cut, excerpt in zip(cuts, excerpts, strict=True):
                cut.excerpt = excerpt
        return cuts

    def _merge_last(self, cuts: list[_Cut]) -> tuple[int, int]:
        """Join the newest cut to those that it touches, and give its range."""
        at = len(cuts) - 1
        for earlier in reversed(range(at)):
            if joined := _joined(
                cuts[earlier], cuts[at], 2 * self._sizes.usual + self._sizes.least
            ):
                cuts[earlier] = joined
                del cuts[at]
                at = earlier
        return cuts[at].excerpt.offset, cuts[at].excerpt.end

    def _cut(self, spot: Spot, shown: list[tuple[int, int]]) -> _Cut:
        document = spot.document
        at = bisect_left(shown, ((spot.start + spot.end) // 2 + 1, 0))
        floor = shown[at - 1][1] if at else 0
        ceiling = shown[at][0] if at < len(shown) else _text_of(spot).length
        first, last, sizes = 0, _UNLIMITED, self._sizes
        if (
            self._request.context is None
            and not spot.in_markup
            and is_prose(syntax_of(document.path))
        ):
            start, end = max(spot.start, floor), min(spot.end, ceiling)
            first, last = document.section_range(start)
            heading_end = first
            if not first and (fields_end := _fields_end(document)):
                if start > fields_end:
                    first = heading_end = fields_end
                else:  # the fields name the page, and its opening is what they stand for
                    heading_end = fields_end + sizes.least
                    sizes = Sizes(sizes.usual, sizes.most, sizes.most)
            last = _end_of_body(document, heading_end, last, end)
        is_mid_line = at > 0 and floor >= first
        excerpt = self._excerpt(
            spot, max(floor, first), min(ceiling, last), sizes, _UNLIMITED, is_mid_line
        )
        return _Cut(spot, excerpt, last)

    def _excerpt(
        self,
        spot: Spot,
        floor: int,
        ceiling: int,
        sizes: Sizes,
        room: int,
        is_mid_line: bool = False,
    ) -> Excerpt:
        """The best cut of at most `room` bytes between two offsets."""
        document, context, text = spot.document, self._request.context, _text_of(spot)
        start = min(max(spot.start, floor), ceiling)
        end = max(min(spot.end, ceiling), start)
        longest_line = _WHOLE_LINE_BYTES + 3 * (end - start)
        reach = longest_line + 1 + _WHOLE_LINE_BYTES * (context or 0)
        # Most lines are short, and then a paragraph's length to each side is all that is needed.
        near = sizes.most * 9 // (24 if document.is_mostly_cjk else 8) + _USUAL_LINE_CHARS
        for each in (near, reach) if context is None else (reach,):
            around = text.read(max(floor, start - each), min(ceiling, end + each))
            offset, stop = around.offset, around.end
            opens = offset == floor or LINE_END.search(around.text, 0, start - offset)
            if opens and (stop == ceiling or LINE_END.search(around.text, end - offset)):
                break
        if (start, end) != (spot.start, spot.end):  # the rest of the spot is already shown
            core = around.text[start - offset : end - offset]
            end -= len(core) - len(core.rstrip())
            start = min(end, start + len(core) - len(core.lstrip()))
        layout = ProseSurroundings if is_prose(syntax_of(document.path)) else CodeSurroundings
        lines = layout(around.text, start - offset, end - offset)
        if offset > floor or is_mid_line:
            lines.drop_first_line()
        if stop < ceiling:
            lines.drop_last_line()
        if room < sizes.most:
            sizes = Sizes(*(min(size, room) for size in sizes))
        if lines.core_size > min(room, longest_line):
            first, last = lines.window(min(room, max(sizes.usual, 3 * (end - start))))
        elif context is None:
            first, last = lines.paragraph(sizes)
        else:
            first, last = lines.with_context(context, room, _WHOLE_LINE_BYTES)
        return around.slice(offset + first, offset + last)


def _text_of(spot: Spot) -> PagedText:
    document = spot.document
    return document.markup if spot.in_markup and document.markup else document.body


def _end_of_body(document: Document, start: int, end: int, match_end: int) -> int:
    """A passage stays in its section, unless the match does not or the section has no body."""
    bare_end = start + _BARE_SECTION_CHARS
    while end < document.body.length and (end < match_end or end <= bare_end):
        bare_end = max(bare_end, end + _BARE_SECTION_CHARS) if end <= bare_end else 0
        end = document.section_range(end)[1]
        if end > max(start + _MAX_BARE_CHARS, match_end):
            break
    return end


def _fields_end(document: Document) -> int:
    """Where a file's front matter ends, or 0."""
    return front_matter_end(document.body.read(0, _FIELDS_CHARS).text) if document.fields else 0


def _joined(better: _Cut, worse: _Cut, most: int) -> _Cut | None:
    """One cut for two of a section and a page that have only white space between them."""
    spot, document = better.spot, better.spot.document
    if document.path != worse.spot.document.path or spot.in_markup != worse.spot.in_markup:
        return None
    upper, lower = (
        (better, worse) if better.excerpt.offset < worse.excerpt.offset else (worse, better)
    )
    start, end = upper.excerpt.offset, lower.excerpt.end
    gap = upper.excerpt.end, lower.excerpt.offset
    if gap[1] - gap[0] > _MAX_GAP_CHARS or gap[1] >= upper.section_end:
        return None
    whole = _text_of(spot).read(start, end)
    is_apart = whole.text[gap[0] - start : gap[1] - start].strip() or (
        not spot.in_markup and document.page_at(start) != document.page_at(end - 1)
    )
    if is_apart or size_of(whole.text) - whole.text.count("\r\n") > most:
        return None
    return _Cut(spot, whole, lower.section_end)


def _explanation(spot: Spot) -> dict[str, float]:
    """What no part accounts for is its place in the order, as when rankings are fused."""
    parts: dict[str, float] = defaultdict(float)
    for name, value in spot.parts:
        parts[name] += value
    parts["order"] = spot.score - sum(parts.values())
    return {name: round(value, 4) for name, value in parts.items() if abs(value) > 2e-4}


def passage_of(spot: Spot, excerpt: Excerpt, *, explain: bool = False) -> Passage:
    document = spot.document
    place = max(spot.start, excerpt.offset)
    if spot.in_markup:
        place = document.body.line_offset(excerpt.line_at(place))
    length = len(excerpt.text)
    return Passage(
        path=document.path,
        start_line=excerpt.line,
        end_line=excerpt.line_at(excerpt.end),
        page=document.page_at(place),
        section=document.section_at(place, excerpt.end),
        title=document.title,
        fields=document.fields_at(place),
        ocr=document.is_ocr(excerpt.offset, excerpt.end),
        text=excerpt.text,
        score=round(spot.score, 4),
        origin="companion" if document.role == "companion" else "source",
        explanation=_explanation(spot) if explain else None,
        offset=excerpt.offset,
        match=(max(spot.start - excerpt.offset, 0), min(spot.end - excerpt.offset, length)),
    )
