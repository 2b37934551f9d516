"""The searchable terms of a file's name and title."""

import re

from greplore.structure.front_matter import Fields, front_matter_end, stated_title
from greplore.text.chars import CJK, WORD
from greplore.text.fold import fold_letters
from greplore.text.lines import with_lf
from greplore.text.words import runs

_MAX_TITLE_CHARS = 250
HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[A-Z])(?=[A-Z][a-z])")


def title_of(text: str, fields: Fields) -> str:
    """What a file calls itself: its title, and then the aliases in its front matter."""
    aliases = fields.get("aliases") or fields.get("alias") or []
    listed = aliases if isinstance(aliases, str) else " ".join(aliases)
    return f"{stated_title(fields) or _first_line(text)} {listed[:_MAX_TITLE_CHARS]}".strip()


def _first_line(text: str) -> str:
    """The first line of the body, if it stands alone."""
    start = front_matter_end(text)
    opening = with_lf(text[start : start + 2 * _MAX_TITLE_CHARS]).lstrip()
    line, gap, _ = opening.partition("\n\n")
    return line if gap and "\n" not in line and len(line) <= _MAX_TITLE_CHARS else ""


def name_terms(path: str, title: str = "") -> list[str]:
    """The words, and the pairs of CJK characters, of a title and a path without extension."""
    stem = re.sub(r"\.[A-Za-z0-9]{1,8}$", "", path)
    folded = fold_letters(f"{stem} {HUMP.sub(' ', stem)} {title}")
    if folded.isascii():
        return sorted(set(re.findall("[a-z0-9]+", folded)))
    terms = set()
    for kind, run in runs(folded):
        if kind == WORD:
            terms.add(run)
        elif kind == CJK:
            terms.update(run[at : at + 2] for at in range(max(len(run) - 1, 1)))
    return sorted(terms)
