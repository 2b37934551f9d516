"""Folded text to look for, and the plan for finding it with the fewest blocks read."""

import re
from collections.abc import Iterator, Sequence, Set

from greplore.backend import BLOCK_BYTES
from greplore.index.postings import Postings, SegmentView, pairs_in, words_in
from greplore.index.scanner import Scanner
from greplore.index.segment import CONTINUES, HAS_MARKUP, encode
from greplore.text.chars import CJK, WORD
from greplore.text.words import MAX_WORD_CHARS, runs

# Scanning this many blocks of a segment costs less than narrowing them further,
_FEW_BLOCKS = 24
# and this many less than searching its dictionary for the words that end with a piece.
_FEW_BESIDE_DICTIONARY = 300
# Reading a postings list costs about this much less for each entry than scanning a block does.
_LIST_ADVANTAGE = 20
_MAX_LISTS = 4
# A shorter end of a word is in too many words to narrow anything.
_MIN_OPEN_PIECE = 3
_MAX_PIECES = 12
_FROM_SUPERSCRIPT = "(?s)(?<=.)[⁰¹²³⁴-⁹⁻].*"


class Needle:
    """With `is_whole`, the text must start and end at the edges of words.

    Its methods take a segment by its place in `views`.
    """

    def __init__(self, text: str, views: list[SegmentView], *, is_whole: bool = False) -> None:
        self.text = text
        self._views = views
        self._is_whole = is_whole
        self._runs = runs(text)
        self._narrow, self._wide = _encodings(text)
        # The lists alone count one or two CJK characters. They would count 哈哈 twice in 哈哈哈,
        # which matters only to an exact count.
        is_short = len(text) <= 2 and self._runs == [(CJK, text)] and max(text) <= "\uffff"
        self._is_pair = is_short and (is_whole or text[:1] != text[1:])
        self._pieces: list[Postings] | None = None
        # Blocks have at least half of the usual size.
        self.reach = 1 + 2 * max(len(self._narrow), len(self._wide)) // BLOCK_BYTES

    def add_to(self, postings: Postings, segment: int) -> None:
        if self._is_pair:
            postings.add_pairs(self._views[segment].segment.pairs, self.text)
        elif not self._add_listed(postings, segment) and (scanner := self.scan(segment)):
            postings.add_blocks(scanner.blocks.to_array())

    def scan(self, segment: int) -> Scanner | None:
        """A scanner that holds the occurrences. None if there can be none."""
        if scanner := self._scanner(segment, self.reach):
            scanner.find(self._narrow, self._wide, self._is_whole)
        return scanner

    def found_in(self, segment: int, blocks: Set[int]) -> list[int]:
        """The block of each occurrence that starts in one of these."""
        scanner = Scanner(self._views[segment])
        scanner.only(list(blocks))
        scanner.find(self._narrow, self._wide, self._is_whole)
        return [block for block in scanner.blocks.to_array() if block in blocks]

    def size_in(self, segment: int, block: int) -> int:
        """Its bytes in a block's encoding."""
        source = self._views[segment].segment
        is_narrow = source.codec(source.block_extents[block]) == "utf-8"
        return len(self._narrow if is_narrow else self._wide)

    def across_extents(self, segment: int) -> Iterator[int]:
        """The blocks in which it may start, to go on in another extent."""
        view = self._views[segment]
        if view.segment.any_flags & CONTINUES:
            yield from Scanner(view).find_across_extents(self._narrow, self._wide)

    def through_markup(self, segment: int) -> Iterator[int]:
        """The blocks in which a reader may see it start, though it is not written there."""
        view = self._views[segment]
        if not view.segment.any_flags & HAS_MARKUP:
            return
        kind, run = self._runs[0]
        # Markup raises plain digits, so of 10² it is enough that a mark follows the 10.
        text = self.text if self.text.isascii() else re.sub(_FROM_SUPERSCRIPT, "^^", self.text)
        narrow, wide = _encodings(text)
        # Markup may be several times as long as the text in it.
        reach = 3 * self.reach
        if (kind != WORD or len(self._runs) > 1) and (scanner := self._scanner(segment, reach)):
            head = _sizes(run if kind == WORD else run[0])
            yield from scanner.find_through_markup(narrow, wide, head, reach)
        if references := view.segment.numbers("references"):
            scanner = Scanner(view)
            scanner.only(references)
            head = _sizes(run[0])
            yield from scanner.find_through_markup(narrow, wide, head, self.reach)
            if len(text) > 1:
                yield from self._from_reference(view, references, text)

    def _from_reference(
        self, view: SegmentView, references: Sequence[int], text: str
    ) -> Iterator[int]:
        """The blocks in which its first character may be a reference, as in `&lt;div&gt;`."""
        rest = f";{text[1:]}"
        narrow, wide = _encodings(rest)
        # A reference may start in one block and end in the next.
        scanner = Scanner(view)
        scanner.only(references)
        scanner.admit([block + 1 for block in references if block + 1 < view.block_count])
        ends = scanner.find_through_markup(narrow, wide, _sizes(rest[:2]), self.reach)
        scanner.find(narrow, wide, False)
        segment = view.segment
        for block in (*ends, *scanner.blocks.to_array()):
            yield from (max(block - 1, segment.first_blocks[segment.block_extents[block]]), block)

    def _add_listed(self, postings: Postings, segment: int) -> bool:
        """The lists alone count what lies within one word."""
        source = self._views[segment].segment
        kind = self._runs[0][0]
        if len(self._runs) > 1:
            return False
        if kind == WORD and self._is_whole:
            postings.add_words(source.words, [self._narrow + b"\0"])
            return True
        if kind == WORD and not source.unlisted:
            postings.add_holding(source.words, self._narrow)
            return True
        return False

    def _scanner(self, segment: int, reach: int) -> Scanner | None:
        """Set to the blocks of which every occurrence touches at least one."""
        if self._pieces is None:
            self._pieces = self._look_up_pieces()
        view = self._views[segment]
        counts = [piece.count_in(segment) for piece in self._pieces]
        if 0 in counts and not view.segment.unlisted:
            return None
        scanner = Scanner(view)
        rarest = sorted(range(len(counts)), key=counts.__getitem__)[:_MAX_LISTS]
        for step, at in enumerate(rarest):
            least = counts[rarest[0]]
            if step and (least <= _FEW_BLOCKS or counts[at] > _LIST_ADVANTAGE * least // step):
                break
            scanner.require(self._pieces[at], segment, reach)
        scanner.admit(view.segment.unlisted)
        return scanner

    def _look_up_pieces(self) -> list[Postings]:
        """Its whole words and CJK pairs, and the words at its ends, which may be parts of words."""
        whole, opening, closing = [], "", ""
        for at, (kind, run) in enumerate(self._runs):
            if kind == CJK:
                whole += [(kind, run[n : n + 2]) for n in range(max(len(run) - 1, 1))]
            elif kind == WORD and len(run) <= MAX_WORD_CHARS:
                if not self._is_whole and at == len(self._runs) - 1:
                    closing = run
                elif not self._is_whole and at == 0:
                    opening = run
                else:
                    whole.append((kind, run))
        views, pieces = self._views, []
        for kind, run in sorted(dict.fromkeys(whole), key=lambda each: -len(each[1]))[:_MAX_PIECES]:
            word = encode(run) + b"\0"
            pieces.append(pairs_in(views, run) if kind == CJK else words_in(views, [word]))
            if pieces[-1].count <= _FEW_BLOCKS:
                return pieces
        if closing and len(self._runs) == 1:
            return [self._holding(encode(closing))]
        if closing and (len(closing) >= _MIN_OPEN_PIECE or not pieces):
            pieces.append(words_in(views, [encode(closing)]))
        are_long = all(piece.count > _FEW_BESIDE_DICTIONARY * len(views) for piece in pieces)
        if opening and are_long and (len(opening) >= _MIN_OPEN_PIECE or not pieces):
            pieces.append(self._holding(encode(opening) + b"\0"))
        return pieces

    def _holding(self, piece: bytes) -> Postings:
        postings = Postings(self._views)
        for view in self._views:
            postings.add_holding(view.segment.words, piece)
            postings.end_segment()
        return postings


def _encodings(text: str) -> tuple[bytes, bytes]:
    """In UTF-8 and in UTF-16, since each extent is in one of them."""
    return encode(text), text.encode("utf-16-le", "surrogatepass")


def _sizes(text: str) -> tuple[int, int]:
    narrow, wide = _encodings(text)
    return len(narrow), len(wide)
