"""Find where a name is defined.

A glance at each line that holds the name picks the few files that are worth parsing.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from greplore.backend import Document
from greplore.text.lines import line_end, line_start

_MAX_PARSED_FILES = 6
# A longer file is rarely written by hand.
_MAX_FILE_CHARS = 2_000_000
_MAX_LINE_CHARS = 400
# How surely each is what someone means by the name. A class is named once, and a variable often.
_TYPE, _FUNCTION, _MENTION = 1.0, 0.8, 0.4
_STRENGTHS = {"class": _TYPE, "module": 0.9, "function": _FUNCTION, "macro": 0.75, "method": 0.7}
_OTHER_CASE = 0.6
_OTHER_OWNER = 0.5

_QUALIFIER = r"(?:\([^()]*\) *|<[^<>]*> *)?[*&]?(?:\w+(?:\.|::?))*$"
_BEFORE_TYPE = re.compile(
    r"\b(?:class|struct|enum|union|interface|trait|protocol|actor|record|object|module|defmodule"
    rf"|defprotocol|mod|type|typealias|newtype|data) +(?:[A-Z_]+ )?{_QUALIFIER}"
)
_BEFORE_FUNCTION = re.compile(
    rf"\b(?:def\w*|fn|fun|func|function\*?|sub|proc|macro_rules!) +{_QUALIFIER}"
)
_BEFORE_VARIABLE = re.compile(
    r"(?:^\s*(?:\w+[ .])*|\b(?:const|static|final|typedef|using) .*|} *)$"
)
_AFTER_VARIABLE = re.compile(r" *(?::[^=]*)?=(?!=)|;|\)\(|:| *{ *get")
_RETURN_TYPE = re.compile(r"(?!.*\b(?:return|new|await|else|throw|if|in)\b)[\w\s*&<>\[\],:.?@]*$")
_COMMENT = re.compile(r"\s*(?://|/?\*|--|#(?! *define)|import |from |use )")


class DefiningLine(NamedTuple):
    """The name in the line that defines it."""

    strength: float  # up to 1
    document: Document
    start: int
    end: int


def find_definitions(name: str, files: Iterable[tuple[Document, float]]) -> list[DefiningLine]:
    """The best definition in each file, best first. `name` may have owners, as `Session.send`.

    Each file comes with a weight, which multiplies the strengths of its definitions.
    """
    *owners, name = re.split(r"\.|::?|#|->", name)
    glanced = []
    for document, weight in files:
        if best := max(_glance(name, document), key=lambda each: each.strength, default=None):
            fits = not owners or owners[-1].lower() in document.body.text().lower()
            glanced.append((best.strength * weight * (1 if fits else _OTHER_OWNER), weight, best))
    glanced.sort(key=lambda each: -each[0])
    found = []
    for _, weight, guess in glanced[:_MAX_PARSED_FILES]:
        if parsed := _parsed(name, owners, guess):
            found.append(parsed._replace(strength=parsed.strength * weight))
    return sorted(found, key=lambda each: -each.strength)


def seems_to_define(name: str, document: Document) -> bool:
    """Whether a file defines a type or a function of this name, judged without parsing it."""
    return any(each.strength >= _FUNCTION for each in _glance(name, document))


def _glance(name: str, document: Document) -> Iterator[DefiningLine]:
    if document.body.length > _MAX_FILE_CHARS:
        return
    text = document.body.text()
    # A name without capitals may have been typed in haste.
    flags = re.IGNORECASE if name.islower() and name not in text else 0
    for found in re.finditer(rf"{re.escape(name)}\b", text, flags):
        start, end = found.span()
        before = text[max(start - _MAX_LINE_CHARS, 0) : start]
        before = before[line_start(before, len(before)) :]
        if before[-1:].isalnum() or before[-1:] == "_" or _COMMENT.match(before):
            continue
        after = text[end : end + _MAX_LINE_CHARS]
        if strength := _strength_of_line(before, after[: line_end(after, 0)].rstrip()):
            yield DefiningLine(
                strength * (1 if found[0] == name else _OTHER_CASE), document, start, end
            )


def _strength_of_line(before: str, after: str) -> float:
    """By what stands before and after the name. 0 where it is only used."""
    if _BEFORE_TYPE.search(before) and not after.startswith((";", ".", "::", " *", "*")):
        return _TYPE
    if _BEFORE_FUNCTION.search(before):
        return _FUNCTION
    if (
        after.startswith(("(", "<", " ("))
        and not after.endswith(";")
        and _RETURN_TYPE.match(before)
    ):
        has_type = before.strip() and before.endswith((" ", "*", "&", "::"))
        if has_type or not before or (not before.strip() and after.endswith("{")):
            return _FUNCTION
    return _MENTION if _AFTER_VARIABLE.match(after) and _BEFORE_VARIABLE.search(before) else 0.0


def _parsed(name: str, owners: list[str], guess: DefiningLine) -> DefiningLine | None:
    """The parser has the last word, since a line may stand in a string or a comment."""
    document = guess.document
    if not (outline := document.outline):
        return guess
    scored = []
    for each in outline.definitions:
        if re.split(r"\.|::?", each.name)[-1].lower() == name.lower():
            strength = _STRENGTHS.get(each.kind, _MENTION)
            strength *= 1 if each.name.endswith(name) else _OTHER_CASE
            place = f"{document.path} {each.title} {' '.join(each.owners)}".lower()
            if owners and owners[-1].lower() not in re.findall(r"\w+", place):
                strength *= _OTHER_OWNER
            # Of overloads and of a stub and its body, the longest does the work.
            scored.append((strength, each.end - each.start, each.offset))
    if not scored:
        return None
    strength, _, offset = max(scored)
    opening = document.body.read(offset, offset + _MAX_LINE_CHARS).text
    found = re.search(rf"(?<!\w){re.escape(name)}\b", opening, re.IGNORECASE)
    start, end = found.span() if found else (0, 0)
    return DefiningLine(strength, document, offset + start, offset + end)
