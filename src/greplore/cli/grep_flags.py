"""Read grep's flags as GNU grep does, which argparse cannot: -rnC3, -5, and the last one wins."""

import getopt
import re
import sys

from greplore.errors import InputError
from greplore.grep.matcher import Syntax

HELP = """\
usage: greplore grep [FLAGS] PATTERN [PATH...]

GNU grep's flags, output and exit status. It also reads PDF and Office files, legacy encodings and
remote stores. With no PATH it reads standard input, or with -r the current folder.

patterns:
  -G, -E, -F, -P      basic (the default), extended, fixed text, or Perl's as far as RE2 has them
  -e PATTERN, -f FILE several patterns
  -i, -w, -x, -v      any case; whole words; whole lines; the lines that do not match
output:
  -n, -H, -h          line numbers; always or never the file's name
  -o, -c, -l, -L, -q  only the matches; a count; the files with a match; those without; nothing
  -m N                stop a file after N lines
  -A N, -B N, -C N    lines of context after, before and around
  -s, -Z              no messages about files; a zero byte after each name
  --color[=WHEN], --label=NAME, --group-separator=TEXT, --no-group-separator
files:
  -r                  search folders, less their hidden and ignored files
  --include=GLOB, --exclude=GLOB, --exclude-dir=GLOB
  -a, -I              read a binary file as text; pass over it
  --hidden, --no-ignore, --no-cache, --encoding, --ocr, --ocr-language   as in search"""

# Each long flag and its letter, if it has one. A closing = marks those that take a value.
_FLAGS = {
    "basic-regexp": "G",
    "extended-regexp": "E",
    "fixed-strings": "F",
    "perl-regexp": "P",
    "regexp=": "e",
    "file=": "f",
    "ignore-case": "i",
    "no-ignore-case": "",
    "word-regexp": "w",
    "line-regexp": "x",
    "invert-match": "v",
    "line-number": "n",
    "with-filename": "H",
    "no-filename": "h",
    "only-matching": "o",
    "count": "c",
    "files-with-matches": "l",
    "files-without-match": "L",
    "quiet": "q",
    "silent": "q",
    "max-count=": "m",
    "after-context=": "A",
    "before-context=": "B",
    "context=": "C",
    "no-messages": "s",
    "null": "Z",
    "recursive": "r",
    "dereference-recursive": "R",
    "text": "a",
    "binary-files=": "",
    "color=": "",
    "colour=": "",
    "label=": "",
    **dict.fromkeys(["group-separator=", "no-group-separator", "line-buffered", "help"], ""),
    **dict.fromkeys(["include=", "exclude=", "exclude-dir="], ""),
    **dict.fromkeys(["hidden", "no-ignore", "no-cache", "encoding=", "ocr", "ocr-language="], ""),
}
_LETTERS = "".join(
    f"{letter}{':' * name.endswith('=')}" for name, letter in _FLAGS.items() if letter
)
_SYNTAXES: dict[str, Syntax] = {"G": "basic", "E": "extended", "F": "fixed", "P": "perl"}


class GrepFlags:
    """What was asked. Flags are known by their letter, or by their long name if they have none."""

    def __init__(self, paths: list[str]) -> None:
        self.given: list[tuple[str, str]] = []
        self.patterns: list[str] = []
        self.paths = paths

    def __contains__(self, name: str) -> bool:
        return self.last(name) is not None

    def last(self, *names: str) -> str | None:
        """Which of some flags that contradict each other came last."""
        return next((name for name, _ in reversed(self.given) if name in names), None)

    def value(self, *names: str) -> str | None:
        return next((value for name, value in reversed(self.given) if name in names), None)

    def number(self, name: str) -> int | None:
        if (value := self.value(name)) is None:
            return None
        if not re.fullmatch(r"-?[0-9]{1,4000}" if name == "m" else r"[0-9]{1,4000}", value):
            raise InputError(f'-{name} takes a number of lines, not "{value}".')
        return min(int(value), sys.maxsize) if int(value) >= 0 else None

    def choice(self, names: tuple[str, ...], choices: tuple[str, ...]) -> str | None:
        if (value := self.value(*names)) not in (None, *choices):
            raise InputError(f"--{names[0]} is one of: {', '.join(choices)}.")
        return value

    @property
    def syntax(self) -> Syntax:
        chosen = {name for name, _ in self.given if name in _SYNTAXES}
        if len(chosen) > 1:
            raise InputError("Give only one of -G, -E, -F and -P.")
        return _SYNTAXES[chosen.pop() if chosen else "G"]


def parse_flags(argv: list[str]) -> GrepFlags:
    # getopt has no optional values.
    end = argv.index("--") if "--" in argv else len(argv)
    bare = [at for at in range(end) if argv[at] in ("--color", "--colour")]
    argv = [f"{a}=auto" if n in bare and argv[n - 1] != "-e" else a for n, a in enumerate(argv)]
    try:
        options, operands = getopt.gnu_getopt(argv, f"{_LETTERS}I0123456789", list(_FLAGS))
    except getopt.GetoptError as error:
        raise InputError(f"grep: {error}. `greplore grep --help` lists the flags.") from None
    flags = GrepFlags(operands)
    previous = ""
    for option, value in options:
        name = option.lstrip("-")
        if name.isdigit():  # -15 comes as -1 and -5
            flags.given.append(("C", (flags.given.pop()[1] if previous.isdigit() else "") + name))
        else:
            flags.given.append((_FLAGS.get(name) or _FLAGS.get(f"{name}=") or name, value))
        previous = name
    if "help" in flags:
        return flags
    for name, value in flags.given:
        if name in ("e", "f"):
            flags.patterns += value.split("\n") if name == "e" else _patterns_in(value)
    if not flags.last("e", "f"):
        if not operands:
            raise InputError("Give a pattern: greplore grep [FLAGS] PATTERN [PATH...]")
        flags.patterns = operands.pop(0).split("\n")
    return flags


def _patterns_in(path: str) -> list[str]:
    with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
        text = file.read().decode("utf-8", "surrogateescape")
    return text.removesuffix("\n").split("\n") if text else []
