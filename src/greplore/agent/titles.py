"""Whether words in quotation marks are the name of a source, or of a part of one."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from greplore.backend import Document, View
from greplore.text.fold import fold_letters
from greplore.text.lines import split_lines

# A title page lies within this many characters of the start.
_OPENING = 2_000
_LONGEST_TITLE = 150
_SENTENCE_ENDS = tuple(".!?,;:。！？，；：")


def is_title(text: str, view: View, consulted: Iterable[str]) -> bool:
    """Whether it is a source's name, or a title or heading in one of the `consulted` files."""
    if len(text) > _LONGEST_TITLE or not (words := _words(text)):
        return False
    return words in view.remembered("titles", lambda: _names(view)) or any(
        words == _words(title)
        for path in consulted
        if path in view
        for title in _titles(view.document(path))
    )


def _words(text: str) -> str:
    """Spelled as in a file's name: letters and digits only, with no opening article."""
    words = re.findall(r"[^\W_]+", fold_letters(text))
    return "".join(words[1:] if words and words[0] in ("the", "a", "an") else words)


def _names(view: View) -> frozenset[str]:
    names = set()
    for path in view.paths:
        stem = posixpath.splitext(posixpath.basename(path))[0]
        # A catalogue number, a language code or an author's name may stand beside the title.
        bare = re.sub(r"^\d+[\W_]+|[_.-][a-z]{2}$", "", stem)
        author = posixpath.basename(posixpath.dirname(path))
        names.update([stem, bare, bare.removeprefix(author), *bare.split(" - ")])
    return frozenset(map(_words, names))


def _titles(document: Document) -> Iterator[str]:
    if isinstance(title := document.fields.get("title"), str):
        yield title
    for heading in document.headings():
        yield heading.title
        yield from re.split(r"[.:：] ?| [-–—] |(?<=[章回卷篇])\s", heading.title, maxsplit=1)[1:]
    opening = document.body.read(0, min(_OPENING, document.body.length)).text
    lines = [line.strip() for line in split_lines(opening.strip())]
    if len(lines) > 2 and not lines[1] and not lines[0].endswith(_SENTENCE_ENDS):
        yield lines[0]
    for line in lines:
        if labelled := re.match(r"(?i)(?:title|书名|書名)\s*[:：](.+)", line):
            yield labelled[1]
