"""Citations such as [path:12-14], and the files that they name."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from greplore.backend import View
from greplore.search.result import cite

_MAX_PATH_CHARS = 1024
_RANGE = r"L?(\d{1,18})(?: ?[-–—] ?L?(\d{1,18}))?"
_LINES = rf"[:：] ?(?P<lines>{_RANGE}(?:, ?{_RANGE}){{0,20}})"
_TAIL = re.compile(rf"{_LINES} ?[\]】]")
_ENTRY = re.compile(rf"(?P<path>.+?){_LINES}(?: ?$|[;,；] ?(?=.+[:：]))")
# A verse, a time of day or a slice: [John 3:16], [12:30], [:5].
_NOT_A_PATH = re.compile(r"(?:[^/]*\s)?[\d:]*|[^./]*\s\d+:\d+")


@dataclass(frozen=True, slots=True)
class Citation:
    """A range of lines in one file. `start` and `end` are its place in the answer."""

    path: str
    start_line: int
    end_line: int
    start: int
    end: int

    def __str__(self) -> str:
        return cite(self.path, self.start_line, self.end_line)


def citations_in(text: str) -> Iterator[Citation]:
    """Those in one pair of brackets, as in [a.txt:3, 9; b.txt:4], share their place."""
    floor = 0
    for tail in _TAIL.finditer(text):
        start = _opening_bracket(text, max(floor, tail.start() - _MAX_PATH_CHARS), tail.start())
        floor = tail.end()
        if start is None:
            continue
        is_index = text[start - 1 : start].isalnum() and text[start - 1].isascii()
        for entry in _ENTRY.finditer(text[start + 1 : tail.end() - 1]):
            path = entry["path"].strip().strip("`")
            if _NOT_A_PATH.fullmatch(path) or (is_index and "." not in path):
                continue
            for first, last in re.findall(_RANGE, entry["lines"]):
                low, high = sorted((int(first), int(last or first)))
                yield Citation(path, low, high, start, tail.end())


def _opening_bracket(text: str, floor: int, end: int) -> int | None:
    """A path may hold brackets of its own. If they do not pair, the nearest one opens."""
    depth, nearest = 0, None
    for found in reversed(list(re.finditer(r"[\[\]【】\r\n]", text[floor:end]))):
        if found[0] in "\r\n":
            break
        if found[0] in "]】":
            depth += 1
        elif not depth:
            return floor + found.start()
        else:
            depth -= 1
            nearest = floor + found.start() if nearest is None else nearest
    return nearest


def resolve_path(view: View, cited: str) -> list[str]:
    """The file that a cited path names, or all that it may name if it leaves out folders."""
    if cited in view:
        return [cited]
    wanted = _composed(posixpath.normpath(cited.replace("\\", "/")))
    alike = files_named(view, wanted.rpartition("/")[2])
    if same := [path for path in alike if _composed(path) == wanted]:
        return same
    return [path for path in alike if _ends_with(view, path, wanted)]


def files_named(view: View, name: str) -> list[str]:
    def by_name() -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in view.paths:
            paths[_composed(path.rpartition("/")[2])].append(path)
        return paths

    return view.remembered("paths by name", by_name).get(_composed(name), [])


def _ends_with(view: View, path: str, wanted: str) -> bool:
    """An agent may cite from a folder above the root, so the place on disk counts too."""
    places = (path, (view.document(path).location or "").replace("\\", "/"))
    return any(f"/{_composed(place)}".endswith(f"/{wanted.lstrip('/')}") for place in places)


def _composed(path: str) -> str:
    return unicodedata.normalize("NFC", path)
