"""`greplore grep`: GNU grep's output and exit status."""

import os
import sys
from collections.abc import Iterable, Iterator

from greplore.cli.grep_flags import HELP, GrepFlags, parse_flags
from greplore.cli.output import note, printable, uses_colour
from greplore.errors import GreploreError, without_login
from greplore.grep.inputs import Input, NameFilter, Opener
from greplore.grep.matcher import LineMatcher
from greplore.grep.selection import ShownLine, shown_lines

_MATCH, _NAME, _NUMBER, _SIGN = b"01;31", b"35", b"32", b"36"
_SEPARATOR_FLAGS = ("group-separator", "no-group-separator")


def main(argv: list[str]) -> int:
    """0 if a line was selected, 1 if none was, and 2 after an error."""
    flags = parse_flags(argv)
    if "help" in flags:
        print(HELP)
        return 0
    return _Search(flags).run()


class _Search:
    def __init__(self, flags: GrepFlags) -> None:
        self._flags = flags
        # No pattern at all, as from an empty file, matches no line.
        is_exact = bool(flags.patterns)
        self._invert = ("v" in flags) == is_exact
        self._matcher = LineMatcher(
            flags.patterns or [""],
            flags.syntax,
            ignore_case=flags.last("i", "no-ignore-case") == "i",
            whole_words=is_exact and "w" in flags,
            whole_lines=is_exact and "x" in flags,
        )
        self._limit = flags.number("m")
        self._summary = flags.last("q") or flags.last("l", "L") or flags.last("c")
        binary = flags.choice(("binary-files",), ("binary", "text", "without-match"))
        chosen = flags.last("a", "I", "binary-files")
        self._binary = {"a": "text", "I": "without-match"}.get(chosen or "", binary or "binary")
        self._printer = _Printer(flags, self._matcher, self._invert)
        self._has_selected = self._has_failed = self._is_binary = False

    def run(self) -> int:
        flags = self._flags
        for warning in self._matcher.warnings:
            note(f"greplore: warning: {warning}")
        takes_all = not flags.patterns or not (any(flags.patterns) or flags.last("w", "x"))
        if self._summary != "L" and (self._limit == 0 or (takes_all and self._invert)):
            return 1
        globs = [
            (g, name == "include") for name, g in flags.given if name in ("include", "exclude")
        ]
        encodings = [value.rpartition("=") for name, value in flags.given if name == "encoding"]
        opener = Opener(
            literals=[] if self._invert else self._matcher.literals,
            ignore_case=self._matcher.ignores_case,
            names=NameFilter(globs, [glob for name, glob in flags.given if name == "exclude-dir"]),
            is_recursive=bool(flags.last("r", "R")),
            hidden="hidden" in flags,
            no_ignore="no-ignore" in flags,
            no_cache="no-cache" in flags,
            ocr=flags.value("ocr-language") or "ocr" in flags,
            encoding={glob or "*": codec for glob, _, codec in encodings},
            stdin_name=flags.value("label") or "(standard input)",
            tell=self._tell,
        )
        for path in flags.paths or ["" if opener.is_recursive else "-"]:
            try:
                if flags.paths and not path:
                    os.stat(path)  # raises: an empty name is no file
                for each in opener.inputs(path):
                    self._search(each)
                    if self._has_selected and self._summary == "q":
                        return 0
            except BrokenPipeError:
                raise
            except (OSError, GreploreError) as error:
                self._fail(path, error)
        return 2 if self._has_failed else int(not self._has_selected)

    def _search(self, source: Input) -> None:
        printer, summary, limit = self._printer, self._summary, self._limit
        if source.chunks == () and summary not in ("c", "L"):
            return
        printer.start_file(source)
        self._is_binary, count = False, 0
        if summary == "c" and limit is None:
            count = sum(map(self._count, self._chunks(source)))
            self._has_selected |= count > 0
            printer.count(count)
            return
        lines = shown_lines(
            self._chunks(source),
            self._matcher,
            invert=self._invert,
            before=0 if summary else printer.before,
            after=0 if summary else printer.after,
            limit=1 if summary in ("q", "l", "L") and limit != 0 else limit,
        )
        for line in lines:
            count += line.is_selected
            if self._is_binary and not summary:
                if line.is_selected:
                    note(f"greplore: {source.name}: binary file matches")
                    break
            elif not summary:
                printer.line(line)
        self._has_selected |= count > 0
        if summary == "c":
            printer.count(count)
        elif summary == ("l" if count else "L"):
            printer.name()

    def _count(self, chunk: bytes) -> int:
        matching = self._matcher.count(chunk)
        return chunk.count(b"\n") - matching if self._invert else matching

    def _chunks(self, source: Input) -> Iterator[bytes]:
        """A zero byte makes a file binary, and there it ends a line too."""
        try:
            for chunk in source.chunks:
                if self._binary != "text" and b"\0" in chunk:
                    if self._binary == "without-match":
                        return
                    self._is_binary, chunk = True, chunk.replace(b"\0", b"\n")
                yield chunk
                sys.stdout.flush()  # the next chunk may be long in coming
        except BrokenPipeError:
            raise
        except (OSError, GreploreError) as error:
            self._fail(source.name, error)

    def _fail(self, name: str, error: Exception) -> None:
        self._has_failed = True
        self._tell(f"{without_login(name)}: {getattr(error, 'strerror', None) or error}")

    def _tell(self, message: str) -> None:
        if "s" not in self._flags:
            note(f"greplore: {message}")


