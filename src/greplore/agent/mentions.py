"""Tell a mention from a quotation, by the words around it.

A quotation is claimed for a source, so it must verify. A mention is not: it repeats the user, or
names a search, or translates. A mention is never evidence, and is always marked as unchecked.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from greplore.agent.abstention import (
    ABSTENTION_MARK,
    HAN,
    NEGATION,
    SEARCH_COUNT,
    SOURCES,
    is_english,
    plain,
)
from greplore.verify import Quote, find_citations, is_quoted_from

MentionKind = Literal[
    "user",
    "opponent",
    "memory",
    "title",
    "query",
    "term",
    "translation",
    "calculation",
    "tool",
    "abstention",
]
# What the model writes after a figure that it worked out.
CALCULATION_MARK = "[calculated]"

# Scare quotes hold a term, not a statement.
_MAX_TERM_WORDS = 3
_MAX_TERM_CHARACTERS = 6
# How far from the marks a sentence is read.
_REACH = 300
_SENTENCE_END = re.compile(r"[.!?][\"”’*)]*\s+(?=[^\sa-z\[(])|[。！？]|\n[ \t]*\n|\n(?=\W)")
# What may stand between a quotation and a citation that is meant for it.
_ATTRIBUTION = re.compile(
    r"(?i)[^\w(（\[【]*(?:[\[【(（]|(?:in|from|at|on|see|source|chapter|page)\b|出自|见|来源)"
)
_SAYS = (
    r"\b(?:says?|said|saying|writes?|wrote|written|reads?|states?|stated|puts? it|declare[sd]"
    r"|teach(?:es)?|taught|notes?|noted|warns?|warned|tells?|told|adds|explains?|advises|claims?"
    r"|argues?|insists?|calls?|called|describes?|defines?|names?|named|terms|mentions?"
    r"|remark(?:s|ed)|observe[sd]|maintain(?:s|ed)|assert(?:s|ed)|thinks|believes|holds|concludes"
    r"|contains?|quotes?|according to|(?<!other )words|found|prints?|logs?|raises?|throws?"
    r"|returns?|shows?|message|schrieb|schreibt|sagte?|écrit|dit|escrib\w+|dice|dijo|escrev\w+"
    r"|scri[tv]\w+|пиш\w+|\w*писал\w*|говор\w+|сказа\w+)\b"
    r"|说|写|曰|云|称|指出|记载|提到|原文|書い|言っ"
)
# Both are matched against folded text: the end of the lead, and the start of the tail.
_SAID_BEFORE = re.compile(rf"(?:{_SAYS})(?:\W*\w+){{0,6}}\W*$|{SOURCES}[^,.]{{0,30}}:\W*$")
_SAID_AFTER = re.compile(
    rf"\W*(?:(?:as|is what|so) )?(?:\w+ ){{0,2}}(?:says|said|writes|wrote|puts? it)\b"
    rf"|\W*(?:is|are|appears?|occurs?|comes?|stands?) (?:\w+ )?(?:in|from) (?:\w+ ){{0,3}}{SOURCES}"
    r"|\W*(?:is|are) (?:my|his|her|the author's) (?:own )?words|\W*(?:[—―]|--) ?\w+\W*$"
    r"|\W*(?:出自|见于|是我(?:写|说))"
)
_SECOND_PERSON = r"\b(?:you|your|du|vous|tu|usted|вы|ты)\b|[你您]|あなた"
_FOR_A_SOURCE = (
    rf"\b(?:i|my|we|our|ich|je|yo|я|{SOURCES})\b(?! (?:opponent|friend|colleague))|我|书"
)
_SEARCHING = re.compile(
    r"search|\blook|quer|\btr(?:y|ied)\b|\bfind\b|match|result|\bhits?\b|搜|查|检索"
)
_OWN_TERM = re.compile(
    r"(?:\b(?:kind|sort) of|\bso.called|\bthink of (?:it|this|that) as|所谓的?|一种"
    r"|\b(?:might|could|would|i'll|i'd|people|some|often|commonly|usually|generally|sometimes)"
    r" call(?:ed| it| this)?|(?:\bnot|n't) (?:really|exactly|quite)|\b(?:basically|essentially"
    r"|effectively)|(?:^just|\byou (?:can|could)(?: just| also)?) (?:ask|say|type)(?: me)?)"
    r"(?: an?)?\W*$"
)
# A speaker can take up another's words without owning them.
_RESPONDING = re.compile(
    r"agree|doubt|reject|dispute|accept|question|understand|take|answer|同意|反对"
)
_TRANSLATED = (
    r"(?:my|own|rough|literal|free|loose) translation|(?:^|[(:,] ?)(?:\w+ )?translation\b"
    r"|translate[sd](?: \w+ly)?(?: as| to| from \w+| into \w+|(?=\W*$))|[(,] ?translated\b"
    r"|\bin (?:english|chinese|german|french|spanish|japanese|russian)\W*$"
    r"|\b(?:auf deutsch|en (?:fran[cç]ais|espa[nñ]ol)|em portugu[eê]s|in italiano|по-русски)\W*$"
    r"|译文|[意直试笔拙]译|翻译|译[为作:]|übersetz|traduc|traduz|перевод|訳|번역"
)
_GLOSS = re.compile(
    r"(?:mean(?:s|ing)|roughly|literally|that is|i\.e\.|意思是?|意为|大意是?|即)\W*$"
)
_WORKED_OUT = re.compile(
    r"\bmy (?:own )?(?:calculation|count|arithmetic|reckoning|conversion)|\bi (?:calculate|compute)"
    r"|\bi worked (?:\w+ )?out|\b(?:works?|comes?) out (?:to|at)|\badds? up to"
    r"|[\d)] ?[=≈]|\[calculated\]|算[出得下]|计算|推算|换算|折合"
)
_LABEL = re.compile(
    # One label serves a list of figures, as in "1, 2 and 4 seconds [calculated]".
    r"(?:(?:,|,? ?(?:and|or|to)|[-–、]) ?\W?\d[\d.]*)*"
    r"[^\[(.;,\d]{0,25}[\[(](?:calculated|computed|(?:by )?my (?:own )?calculation|计算|推算)"
)
_FACTOR_IN_A_SUM = re.compile(r"\d+\s*(?:[×*/÷x][^=]{1,20})?=")


@dataclass(frozen=True, slots=True)
class Mention:
    """Quoted words, or a figure, that the answer does not claim for a source."""

    text: str
    kind: MentionKind
    span: tuple[int, int]


class Voice(NamedTuple):
    """Something that was said outside the corpus, and by whom."""

    kind: MentionKind
    text: str


def sentence_around(answer: str, span: tuple[int, int]) -> tuple[str, str]:
    """The rest of a span's sentence: the text before it, and the text after it."""
    start, end = span
    floor = max(0, start - _REACH)
    ends = [found.end() for found in _SENTENCE_END.finditer(answer, floor, start + 1)]
    # A line that ends in a colon introduces what follows it.
    ends = [at for at in ends if at <= start and not answer[:at].rstrip().endswith((":", "："))]
    stop = _SENTENCE_END.search(answer, max(start, end - 2), end + _REACH)
    return answer[max(ends, default=floor) : start], answer[end : stop.start() if stop else None]


