"""An answer's Markdown as a flat list of tokens, from which a page builds its elements.

A token opens a block, closes the last one, or is a run of text. A run is a range of the answer, so
that verdicts can be laid over it. Nothing that the answer says is hidden, and nothing is HTML.
"""

import re
from typing import Any

import pyromark

from greplore.structure.syntax import as_ascii

Token = dict[str, Any]

_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH
_BLOCKS = {
    "Paragraph": "p",
    "HtmlBlock": "p",
    "Heading": "h4",
    "BlockQuote": "blockquote",
    "CodeBlock": "pre",
    "List": "ul",
    "Item": "li",
    "Table": "table",
    "TableHead": "tr",
    "TableRow": "tr",
    "TableCell": "td",
}
_STYLES = {"Emphasis": "em", "Strong": "strong", "Strikethrough": "s"}
_TEXTS = ("Text", "Html", "InlineHtml")
_MAX_DEPTH = 24
# Taken as plain text: `[a.md:3]: words` would be a link's definition, which is not shown, and
# `__init__` would lose its underscores. A lone tilde means "about".
_NOT_MARKUP = re.compile(r"(?<=\]):|__+(?!_*[ \t]*$)|(?<=\w)__+|(?<!~)~(?!~)|[\0\x0b\x0c]", re.M)


def tokens_of(text: str) -> list[Token]:
    """Each is `{"open": tag}`, `{"close": true}`, `{"span", "styles", "href"}` or `{"text"}`."""
    masked = _NOT_MARKUP.sub(lambda found: "x" * len(found[0]), as_ascii(text))
    builder = _TokenBuilder(text)
    for event, extent in pyromark.events_with_range(masked, options=_OPTIONS):
        builder.add(*_named(event), extent["start"], extent["end"])
    return builder.tokens


def _named(event: Any) -> tuple[str, Any]:
    """The parser gives a variant as its name, or as a mapping from its name to its details."""
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


class _TokenBuilder:
    def __init__(self, text: str) -> None:
        self.tokens: list[Token] = []
        self._text = text
        self._open: list[str] = []  # the parser's names for all that is open
        self._styles: list[str] = []
        self._href: str | None = None
        self._depth = 0
        self._typed_from: int | None = None  # how much was open at a link that is shown as typed
        self._cell_end = 0

    def add(self, kind: str, detail: Any, start: int, end: int) -> None:
        if kind == "Start":
            name, detail = _named(detail)
            if self._typed_from is None:
                self._start(name, detail, start, end)
            self._open.append(name)
        elif kind == "End":
            name = self._open.pop()
            if self._typed_from is None:
                self._end(name, end)
            elif self._typed_from == len(self._open):
                self._typed_from = None
        elif self._typed_from is not None:
            return
        elif kind == "Code":
            ticks = end - start - len(self._text[start:end].lstrip("`"))
            self._run(start + ticks, end - ticks, "code")
        elif kind == "Rule":
            self.tokens += [{"open": "hr"}, {"close": True}]
        elif kind in _TEXTS and start < end:
            self._run(start, end)
        else:  # a line break, or the spaces that are left of a tab
            self.tokens.append({"text": detail or "\n"})

    def _start(self, name: str, detail: Any, start: int, end: int) -> None:
        if name in _STYLES:
            self._styles.append(_STYLES[name])
        elif name in _BLOCKS:
            self._depth += 1
            if self._depth <= _MAX_DEPTH:
                self.tokens.append(self._opening(name, detail, start))
            if name == "CodeBlock" and _named(detail)[1]:
                # What follows the fence may be a citation.
                info = re.compile(r"[`~]+[ \t]*([^\r\n]*)").search(self._text, start)
                self._run(*(info.span(1) if info else (0, 0)), "small")
        elif name == "Link" and (href := self._address(detail, start, end)):
            self._href = href
        else:
            self._run(start, end)
            self._typed_from = len(self._open)

    def _opening(self, name: str, detail: Any, start: int) -> Token:
        if name == "List" and detail is not None:
            return {"open": "ol"}
        if name == "TableCell" and self._open[-1] == "TableHead":
            return {"open": "th"}
        if name == "Item" and (number := re.compile(r"\s*(\d+)").match(self._text, start)):
            return {"open": "li", "number": int(number[1])}
        return {"open": _BLOCKS[name]}

    def _address(self, link: Any, start: int, end: int) -> str | None:
        """Only a web address is followed. Any other link, or one with a title, stays as typed."""
        found = re.search(r"[(<](https?://[^\s<>]+)[)>]$", self._text[start:end], re.IGNORECASE)
        is_whole = found and as_ascii(found[1]) == link["dest_url"] and not self._href
        return found[1] if found and is_whole else None

    def _end(self, name: str, end: int) -> None:
        if name in _STYLES:
            self._styles.pop()
        elif name == "Link":
            self._href = None
        else:
            if name == "TableCell":
                self._cell_end = end
            elif name == "TableRow" and self._text[self._cell_end : end].strip("| \t\r\n"):
                # The parser drops the cells that a row has beyond its header's.
                self.tokens.append({"open": "td"})
                self._run(self._cell_end, end)
                self.tokens.append({"close": True})
            if self._depth <= _MAX_DEPTH:
                self.tokens.append({"close": True})
            self._depth -= 1

    def _run(self, start: int, end: int, *own_styles: str) -> None:
        style = {"styles": list(dict.fromkeys([*self._styles, *own_styles])), "href": self._href}
        last = self.tokens[-1] if self.tokens else {}
        if "span" in last and last["span"][1] == start and last | style == last:
            last["span"] = last["span"][0], end
        elif start < end:
            self.tokens.append({"span": (start, end), **style})
