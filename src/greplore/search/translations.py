"""Tell a page's translations by their paths: `de/guide.md`, `README.zh-CN.md`, `guide_fr.md`."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

from greplore.search.query import Query
from greplore.text.words import BY_NAME

# These scripts do not space their words, and so have no `Language`.
_UNSPACED = {
    "[\u3040-\u30ff]": ("ja",),
    "[\uac00-\ud7af]": ("ko",),
    "[\u3400-\u9fff]": ("zh", "ja"),
    "[\u0e00-\u0e7f]": ("th",),
}
_CODES = {code for language in BY_NAME.values() for code in language.codes.split()}.union(
    *_UNSPACED.values(), ["uz"]
)
# These also name other things, as `cs` does C# and `eu` a region.
_AMBIGUOUS = frozenset(["bs", "ca", "cs", "eu", "ga", "hr", "id", "nb", "nn", "no", "pl", "st"])
_LOCALE = (
    rf"(?:^|(?<=[/._-]))({'|'.join(sorted(_CODES))}|[a-z]{{2}}(?=[-_][A-Z]{{2}}[/.]))"
    r"([-_](?:[A-Za-z]{2}|[Hh]an[st]))?(?:/|(?=\.\w+$))"
)
_ENGLISH_ENDING = r"[-_](?:it|he|hi)\.\w+$"  # as in `ship-it.md`
# Quick to search for, and in every list of paths that has a translation.
_HINTS = r"/[a-z]{2}(?:[-_][A-Za-z]{2,4})?[/.]", r"[._-][a-z]{2}(?:[-_][A-Za-z]{2,4})?\.\w+\0"
_EXTENSION = re.compile(r"[._-]?\.\w+$")

# For each page that exists in several languages, the paths of each language. "" is unmarked.
Pages = list[Mapping[str, list[str]]]


def translated_pages(paths: Sequence[str]) -> Pages:
    return _pages_in("\0/".join(["", *paths, ""]))


@lru_cache(maxsize=4)
def _pages_in(listed: str) -> Pages:
    """The last few are kept, since an edit makes a new view with the same paths."""
    if not any(re.search(hint, listed) for hint in _HINTS):
        return []
    pages: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    unmarked, sure = [], set()
    for path in listed.split("\0/")[1:-1]:
        if (found := re.search(_LOCALE, path)) and not re.search(_ENGLISH_ENDING, path):
            page = _EXTENSION.sub("", path[: found.start()] + path[found.end() :])
            pages[page][found[1]].append(path)
            if found[2] or found[1] not in _AMBIGUOUS:
                sure.add(page)
        else:
            unmarked.append(path)
    for path in unmarked if pages else ():
        if (page := path.rpartition(".")[0]) in pages:
            pages[page][""].append(path)
    # An ambiguous code counts if it has a region, or if the page also has a code that is sure.
    return [languages for page, languages in pages.items() if len(languages) > 1 and page in sure]


def in_other_languages(pages: Pages, wanted: tuple[str, ...]) -> list[str]:
    """The paths of the pages that also exist in a wanted language."""
    others = []
    for languages in pages:
        # An unmarked page is the original, and stands in where the query's language has no page.
        own = [code for code in wanted if code in languages] or ["", "en"]
        if any(code in languages for code in own):
            others += [p for code, paths in languages.items() if code not in own for p in paths]
    return others


def language_codes(query: Query) -> tuple[str, ...]:
    """The languages that a query may be in. Bare keywords in Latin letters count as English."""
    if not query.text.isascii():
        for letters, codes in _UNSPACED.items():
            if re.search(letters, query.text):
                return codes
    # Keywords in another script than the language's may be in any language of that script.
    scripts = {unicodedata.name(char, "").partition(" ")[0] for char in query.text} - {"LATIN"}
    languages = [language for language in BY_NAME.values() if language.script in scripts]
    if query.shows_language and (shown := BY_NAME[query.languages[0]]) in (languages or [shown]):
        languages = [shown]
    return tuple(code for each in languages for code in each.codes.split()) or ("en",)
