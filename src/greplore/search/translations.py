"""Tell a page's translations by their paths: `de/guide.md`, `README.zh-CN.md`, `guide_fr.md`."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from greplore.search.query import Query

# The languages whose function words a query can show, and the scripts that tell the others.
_CODES = {
    "english": "en",
    "german": "de",
    "french": "fr",
    "spanish": "es",
    "italian": "it",
    "portuguese": "pt",
    "dutch": "nl",
    "swedish": "sv",
    "danish": "da",
    "finnish": "fi",
    "polish": "pl",
    "czech": "cs",
    "slovak": "sk",
    "hungarian": "hu",
    "romanian": "ro",
    "turkish": "tr",
    "indonesian": "id",
    "vietnamese": "vi",
}
_SCRIPTS = {
    "[\u3040-\u30ff]": ("ja",),
    "[\uac00-\ud7af]": ("ko",),
    "[\u3400-\u9fff]": ("zh", "ja"),
    "[\u0400-\u04ff]": ("ru", "uk", "bg", "sr"),
    "[\u0370-\u03ff]": ("el",),
    "[\u0590-\u05ff]": ("he",),
    "[\u0600-\u06ff]": ("ar", "fa"),
    "[\u0900-\u097f]": ("hi",),
    "[\u0e00-\u0e7f]": ("th",),
}
# Codes that are also common names of folders, such as `cs`, `id`, `pl` and `ts`, need a region.
_LOCALE = (
    r"(?:^|(?<=[/._-]))(en|de|fr|es|it|pt|nl|sv|ja|ko|zh|ru|uk|bg|sr|el|he|ar|fa|hi|th|tr|vi|hu|ro"
    r"|sk|fi|da|uz|[a-z]{2}(?=[-_][A-Z]{2}[/.]))(?:[-_](?:[A-Za-z]{2}|[Hh]an[st]))?"
    r"(?:/|(?=\.\w+$))"
)
_ENGLISH_ENDING = r"[-_](?:it|he|hi)\.\w+$"  # as in `ship-it.md`
# Quick to search for, and in every list of paths that has a translation.
_HINTS = r"/[a-z]{2}(?:[-_][A-Za-z]{2,4})?[/.]", r"[._-][a-z]{2}(?:[-_][A-Za-z]{2,4})?\.\w+\n"
_EXTENSION = re.compile(r"[._-]?\.\w+$")

# For each page that exists in several languages, the paths of each language. "" is unmarked.
Pages = list[Mapping[str, list[str]]]


def translated_pages(paths: Sequence[str]) -> Pages:
    listed = "\n/".join(["", *paths, ""])
    if not any(re.search(hint, listed) for hint in _HINTS):
        return []
    pages: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    unmarked = []
    for path in paths:
        if (found := re.search(_LOCALE, path)) and not re.search(_ENGLISH_ENDING, path):
            page = _EXTENSION.sub("", path[: found.start()] + path[found.end() :])
            pages[page][found[1]].append(path)
        else:
            unmarked.append(path)
    for path in unmarked if pages else ():
        if (page := path.rpartition(".")[0]) in pages:
            pages[page][""].append(path)
    return [languages for languages in pages.values() if len(languages) > 1]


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
        for letters, codes in _SCRIPTS.items():
            if re.search(letters, query.text):
                return codes
    has_function_words = any(term.is_minor for term in query.terms)
    return (_CODES.get(query.languages[0], ""),) if has_function_words else ("en",)
