"""Citations such as [path:12-14], in each form that models write, and the files that they name."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

from greplore.backend import View
from greplore.search.result import cite
from greplore.structure.syntax import syntax_of

_MAX_PATH_CHARS = 1024
_RANGE = r"L?(\d{1,18})(?: ?[-–—] ?L?(\d{1,18}))?"
_LINES = rf"(?:[:：] ?|[#†](?=L))(?P<lines>{_RANGE}(?:, ?{_RANGE}){{0,20}})"
_TAIL = re.compile(rf"{_LINES}`? ?[\]】]")
_ENTRY = re.compile(rf"(?P<path>.+?){_LINES}`?(?: ?$|[;,；] ?(?=.+[:：#]))")
# A verse, a time of day, a slice or a server: [John 3:16], [12:30], [:5], [localhost:8000].
_NOT_A_PATH = re.compile(
    r"(?:[^/]*\s)?[\d:]*|[^./]*\s\d+:\d+|(?:https?|wss?)://[^/]*|localhost|\d+(?:\.\d+){3}"
    r"|[\w.-]+\.(?:com|net|io|internal|local)|[\w-]+\.[\w.-]+\.org"
)
LEAD_IN = r"(?i:see(?: also)?|sources?|from|in|at|cf\.?|ref|file|来源|出处|参?见)"
_LABEL = re.compile(rf"^(?:{LEAD_IN}[:：] ?|(?i:see|cf\.) |F:(?![\\/]))")

_LINK = re.compile(
    r"(?<!!)\[(?P<label>[^\[\]\n]{0,300})\]\(<?(?P<target>[^()<>\n]{1,1024}?)>?(?: \"[^\"\n]*\")?\)"
)
_TARGET = re.compile(rf"(?:file://)?(?P<path>.+?)(?:\?plain=1)?(?:#(?=L)|:)(?P<lines>{_RANGE})")
# Outside brackets, a path may hold spaces only in backticks, and other scripts only after a space.
PATH = r"""(?: `(?P<quoted>[^`\n:\#=()]{1,300}+)
    | (?<![^\s(（\[*,;|]) (?P<word>(?:(?!的?第\ ?\d[^行\n]{0,12}行)[\w./\\@+~-]){1,300}+)
    | (?<![A-Za-z0-9_./\\@+~:-]) (?P<ascii>[A-Za-z0-9_./\\@+~-]{1,300}+) )"""
_SPELT_RANGE = r"\d{1,18}(?:\ ?(?:[-–—]|to)\ ?\d{1,18})?"
_TIGHT_RANGES = r"L?\d{1,18}(?:[-–—]L?\d{1,18})?(?:,\ ?\d{1,18}(?:[-–]\d{1,18})?(?=[,)`])){0,20}"
_LOOSE = re.compile(
    rf"""(?x) {PATH}
    (?: `? (?: [:：] | \#(?=L) ) (?P<lines>{_TIGHT_RANGES})
          (?::\d+)? (?![\d/A-Za-z] | \.\d) `?
      | `? (?: ,?\ (?:at\ |on\ )? | \ (?P<open>\() )
          [Ll]ines?\ (?P<spelt>{_SPELT_RANGE}) (?(open)\))
      | `? \ (?P<marked> L\d{{1,18}} (?:[-–—]L?\d{{1,18}})? ) \b
      | `? \ ? 的? 第\ ? (?P<counted>\d{{1,18}} (?:\ ?[-–—~至到]\ ?\d{{1,18}})? ) \ ?行 )"""
)
_LINES_FIRST = re.compile(rf"(?x) \b[Ll]ines?\ (?P<spelt>{_SPELT_RANGE})\ (?:of|in)\ {PATH}`?")
_DOCUMENT_SUFFIX = re.compile(
    r"(?i)txt|text|pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|epub|html?|eml|mbox|msg|ipynb|tex|[ct]sv|env"
)
_BARE_NAME = re.compile(r"(?:Make|Docker|Just|Rake|Gem)file|README|LICENSE|CHANGELOG")
_RUN_IN = re.compile(r"(?a)([^\0-\u2e7f]+)([A-Za-z][\w./-]*)")
_PARENTHESES = re.compile(r"[(（][^()（）\n]{1,1024}[)）]")
_BETWEEN = re.compile(rf"(?:[\s,;:：，；、*]|and|{LEAD_IN})*")


@dataclass(frozen=True, slots=True)
class Citation:
    """A range of lines in one file. `start` and `end` are its place in the answer."""

    path: str
    start_line: int
    end_line: int
    start: int
    end: int
    # Where its line numbers are written, so that they can be corrected.
    lines_at: tuple[int, int] = field(default=(0, 0), compare=False)
    # Whether it stands in the run of a sentence, with no brackets or parentheses of its own.
    is_bare: bool = field(default=False, compare=False)
    # The words before a path that has no marks around it. They may be a part of its name.
    lead: str = field(default="", compare=False)

    def __str__(self) -> str:
        return cite(self.path, self.start_line, self.end_line)


def citations_in(text: str) -> list[Citation]:
    """In order. Those in one pair of brackets, as in [a.txt:3, 9; b.txt:4], share their place."""
    found = list(_linked(text))
    found += _bracketed(_without(text, found))
    found += _loose(_without(text, found))
    return sorted(found, key=lambda citation: (citation.start, citation.lines_at))


def is_file_name(path: str) -> bool:
    """Whether a word is written as a file's path is, and not as a host or an image is."""
    folder, _, name = path.replace("\\", "/").rpartition("/")
    stem, dot, suffix = name.rpartition(".")
    if not dot or path.startswith("//"):
        return bool(_BARE_NAME.fullmatch(name))
    is_known = syntax_of(name) != "text" or bool(_DOCUMENT_SUFFIX.fullmatch(suffix))
    return is_known or bool(folder and stem and suffix.isalpha())


def _without(text: str, citations: list[Citation]) -> str:
    pieces, at = [], 0
    for start, end in sorted({(citation.start, citation.end) for citation in citations}):
        pieces += [text[at:start], " " * (end - max(at, start))]
        at = end
    return "".join([*pieces, text[at:]])


def _ranges(path: str, lines: str, offset: int, start: int, end: int) -> Iterator[Citation]:
    """One citation for each range in `lines`, which is at `offset` in the answer."""
    for found in re.finditer(_RANGE.replace("[-–—]", "(?:[-–—~至到]|to)"), lines):
        low, high = sorted((int(found[1]), int(found[2] or found[1])))
        yield Citation(path, low, high, start, end, (offset + found.start(), offset + found.end()))


def _linked(text: str) -> Iterator[Citation]:
    """A link to the web is no citation, though its label may be one."""
    for link in _LINK.finditer(text):
        target = _TARGET.fullmatch(link["target"])
        if target and "//" not in target["path"] and is_file_name(path := unquote(target["path"])):
            offset = link.start("target") + target.start("lines")
            yield from _ranges(path, target["lines"], offset, *link.span())


def _bracketed(text: str) -> Iterator[Citation]:
    floor = 0
    for tail in _TAIL.finditer(text):
        start = _opening_bracket(text, max(floor, tail.start() - _MAX_PATH_CHARS), tail.start())
        floor = tail.end()
        if start is None:
            continue
        is_index = text[start - 1 : start].isalnum() and text[start - 1].isascii()
        link = _LINK.match(text, start)
        end = link.end() if link else tail.end()
        for entry in _ENTRY.finditer(text[start + 1 : tail.end() - 1]):
            path = _LABEL.sub("", entry["path"].strip()).strip("`")
            if not (_NOT_A_PATH.fullmatch(path) or (is_index and "." not in path)):
                offset = start + 1 + entry.start("lines")
                yield from _ranges(path, entry["lines"], offset, start, end)


def _loose(text: str) -> list[Citation]:
    """Those in backticks, in parentheses or in no marks at all."""
    found: list[Citation] = []
    for pattern in (_LOOSE, _LINES_FIRST):
        for match in pattern.finditer(text):
            name = next(group for group in ("quoted", "word", "ascii") if match[group])
            path = match[name].rstrip(".")
            if is_file_name(path) and text[match.start() - 1 : match.start()] != "@":
                groups = match.groupdict()
                group = next(g for g in ("spelt", "lines", "marked", "counted") if groups.get(g))
                lead = text[max(0, match.start() - 80) : match.start()] if name == "word" else ""
                end = match.end() - (len(match[name]) - len(path))
                # Chinese sets no space between the sentence and the path.
                if name == "word" and (run_in := _RUN_IN.fullmatch(path)):
                    lead, path = lead + run_in[1], run_in[2]
                ranges = _ranges(path, match[group], match.start(group), match.start(), end)
                found += (replace(each, is_bare=True, lead=lead) for each in ranges)
        text = _without(text, found)
    return _framed(text, found)


def _framed(blanked: str, citations: list[Citation]) -> list[Citation]:
    """Parentheses that hold nothing but citations are their place, as brackets are."""
    citations = sorted(citations, key=lambda citation: citation.start)
    at = 0
    for frame in _PARENTHESES.finditer(blanked) if citations else ():
        is_own = bool(_BETWEEN.fullmatch(frame[0][1:-1]))
        while at < len(citations) and citations[at].start < frame.end():
            if is_own and citations[at].start > frame.start():
                start, end = frame.span()
                citations[at] = replace(citations[at], start=start, end=end, is_bare=False)
            at += 1
    return citations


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