def mention_kind(answer: str, quote: Quote, voices: Sequence[Voice]) -> MentionKind | None:
    """Whose words these are, or "term" for scare quotes. None if they are claimed for a source."""
    before, after = sentence_around(answer, quote.span)
    lead, tail = plain(before), plain(after)
    is_term = _is_term(quote, lead, tail)
    if _is_cited(answer, quote, before):
        return "term" if is_term and _OWN_TERM.search(lead) else None
    attribution = _attribution(lead, tail)
    for kind, said in voices:
        if kind == "query":
            is_search = bool(_SEARCHING.search(lead + tail)) or ABSTENTION_MARK in answer
            may_be = is_search and not attribution and not _SAID_AFTER.match(tail)
        elif kind == "opponent":
            may_be = not re.search(_FOR_A_SOURCE, attribution)
        else:
            is_theirs = bool(re.search(_SECOND_PERSON, attribution))
            may_be = not attribution or (is_theirs and not re.search(_FOR_A_SOURCE, attribution))
        if may_be and not _is_owned(quote, lead) and _repeats(quote.text, said):
            return kind
    return "term" if is_term and (not attribution or _OWN_TERM.search(lead)) else None


def is_translation(
    answer: str, quote: Quote, quotes: Sequence[Quote], cited_texts: Sequence[str]
) -> bool:
    """Whether it is labelled as a translation of a verified quotation, or of cited lines."""
    if quote.status != "absent":
        return False  # it is close to a source's wording, so it is in the source's language
    before, after = sentence_around(answer, quote.span)
    originals = [q for q in quotes if q.verified and abs(q.span[1] - quote.span[0]) < 2 * _REACH]
    texts = [original.text for original in originals] or cited_texts
    if not texts or (is_english(quote.text) and all(map(is_english, texts))):
        return False
    # A label belongs to the nearest quotation.
    lead, tail = plain(re.split(r'["”」]', before)[-1]), plain(re.split(r'["“「]', after)[0])
    if re.search(_TRANSLATED, lead) or re.search(_TRANSLATED, tail[:80].partition(")")[0]):
        return True
    is_other_script = any(o.text.isascii() != quote.text.isascii() for o in originals)
    return bool(originals and (_GLOSS.search(lead) or (is_other_script and lead.endswith("("))))


