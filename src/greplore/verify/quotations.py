"""Find the quotations in an answer, each with the citations that follow it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from greplore.errors import InputError
from greplore.text.lines import with_lf
from greplore.verify.citations import LEAD_IN, Citation
from greplore.verify.markdown import CITED, LIST_MARK, Prose, prose_of
from greplore.verify.marks import Marked, Marks

# Far above any real answer. They bound the time that one call can take.
MAX_ANSWER_CHARS = 1_000_000
MAX_ANSWER_BYTES = 4 * MAX_ANSWER_CHARS
MAX_QUOTATIONS = 1000
# How far after a quotation its citation may stand.
_MAX_CITATION_DISTANCE = 200

_PREFIX = rf"[ \t]*+(?:{LIST_MARK}[ \t]*+)?>(?![=\d])[ \t>]*+"
# A line that goes on in lower case, or after a comma, belongs to the block even without its mark.
_GOES_ON = r"(?:(?<=\w)|(?<=\w ))\n[a-z]|(?:(?<=[,;，、；])|(?<=[,;，、；] ))\n[^\W\d_]"
_BLOCK = re.compile(rf"(?m)^{_PREFIX}.*(?:\n[ \t]*+>.*|(?:{_GOES_ON}).*)*")
_DASH = r"[*_]*(?:[—―–]|--)"
_ATTRIBUTION = re.compile(
    rf"""(?x)(?: \n[ \t]*+(?:{_DASH}|-\ (?=[A-Z])|(?:Source|来源|出处)[:：])[^\n]{{1,100}}
      | (?:(?<=[.!?])[*_]*+\ ++|(?<=[。！？])[*_\ ]*+){_DASH}++\ ?
        (?!.*\ [a-z]+\ [a-z])[^\sa-z][^\n，]{{0,80}}(?<![.!?。！？\s])
    )\s*\Z"""
)
_ASIDE = re.compile(
    rf"(?m)[(（][^()（）\n]{{0,100}}[)）]|(?:{_DASH}| - ).{{0,100}}$"
    r"|《[^《》\n]{0,100}》(?:第\w{1,6}[章卷篇回节節])?"
)
# An author or a title, which is no sentence: Laozi, *Tao Te Ching*, chapter 8.
_CREDIT = re.compile(
    r"(?!.*\b(?!(?:of|the|and|in|on|to|an?|for|with|chapter|book|page|verse)\b)[a-z])[^.!?。！？\n]{1,80}"
)
# A block that opens with one of these labels is the writer's own remark.
_CALLOUT = (
    r"(?:(?:important |side |quick )?notes?|n\.?b\.?|(?:pro )?tip|hint|warning|caution|important"
    r"|caveat|disclaimer|info|danger|attention|remember|reminder|tl;?dr|summary|key takeaways?"
    r"|bottom line|heads[- ]up|todo|update|hinweis|achtung|remarque|nota|примечание"
    r"|注意?|提示|警告|备注|说明)"
)
_ALERT = re.compile(
    rf"(?i)\s*(?:\[![a-z]+\]|[^\w\n\"“'‘]{{0,8}}{_CALLOUT}(?:[*_]*\ ?[:：]|[.!]?(?:\*\*|__)))"
)
_PIECE = re.compile(rf"[^{CITED}]+")
_SENTENCE_END = re.compile(r"[.!?]\W*\s[^\Wa-z\d]|[。！？]\W*\w|\n[^\n]*\n|\n\W*\w")
_ABBREVIATION = re.compile(r"\b(?i:ch|chap|bk|vol|sec|pp?|st|mrs?|dr|cf|[b-hj-z])\.")
_LEAD_IN = re.compile(r"(?i)\b(?:source|see|from)\b|来源|出处")
_BEFORE_BARE = re.compile(rf"\W*(?:{LEAD_IN}\W+)?")
_NEW_ITEM = re.compile(rf"\n[ \t]*{LIST_MARK}")


@dataclass(frozen=True, slots=True)
class Quotation:
    """`start` and `end` are its place in the answer, marks included."""

    text: str
    start: int
    end: int
    citations: tuple[Citation, ...] = ()
    words_at: tuple[int, int] = field(default=(0, 0), compare=False)  # its place without marks


def find_citations(text: str) -> list[Citation]:
    """The citations in a text, in order, leaving out those in code."""
    return read_answer(text).citations


def find_quotations(text: str) -> list[Quotation]:
    """In order. One that is nested in another is checked as a part of it, and not listed."""
    return quotations_in(text, read_answer(text))


def quotations_in(text: str, read: Prose) -> list[Quotation]:
    """As `find_quotations`, for an answer that `read_answer` has read."""
    prose, citations = read.text, read.citations
    blocks = [found.span() for found in _BLOCK.finditer(prose)]
    found: list[Marked] = []
    outside = list(prose)
    for start, end in blocks:
        outside[start:end] = "\n" * (end - start)
    unprefixed = re.sub(rf"(?m)^{_PREFIX}", lambda prefix: " " * len(prefix[0]), prose)
    for start, end in blocks:
        found += _in_block(unprefixed, start, end)
        _check_count(found)
    inline = (m for m in Marks("".join(outside)).quotations() if _has_words(prose, m))
    found += islice(inline, MAX_QUOTATIONS + 1)
    _check_count(found)
    found.sort()

    quotations = []
    starts = [citation.start for citation in citations]
    for number, marked in enumerate(found):
        limit = found[number + 1].start if number + 1 < len(found) else len(text)
        # A citation may have slipped inside the closing mark.
        inner = prose[marked.inner_start : marked.inner_end]
        kept = inner.rstrip(f"{CITED} \n.,;。") if CITED in inner else inner
        end = marked.inner_start + len(kept if CITED in inner[len(kept) :] else inner)
        following = citations[bisect_left(starts, end) : bisect_left(starts, limit)]
        words = with_lf(text[marked.inner_start : end])
        if any(start <= marked.start < end for start, end in blocks):
            words = re.sub(r"\n[ \t]*>[ \t>]*", "\n", words)
        cited = _attached(unprefixed, end, marked.end, following)
        place = marked.inner_start, end
        quotations.append(Quotation(words.strip(), marked.start, marked.end, cited, place))
    return quotations


def read_answer(text: str) -> Prose:
    """An answer's prose, code and citations. Refuses one that is too long."""
    if not isinstance(text, str):
        raise InputError(f"Give the answer as text, not as {type(text).__name__}.")
    if len(text) > MAX_ANSWER_CHARS:
        raise InputError(f"The text is over {MAX_ANSWER_CHARS:,} characters. Check it in parts.")
    return prose_of(text)


