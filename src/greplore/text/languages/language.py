"""The shape of what search knows about one language."""

from collections.abc import Callable
from typing import NamedTuple


class Language(NamedTuple):
    """One language's rules. Lists are parted by white space, and folded unless they say not."""

    name: str
    codes: str  # from ISO 639-1, as the paths of translated pages have them
    script: str = "LATIN"  # the first word of its letters' Unicode names
    function_words: str = ""  # they tell a text's language, and weigh little in a query
    letters: str = ""  # the Latin letters that it has beyond ASCII, not folded

    stemmer: str | None = None  # its name in Snowball, if that is another. "" if it has none.
    # Snowball reads accents, which folding has removed. These two put them back.
    accented_endings: str = ""  # not folded
    respell: Callable[[str], list[str]] | None = None
    endings: str = ""  # those that the stemmer leaves on

    prefixes: str = ""  # they are written onto the front of a word
    articles: tuple[str, ...] = ()  # a prefix that ends with one is seldom part of the word
    shortest_base: int = 4  # a short prefix is taken off only if this many letters remain
    links: str = ""  # what joins the parts of a compound. Empty if it writes its compounds apart.
    digraphs: str = ""  # each is a letter, not folded, and the two that may be typed for it

    # From Unicode CLDR: the twelve months as a date has them, each `name,abbreviation`, and the
    # order of a long date.
    months: str = ""
    date: str = "{d} {month} {y}"
