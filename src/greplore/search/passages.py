"""Cut a passage around each spot, at natural edges, until the limit or the budget is spent."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable

from greplore.index.paged import Excerpt
from greplore.search.matches import Spot
from greplore.search.request import Request
from greplore.search.result import Passage
from greplore.text.edges import Sizes, Surroundings, size_of
from greplore.text.lines import LINE_END

# Ten of these about fill the default budget. An answer to a question needs more around it.
EXACT_SIZES = Sizes(200, 600, 1000)
RANKED_SIZES = Sizes(300, 900, 1400)
# A line longer than this is shown in part.
_WHOLE_LINE_BYTES = 2000
_USUAL_LINE_CHARS = 80
# Less room than this would hold only a scrap.
_MIN_ROOM_BYTES = 200
_UNLIMITED = 1 << 40


class PassageBuilder:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._sizes = RANKED_SIZES if request.is_ranked else EXACT_SIZES
        self._shown: dict[tuple[str, bool], list[tuple[int, int]]] = defaultdict(list)
        self.passages: list[Passage] = []
        self.has_more = False
        self.is_shortened = False

    def is_shown(self, spot: Spot) -> bool:
        shown = self._shown.get((spot.document.path, spot.in_markup), [])
        middle = (spot.start + spot.end) // 2
        at = bisect_left(shown, (middle + 1, 0))
        return at > 0 and middle <= shown[at - 1][1] - (spot.start < spot.end)

    def take(self, spots: Iterable[Spot]) -> None:
        request = self._request
        room, to_pass = request.budget, request.offset
        for spot in spots:
            if self.is_shown(spot):
                continue
            if len(self.passages) == request.limit:
                self.has_more = True
                return
            # Earlier pages are cut in full, so that this one does not depend on their budgets.
            excerpt = self._cut(spot, _UNLIMITED)
            if not to_pass and size_of(excerpt.text) > room:
                if self.passages and (room < _MIN_ROOM_BYTES or self.is_shortened):
                    self.has_more = True
                    return
                self.is_shortened, smaller = True, room
                # Cuts take a CRLF for one byte, so one may come out a little too long.
                while (excess := size_of((excerpt := self._cut(spot, smaller)).text) - room) > 0:
                    smaller -= excess
                if not excerpt.text:
                    self.has_more = bool(self.passages)
                    return
            shown = self._shown[spot.document.path, spot.in_markup]
            shown.insert(bisect_left(shown, (excerpt.offset, 0)), (excerpt.offset, excerpt.end))
            if to_pass:
                to_pass -= 1
            else:
                room -= size_of(excerpt.text)
                self.passages.append(passage_of(spot, excerpt))

    def _cut(self, spot: Spot, room: int) -> Excerpt:
        document, context = spot.document, self._request.context
        text = document.markup if spot.in_markup and document.markup else document.body
        shown = self._shown[document.path, spot.in_markup]
        at = bisect_left(shown, ((spot.start + spot.end) // 2 + 1, 0))
        floor = shown[at - 1][1] if at else 0
        ceiling = shown[at][0] if at < len(shown) else text.length
        start, end = max(spot.start, floor), min(spot.end, ceiling)
        if context is None and not spot.in_markup:
            # A passage stays under one heading, unless the match does not or that is all there is.
            first, last = document.section_range(start)
            if end <= last and last - first > _MIN_ROOM_BYTES // 2:
                ceiling = min(ceiling, last)
            floor = max(floor, first)
        longest_line = _WHOLE_LINE_BYTES + 3 * (end - start)
        reach = longest_line + 1 + _WHOLE_LINE_BYTES * (context or 0)
        # Most lines are short, and then a paragraph's length to each side is all that is needed.
        near = self._sizes.most // (3 if document.is_mostly_cjk else 1) + _USUAL_LINE_CHARS
        for each in (near, reach) if context is None else (reach,):
            around = text.read(max(floor, start - each), min(ceiling, end + each))
            opens = around.offset == floor or LINE_END.search(around.text, 0, start - around.offset)
            if opens and (
                around.end == ceiling or LINE_END.search(around.text, end - around.offset)
            ):
                break
        if (start, end) != (spot.start, spot.end):  # the rest of the spot is already shown
            core = around.text[start - around.offset : end - around.offset]
            end -= len(core) - len(core.rstrip())
            start = min(end, start + len(core) - len(core.lstrip()))
        lines = Surroundings(around.text, start - around.offset, end - around.offset)
        if around.offset > floor or (at and floor == shown[at - 1][1]):
            lines.drop_first_line()
        if around.end < ceiling:
            lines.drop_last_line()
        if lines.core_size > min(room, longest_line):
            first, last = lines.window(min(room, max(self._sizes.usual, 3 * (end - start))))
        elif context is None:
            first, last = lines.paragraph(Sizes(*(min(size, room) for size in self._sizes)))
        else:
            first, last = lines.with_context(context, room, _WHOLE_LINE_BYTES)
        return around.slice(around.offset + first, around.offset + last)


def passage_of(spot: Spot, excerpt: Excerpt) -> Passage:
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
        text=excerpt.text,
        score=round(spot.score, 4),
        origin="companion" if document.role == "companion" else "source",
        offset=excerpt.offset,
        match=(max(spot.start - excerpt.offset, 0), min(spot.end - excerpt.offset, length)),
    )
