"""Parse grep's basic and extended regular expressions, with GNU's additions."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from greplore.errors import InputError
from greplore.grep.classes import members_of, word_members

# RE2's limit. GNU grep's is 32,767.
MAX_REPEATS = 1_000
_MAX_NESTING = 50
_MAX_STACKED_REPEATS = 4
_MAX_ALTERNATIVES = 64
_REPEATS = {"*": (0, None), "+": (1, None), "?": (0, 1)}


class Char(NamedTuple):
    """One character of a set, spelt for RE2. `literal` is the character if there is only one."""

    regex: str
    literal: str = ""


class Edge(NamedTuple):
    """A place between characters: `^`, `$`, or the `<`, `>`, `b` or `B` after a backslash."""

    kind: str


class Repeat(NamedTuple):
    """`item`, from `least` to `most` times. None is no limit."""

    item: "Node"
    least: int
    most: int | None


class Choice(NamedTuple):
    """Any one of some sequences."""

    branches: Sequence[Sequence["Node"]]


Node = Char | Edge | Repeat | Choice


def literal(char: str) -> Char:
    return Char(rf"\x{{{ord(char):x}}}", char)


def required_literals(choice: Choice) -> list[list[str]]:
    """Groups of texts: every match holds at least one text of each group."""
    branches = [_required_in(branch) for branch in choice.branches]
    if len(branches) == 1:
        return branches[0]
    if not all(branches):
        return []
    best = [max(groups, key=lambda group: min(map(len, group))) for groups in branches]
    texts = [text for group in best for text in group]
    return [texts] if 0 < len(texts) <= _MAX_ALTERNATIVES else []


def _required_in(sequence: Sequence[Node]) -> list[list[str]]:
    groups, run = [], ""
    for node in (*sequence, Char("")):
        if isinstance(node, Char) and node.literal:
            run += node.literal
        elif not isinstance(node, Edge):
            groups += [[run]] if run else []
            run = ""
            if isinstance(node, Choice):
                groups += required_literals(node)
            elif isinstance(node, Repeat) and node.least:
                groups += _required_in([node.item])
    return groups


class Parser:
    """Reads one pattern. `warnings` tells of what may not mean what its writer thought."""

    def __init__(self, pattern: str, *, is_extended: bool, ignore_case: bool) -> None:
        self._text, self._at = pattern, 0
        self._is_extended, self._ignore_case = is_extended, ignore_case
        # What goes before ( ) { } | + ? to make it an operator.
        self._escape = "" if is_extended else "\\"
        self.warnings: list[str] = []

    def parse(self, depth: int = 0) -> Choice:
        """Up to the end, or to the `)` that closes the group at this depth."""
        if depth > _MAX_NESTING:
            raise _bad(f"groups are nested over {_MAX_NESTING} deep")
        branches: list[list[Node]] = [[]]
        while self._at < len(self._text):
            sequence = branches[-1]
            # In a basic pattern, an operator with nothing to repeat is an ordinary character.
            can_repeat = self._is_extended or not all(isinstance(n, Edge) for n in sequence)
            if self._take_operator("|"):
                branches.append([])
            elif self._take_operator("("):
                if self._is_extended and self._text.startswith("?", self._at):
                    self.warnings.append("(? starts nothing special here. For Perl's, use -P.")
                sequence.append(self.parse(depth + 1))
            elif (depth or not self._is_extended) and self._take_operator(")"):
                if not depth:
                    raise _bad("a \\) closes no group")
                return Choice(branches)
            elif can_repeat and (counts := self._repeat()):
                sequence.append(_repeated(sequence.pop() if sequence else Choice([[]]), counts))
            else:
                sequence.append(self._atom(is_first=not sequence))
        if depth:
            raise _bad(f"a {self._escape}( is never closed")
        return Choice(branches)

    def _take(self, text: str) -> bool:
        is_next = self._text.startswith(text, self._at)
        self._at += len(text) * is_next
        return is_next

    def _take_operator(self, char: str) -> bool:
        return self._take(self._escape + char)

    def _repeat(self) -> tuple[int, int | None] | None:
        for sign, counts in _REPEATS.items():
            if self._take(sign) if sign == "*" else self._take_operator(sign):
                return counts
        opening, closing = self._escape + "{", self._escape + "}"
        if not self._text.startswith(opening, self._at):
            return None
        interval = re.compile(rf"([0-9]{{0,9}})(,?)([0-9]{{0,9}}){re.escape(closing)}")
        found = interval.match(self._text, self._at + len(opening))
        if not found and self._is_extended:
            return None  # the brace stands for itself
        if not found or found[0] == closing:
            raise _bad(f"write a count as {opening}2{closing} or {opening}2,5{closing}")
        least = int(found[1] or 0)
        most = int(found[3]) if found[3] else None if found[2] else least
        if not least <= (least if most is None else most) <= MAX_REPEATS:
            raise _bad(f"a count runs from low to high, up to {MAX_REPEATS:,}")
        self._at = found.end()
        return least, most

    def _atom(self, *, is_first: bool) -> Node:
        char = self._text[self._at]
        self._at += 1
        is_last = self._text[self._at : self._at + 2] in ("", "\\)", "\\|")
        if char in "^$" and (self._is_extended or (is_first if char == "^" else is_last)):
            return Edge(char)
        if char == ".":
            return Char(".")
        if char == "[":
            return self._bracket()
        return self._escaped() if char == "\\" else literal(char)

    def _escaped(self) -> Node:
        char = self._text[self._at : self._at + 1]
        self._at += 1
        if not char:
            raise _bad("it ends in a backslash")
        if char in "123456789":
            raise InputError(
                f"A back-reference such as \\{char} cannot be matched in linear time, so it is not "
                "supported. Find the lines without it, and pipe them to grep."
            )
        if char in "<>bB`'":
            return Edge({"`": "^", "'": "$"}.get(char, char))
        if char in "wWsS":
            members = word_members() if char in "wW" else members_of("space")
            return Char(f"[{members}]" if char.islower() else f"[^{members}]")
        if char.isalpha():
            self.warnings.append(f"\\{char} means only the letter {char}. For Perl's, use -P.")
        return literal(char)

    def _bracket(self) -> Char:
        start, members = self._at, "^" * self._take("^")
        first = self._at
        while self._at == first or not self._take("]"):
            if self._take("[:"):
                members += members_of(self._until(":]"), ignore_case=self._ignore_case)
                continue
            low = high = self._member()
            if self._text[self._at : self._at + 2] not in ("-]", "-") and self._take("-"):
                high = self._member()
                if high < low:
                    raise _bad(f"the range {low}-{high} runs backwards")
            members += f"{literal(low).regex}-{literal(high).regex}"
        if re.fullmatch(r":[a-z]+:\]", written := self._text[start : self._at]):
            raise _bad(f"a class is written [[{written}], not [{written}")
        return Char(f"[{members}]")

    def _member(self) -> str:
        for mark in ".=":
            if self._take(f"[{mark}"):
                if len(name := self._until(f"{mark}]")) != 1:
                    raise _bad(f"[{mark}{name}{mark}] must hold one character")
                return name
        if self._at == len(self._text):
            raise _bad("a [ is never closed")
        self._at += 1
        return self._text[self._at - 1]

    def _until(self, closing: str) -> str:
        start, end = self._at, self._text.find(closing, self._at)
        if end < 0:
            raise _bad("a [ is never closed")
        self._at = end + len(closing)
        return self._text[start:end]


def _repeated(item: Node, counts: tuple[int, int | None]) -> Repeat:
    inner = item
    for _ in range(_MAX_STACKED_REPEATS):
        if not isinstance(inner, Repeat):
            return Repeat(item, *counts)
        inner = inner.item
    raise _bad(f"repeats are nested over {_MAX_STACKED_REPEATS} deep")


def _bad(cause: str) -> InputError:
    return InputError(f"Bad pattern: {cause}. To find the text as it is, use -F.")