def is_calculated(answer: str, span: tuple[int, int], *, anywhere: bool = False) -> bool:
    """Whether the sentence says that it worked this figure out, or with `anywhere`, any before."""
    before, after = map(plain, sentence_around(answer, span))
    # In "12 × $35 = $420" the bare factor is the model's own, and the amount is still checked.
    if _FACTOR_IN_A_SUM.match(answer, span[0]):
        return True
    lead = before if anywhere else before.rpartition(CALCULATION_MARK)[2]
    return bool(_WORKED_OUT.search(lead) or _LABEL.match(after))


def counts_what_was_searched(answer: str, span: tuple[int, int]) -> bool:
    """Whether the figure is about the search itself, as in "I searched 3 files"."""
    before, after = sentence_around(answer, span)
    is_count = re.match(SEARCH_COUNT, plain(answer[slice(*span)] + after))
    return bool(is_count and _SEARCHING.search(plain(before + after)))


def _is_owned(quote: Quote, lead: str) -> bool:
    """Whether the speaker or a source leads into a whole statement, whatever the verb."""
    clause = re.split(r"[;,](?= ?\w)|\bbut\b", lead)[-1]
    is_other = re.search(f"{NEGATION}|{_SECOND_PERSON}", clause)
    is_other = is_other or _SEARCHING.search(clause) or _RESPONDING.search(clause)
    return bool(not _is_short(quote.text) and re.search(_FOR_A_SOURCE, clause) and not is_other)


def _is_short(text: str, factor: int = 1) -> bool:
    words, characters = len(text.split()), len(re.findall(HAN, text))
    return words <= _MAX_TERM_WORDS * factor and characters <= _MAX_TERM_CHARACTERS * factor


def _repeats(text: str, said: str) -> bool:
    """Looser than verification, since part of a question may be repeated as a statement."""
    words, whole = (" ".join(re.findall(r"\w+", plain(each))) for each in (text, said))
    is_inside = words in whole if re.search(HAN, words) else f" {words} " in f" {whole} "
    return is_inside or is_quoted_from(text, said)


def _is_cited(answer: str, quote: Quote, before: str) -> bool:
    """Whether a citation claims these very words, not just the rest of their sentence."""
    start, end = quote.span
    next_to = [c for c in find_citations(answer) if start <= c.end and c.start <= end + 3]
    if quote.cited and (next_to or _ATTRIBUTION.match(answer, end)):
        return True
    earlier = find_citations(before)
    return bool(earlier and re.fullmatch(r"[\s,，`)]*[:：][\s>]*", before[earlier[-1].end :]))


def _attribution(lead: str, tail: str) -> str:
    """The clause that says who said the words. Empty if there is none, or if it denies them."""
    if said := _SAID_AFTER.match(tail):
        return "" if re.search(NEGATION, said[0]) else said[0]
    clauses = re.split(r";|,(?= ?\w)|\b(?:but|and|yet|that(?= i\b))\b|但", lead)
    # In "As I wrote, in my book, …" the verb is not in the last clause.
    for count in (1, 2):
        clause = " ".join(clauses[-count:])
        if said := _SAID_BEFORE.search(clause):
            subject = clause[: said.start()].split()[-4:]
            is_denied = re.search(NEGATION, " ".join([*subject, *said[0].split()[:2]]))
            return "" if is_denied else " ".join([*subject, said[0]])
        if _SEARCHING.search(clause) or re.search(_SECOND_PERSON, clause):
            break
    return ""


def _is_term(quote: Quote, lead: str, tail: str) -> bool:
    """Whether it is a few words inside a sentence of the answer's own, as scare quotes are."""
    words = quote.text.rstrip(".,").split()
    is_short = _is_short(quote.text, 2 if _OWN_TERM.search(lead) else 1)
    is_statement = (len(words) > 2 and words[0][0].isupper()) or re.search(
        r"[\d!?。，]", quote.text
    )
    own_words = re.sub(r"\[[^\]]*\]", "", lead + tail)
    is_inside = re.search(r"\w", own_words) and not lead.endswith((":", ">"))
    return bool(is_short and is_inside and not is_statement)
