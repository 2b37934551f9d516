"""Find the sections that a name asks for."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from greplore.structure.sections import Section
from greplore.text.fold import fold_letters

_QUALIFIER = re.compile(r">|::|[.#]")
# These only repeat a name, so they give way to the definition itself.
_SECONDARY = ("declaration", "extension", "variable")


def sections_named(sections: Sequence[Section], name: str) -> list[Section]:
    """The sections that fit a name best, in order. Overloads that stand together count as one.

    The name is a heading, a definition's name or its title, alone or after the names of sections
    around it: `send`, `Session.send`, `Install > Linux`. Failing that, capitals and punctuation
    may differ, and then it may be some words of a heading.
    """
    name = " ".join(name.split())
    *owners, last = (part.strip() for part in _QUALIFIER.split(name.removesuffix("()")))
    words, last_words = _words(name), _words(last)
    owner_words = [*map(_words, owners)]

    def is_inside(section: Section) -> bool:
        remaining = map(_words, section.owners)
        return all(owner in remaining for owner in owner_words)

    tests: list[Callable[[Section], bool]] = [
        lambda each: name in (each.name, each.label, each.title),
        lambda each: last in (each.name, each.label) and is_inside(each),
    ]
    if words.strip():
        tests += [
            lambda each: words in (_words(each.name), _words(each.label)),
            lambda each: last_words == _words(each.name) and is_inside(each),
            lambda each: each.kind in ("heading", "test") and words in _words(each.name),
        ]
    for test in tests:
        if found := [each for each in sections if test(each)]:
            return _merged(
                [each for each in found if each.kind not in _SECONDARY] or found, sections
            )
    return []


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"[^\W_]+", fold_letters(text)), ""])


def _merged(found: list[Section], sections: Sequence[Section]) -> list[Section]:
    # A class's constructor has its name, and is part of it.
    merged = found[:1]
    places = {section: at for at, section in enumerate(sections)}
    for before, section in pairwise(found):
        between = sections[places[before] + 1 : places[section]]
        is_overload = section.title == before.title and all(s.start < before.end for s in between)
        if section.kind != "heading" and (is_overload or section.end <= merged[-1].end):
            merged[-1] = merged[-1]._replace(end=max(section.end, merged[-1].end))
        else:
            merged.append(section)
    return merged
