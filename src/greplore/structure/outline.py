"""Parse a whole file into its outline. Only the files that a query reaches are parsed."""

import re
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable

from greplore.structure.sections import Outline
from greplore.structure.syntax import LANGUAGES, syntax_of

# Longer code would hold up a query for half a second, and is rarely written by hand.
MAX_CODE_CHARS = 1_000_000
# A longer document is a book, and the headings found while indexing serve it well.
MAX_DOCUMENT_CHARS = 400_000
# The cache holds the outlines of about this much text.
_CACHED_CHARS = 50_000_000
_LEAST_COST = 5_000

_cache: OrderedDict[Hashable, tuple[Outline | None, int]] = OrderedDict()
_cached_chars = 0
_lock = threading.Lock()


def has_outline(path: str, length: int) -> bool:
    """Whether a file of this name and this many characters is parsed."""
    syntax = syntax_of(path)
    if syntax in LANGUAGES:
        return length <= MAX_CODE_CHARS
    return syntax in ("markdown", "mdx", "rst", "asciidoc") and length <= MAX_DOCUMENT_CHARS


def parse_outline(text: str, path: str) -> Outline | None:
    """A file's sections and blocks, or None if no parser takes it."""
    if not has_outline(path, len(text)):
        return None
    # Parsers know no lone CR. Every offset stays as it was.
    text = re.sub(r"\r(?!\n)", "\n", text)
    syntax = syntax_of(path)
    if syntax in LANGUAGES:
        from greplore.structure.code import code_outline

        return code_outline(text, syntax)
    text = text.replace("\r", " ")
    if syntax in ("markdown", "mdx"):
        from greplore.structure.markdown import markdown_outline

        return markdown_outline(text, path)
    from greplore.structure.blocks import asciidoc_outline, rst_outline

    return rst_outline(text, path) if syntax == "rst" else asciidoc_outline(text, path)


def cached_outline(path: str, stamp: Hashable, read: Callable[[], str]) -> Outline | None:
    """`parse_outline` of what `read` returns. `stamp` must change whenever that text does."""
    global _cached_chars
    key = path, stamp
    if known := _cache.get(key):
        return known[0]
    text = read()
    outline = parse_outline(text, path)
    # Nothing waits for the lock, so a child that was forked while it was held cannot hang.
    if _lock.acquire(blocking=False):
        try:
            if key not in _cache:
                _cache[key] = outline, max(len(text), _LEAST_COST)
                _cached_chars += _cache[key][1]
            while _cached_chars > _CACHED_CHARS:
                _cached_chars -= _cache.popitem(last=False)[1][1]
        finally:
            _lock.release()
    return outline
