"""What a character reference such as `&eacute;` may stand for, once folding has lost its case."""

from collections import defaultdict
from functools import cache, lru_cache

from greplore.text.fold import fold_letters


@lru_cache(maxsize=1024)
def may_read_as(reference: str, letter: str) -> bool:
    """Whether folded text may go on with `letter` here. `reference` lacks its semicolon."""
    import html

    # A name that is not known may still begin with one that is, as `&ampere;` does.
    readings = [html.unescape(f"{reference};"), *_by_lower_name().get(f"{reference[1:]};", ())]
    return any(fold_letters(each).strip(" -*_`")[:1] in ("", letter) for each in readings)


@cache
def _by_lower_name() -> dict[str, list[str]]:
    from html.entities import html5

    found = defaultdict(list)
    for name, text in html5.items():
        found[name.lower()].append(text)
    return found
