"""The half-space, for which Persian writers also type a space, or nothing. Folding drops it."""

from itertools import product

from greplore.text.lazy_regex import lazy_regex
from greplore.text.scripts import HALF_SPACE

_LETTER = "[\u0620-\u064a\u066e-\u06d3]"
_PERSIAN = lazy_regex(f"[پچژگکی]|{_LETTER}{HALF_SPACE}|\\b(?:ن?مي|هاي?)\\b")
# A half-space stops two letters from joining, so it is not needed after one that never joins.
_GAP = lazy_regex(f"(?<={_LETTER})(?:{HALF_SPACE}|(?<![اآدذرزژو]) )(?={_LETTER})")
_PREFIX = lazy_regex(r"\b(?:ن?م[یي]|ب[یي])$")
_SUFFIX = lazy_regex(r"(?:ها(?:[یي]\w{0,3})?|تر(?:[یي]ن)?|ا(?:[یي][مد]?|[متش]|ند))\b")
# Each gap doubles the spellings to look for.
_MAX_FREE_GAPS = 4


def gaps(text: str) -> list[int]:
    """The offsets of the half-spaces in a Persian text, and of the spaces that may be one."""
    if text.isascii() or not _PERSIAN.search(text):
        return []
    return [found.start() for found in _GAP.finditer(text)]


def spacings(text: str) -> list[str]:
    """The text itself, and then with its half-spaces and spaces typed for one another."""
    places = gaps(text)
    if len(places) > _MAX_FREE_GAPS:
        places = [at for at in places if _is_likely(text, at)]
    choices = (HALF_SPACE, " ")
    if len(places) > _MAX_FREE_GAPS:
        ways = [(choice,) * len(places) for choice in choices]
    else:
        ways = list(product(choices, repeat=len(places)))
    found = [text]
    for way in ways if places else ():
        chars = list(text)
        for at, choice in zip(places, way, strict=True):
            chars[at] = choice
        found.append("".join(chars))
    return list(dict.fromkeys(found))


def _is_likely(text: str, at: int) -> bool:
    is_affix = _PREFIX.search(text, max(0, at - 3), at) or _SUFFIX.match(text, at + 1)
    return text[at] == HALF_SPACE or bool(is_affix)
