"""Which sources have companions, and which of those may be written.

Companions that the corpus ignores count too: many people keep `_compiled` in .gitignore, and
what cannot be seen would be overwritten.
"""

import posixpath
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from greplore.companions.names import KINDS, Kind, Siblings, companion_path, stem_of
from greplore.companions.quotations import SourceText
from greplore.companions.stamp import read_stamp, why_protected
from greplore.structure.front_matter import front_matter

State = Literal["compiled", "stale", "missing"]


@dataclass(frozen=True, slots=True)
class Slot:
    """The place of one companion, relative to the root, and what stands there."""

    kind: Kind
    path: str
    state: State
    protected: str | None = None  # why only --force may overwrite it
    languages: tuple[str, ...] = ()
    moves_to: str | None = None  # its name, now that another source shares its stem


@dataclass(frozen=True, slots=True)
class Standing:
    """The state of one source's two companions."""

    slots: tuple[Slot, ...]

    @property
    def state(self) -> State:
        states = {slot.state for slot in self.slots}
        return "stale" if "stale" in states else "missing" if "missing" in states else "compiled"

    @property
    def languages(self) -> tuple[str, ...]:
        return next((slot.languages for slot in self.slots if slot.languages), ())

    def to_write(self, *, force: bool) -> list[Slot]:
        return [s for s in self.slots if force or (s.state != "compiled" and not s.protected)]


def inspect(
    read: Callable[[str], str], source: SourceText, siblings: Siblings, languages: Sequence[str]
) -> Standing:
    """`read` gives a companion's text, or nothing if it is not there."""
    folder, name = posixpath.split(source.path)
    key = siblings.key_for(name)
    keys = key, name, stem_of(name)
    slots = []
    for kind in KINDS:
        texts = {k: read(companion_path(folder, k, kind)) for k in dict.fromkeys(keys)}
        texts = {k: text if text.strip() else "" for k, text in texts.items()}
        owned = [k for k, text in texts.items() if text and siblings.owner_of_text(k, text) == name]
        if not owned:
            # What stands in the way was made for a source that has since gone or been renamed.
            reasons = {k: why_protected(text) if (text := texts[k]) else None for k in (key, name)}
            free = name if reasons[key] else key
            slots.append(Slot(kind, companion_path(folder, free, kind), "missing", reasons[free]))
            continue
        path, text = companion_path(folder, owned[0], kind), texts[owned[0]]
        stamp = read_stamp(front_matter(text))
        if stamp is None:
            slots.append(Slot(kind, path, "compiled", why_protected(text)))
            continue
        is_fresh = source.hashes.match(stamp) and set(languages) <= set(stamp.languages)
        proper = companion_path(folder, name, kind) if key == name and not texts[name] else None
        state: State = "compiled" if is_fresh else "stale"
        slots.append(Slot(kind, path, state, why_protected(text), stamp.languages, proper))
    return Standing(tuple(slots))
