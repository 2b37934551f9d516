"""The definitions in source code, from tree-sitter's grammars."""

import re
import time
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from itertools import accumulate

from tree_sitter import Language, Node, Parser

from greplore.structure.definitions import Definition, definition_of
from greplore.structure.grammars import GRAMMARS
from greplore.structure.headings import MAX_TITLE_CHARS
from greplore.structure.preprocessor import without_conditionals, without_marker_macros
from greplore.structure.sections import SEPARATOR, Outline, Section
from greplore.structure.syntax import as_ascii

# Minified code has no lines to cite, and is slow to parse.
_MAX_MEAN_LINE_CHARS = 500
_MAX_DEPTH = 12
# The processor time that a parse may take. Real code needs about a tenth of it.
_LEAST_SECONDS = 0.25
_SECONDS_PER_CHAR = 3e-6
_CHUNK_BYTES = 2_048
_CALLABLE = ("function", "method", "macro", "test")
_CLOSURES = frozenset(
    {
        "arrow_function",
        "function_expression",
        "function_definition",
        "do_block",
        "static_initializer",
    }
)
# Nodes that hold one definition with its keywords, decorators or semicolon.
_WRAPPERS = frozenset(
    """ambient_declaration const_declaration constant_declaration decorated_definition
    export_statement expression_statement field_declaration lexical_declaration
    template_declaration type_declaration var_declaration variable_declaration""".split()  # noqa: SIM905
)
_ATTACHED = re.compile(r"@(?:doc|spec|impl|deprecated)\b")  # Elixir's attributes of a function

# What stands under a Python head whose body has lost its indentation.
_UNINDENTED = re.compile(r"(?:[ \t]*+(?!def |class |async |@|#)\S[^\n]*+\n?)++")
# No expression has so many operators in a row. Python's parser reads them in one step that takes
# quadratic time and cannot be stopped.
_OPERATOR_RUN = r"[-+*/%&|^~<>@](?:\s*+[-+*/%&|^~<>@]){100,}+"
_Place = tuple[list[Node], int]


def code_outline(text: str, syntax: str) -> Outline | None:
    """None for minified code, and for text that is too far from the language to parse quickly."""
    if len(text) > _MAX_MEAN_LINE_CHARS * (text.count("\n") + 10):
        return None
    source = as_ascii(text)
    if syntax in ("c", "cpp", "c_sharp", "swift"):
        source = without_conditionals(source)
    if syntax in ("c", "cpp"):
        source = without_marker_macros(source)
    if syntax == "python":
        source = re.sub(_OPERATOR_RUN, lambda run: re.sub(r"\S", " ", run[0]), source)
    if not (root := _parse(f"{source}\n".encode(), syntax)):
        return None
    definitions = list(_Walk(text, syntax).sections(root))
    sections = [
        each
        for each in definitions
        if each.kind not in ("variable", "macro") or text.count("\n", each.offset, each.end) > 2
    ]
    return Outline(sections, definitions=definitions)


@cache
def _language(syntax: str) -> Language:
    grammar = GRAMMARS[syntax]
    return Language(getattr(import_module(grammar.module), grammar.loader)())


def _parse(source: bytes, syntax: str) -> Node | None:
    """None if time runs out. On text that is not its language, a parser takes quadratic time."""
    parser = Parser(_language(syntax))
    limit = time.thread_time() + _LEAST_SECONDS + len(source) * _SECONDS_PER_CHAR

    def is_late(*_: object) -> bool:
        return time.thread_time() > limit

    def read(at: int, _: object) -> bytes:
        # The lexer reports no progress, so it is stopped by ending its input.
        return b"" if is_late() else source[at : at + _CHUNK_BYTES]

    try:
        tree = parser.parse(read, progress_callback=is_late)
    except ValueError:
        return None
    return None if is_late() else tree.root_node


