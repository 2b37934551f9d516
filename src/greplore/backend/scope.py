"""Which files a query may see, as plain data."""

from collections.abc import Sequence
from typing import NamedTuple

from greplore.errors import InputError
from greplore.sources.store import Role
from greplore.structure.front_matter import Fields

# Fields that a back end gives to files itself. No front matter can have such a name.
# The date of a file's front matter, where it cannot be read:
UNREAD_DATE = "\x02unread date"
# the codec that a file was read in, where that is a guess:
GUESSED_ENCODING = "\x02guessed encoding"
# and an empty value, where a file has a `Document.markup`.
HAS_WRITTEN_FORM = "\x02has written form"

# One collection's name, several, or none for the whole corpus.
CollectionArgument = str | Sequence[str] | None


class FieldFilter(NamedTuple):
    """Passes the files whose field has one of these values or, if `negated`, has none of them."""

    name: str
    values: frozenset[str]
    negated: bool = False


class Scope(NamedTuple):
    """A file is in scope if it passes every part. Fields and dates judge each message of a mailbox.

    Each set in `within` holds files and folders, of which a file must be in one. Each list in
    `globs` is read by `glob_matcher`. `since` and `until` are timestamps, to compare with the date
    that a file states, or else with its last change.
    """

    within: tuple[frozenset[str], ...] = ()
    without: frozenset[str] = frozenset()
    roles: frozenset[Role] | None = None
    globs: tuple[tuple[str, ...], ...] = ()
    fields: tuple[FieldFilter, ...] = ()
    since: float | None = None
    until: float | None = None


def is_inside(path: str, places: frozenset[str]) -> bool:
    """Whether a file or folder is one of `places`, or lies in one. The empty path is the root."""
    names = path.rstrip("/").split("/")
    return any("/".join(names[:depth]) in places for depth in range(len(names) + 1))


def keyword(text: str) -> str:
    """The value in the form that an index stores."""
    return text.replace("\0", "\u2400")


def collection_names(collection: CollectionArgument) -> tuple[str, ...]:
    """The names that were given, or none if they mean the whole corpus."""
    names = [collection] if isinstance(collection, str) else collection or []
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise InputError("A collection is a folder's name, or a list of names.")
    given = tuple(dict.fromkeys(name.replace("\\", "/") for name in names if name))
    return () if {".", "./"}.intersection(given) else given


def path_in_name(name: str) -> str:
    return name.removeprefix("./").strip("/")


def is_named(folder: str, name: str) -> bool:
    """`./docs` names only the top folder, and a bare `docs` every folder of that name."""
    path = path_in_name(name)
    return folder == path or (not name.startswith("./") and folder.endswith(f"/{path}"))


def keywords_of(fields: Fields) -> list[tuple[str, str]]:
    """The names and values under which a back end lists a file. Names are in lower case."""
    return [
        (keyword(name.lower()), keyword(each))
        for name, value in fields.items()
        for each in ([value] if isinstance(value, str) else value)
    ]
