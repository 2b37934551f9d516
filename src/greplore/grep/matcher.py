"""Find grep's matches in UTF-8, in time linear in the text. Only a line feed ends a line.

RE2 has no look-around, and its word edges know only ASCII. So a pattern with word edges is first
matched without them. Each line found is then *marked*: every character is put between two signs,
`w` for a word's character and a line feed for any other. On marked text RE2's own `\\b`, `^` and
`$` see the signs, and so tell exactly where words begin and end.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

from greplore.errors import InputError
from greplore.grep.classes import is_word_char
from greplore.grep.syntax import Char, Choice, Edge, Node, Parser, literal, required_literals

Syntax = Literal["basic", "extended", "fixed", "perl"]

_LINE_EDGES = {"^": "^", "$": "$"}
_MARKED_EDGES = {"^": r"\A", "$": r"\z", "b": r"\b", "B": r"\B", "<": r"^\b", ">": r"$\b"}
# The \x01 follows only an opening sign, so no match can start in the middle of a character.
_MARKED_CHAR = r"[w\n]\x01{}[w\n]"
_MARKED_WIDTH = 4


class _Marks(dict[int, str]):
    """A table for `str.translate`, filled as characters are met."""

    def __missing__(self, code: int) -> str:
        sign = "w" if is_word_char(chr(code)) else "\n"
        self[code] = marked = f"{sign}\x01{chr(code)}{sign}"
        return marked


_MARKS = _Marks()


class LineMatcher:
    """Matches any of some patterns, none of which holds a line feed.

    `literals` are groups of texts of which every matching line holds one from each group.
    """

    def __init__(
        self,
        patterns: Sequence[str],
        syntax: Syntax = "basic",
        *,
        ignore_case: bool = False,
        whole_words: bool = False,
        whole_lines: bool = False,
    ) -> None:
        if any("\ud800" <= char <= "\udfff" for pattern in patterns for char in pattern):
            raise InputError(
                "The pattern is not UTF-8. Give it in UTF-8, whatever the files are in."
            )
        self._ignore_case, self._is_perl = ignore_case, syntax == "perl"
        # A Perl pattern can also ask for it with (?i).
        self.ignores_case = ignore_case or self._is_perl
        self.warnings: list[str] = []
        self.literals: list[list[str]] = []
        self._marked_regex: str | None = None
        self._unbounded_regex: str | None = None
        self._text: bytes | None = None
        if self._is_perl:
            self._regex = self._perl_regex(patterns, whole_words, whole_lines)
        else:
            tree = Choice([b for pattern in patterns for b in self._parse(pattern, syntax)])
            self.literals = required_literals(tree)
            self._regex = _spelt(tree, "{}", _LINE_EDGES)
            marked = _spelt(tree, _MARKED_CHAR, _MARKED_EDGES)
            if whole_words and not whole_lines:
                self._marked_regex, self._unbounded_regex = f"^{marked}$", marked
            elif _has_word_edges(tree):
                self._marked_regex = rf"\A{marked}\z" if whole_lines else marked
            if not (ignore_case or whole_lines):
                self._text = _plain_text(tree)
        if whole_lines:
            self._regex = f"^{self._regex}$"
        if not self._text:
            _ = self._compiled  # a bad pattern is refused before any file is read

    def lines(self, data: bytes) -> Iterator[tuple[int, int]]:
        """The start and end of each matching line. `data` ends in a line feed."""
        at = 0
        while at < len(data) and 0 <= (found := self._find(data, at)) < len(data):
            start, end = data.rfind(b"\n", 0, found) + 1, data.index(b"\n", found)
            if not self._marked_regex or next(self._marked_spans(data[start:end]), None):
                yield start, end
            at = end + 1

    def count(self, data: bytes) -> int:
        """How many lines match. `data` ends in a line feed."""
        if self._text and not self._marked_regex:
            # Each match takes the rest of its line, and the empty group spares copying it.
            return len(re.findall(re.escape(self._text) + b".*()", data))
        return sum(1 for _ in self.lines(data))

    def spans(self, line: bytes) -> list[tuple[int, int]]:
        """The matches in one line that are not empty: leftmost first, and each the longest."""
        if self._marked_regex:
            spans = self._marked_spans(line)
        else:
            spans = (match.span() for match in self._compiled.finditer(line))
        return [(start, end) for start, end in spans if start < end]

    def _find(self, data: bytes, at: int) -> int:
        if self._text:
            return data.find(self._text, at)
        match = self._compiled.search(data, at)
        return match.start() if match else -1

    def _marked_spans(self, line: bytes) -> Iterator[tuple[int, int]]:
        text = line.decode("utf-8", "surrogateescape").translate(_MARKS)
        marked = text.encode("utf-8", "surrogateescape")
        at = chars = 0
        for match in self._compiled_marked.finditer(marked):
            if marked[match.start() : match.start() + 2] not in (b"", b"w\x01", b"\n\x01"):
                continue  # an empty match inside a character's marks
            if not match[0] and self._is_shadowed(marked, match.start()):
                continue
            span = []
            for offset in match.span():
                chars += len(marked[at:offset].decode("utf-8", "surrogateescape")) // _MARKED_WIDTH
                at = offset
                span.append(offset - (_MARKED_WIDTH - 1) * chars)
            yield span[0], span[1]

    def _is_shadowed(self, marked: bytes, at: int) -> bool:
        """For -w, grep takes an empty match only where no longer one starts."""
        return bool(self._unbounded_regex and self._compiled_unbounded.match(marked, at)[0])

    def _parse(self, pattern: str, syntax: Syntax) -> Sequence[Sequence[Node]]:
        if syntax == "fixed":
            return [list(map(literal, pattern))]
        parser = Parser(pattern, is_extended=syntax == "extended", ignore_case=self._ignore_case)
        branches = parser.parse().branches
        self.warnings = list(dict.fromkeys([*self.warnings, *parser.warnings]))
        return branches

    def _perl_regex(self, patterns: Sequence[str], whole_words: bool, whole_lines: bool) -> str:
        """RE2's syntax is most of Perl's, so the pattern is used as it is."""
        from greplore.text.pattern import Pattern

        if len(patterns) != 1:
            raise InputError("-P takes one pattern. Join them with |.")
        if whole_words and not whole_lines:
            raise InputError(r"-P cannot be used with -w. Put \b around the pattern, or use -E.")
        try:
            self.literals = Pattern(patterns[0]).required_literals()
        except InputError as error:
            raise InputError(str(error).replace("use phrase mode", "use -F")) from None
        # The text is searched many lines at a time, and each line is a text of its own.
        anchors = {r"\A": "^", r"\z": "$", r"\Z": "$"}
        return "(?:" + re.sub(r"\\.", lambda m: anchors.get(m[0], m[0]), patterns[0]) + ")"

    @cached_property
    def _compiled(self) -> Any:
        return self._compile(self._regex, crosses_lines=False)

    @cached_property
    def _compiled_marked(self) -> Any:
        return self._compile(self._marked_regex or "", crosses_lines=True)

    @cached_property
    def _compiled_unbounded(self) -> Any:
        return self._compile(self._unbounded_regex or "", crosses_lines=True)

    def _compile(self, regex: str, *, crosses_lines: bool) -> Any:
        import re2

        options = re2.Options()
        options.case_sensitive = not self._ignore_case
        options.longest_match = not self._is_perl
        options.never_nl, options.never_capture = not crosses_lines, True
        options.log_errors, options.max_mem = False, 256 << 20
        try:
            return re2.compile(f"(?m){regex}".encode(), options)
        except re2.error as error:
            cause = error.args[0].decode(errors="replace").partition(":")[0]
            raise InputError(f"Bad pattern: {cause}. Use a simpler one.") from None


def _spelt(node: Node, char_form: str, edges: Mapping[str, str]) -> str:
    """A pattern for RE2. An edge that is not in `edges` is left out."""
    if isinstance(node, Char):
        return char_form.format(node.regex)
    if isinstance(node, Edge):
        return edges.get(node.kind, "")
    if isinstance(node, Choice):
        branches = ("".join(_spelt(n, char_form, edges) for n in each) for each in node.branches)
        return f"(?:{'|'.join(branches)})"
    most = "" if node.most is None else node.most
    return f"(?:{_spelt(node.item, char_form, edges)}){{{node.least},{most}}}"


def _has_word_edges(node: Node) -> bool:
    if isinstance(node, Choice):
        return any(_has_word_edges(each) for branch in node.branches for each in branch)
    if isinstance(node, Edge):
        return node.kind not in _LINE_EDGES
    return not isinstance(node, Char) and _has_word_edges(node.item)


def _plain_text(tree: Choice) -> bytes | None:
    """The pattern's text if it is no more than that, which needs no regex to find."""
    chars = [node.literal if isinstance(node, Char) else "" for node in tree.branches[0]]
    return "".join(chars).encode() if len(tree.branches) == 1 and all(chars) else None