class _Walk:
    """One pass over a tree, which enters only the nodes that can hold a definition."""

    def __init__(self, text: str, syntax: str) -> None:
        self._text, self._syntax, self._grammar = text, syntax, GRAMMARS[syntax]
        self._line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]

    def sections(self, root: Node) -> Iterator[Section]:
        # Each entry is a node, as its siblings and its place among them; the same for the
        # outermost wrapper around it; the section that holds it; and whether it is in a function.
        top = root.named_children
        stack: list[tuple[_Place, _Place, Section | None, bool]]
        stack = [((top, at), (top, at), None, False) for at in reversed(range(len(top)))]
        floor = 0
        while stack:
            (siblings, at), whole, holder, is_local = stack.pop()
            node = siblings[at]
            kind = self._grammar.kinds.get(node.type)
            found = kind and definition_of(node, kind, self._text, self._syntax)
            if found and self._is_listed(found, holder, is_local):
                holder = self._section(found, *whole, holder, floor)
                floor = holder.start
                yield holder
                is_local = holder.kind in _CALLABLE
            is_wrapper = node.type in _WRAPPERS
            is_one_line = self._text.find("\n", node.start_byte, node.end_byte) < 0
            is_in_class = holder and holder.kind in ("class", "extension", "module")
            if is_one_line and not is_wrapper and (is_local or not is_in_class):
                continue
            # After a syntax error, a function may have swallowed those that follow it.
            is_closed = holder and holder.kind in ("function", "method") and not self._grammar.nests
            if is_closed and not node.has_error:
                continue
            is_local |= node.type in _CLOSURES and self._syntax != "elixir"
            children = node.named_children
            is_shared = is_wrapper and sum(c.type == children[-1].type for c in children) == 1
            for place in reversed(range(len(children))):
                here = children, place
                stack.append((here, whole if is_shared else here, holder, is_local))

    def _is_listed(self, found: Definition, holder: Section | None, is_local: bool) -> bool:
        if found.kind in ("variable", "declaration") and (
            is_local or (holder and holder.kind == "variable")
        ):
            return False
        if not holder:
            return True
        # As in `const send = function send() {`.
        is_repeat = self._line_start(found.offset) == holder.offset
        return not is_repeat and holder.level < _MAX_DEPTH

    def _section(
        self, found: Definition, siblings: list[Node], at: int, holder: Section | None, floor: int
    ) -> Section:
        node = siblings[at]
        start = max(self._start(siblings, at), floor)
        last = node.end_byte
        while last > start and self._text[last - 1 : last] in " \t\r\n":
            last -= 1
        end = min(self._line_starts[bisect_right(self._line_starts, last)], len(self._text))
        if self._text[last - 1 : last] == ":" and (body := _UNINDENTED.match(self._text, end)):
            end = body.end()
        kind, label = found.kind, found.label[:MAX_TITLE_CHARS]
        if kind == "function" and holder and holder.kind in ("class", "extension"):
            kind = "method"
        # A namespace often spans the file and says little. So does a module around a class.
        is_named = (
            holder
            and not holder.label.startswith("namespace ")
            and (holder.kind != "module" or kind not in ("class", "module"))
        )
        return Section(
            start=start,
            end=min(end, holder.end) if holder else end,
            offset=self._line_start(found.offset),
            level=holder.level + 1 if holder else 1,
            kind=kind,
            name=found.name,
            label=label,
            title=f"{holder.title}{SEPARATOR}{label}" if holder and is_named else label,
            owners=(*holder.owners, holder.name, *found.owners) if holder else found.owners,
        )

    def _start(self, siblings: list[Node], at: int) -> int:
        """Where the comments and attributes that stand directly above a node begin."""
        text, node = self._text, siblings[at]
        start = self._line_start(node.start_byte)
        above = siblings[at - 1] if at else _before(node)
        while above and text.count("\n", above.end_byte - 1, start) <= 1:
            is_attached = "comment" in above.type or above.type in ("attribute_item", "decorator")
            if not is_attached and not _ATTACHED.match(text, above.start_byte):
                break
            line = self._line_start(above.start_byte)
            if text[line : above.start_byte].strip() or text.startswith(("#!", "//!"), line):
                break  # it follows other code on its line, or is about the whole file
            start, at = line, at - 1
            above = siblings[at - 1] if at > 0 else _before(above)
        return start

    def _line_start(self, offset: int) -> int:
        return self._line_starts[bisect_right(self._line_starts, offset) - 1]


def _before(node: Node) -> Node | None:
    """A comment above the first member of a class may stand outside the class's body."""
    if (above := node.prev_named_sibling) or not (parent := node.parent):
        return above
    return parent.prev_named_sibling if parent.start_byte == node.start_byte else None
