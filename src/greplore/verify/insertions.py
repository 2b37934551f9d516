"""What an [insertion] may do: stand for a pronoun, change a capital or an ending, or be [sic]."""

import re
import unicodedata
from dataclasses import dataclass, field
from itertools import pairwise

from greplore.text.fold import fold, fold_letters
from greplore.text.words import is_word_char, script_of, stems
from greplore.verify.language import LanguageGuess, words_of
from greplore.verify.lexicons import LEXICONS, entries
from greplore.verify.parts import Part

INSERTION = r"[\[［][^\[\]［］]*[\]］]"

ADDS_MEANING = "An insertion in brackets holds a negation, a number or a qualifier."
CHANGES_WORD = "Brackets turn a word of the source into another."
REPLACES_WORDS = "An insertion in brackets may stand for a pronoun, and for no other word."
ADDS_WORDS = "An insertion in brackets adds words that the source does not have."
OTHER_PERSON = "An insertion in brackets names someone whom the source does not name there."

# The folded words of a name in brackets. The source must have one of them nearby.
Name = tuple[str, ...]

# What stands for a pronoun is a short phrase. A longer one says something of its own.
_MAX_NOUN_WORDS = 6
# How much of the source an insertion at either end of a quotation is set against.
_BESIDE_CHARS = 80
_CLAUSE_END = r"[.!?。！？;；]"


@dataclass
class Judged:
    """The verdict on the insertions at one gap."""

    fault: str | None = None
    leaves_out: bool = False  # whether words are left out as well, and must be judged
    replaced: str = ""  # the pronoun that an insertion stands for
    names: list[Name] = field(default_factory=list)
    copied: list[str] = field(default_factory=list)  # brackets that are the source's own


def has_digit(text: str) -> bool:
    return any(unicodedata.category(char) in ("Nd", "No") for char in text)


def judge_insertions(
    quoted: str,
    before: Part | None,
    after: Part | None,
    text: str,
    start: int,
    end: int,
    language: LanguageGuess,
) -> Judged:
    """Judge the brackets in `quoted`, which stands where the source has `text[start:end]`."""
    judged = Judged()
    if not before:
        real = re.split(_CLAUSE_END, text[max(0, end - _BESIDE_CHARS) : end])[-1]
    elif not after:
        real = re.split(_CLAUSE_END, text[start : start + _BESIDE_CHARS])[0]
    else:
        real = text[start:end]
    room = len(quoted) + 2
    beside = text[start if before else max(0, start - room) : end if after else end + room]

    # Each is an insertion's words, or None for an ellipsis.
    items: list[str | None] = []
    for found in re.finditer(rf"{INSERTION}|[…⋯]|(?:\. ?){{3}}|。{{3}}", quoted):
        inner = found[0][1:-1] if found[0][0] in "[［" else None
        if inner is not None and found[0] in beside:
            judged.copied.append(found[0])
            real = real.replace(found[0], " ", 1)
            items.append("")
        elif inner and (has_digit(inner) or language.holds_negation(inner)):
            return Judged(ADDS_MEANING)
        else:
            items.append(None if inner is None or re.fullmatch(r"[….⋯ ]+", inner) else inner)

    head = _trailing(before.text) if before and before.open_end else ""
    tail = _leading(after.text) if after and after.open_start else ""
    if head and tail and len(items) == 1 and _leading(real) == real:  # one word, as in "s[i]ng"
        is_same = _are_forms(head + real + tail, head + (items[0] or "") + tail, whole=True)
        return judged if is_same else Judged(CHANGES_WORD)
    if head:  # as in "walk[s]"
        ours, theirs = _leading(items[0] or ""), _leading(real)
        if _is_negating(head, ours, theirs, language) or not _are_forms(head + theirs, head + ours):
            return Judged(CHANGES_WORD)
        items[0], real = items[0] and items[0][len(ours) :], real[len(theirs) :]
    if tail:  # as in "[T]he"
        ours, theirs = _trailing(items[-1] or ""), _trailing(real)
        if fold_letters(ours) != fold_letters(theirs):
            return Judged(CHANGES_WORD)
        items[-1], real = items[-1] and items[-1].removesuffix(ours), real.removesuffix(theirs)

    # Insertions before an ellipsis are set against the first words there, and others the last.
    words = words_of(real)
    split = items.index(None) if None in items else len(items) if before else 0
    previous = words_of(before.text)[-1:] if before else []
    for side, group in ((1, items[:split]), (-1, items[split:][::-1])):
        for item in filter(None, group):
            taken = _words_replaced(item, words, side, previous, language, judged)
            if taken is None:
                is_clash = bool(words) and (bool(before and after) and None not in items)
                return Judged(REPLACES_WORDS if is_clash or not (before and after) else ADDS_WORDS)
            words = words[taken:] if side == 1 else words[: len(words) - taken]
    # A remark such as [citation omitted] marks a gap, as an ellipsis does.
    marks_gap = None in items or any(item and "omitted" in item for item in items)
    if words and before and after and not marks_gap:
        return Judged(REPLACES_WORDS)
    judged.leaves_out = marks_gap or bool(re.search(_CLAUSE_END, real))
    return judged


