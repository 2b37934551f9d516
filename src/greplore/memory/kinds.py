"""Kinds of memory, and the small boost that weight and age give to relevance."""

import math
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from greplore.errors import InputError
from greplore.text.decode import decode

KINDS_FILE = "_kinds.toml"
CONVERSATION = "conversation"
KIND_NAME = re.compile(r"\w[\w .-]{0,63}")
# No weight can boost by more, and the heaviest built-in kind gets half of it.
_MAX_BOOST = 0.4
_HALF_BOOST_WEIGHT = 1.5


@dataclass(frozen=True, slots=True)
class Kind:
    """How much a kind of memory counts, and how fast that fades.

    Args:
        weight: From 0 to 1,000. Even the highest boosts relevance by at most 1.4 times.
        half_life_days: The age at which half of the weight is left. None means no decay.
    """

    weight: float = 1.0
    half_life_days: float | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.weight, int | float) or not 0 <= self.weight <= 1000:
            raise InputError(f"A kind's weight is {self.weight!r}. Use a number from 0 to 1,000.")
        life = self.half_life_days
        if life is not None and not (isinstance(life, int | float) and life > 0):
            raise InputError(f"A kind's half-life is {life!r}. Use a number of days above 0.")

    def decay(self, age_days: float) -> float:
        """A date in the future counts as now."""
        return math.pow(0.5, max(age_days, 0) / (self.half_life_days or math.inf))

    def boost(self, age_days: float) -> float:
        strength = (self.weight * self.decay(age_days)) ** 2
        return 1 + _MAX_BOOST * strength / (strength + _HALF_BOOST_WEIGHT**2)


BUILT_IN = {
    "manual": Kind(1.5),
    "procedure": Kind(1.5),
    "file_index": Kind(1.0, 180),
    "task_completion": Kind(0.7, 14),
    "session_summary": Kind(0.5, 7),
    CONVERSATION: Kind(1.0),
}


def checked_kinds(kinds: Mapping[str, object]) -> dict[str, Kind]:
    if not isinstance(kinds, Mapping):
        raise InputError('Give the kinds by name, such as {"decision": Kind(2.0)}.')
    checked = {}
    for name, kind in kinds.items():
        if not isinstance(name, str) or not KIND_NAME.fullmatch(name) or name != name.strip():
            raise InputError(f"A kind cannot be named {name!r}. Use a word, such as decision.")
        if isinstance(kind, Mapping) and set(kind) <= {"weight", "half_life_days"}:
            kind = Kind(**kind)
        if not isinstance(kind, Kind):
            raise InputError(f'Describe the kind "{name}" by weight and half_life_days.')
        checked[name] = kind
    return checked


def stored_kinds(folder: Path) -> dict[str, Kind]:
    """Those that everyone who uses the folder shares."""
    try:
        return checked_kinds(tomllib.loads(decode((folder / KINDS_FILE).read_bytes())))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"Cannot use {KINDS_FILE}: {error}") from None
