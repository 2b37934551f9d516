"""Regexes that are compiled on first use. Compiling them all would slow each command's start."""

import re
from typing import Any, cast


class _LazyRegex:
    def __init__(self, pattern: str, flags: int) -> None:
        self._arguments = pattern, flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(*self._arguments), name)
        setattr(self, name, value)  # later uses find it without this call
        return value


def lazy_regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Call its methods. The functions of `re` do not take it."""
    return cast(re.Pattern[str], _LazyRegex(pattern, flags))
