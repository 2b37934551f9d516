"""Find a file's headings quickly: those of its markup, a book's chapters, or code's definitions.

This runs on every file that is indexed, so it uses no parser. What it finds feeds ranking, and
names the sections of files that `outline` does not parse.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from greplore.structure.front_matter import front_matter_end
from greplore.structure.syntax import is_prose, syntax_of

MAX_TITLE_CHARS = 200
ASCIIDOC_FENCE = r"-{4,}+|\.{4,}+|/{4,}+|\+{4,}+|_{4,}+|\|={3,}+|```"

# Each pattern begins with a line break, which lets the regex engine leap from line to line.
_DEFINITION = r"""(?x)\n([ \t]{0,16}+)(?=[a-z])
    ((?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|internal|static|async|abstract
        |final|open|override|sealed|partial|data|local|unsafe)\ ){0,4}+
    (?:def(?:p|module|macro)?|class|fn|fun(?:c|ction)?|interface|struct|enum|trait|impl|module
        |extension|protocol|object|type)
    \ (?:\([^)\n]{1,80}\)\ )?\w++(?:[.:]\w++)?)
    (?=[ \t]*+(?:[(:{<\[\r\n]|extends|implements|for|struct|interface|do\b))"""
_PYTHON_DEFINITION = r"\n([ \t]{0,16}+)((?:async def|def|class) \w++)(?=[(:\[])"
# A type or a function's head, at the margin. A head that ends in a semicolon only declares.
_C_DEFINITION = r"""(?x)\n()(?=[A-Za-z_])(?:((?:class|struct|enum|union)\ \w++)(?=\s++[{:])
    | (?:[\w:<>]++[ *&]++){0,6}+([\w:~]++)\([^;{}]{1,500}+\{)"""
_NUMBER = r"""(?:\d{1,4}|[IVXLC]{1,9}|(?i:(?:the\ )?(?:one|two|three|four|five|six|seven|eight|nine
    |ten|eleven|twelve|\w{3,5}teen|twenty|thirty|forty|fifty|first|second|third|fifth|ninth
    |twelfth|last|\w+tieth)(?:t?h)?))\b"""
_PROSE = rf"""(?x)\n[ \t]{{0,60}}+(?=[#`~=\-A-VÉГЧ])(?:
    (?P<hashes>\#{{1,6}})[ \t]+(?P<title>[^\r\n]{{1,400}})
  | (?P<fence>`{{3,}}+(?![^\r\n]*`)|~{{3,}}+)
  | (?P<underline>={{3,}}+|-{{3,}}+)[ \t]*(?=[\r\n]|\Z)
  | (?P<chapter>(?:
        (?:(?P<volume>(?i:book|volume|part|act|partie|livre|teil|libro|часть))
          |(?i:chapter|chap\.|canto|stave|letter|scene|section|lecture|chapitre|kapitel
              |cap[ií]tulo|capitolo|глава))\ {{1,3}}{_NUMBER}
        | THE\ [A-Z]{{4,8}}\ (?P<book>BOOK)\b
        | (?i:preface|prologue|epilogue|introduction|conclusion|appendix)\.?(?=[ \t]*[\r\n])
      )(?P<rest>[^\r\n]{{0,140}}+))(?![^\r\n]))"""
_PART_WORDS = frozenset(
    """act book canto chapter contents introduction letter part preface prologue section volume
    chapitre kapitel capítulo capitolo глава часть""".split()  # noqa: SIM905
)
_DIGITS = "[0-9０-９一二三四五六七八九十百千零〇廿卅]{1,8}"
_TAGGED = r"\n<(目录|目錄|篇名)>([^\r\n]{1,200})"
_CHINESE = rf"""(?x)\n[ \t\u3000]{{0,20}}+(
    (?:第{_DIGITS}(?:([卷部编編])|[章回篇节節讲講课課])|(卷)[之第]?(?:{_DIGITS}|[上中下]))
        [^\r\n。，；﹐]{{0,40}}+
  | [一-鿿]{{1,16}}第{_DIGITS}(?:[（(][^\r\n）)]{{1,20}}[）)])?
  )[ \t\u3000]*(?=[\r\n]|\Z)"""
_CAPITALS = r"\n\r?\n[ \t]{0,60}+([A-Z][A-Z0-9 .,:;'’&!?-]{0,70}+)(?=\r?\n\r?\n)"
_VALEDICTION = (
    r"(?i)\W*(?:(?:ever |always |i (?:am|remain) )?(?:yours?|thine)\b|sincerely|signed\b)"
)
_ADORNMENT = r"""\n([=\-~^"'`#*+_:.<>!$%&,/;?@\\|])\1++[ \t]*+(?=[\r\n]|\Z)"""
_ASCIIDOC = (
    rf"\n(?:(={{1,6}}|#{{1,6}})[ \t]++([^\r\n]{{1,400}})|({ASCIIDOC_FENCE})[ \t]*+(?![^\r\n]))"
)


class Heading(NamedTuple):
    """The line that opens a section. Level 1 is the outermost."""

    offset: int  # where its line starts
    level: int
    title: str


def find_headings(text: str, path: str) -> list[Heading]:
    """The headings of a file, or of a piece of one that starts at a line, in order."""
    syntax = syntax_of(path)
    # With a line break in front, a match's start is the offset of its line in the original.
    text = "\n" + (text if "\n" in text else text.replace("\r", "\n"))
    if not is_prose(syntax) or (syntax == "text" and text.startswith("\n#!/")):
        return [] if syntax in ("csv", "data") else list(_definitions(text, syntax))
    if syntax == "rst":
        return list(_rst(text))
    if syntax == "asciidoc":
        return list(_asciidoc(text))
    headings = list(_tagged(text)) if not text.isascii() else []
    if not headings:
        headings = list(_prose(text))
        if not text.isascii() and ("第" in text or "卷" in text):
            found = re.finditer(_CHINESE, text)
            headings += [_heading(m.start(), 1 if m[2] or m[3] else 2, m[1]) for m in found]
    if len(headings) < 2 and syntax == "text":
        # Capitals also set signatures and shouts, so they count only where nothing better does.
        taken = {heading.offset for heading in headings}
        headings += [heading for heading in _capitals(text) if heading.offset not in taken]
    return sorted(headings)


def _heading(offset: int, level: int, title: str) -> Heading:
    return Heading(offset, level, " ".join(title.split())[:MAX_TITLE_CHARS])


def _definitions(text: str, syntax: str) -> Iterator[Heading]:
    patterns = {"python": _PYTHON_DEFINITION, "c": _C_DEFINITION, "cpp": _C_DEFINITION}
    for match in re.finditer(patterns.get(syntax, _DEFINITION), text):
        yield _heading(match.start(), 2 if match[1] else 1, match[2] or f"{match[3]}()")


def _rst(text: str) -> Iterator[Heading]:
    """A title is underlined, and maybe overlined. Each new style is a level further down."""
    styles: list[tuple[str, bool]] = []
    done = front_matter_end(text[1:65536])
    for match in re.compile(_ADORNMENT).finditer(text, done):
        start = text.rfind("\n", 0, match.start())
        title, rule = text[start + 1 : match.start()].rstrip(), match[0].strip()
        if start < done or not any(map(str.isalnum, title)) or len(rule) < min(len(title), 4):
            continue
        above = text.rfind("\n", 0, max(start, 0))
        before = text[above + 1 : start].rstrip()
        is_overlined = before == rule and above >= done
        # Straight under the last title is allowed, and straight under other text is not.
        follows_text = before and start > done + 1 and not before.startswith((".. ", " "))
        if not is_overlined and (follows_text or title[0] in " \t"):
            continue
        if (style := (match[1], is_overlined)) not in styles:
            styles.append(style)
        done = match.end()
        level = min(styles.index(style) + 1, 9)
        yield _heading(above if is_overlined else start, level, title)


def _asciidoc(text: str) -> Iterator[Heading]:
    fence = None
    for match in re.compile(_ASCIIDOC).finditer(text, front_matter_end(text[1:65536])):
        if match[3]:
            fence = None if match[3] == fence else fence or match[3]
        elif not fence and (match[1][0] == "=" or _follows_gap(text, match.start())):
            yield _heading(match.start(), len(match[1]), match[2].rstrip("= "))


def _capitals(text: str) -> Iterator[Heading]:
    """Lines of capitals that stand alone, without signatures, addresses and speakers' names."""
    text = "\n" + text
    for match in re.finditer(_CAPITALS, text):
        title, offset = match[1].rstrip(), match.start() + match[0].index("\n", 1) - 1
        before = text[max(match.start() - 200, 0) : match.start(1)]
        after = text[match.end() : match.end() + 200]
        last_line, next_line = before.rstrip().rpartition("\n")[2], after.lstrip()
        gap_above = before.count("\n", len(before.rstrip()))
        gap_below = after.count("\n", 0, len(after) - len(next_line))
        is_set_apart = gap_above > 2 or not last_line
        is_numbered = re.match(r"(?:\d+|[IVXLC]+)(?:$|\.?\s+\w\w|\.$)", title)
        ends_a_letter = (
            last_line.endswith((",", "-", "—", ";"))
            or (len(last_line) < 50 and re.match(_VALEDICTION, last_line))
            or next_line.startswith(("P.S", "P. S", "PS"))
            or not next_line
            or (title.endswith(".") and gap_below > gap_above)
        )
        runs_on = title.endswith((",", "-", ";")) or (title[-1] == ":" and not is_set_apart)
        if not runs_on and (is_set_apart or is_numbered or not ends_a_letter):
            yield _heading(offset, 2, title)


def _tagged(text: str) -> Iterator[Heading]:
    """Digitised Chinese classics tag each chapter, and repeat its volume above it."""
    volume = None
    for match in re.finditer(_TAGGED, text):
        if match[1] == "篇名":
            yield _heading(match.start(), 2, match[2])
        elif match[2] != volume:
            volume = match[2]
            yield _heading(match.start(), 1, volume)


def _prose(text: str) -> Iterator[Heading]:
    fence = ""
    body = front_matter_end(text[1:65536])
    chapter_end = -3
    for match in re.compile(_PROSE).finditer(text, body):
        start = match.start()
        if match["fence"]:
            if not fence:
                # A rule of tildes in a plain book is never closed.
                is_closed = text.find(match["fence"], match.end(), start + 65536) >= 0
                fence = match["fence"] if is_closed else ""
            elif (
                match["fence"].startswith(fence)
                and not text[match.end() : match.end() + 1].isalpha()
            ):
                fence = ""
        elif fence:
            continue
        elif match["hashes"]:
            # An indented one is a comment in a block of code.
            if text[start + 1 : match.start("hashes")] in ("", " ", "  ", "   "):
                yield _heading(start, len(match["hashes"]), match["title"].rstrip("# \t") or "#")
        elif match["underline"]:
            above = text.rfind("\n", 0, start)
            title = text[above + 1 : start].strip()
            alone = above <= body or _follows_gap(text, above)
            is_new = above >= body and start - chapter_end > 1 and not title.startswith("#")
            if alone and is_new and 0 < len(title) <= 100 and any(map(str.isalnum, title)):
                yield _heading(above, 1 if match["underline"][0] == "=" else 2, title)
        else:
            # In a table of contents, one entry follows another with nothing between.
            listed = start - chapter_end <= 1
            chapter_end = match.end()
            rest = match["rest"].strip()
            is_title = not rest.strip(".") or (
                (match["chapter"][:4].isupper() or _follows_gap(text, start))
                and not rest[0].islower()
                and rest[0] != ","
            )
            if is_title and not listed:
                level = 1 if match["volume"] or match["book"] else 2
                yield _heading(start, level, match["chapter"])


def _follows_gap(text: str, line_break: int) -> bool:
    """Whether the line that ends here is blank, or only a rule."""
    return not text[text.rfind("\n", 0, line_break) + 1 : line_break].strip("=- \t\r")


def is_chapter(title: str) -> bool:
    """Whether a heading names a part of a book, and so cannot be the book's own title."""
    first = title.partition(" ")[0].rstrip(".").lower()
    return (
        first in _PART_WORDS or first.startswith(("第", "卷")) or not first.strip("ivxlc0123456789")
    )