def _check_count(found: list[Marked]) -> None:
    if len(found) > MAX_QUOTATIONS:
        raise InputError(f"The text holds over {MAX_QUOTATIONS:,} quotations. Check it in parts.")


def _has_words(prose: str, marked: Marked) -> bool:
    return any(map(str.isalnum, prose[marked.inner_start : marked.inner_end]))


def _in_block(prose: str, start: int, end: int) -> Iterator[Marked]:
    """A block is one quotation up to each citation, unless it only frames marked ones."""
    is_alert = _ALERT.match(prose, start, end)
    for piece in _PIECE.finditer(prose, start, end):
        text, at = piece[0], piece.start()
        found: list[Marked] = []
        if at > start:  # what follows a citation on its line may name the book or the chapter
            rest, _, _ = text.partition("\n")
            if _ASIDE.fullmatch(rest.strip()) or not any(map(str.isalnum, rest)):
                found += _in_credit(prose, at, at + len(rest))
                text, at = text[len(rest) :], at + len(rest)
        inline = _marked(prose, at, at + len(text))
        frame = list(text)
        for marked in inline:
            frame[marked.start - at : marked.end - at] = "\n" * (marked.end - marked.start)
        if is_alert or (inline and not any(map(str.isalnum, _ASIDE.sub("", "".join(frame))))):
            found += inline
        else:
            text = text.rstrip(" \n(（")
            credit = _ATTRIBUTION.search(text, max(0, len(text) - 200))
            if credit and (at > start or text[: credit.start()].strip()):
                text = text[: credit.start()]
            first, last = at + len(text) - len(text.lstrip()), at + len(text.rstrip())
            found.append(Marked(start if at == start else first, last, first, last))
            found += _in_credit(prose, at + len(text), piece.end())
        yield from (marked for marked in found if _has_words(prose, marked))


def _marked(prose: str, start: int, end: int) -> list[Marked]:
    found = Marks(prose[start:end]).quotations()
    return [Marked(*(start + offset for offset in marked)) for marked in found]


def _in_credit(prose: str, start: int, end: int) -> Iterator[Marked]:
    """What a credit sets in marks is a quotation too, unless it is written as a title."""
    for marked in _marked(prose, start, end):
        words = prose[marked.inner_start : marked.inner_end]
        if not (words.isascii() and _CREDIT.fullmatch(words)):
            yield marked


def _attached(
    prose: str, words_end: int, end: int, following: list[Citation]
) -> tuple[Citation, ...]:
    """The first citation in the quotation's own sentence, and those right beside that one."""
    if not following:
        return ()
    between = prose[end : following[0].start]
    # A bare citation further on may be the subject of another clause.
    if following[0].is_bare and not _BEFORE_BARE.fullmatch(between):
        return ()
    if len(between) > _MAX_CITATION_DISTANCE or _NEW_ITEM.search(between):
        return ()
    between = _ASIDE.sub("", _LEAD_IN.sub("", _ABBREVIATION.sub("", between)))
    last = prose[words_end - 1 : words_end]
    is_credit = between.isascii() and _CREDIT.fullmatch(between.strip(" ."))
    if any(map(str.isalnum, between)) and not is_credit and _SENTENCE_END.search(last + between):
        return ()
    cited = following[:1]
    for citation in following[1:]:
        if prose[cited[-1].end : citation.start].strip(f" ,;，；、{CITED}") not in ("", "and"):
            break
        cited.append(citation)
    return tuple(cited)
