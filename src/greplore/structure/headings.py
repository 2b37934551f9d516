"""Find a file's headings: Markdown's, a book's chapters, or the definitions in source code."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from greplore.structure.front_matter import front_matter_end

MAX_TITLE_CHARS = 200
_CODE_SUFFIXES = frozenset(
    """bash c cc cfg cjs cmake conf cpp cs css dart dockerfile env ex exs go gradle h hpp ini java
    jl js jsx kt lua makefile mjs mk nix php pl properties ps1 py pyi r rb rs scala sh sql svelte
    swift tf toml ts tsx vue yaml yml zig zsh csv tsv json jsonl log""".split()  # noqa: SIM905
)
# Each pattern begins with a line break, which lets the regex engine leap from line to line.
_DEFINITION = r"""(?x)\n([ \t]{0,16}+)
    ((?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|static|async|abstract)\ ){0,4}+
    (?:def|class|function|fn|func|interface|struct|enum|trait|impl|module)
    \ (?:\([^)\n]{1,80}\)\ )?\w+)(?=[ \t]*(?:[(:{<\[\r\n]|extends|implements|for))"""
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
_DIGITS = "[0-9０-９一二三四五六七八九十百千零〇廿卅]{1,8}"
_TAGGED = r"\n<(目录|目錄|篇名)>([^\r\n]{1,200})"
_CHINESE = rf"""(?x)\n[ \t\u3000]{{0,20}}+(
    (?:第{_DIGITS}(?:([卷部编編])|[章回篇节節讲講课課])|(卷)[之第]?(?:{_DIGITS}|[上中下]))
        [^\r\n。，；﹐]{{0,40}}+
  | [一-鿿]{{1,16}}第{_DIGITS}(?:[（(][^\r\n）)]{{1,20}}[）)])?
  )[ \t\u3000]*(?=[\r\n]|\Z)"""
_CAPITALS = r"\n\r?\n[ \t]{0,60}+([A-Z][A-Z0-9 .,:;'’&!?-]{0,70}+)(?=\r?\n\r?\n)"


class Heading(NamedTuple):
    offset: int  # where its line starts
    level: int
    title: str


def find_headings(text: str, path: str) -> list[Heading]:
    suffix = path.rpartition("/")[2].rpartition(".")[2].lower()
    # With a line break in front, a match's start is the offset of its line in the original.
    text = "\n" + (text if "\n" in text else text.replace("\r", "\n"))
    if suffix in _CODE_SUFFIXES:
        found = re.finditer(_DEFINITION, text)
        return [_heading(m.start(), 2 if m[1] else 1, m[2]) for m in found]
    headings = list(_tagged(text)) if not text.isascii() else []
    if not headings:
        headings = list(_prose(text))
        if not text.isascii() and ("第" in text or "卷" in text):
            found = re.finditer(_CHINESE, text)
            headings += [_heading(m.start(), 1 if m[2] or m[3] else 2, m[1]) for m in found]
    if len(headings) < 2 and suffix != "md":
        # Capitals also set signatures and shouts, so they count only where nothing better does.
        found = re.finditer(_CAPITALS, "\n" + text)
        capitals = [_heading(m.start() + m[0].index("\n", 1) - 1, 2, m[1]) for m in found]
        headings += [h for h in capitals if all(h.offset != other.offset for other in headings)]
    return sorted(headings)


def _heading(offset: int, level: int, title: str) -> Heading:
    return Heading(offset, level, " ".join(title.split())[:MAX_TITLE_CHARS])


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
            elif match["fence"].startswith(fence):
                fence = ""
        elif fence:
            continue
        elif match["hashes"]:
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
