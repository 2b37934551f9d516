"""Which companion belongs to which source."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Literal

from greplore.companions.stamp import read_stamp, storable
from greplore.sources.store import COMPANION_FOLDER
from greplore.structure.front_matter import front_matter, front_matter_end

Kind = Literal["concepts", "faq"]
KINDS: tuple[Kind, ...] = ("concepts", "faq")


def stem_of(name: str) -> str:
    return posixpath.splitext(name)[0]


def companion_path(folder: str, key: str, kind: Kind) -> str:
    """Where a companion lies. `key` is its source's stem, or its whole name."""
    return posixpath.join(folder, COMPANION_FOLDER, f"{key}_{kind}.md")


def split_companion(path: str) -> tuple[str, str, Kind] | None:
    """The folder, key and kind in a companion's path. None for another file kept beside them."""
    parent, name = posixpath.split(path)
    folder, last = posixpath.split(parent)
    for kind in KINDS:
        if last == COMPANION_FOLDER and name.endswith(f"_{kind}.md"):
            return folder, name.removesuffix(f"_{kind}.md"), kind
    return None


class Siblings:
    """The names of the sources in one folder."""

    def __init__(self, names: Iterable[str]) -> None:
        # Without case, because macOS and Windows would give Book and book one companion.
        self._by_key: dict[str, list[str]] = defaultdict(list)
        for name in sorted(names):
            for key in {name.casefold(), stem_of(name).casefold()}:
                self._by_key[key].append(name)

    def key_for(self, name: str) -> str:
        """The stem, or the whole name if another source could claim the stem."""
        return name if len(self._by_key[stem_of(name).casefold()]) > 1 else stem_of(name)

    def claimants(self, key: str) -> list[str]:
        names = self._by_key.get(key.casefold(), [])
        return sorted(names, key=lambda name: (name != key, stem_of(name) != key))

    def owner(self, key: str, stamped_source: str | None, read: Callable[[], str]) -> str | None:
        """The source of a companion, or None if it is gone. `read` gives the companion's text."""
        names = self.claimants(key)
        if stamped_source is not None:
            return next((name for name in names if storable(name) == stamped_source), None)
        if len(names) > 1 and names[0] != key:
            # LocalKin's scripts name the source in the title.
            text = read()
            title = text[front_matter_end(text) :].lstrip("#` \t\r\n")
            named = [name for name in names if title.startswith(name)]
            return max(named, key=len, default=names[0])
        return names[0] if names else None

    def owner_of_text(self, key: str, text: str) -> str | None:
        stamp = read_stamp(front_matter(text))
        return self.owner(key, stamp.source if stamp else None, lambda: text)