def _words_replaced(
    item: str,
    real: list[str],
    side: int,
    previous: list[str],
    language: LanguageGuess,
    judged: Judged,
) -> int | None:
    """How many of the source's words an insertion stands for, or None if it is not allowed.

    They are the first of `real` if `side` is 1, and the last if it is -1.
    """
    ours = words_of(item)
    if not ours:
        return 0
    theirs = real[::side][: len(ours)][::side]
    if len(theirs) == len(ours) and all(map(_are_forms, theirs, ours)):
        return len(ours)
    if " ".join(ours).replace(" ", "") in (e.replace("_", "") for e in entries("editorial")):
        return 0
    fillers, pronouns = language.words("fillers"), language.words("pronouns")
    if any(language.words(name).is_in(ours) for name in ("conditions", "limits", "numbers")):
        return None
    # A name may look like any word: [May], [Mr Hope].
    plain = words_of(re.sub(r"\b[A-Z]\w+", "", item))
    if any(language.words(name).is_in(plain) for name in ("hedges", "attributions")):
        return None
    for length in (2, 1):
        pronoun = real[::side][:length][::side]
        if len(pronoun) == length == pronouns.length_at(pronoun, 0):
            judged.replaced = "".join(pronoun)
            return length if _may_stand_for(item, judged.replaced, language, judged) else None
    if all(fillers.length_at(ours, at) for at in range(len(ours))):
        return 0
    # A name or a noun may follow the pronoun that it explains: "he [the keeper] left".
    is_noun = item.lstrip()[0].isupper() or fillers.length_at(ours, 0) or not is_word_char(item[0])
    explains = is_noun and side == 1 and pronouns.is_in(previous)
    return 0 if explains and _may_stand_for(item, previous[0], language, judged) else None


def _may_stand_for(item: str, pronoun: str, language: LanguageGuess, judged: Judged) -> bool:
    """Whether an insertion has the shape of a name for a pronoun. A name is noted in `judged`."""
    words = words_of(item)
    is_spaced = is_word_char(words[0][0])
    is_long = len(words) > _MAX_NOUN_WORDS * (1 if is_spaced else 2)
    if is_long or language.words("fillers").length_at(words, len(words) - 1):
        return False
    persons = [entry.split("/") for entry in entries("third_persons")]
    if not (forms := next((each for each in persons if pronoun in each), None)):
        return True  # a source seldom names its own "I" or "you"
    if any("".join(words) in each for each in persons):
        return "".join(words) in forms
    plain = [language.words(name) for name in ("fillers", "pronouns", "titles")]
    if is_spaced:
        capitals = [fold_letters(word) for word in re.findall(r"\w{2,}", item) if word[0].isupper()]
        name = [word for word in capitals if not any(each.is_in([word]) for each in plain)]
    elif any(each.length_at(words, 0) for each in plain):
        name = []
    else:
        name = [one + other for one, other in pairwise(words)] or words
    judged.names += [tuple(name)] if name else []
    return True


def is_named_in(name: Name, text: str) -> bool:
    """Whether a text has one of a name's words, with any ending."""
    folded = fold(text).text
    return any(
        re.search(rf"(?<![a-z]){word.removesuffix('s')}", folded)
        if word.isascii()
        else word in folded
        for word in name
    )


def _is_negating(stem: str, ours: str, theirs: str, language: LanguageGuess) -> bool:
    """Whether one of two endings reverses the word, as in "care[less]"."""
    return fold_letters(ours) != fold_letters(theirs) and any(
        has_digit(ending)
        or fold_letters(ending) in entries("negating_affixes")
        or language.holds_negation(stem + ending) != language.holds_negation(stem)
        for ending in (ours, theirs)
    )


def _are_forms(one: str, other: str, *, whole: bool = False) -> bool:
    """Whether two words are forms of one. With `whole`, they must not differ in their endings."""
    one, other = fold_letters(one), fold_letters(other)
    if one == other or any({one, other} <= set(e.split("/")) for e in entries("vowel_changes")):
        return True
    if whole or not one:
        return False
    latin = [each.name for each in LEXICONS if each.hedges and each.script == "LATIN"]
    # Each further stemmer would let more pairs of different words pass for one.
    languages = {
        "LATIN": [*latin, "swedish"],
        "CYRILLIC": ["russian"],
        "GREEK": ["greek"],
        "ARABIC": ["arabic"],
        "DEVANAGARI": ["hindi"],
    }.get(script_of(one), [])
    return any(len(set(stems([one, other], language))) == 1 for language in languages)


def _leading(text: str) -> str:
    """The part of a word that a text starts with."""
    found = re.match(r"(?:['’]?[^\W_]){0,40}", text)
    return found[0] if found else ""


def _trailing(text: str) -> str:
    return _leading(text[::-1])[::-1]
