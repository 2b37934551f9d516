"""HTML as a reader sees it: line for line with its file, or as paragraphs for a book."""

import re
from dataclasses import replace
from html.parser import HTMLParser

from greplore.formats.builder import TextBuilder, raised
from greplore.formats.context import Context
from greplore.formats.extracted import Extracted
from greplore.text.decode import HEAD_BYTES, codec_named
from greplore.text.lines import with_lf

_LEVELS = {f"h{level}": level for level in range(1, 7)}
# Ruby annotations stand above a word, and would split it in the text.
_UNSEEN = {"script", "style", "template", "rt", "rp", "annotation", "annotation-xml"}
# Numbers of printed pages and of verses, and marks of notes, which may stand inside a sentence.
_APPARATUS = re.compile(r"\b(?:pagebreak|noteref|(?:page|line|l)-?(?:num|no))(?![\w-])")
# Their text is written as ~~text~~, so that it is never taken for the page's word.
_STRUCK = {"del", "s", "strike"}
_CELLS = {"td", "th", "button", "option", "text"}
_BLOCKS = {
    *_LEVELS,
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details"),
    *("dialog", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header"),
    *("hr", "legend", "li", "main", "nav", "noscript", "ol", "p", "pre", "section", "summary"),
    *("table", "textarea", "title", "tr", "ul"),
}
_DECLARATION = re.compile(
    rb"""<!--.*?(?:-->|\Z)|<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)\s*=[\s"']*([\w:.-]+)""",
    re.IGNORECASE | re.DOTALL,
)
_ENCODED_LINE_END = re.compile(r"&#0*1[03](?!\d);?|&#[xX]0*[aAdD](?![\da-fA-F]);?|&NewLine;")
_SPACES = re.compile(r"[ \t\f]{2,}|[\t\f]")
# The end of a word. Scripts from U+2E80 on have no spaces, and may break anywhere.
_WORD_END = re.compile(r"[^\s\u2e80-\U0010ffff]*")


def extract(data: bytes, context: Context) -> Extracted:
    file = context.plain_text(data, declared_codec(data))
    page = _AlignedText()
    page.marks_struck = context.reads_all
    page.read(file.text)
    return replace(file, text="".join(page.parts), headings=page.headings, markup=file.text)


def add_paragraphs(builder: TextBuilder, markup: str) -> None:
    _Paragraphs(builder).read(markup)


def declared_codec(data: bytes) -> str | None:
    """The encoding that a page declares, unless its bytes show that it was saved in another."""
    labels = (found[1] for found in _DECLARATION.finditer(data, 0, 8 * HEAD_BYTES))
    codec = codec_named(next(filter(None, labels), b"").decode())
    if not codec or codec.startswith("utf"):  # Unicode is recognised without being declared.
        return None
    text = data.decode(codec, "replace")
    return codec if text.count("\ufffd") <= 3 + len(text) // 1000 else None


class _Reader(HTMLParser):
    """Reports the visible text, and the edges between blocks."""

    def __init__(self) -> None:
        super().__init__()
        self.level: int | None = None
        self.preformatted = False
        self.marks_struck = False
        self._struck = 0
        self._unseen: list[str] = []
        self._after_digit = self._exponent = False

    def text(self, text: str) -> None:
        raise NotImplementedError

    def edge(self, tag: str) -> None:
        raise NotImplementedError

    def is_unseen(self, tag: str, attributes: dict[str, str | None]) -> bool:
        if tag not in ("span", "a"):
            return tag in _UNSEEN
        roles = " ".join(attributes.get(name) or "" for name in ("epub:type", "role", "class"))
        return bool(_APPARATUS.search(roles))

    def read(self, markup: str) -> None:
        self.feed(_ENCODED_LINE_END.sub(" ", with_lf(markup)))
        if self.rawdata.startswith("<") and ">" not in self.rawdata:
            self.rawdata = ""  # Browsers drop a tag that never ends. Closing would take minutes.
        self.close()
        self.edge("body")

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._exponent = tag == "sup" and self._after_digit
        self._leave_unclosed(tag)
        self._struck += tag in _STRUCK
        if self._unseen:
            if tag == self._unseen[0] and tag not in ("rt", "rp"):
                self._unseen.append(tag)
        elif self.is_unseen(tag, dict(attrs)):
            self._unseen.append(tag)
        elif tag in _BLOCKS or tag in _CELLS or tag == "br":
            self.edge(tag)
            self.preformatted |= tag == "pre"
            # A paragraph ends a heading that was never closed.
            self.level = _LEVELS.get(tag, None if tag == "p" else self.level)

    def _leave_unclosed(self, tag: str) -> None:
        """A mark that was never closed must not hide the rest of the page."""
        if self._unseen and self._unseen[0] in ("span", "a", "rt", "rp") and tag in _BLOCKS:
            self._unseen.clear()

    def handle_endtag(self, tag: str) -> None:
        self._leave_unclosed(tag)
        self._struck = max(0, self._struck - (tag in _STRUCK))
        if self._unseen:
            # The end tags of ruby annotations are optional.
            if tag == self._unseen[0] or (
                self._unseen[0] in ("rt", "rp") and tag in ("ruby", "rt", "rp")
            ):
                self._unseen.pop()
        elif tag in _BLOCKS or tag in _CELLS:
            self.edge(tag)
            self.preformatted &= tag != "pre"
            self.level = None if tag in _LEVELS else self.level

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            data = raised(data) if self._exponent else data
            self._after_digit, self._exponent = data[-1:].isdecimal(), False
            if self._struck and self.marks_struck:
                data = re.sub(r"\S(?:.*\S)?", r"~~\g<0>~~", data)
            self.text(data if self.preformatted else _SPACES.sub(" ", data))

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        # The base class raises at a section it does not know. Browsers see a comment.
        if self.rawdata.startswith("<![CDATA[", i):
            return super().parse_marked_section(i, report)
        return self.parse_bogus_comment(i)

    def unknown_decl(self, data: str) -> None:
        self.handle_data(data.removeprefix("CDATA["))


class _AlignedText(_Reader):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.headings: list[tuple[int, int, str]] = []
        self._length = 0
        self._line = 1
        self._heading: tuple[int, int, int] | None = None

    def read(self, markup: str) -> None:
        super().read(markup)
        self._write("\n" * (with_lf(markup).count("\n") + 1 - self._line))
        if markup[-1:] not in ("", "\r", "\n") and self._last() == "\n":
            self._write(" ")  # The last line holds only markup, and is still a line.

    def text(self, text: str) -> None:
        if behind := self.getpos()[0] - self._line:
            # A line break inside a tag parts no word: finish the word on the line it began on.
            if not self._last().isspace() and (word := _WORD_END.match(text)):
                self._write(word[0])
                text = text[word.end() :]
            if not text:
                return
            self._write("\n" * behind)
        if not self.preformatted:
            text = text.replace("\n ", "\n")
            text = text.lstrip(" ") if self._last() in " \n" else text
        if self.level and not self._heading and text.strip():
            start = self._length + len(text) - len(text.lstrip())
            self._heading = (start, self.level, len(self.parts))
        self._write(text)

    def edge(self, tag: str) -> None:
        if self._heading and tag != "br":
            start, level, first = self._heading
            # Site generators end a heading with a link to itself.
            title = " ".join("".join(self.parts[first:]).split()).rstrip("¶\u200b ")
            self.headings.append((start, level, title.removesuffix(" #")))
            self._heading = self.level = None
        if not self._last().isspace():
            self._write(" ")

    def _last(self) -> str:
        return self.parts[-1][-1] if self.parts else "\n"

    def _write(self, text: str) -> None:
        if text:
            self.parts.append(text)
            self._length += len(text)
            self._line += text.count("\n")


class _Paragraphs(_Reader):
    def __init__(self, builder: TextBuilder) -> None:
        super().__init__()
        self._builder = builder
        self._parts: list[str] = []

    def is_unseen(self, tag: str, attributes: dict[str, str | None]) -> bool:
        return tag == "title" or super().is_unseen(tag, attributes)

    def text(self, text: str) -> None:
        self._parts.append(text if self.preformatted else text.replace("\n", " "))

    def edge(self, tag: str) -> None:
        if tag not in _BLOCKS:
            self._parts.append("\n" if tag == "br" else " ")
            return
        text = "".join(self._parts)
        if not self.preformatted:
            text = "\n".join(line.strip(" ") for line in _SPACES.sub(" ", text).split("\n"))
        self._builder.add(
            text, level=self.level, end="\n" if tag in ("div", "li", "tr") else "\n\n"
        )
        self._parts.clear()
