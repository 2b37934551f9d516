"""Blank out the uses of a preprocessor that a grammar cannot follow. Every offset stays."""

import re

_CONDITIONAL = re.compile(r"(?m)^[ \t]*+#[ \t]*+(if|el|endif)(?:[^\n\\]++|\\\r?\n?)*+")
_MACRO = r"_{0,2}[A-Z][A-Z0-9]*+_[A-Z0-9_]++"
_MARKER = re.compile(
    rf"""(?mx)
      ^[ \t]*+(?P<directive>\#(?:[^\n\\]++|\\\r?\n?)*+)
    | ^[ \t]*+{_MACRO}(?=[ \t\r]*+(?://[^\n]*+)?$)  # alone, as LIB_BEGIN_NAMESPACE
    | \b(?<!case\ ){_MACRO}(?=\s++(?:
        [\w:]++[\s*&<]++[A-Za-z_]  # before a type and a name
      | ~?[\w:]++\([^()\n]*+\)\s*+:  # before a constructor
      | \w++\s*+[:{{]))  # before the name of a class
    """
)


def _blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))


def without_conditionals(source: str) -> str:
    """Drop `#if` and its kin, and keep all their branches.

    Where each branch opens or closes the same bracket, only the first is kept.
    """
    pieces: list[str] = []
    # For each open `#if`: the brackets that its first branch leaves open, and whether it is over.
    levels: list[tuple[int, bool]] = []
    dropping = done = 0
    for found in _CONDITIONAL.finditer(source):
        code = source[done : found.start()]
        pieces += [_blank(code) if dropping else code, _blank(found[0])]
        done = found.end()
        if levels and not dropping and not levels[-1][1]:
            opened = sum(map(code.count, "{(")) - sum(map(code.count, "})"))
            levels[-1] = levels[-1][0] + opened, False
        if found[1] == "if":
            levels.append((0, False))
        elif levels and found[1] == "el":
            levels[-1] = levels[-1][0], True
            if levels[-1][0] and not dropping:
                dropping = len(levels)
        elif levels:
            if dropping == len(levels):
                dropping = 0
            opened = levels.pop()[0]
            if levels and not levels[-1][1]:
                levels[-1] = levels[-1][0] + opened, False
    return "".join([*pieces, source[done:]])


def without_marker_macros(source: str) -> str:
    """Drop macros that stand for attributes, as in `LIB_EXPORT int run(void)`."""

    def blanked(found: re.Match[str]) -> str:
        if not found["directive"]:
            return " " * len(found[0])
        # After `#define NAME` and a space, the grammar takes the next line for its value.
        return found[0].rstrip().ljust(len(found[0]), "\n")

    return _MARKER.sub(blanked, source)
