"""Extractors that the user registers: a function, or a command that is run without a shell."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.machinery import PathFinder
from itertools import accumulate
from pathlib import Path
from types import CodeType
from typing import Any, Self

from greplore.disk import MAX_UNPACKED_BYTES, TOO_LARGE, file_stamp
from greplore.errors import InputError
from greplore.formats.extracted import Extracted, Refusal, brief
from greplore.formats.workers import import_folders
from greplore.text.binary import is_binary
from greplore.text.decode import decode

# Inside a longer argument, as in `sh -c "cat {}"`, a file's name could be read as code.
_PLACEHOLDER = re.compile(r"(-{0,2}[\w-]+=)?\{\}")


@dataclass(frozen=True, slots=True)
class CustomExtractor:
    """A user's extractor. `portable` says whether a worker process can run it."""

    function: Callable[[Path], Any]
    signature: str
    portable: bool

    @classmethod
    def of(cls, extractor: Callable[[Path], str] | str | Sequence[str]) -> Self:
        if callable(extractor):
            return cls(extractor, _digest(_describe(extractor)), _is_importable(extractor))
        command = _parse_command(extractor)
        stamps = [file_stamp(word) for word in command if os.path.isfile(word)]
        return cls(partial(_run_command, command), _digest([command, stamps]), portable=True)

    def extract(self, path: str, source: str | bytes) -> Extracted:
        if isinstance(source, bytes):
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                copy = Path(folder, re.sub(r"[^\w.-]", "_", path.rpartition("/")[2])[-60:])
                copy.write_bytes(source)
                return self.extract(path, str(copy))
        try:
            # An absolute path cannot be taken for an option.
            text = self.function(Path(source).absolute())
        except Refusal:
            raise
        except (Exception, SystemExit) as error:
            raise Refusal(
                f"the extractor raised {type(error).__name__}: {brief(str(error))}"
            ) from error
        text = decode(text) if isinstance(text, bytes) else text
        if not isinstance(text, str):
            raise Refusal(f"the extractor returned {type(text).__name__}, not text")
        if not text.strip():
            raise Refusal("the extractor found no text")
        text = text.encode("utf-8", "replace").decode()
        if "\f" not in text:
            return Extracted(text)
        pages = [page.removesuffix("\n") + "\n" for page in text.removesuffix("\f").split("\f")]
        return Extracted("".join(pages), list(accumulate(map(len, pages[:-1]), initial=0)))


def _parse_command(command: str | Sequence[str]) -> list[str]:
    try:
        if isinstance(command, str):
            # On Windows a backslash separates folders, and escapes nothing.
            command = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
        program, *arguments = map(os.fspath, command)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Cannot use {command!r} as an extractor. Give a function, or a command such as "
            '"tesseract {} stdout", with its quotation marks closed.'
        ) from error
    if any("{}" in word and not _PLACEHOLDER.fullmatch(word) for word in arguments):
        raise InputError(
            "In an extractor's command, {} must be an argument of its own, so that no file's "
            """name is run as code. For a shell, write: sh -c 'cat "$1"' sh {}"""
        )
    if not any("{}" in word for word in arguments):
        arguments.append("{}")
    return [_find_program(program), *arguments]


def _find_program(name: str) -> str:
    """A bare name is never looked for in the current folder, which may be the corpus."""
    folders = [os.getcwd()] if os.path.dirname(name) else filter(os.path.isabs, os.get_exec_path())
    for folder in folders:
        for ending in ("", ".exe") if os.name == "nt" else ("",):
            if found := shutil.which(os.path.join(folder, name + ending)):
                if found.lower().endswith((".bat", ".cmd")):
                    raise InputError(
                        f'Windows runs "{name}" in a shell, where a file\'s name could become '
                        "code. Name the program that it starts instead."
                    )
                return found
    raise InputError(f'The extractor "{name}" was not found. Install it, or give its full path.')


def _run_command(command: list[str], file: Path) -> str:
    words = [command[0], *(word.replace("{}", str(file)) for word in command[1:])]
    with (
        tempfile.TemporaryFile() as complaints,
        subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=complaints
        ) as process,
    ):
        assert process.stdout
        output = process.stdout.read(MAX_UNPACKED_BYTES + 1)
        if len(output) > MAX_UNPACKED_BYTES:
            process.kill()
            raise Refusal(TOO_LARGE)
        if status := process.wait():
            complaints.seek(max(0, complaints.seek(0, os.SEEK_END) - 1000))
            last_line = brief(decode(complaints.read()).strip().rpartition("\n")[2])
            how = f"crashed (signal {-status})" if status < 0 else f"failed (exit status {status})"
            raise Refusal(f"the extractor {how}: {last_line}".removesuffix(": "))
    if is_binary(output):
        raise Refusal("the extractor printed binary data, not text")
    return decode(output)


def _is_importable(function: Any) -> bool:
    name = getattr(function, "__module__", None) or "__main__"
    found = getattr(sys.modules.get(name), getattr(function, "__qualname__", ""), None)
    if name == "__main__" or found is not function:
        return False
    package = name.partition(".")[0]
    spec = PathFinder.find_spec(package, import_folders())
    origin = getattr(sys.modules.get(package), "__file__", None)
    return bool(spec and origin and spec.origin == origin)


def _describe(value: Any, depth: int = 0) -> Any:
    """What a function's results depend on, as far as it shows, alike in every process."""
    if depth > 8:  # A function may hold itself.
        return None
    describe = partial(_describe, depth=depth + 1)
    if isinstance(value, CodeType):
        return [value.co_code, value.co_names, describe(value.co_consts)]
    if isinstance(value, tuple | list):
        return [describe(item) for item in value]
    if isinstance(value, frozenset | set):
        return sorted(map(repr, value))
    if isinstance(value, partial):
        return describe([value.func, value.args, value.keywords])
    if code := getattr(value, "__code__", None):
        cells = [
            cell.cell_contents for cell in value.__closure__ or () if "empty" not in repr(cell)
        ]
        parts = [
            code,
            value.__defaults__,
            value.__kwdefaults__,
            cells,
            getattr(value, "__self__", None),
        ]
        return [file_stamp(code.co_filename), describe(parts)]
    return repr(value)


def _digest(description: object) -> str:
    return f"custom:{hashlib.sha256(ascii(description).encode()).hexdigest()[:16]}:"