class _Printer:
    def __init__(self, flags: GrepFlags, matcher: LineMatcher, invert: bool) -> None:
        self._matcher, self._invert = matcher, invert
        self._naming = flags.last("H", "h") or ("H" if len(flags.paths) > 1 else None)
        self._is_numbered, self._only_matches = "n" in flags, "o" in flags
        self._name_end = b"\0" if "Z" in flags else None
        around, before, after = (flags.number(name) for name in "CBA")
        self.before = (around or 0) if before is None else before
        self.after = (around or 0) if after is None else after
        self._separator = None
        if flags.last("A", "B", "C") and flags.last(*_SEPARATOR_FLAGS) != "no-group-separator":
            given = flags.value("group-separator")
            self._separator = b"--" if given is None else os.fsencode(given)
        colour = flags.choice(("color", "colour"), ("never", "always", "auto"))
        self._has_colour = colour == "always" or (colour == "auto" and uses_colour())
        self._is_terminal = sys.stdout.isatty()
        self._write = sys.stdout.buffer.write
        self._has_written = self._shows_name = False
        self._name, self._next_number = b"", 0

    def start_file(self, source: Input) -> None:
        self._name, self._next_number = self._styled(os.fsencode(source.name), _NAME), 0
        self._shows_name = self._naming == "H" or (source.is_in_folder and not self._naming)

    def name(self) -> None:
        self._write(self._name + (self._name_end or b"\n"))

    def count(self, count: int) -> None:
        self._write(b"%s%d\n" % (self._head(b":"), count))

    def line(self, line: ShownLine) -> None:
        if self._separator is not None and self._has_written and line.number != self._next_number:
            self._write(self._styled(self._separator, _SIGN) + b"\n")
        self._has_written, self._next_number = True, line.number + 1
        sign = b":" if line.is_selected else b"-"
        head = self._head(sign)
        if self._is_numbered:
            head += self._styled(b"%d" % line.number, _NUMBER) + self._styled(sign, _SIGN)
        shows_spans = line.is_selected != self._invert and (self._only_matches or self._has_colour)
        spans = self._matcher.spans(line.text) if shows_spans else ()
        if self._only_matches:
            for start, end in spans:
                self._write(head + self._styled(line.text[start:end], _MATCH) + b"\n")
        else:
            self._write(head + self._marked(line.text, spans) + b"\n")

    def _head(self, sign: bytes) -> bytes:
        if not self._shows_name:
            return b""
        return self._name + (self._name_end or self._styled(sign, _SIGN))

    def _marked(self, text: bytes, spans: Iterable[tuple[int, int]]) -> bytes:
        marked, at = b"", 0
        for start, end in spans:
            marked += self._styled(text[at:start]) + self._styled(text[start:end], _MATCH)
            at = end
        return marked + self._styled(text[at:])

    def _styled(self, text: bytes, colour: bytes = b"") -> bytes:
        if self._is_terminal:  # a file's control characters must not steer it
            text = printable(text.decode("utf-8", "replace").replace("\r", "")).encode()
        return (
            b"\x1b[%sm\x1b[K%s\x1b[m\x1b[K" % (colour, text)
            if colour and self._has_colour
            else text
        )
