"""The address of a cited place on a site, from a base URL, a template or a function."""

import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from urllib.parse import quote

from greplore.backend import Document, View
from greplore.errors import InputError, did_you_mean
from greplore.search.result import SearchResult
from greplore.structure.front_matter import Fields
from greplore.text.lines import count_line_ends

_NAMES = ("path", "stem", "route", "anchor", "line", "page")
_FIELD_PREFIX = "fields."
_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
# As Docusaurus, MkDocs and Pandoc let a heading name its own anchor: {#id}, {: #id}, {/* #id */}.
_OWN_ANCHOR = re.compile(r"\{(?:/\*|:)?\s*#([^\s{}]+?)\s*(?:\*/)?(?:\s[^{}]*)?\}[\s#]*$")
_MAX_HEADING_CHARS = 1_000
_FOLDER_PAGES = ("index", "_index", "readme")


@dataclass(frozen=True, slots=True, kw_only=True)
class CitedPlace:
    """What a `base_url` function is given. Nothing in it is percent-encoded.

    Attributes:
        path: The file, as a citation names it.
        line: The line of the match or the quotation.
        page: Its page in a paged format, or None.
        heading: The nearest heading above it, or None.
        anchor: That heading's anchor, as GitHub and most site generators make it, or "".
        fields: The file's front matter.
    """

    path: str
    line: int
    page: int | None
    heading: str | None
    anchor: str
    fields: Fields

    @property
    def stem(self) -> str:
        """The path without its extension."""
        return posixpath.splitext(self.path)[0]

    @property
    def route(self) -> str:
        """The stem, in which an index or README page stands for its folder."""
        folder, name = posixpath.split(self.stem)
        return folder if name.lower() in _FOLDER_PAGES else self.stem


BaseUrl = str | Callable[[CitedPlace], str | None]


class UrlMaker:
    """Gives cited places their URLs. A template's names are checked when it is made."""

    def __init__(self, base_url: BaseUrl) -> None:
        if not isinstance(base_url, str) and not callable(base_url):
            raise InputError("base_url is a URL, a template, or a function that gives a URL.")
        self._base_url = base_url
        for written in _PLACEHOLDER.findall(base_url) if isinstance(base_url, str) else ():
            for name in written.split("|"):
                if name not in _NAMES and not name.startswith(_FIELD_PREFIX):
                    raise InputError(
                        f"The base URL cannot hold {{{name}}}.{did_you_mean(name, _NAMES)} "
                        f"The names are: {', '.join(_NAMES)} and {_FIELD_PREFIX}NAME."
                    )

    def with_urls(self, view: View, result: SearchResult) -> SearchResult:
        """The result, with each passage linked to the line of its match."""
        passages = []
        for each in result.passages:
            if each.path in view:
                line = each.start_line + count_line_ends(each.text, 0, each.match[0])
                each = replace(each, url=self.url(view.document(each.path), line, each.page))
            passages.append(each)
        return replace(result, passages=passages)

    def url(self, document: Document, line: int, page: int | None) -> str | None:
        base = self._base_url
        if isinstance(base, str) and not _PLACEHOLDER.search(base):
            url = f"{base.rstrip('/')}/{_encoded(document.path)}"
            return f"{url}#page={page}" if page else url
        offset = document.body.line_offset(line)
        heading, anchor = _heading_above(document, offset)
        place = CitedPlace(
            path=document.path,
            line=line,
            page=page,
            heading=heading,
            anchor=f"page={page}" if page else anchor,
            fields=document.fields_at(offset),
        )
        if callable(base):
            return base(place)
        return _PLACEHOLDER.sub(lambda found: _filled(found[1], place), base).removesuffix("#")


def _filled(names: str, place: CitedPlace) -> str:
    """The first of the names that has a value."""
    for name in names.split("|"):
        field = name.removeprefix(_FIELD_PREFIX)
        if value := getattr(place, name) if field == name else place.fields.get(field):
            text = str(value[0] if isinstance(value, list) else value)
            return _encoded(text.removeprefix("/"), safe="/=" if name == "anchor" else "/")
    return ""


def _encoded(text: str, safe: str = "/") -> str:
    return quote(text, safe, errors="surrogateescape")


def _heading_above(document: Document, offset: int) -> tuple[str | None, str]:
    """A title that is used again gets -1, -2 and so on after its anchor."""
    above = [heading for heading in document.headings() if heading.offset <= offset]
    if not above:
        return None, ""
    start, title = above[-1].offset, _OWN_ANCHOR.sub("", above[-1].title).strip()
    written = document.body.read(start, start + _MAX_HEADING_CHARS).text.splitlines()
    if written and (own := _OWN_ANCHOR.search(written[0])):
        return title, own[1]
    anchors = Counter(_slug(heading.title) for heading in above)
    anchor = _slug(title)
    return title, f"{anchor}-{anchors[anchor] - 1}" if anchors[anchor] > 1 else anchor


def _slug(title: str) -> str:
    """Lower case, with hyphens for spaces, and no other punctuation but _."""
    text = re.sub(r"(?<!\w)(_+)(\S.*?)\1(?!\w)|(`.*?`)", lambda m: m[2] or m[3], title.lower())
    kept = (char for char in text if char in " -_" or unicodedata.category(char)[0] in "LMN")
    return "".join(kept).replace(" ", "-")
