"""A regular expression, matched line by line in linear time, and the literals it requires."""

import re
import warnings
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from typing import Any

import re2

from greplore.errors import InputError
from greplore.text.phrase import Span

# RE2 reads these differently from Python, whose parser is used to find the literals.
_RE2_ONLY = r"\[:|\\[pPQCz0-9]|\\x\{|\{,|\(\?[a-zA-Z-]*[xU]"
_MAX_ALTERNATIVES = 64
_ESCAPE = r"\\u[0-9a-fA-F]{4}|\\."
_LETTERS, _SPACES = r"\pL\pM\pN_", r"\s\pZ"
_IN_CLASS = {r"\w": _LETTERS, r"\s": _SPACES}
_OUTSIDE_CLASS = {
    **{name: f"[{members}]" for name, members in _IN_CLASS.items()},
    **{name.upper(): f"[^{members}]" for name, members in _IN_CLASS.items()},
    r"\A": "^",
    r"\z": "$",
    r"\Z": "$",  # each line is a text of its own
}


class Pattern:
    """A compiled RE2 expression. One that cannot be compiled raises InputError."""

    def __init__(self, expression: str, *, case_sensitive: bool = False) -> None:
        self._expression = expression
        options = re2.Options()
        options.case_sensitive = case_sensitive
        options.never_nl = options.never_capture = True
        options.log_errors = False
        options.max_mem = 64 << 20
        spelt = _for_re2(expression)
        try:
            self._compiled = re2.compile(f"(?m){spelt}".encode(), options)
        except re2.error as error:
            cause = error.args[0].decode(errors="replace").replace("(?m)", "")
            raise InputError(
                f"Bad regex: {cause}. Look-around and back-references are not supported. "
                "To find the text as it is, use phrase mode."
            ) from None

    def find(self, text: str) -> Iterator[Span]:
        """An empty match counts once for its line."""
        data = text.encode("utf-8", "replace")
        at = chars = 0
        for start, end in self.find_bytes(data):
            chars += len(data[at:start].decode("utf-8", "ignore"))
            at = start
            yield Span(chars, chars + len(data[start:end].decode("utf-8", "ignore")))

    def find_bytes(self, data: bytes) -> Iterator[tuple[int, int]]:
        lines = data.replace(b"\r", b"\n")  # keeps offsets, at the price of a false empty line
        at = line_end = 0
        while at <= len(lines) and (match := self._compiled.search(lines, at)):
            start, end = match.span()
            is_first_in_line = start > line_end or not at
            if is_first_in_line:
                line_end = lines.find(b"\n", start) % (len(lines) + 1)
            if start < end or (is_first_in_line and data[max(start - 1, 0) : start + 1] != b"\r\n"):
                yield start, end
            at = end if start < end else end + 1

    def first_group(self, matched: str) -> str:
        """What the first group holds in a match's text, or all of it if no group took part."""
        match = self._capturing.groups and self._capturing.fullmatch(
            matched.encode("utf-8", "replace")
        )
        groups = (group for group in match.groups() if group is not None) if match else ()
        return next((group.decode("utf-8", "replace") for group in groups), matched)

    @cached_property
    def _capturing(self) -> Any:
        options = re2.Options()
        options.case_sensitive = self._compiled.options.case_sensitive
        options.max_mem = self._compiled.options.max_mem
        return re2.compile(self._compiled.pattern, options)

    def required_literals(self) -> list[list[str]]:
        """Groups of texts: a match holds at least one text of every group."""
        if re.search(_RE2_ONLY, self._expression):
            return []
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return _required(import_module("re._parser").parse(self._expression))
        except Exception:  # whatever Python cannot parse is only searched more slowly
            return []


def _for_re2(expression: str) -> str:
    """Give escapes the meaning that they have in ripgrep and Python."""

    def escape(match: re.Match[str], meanings: dict[str, str]) -> str:
        text = match[0]
        if text.startswith("[") and meanings is _OUTSIDE_CLASS:
            return re.sub(_ESCAPE, lambda inner: escape(inner, _IN_CLASS), text)
        if text == r"\b" and meanings is _OUTSIDE_CLASS:
            beside = expression[max(match.start() - 1, 0) : match.end() + 1]
            return text if beside.isascii() else ""  # RE2 would find no edge there at all
        return rf"\x{{{text[2:]}}}" if re.fullmatch(r"\\u.{4}", text) else meanings.get(text, text)

    a_class = r"\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*+\]"
    tokens = rf"\\Q.*?(?:\\E|$)|{_ESCAPE}|{a_class}"
    return re.sub(tokens, lambda match: escape(match, _OUTSIDE_CLASS), expression)


def _required(items: Any) -> list[list[str]]:
    groups: list[list[str]] = []
    literal = ""
    named: list[tuple[str, Any]] = [(str(kind), value) for kind, value in items]
    named.append(("END", None))
    for kind, value in named:
        if kind == "LITERAL":
            literal += chr(value)
            continue
        if literal:
            groups.append([literal])
        before, literal = literal, ""
        if kind == "SUBPATTERN":
            groups += _required(value[-1])
        elif kind in ("MAX_REPEAT", "MIN_REPEAT") and value[0] > 0:
            groups += _required(value[2])
        elif kind == "BRANCH":
            # The parser moves a prefix that all branches share out in front of them.
            prefix = [("LITERAL", ord(char)) for char in before]
            branches = [_required([*prefix, *branch]) for branch in value[1]]
            if all(branches):
                best = [max(branch, key=lambda g: min(map(len, g))) for branch in branches]
                if sum(map(len, best)) <= _MAX_ALTERNATIVES:
                    groups.append([text for group in best for text in group])
    return groups
