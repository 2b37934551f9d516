"""The files that one query may see. Every count, score and suggestion comes from these alone."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from greplore.disk import CANNOT_READ
from greplore.errors import InputError, NotFoundError, did_you_mean
from greplore.index.catalog import Catalog
from greplore.index.document import Document
from greplore.index.segment import Segment
from greplore.sources.store import COMPANION_FOLDER, NOT_READ_YET, Role, Skip
from greplore.text.chars import Array

T = TypeVar("T")

_MAX_LISTED_COLLECTIONS = 30
_MAX_REMEMBERED = 256


class Part(NamedTuple):
    """The part of a view that one segment holds."""

    segment: Segment
    first_file: int
    first_block: int
    visible_blocks: Array | None  # None if all are

    def visible(self, blocks: Array) -> Array:
        if self.visible_blocks is None:
            return blocks
        return blocks.compress(self.visible_blocks.take(blocks))


@dataclass(frozen=True, eq=False)
class View:
    catalog: Catalog
    mask: Array  # for each of the catalog's files, whether it is in view
    skipped: Sequence[Skip]

    def __len__(self) -> int:
        return len(self.numbers)

    def __contains__(self, path: str) -> bool:
        number = self.catalog.number_of(path)
        return number is not None and bool(self.mask[number])

    @cached_property
    def numbers(self) -> Array:
        """The files' numbers in the catalog, in the order of their paths."""
        return self.catalog.by_path.compress(self.mask[self.catalog.by_path])

    @cached_property
    def paths(self) -> list[str]:
        return [self.catalog.paths[number] for number in self.numbers.tolist()]

    @cached_property
    def warnings(self) -> list[str]:
        """Why this view may lack files that belong in it."""
        warnings = list(self.catalog.warnings)
        for cause, step in (
            (CANNOT_READ, "Mend that, and search again."),
            (NOT_READ_YET, "Search again, or run `greplore cache warm`."),
        ):
            if skips := [skip for skip in self.skipped if skip.reason.startswith(cause)]:
                more = f" and {len(skips) - 1} more" if len(skips) > 1 else ""
                warnings.append(f'"{skips[0].path}"{more}: {skips[0].reason}. {step}')
        return warnings

    @cached_property
    def collections(self) -> list[str]:
        folders = {path.rpartition("/")[0] for path in self.paths}
        found: set[str] = set()
        for folder in folders:
            names = folder.split("/") if folder else []
            names = names[: names.index(COMPANION_FOLDER)] if COMPANION_FOLDER in names else names
            found.update("/".join(names[: depth + 1]) for depth in range(len(names)))
        return sorted(found)

    @cached_property
    def parts(self) -> list[Part]:
        parts = []
        for segment, first_file, first_block, _ in self.catalog.placed:
            mask = self.mask[first_file : first_file + len(segment.paths)]
            if mask.any():
                blocks = None if mask.all() else mask.repeat(np.diff(segment.first_blocks))
                parts.append(Part(segment, first_file, first_block, blocks))
        return parts

    def document(self, path: str) -> Document:
        number = self.catalog.number_of(path)
        if number is not None and self.mask[number]:
            return self.catalog.document(number)
        for skip in self.skipped:
            if path == skip.path or (skip.path.endswith("/") and path.startswith(skip.path)):
                raise NotFoundError(f'"{path}" is skipped: {skip.reason}.')
        if self.mask[self.catalog.under(path)].any():
            raise NotFoundError(f'"{path}" is a folder. Name a file in it.')
        name = path.rpartition("/")[2]
        alike = [other for other in self.paths if other.rpartition("/")[2][:1] == name[:1]]
        raise NotFoundError(f'No file "{path}".{did_you_mean(name, alike[:2000])}')

    def documents(self) -> Iterable[Document]:
        return map(self.catalog.document, self.numbers.tolist())

    def with_roles(self, *roles: Role) -> "View":
        def narrow() -> View:
            allowed = np.logical_or.reduce([self.catalog.roles[role] for role in roles])
            return View(self.catalog, self.mask & allowed, self.skipped)

        return self.remembered(roles, narrow)

    def within(self, paths: Iterable[str]) -> "View":
        """Only these files and folders."""
        places = frozenset(paths)

        def is_inside(path: str) -> bool:
            names = path.rstrip("/").split("/")
            return any("/".join(names[:depth]) in places for depth in range(len(names) + 1))

        def narrow() -> View:
            mask = self.catalog.mask([])
            for path in places:
                mask[self.catalog.under(path)] = True
            skipped = [skip for skip in self.skipped if is_inside(skip.path)]
            return View(self.catalog, self.mask & mask, skipped)

        return self.remembered(places, narrow)

    def without(self, paths: Iterable[str]) -> "View":
        """All but these files."""
        numbers = [n for n in map(self.catalog.number_of, paths) if n is not None]
        if not numbers:
            return self
        return View(self.catalog, self.mask & ~self.catalog.mask(numbers), self.skipped)

    def skipping(self, paths: Iterable[str], cause: str) -> "View":
        """Leave out files that cannot be read after all, and say so."""
        paths = sorted(path for path in paths if path in self)
        skips = [Skip(path, f"{CANNOT_READ}: {cause}") for path in paths]
        return View(self.catalog, self.without(paths).mask, [*self.skipped, *skips])

    def where(self, keep: Callable[[Document], bool]) -> "View":
        kept = [n for n in self.numbers.tolist() if keep(self.catalog.document(n))]
        return View(self.catalog, self.catalog.mask(kept), self.skipped)

    def where_path(self, keep: Callable[[str], bool]) -> "View":
        kept = [n for n, path in zip(self.numbers.tolist(), self.paths, strict=True) if keep(path)]
        skipped = [skip for skip in self.skipped if keep(skip.path)]
        return View(self.catalog, self.catalog.mask(kept), skipped)

    def folders_named(self, collection: str) -> list[str]:
        """A collection's folders: a bare name means every folder of that name."""
        name = collection.replace("\\", "/").removeprefix("./").strip("/")
        known = self.collections
        if "/" in name and name in known:
            return [name]
        if found := [each for each in known if f"/{each}".endswith(f"/{name}")]:
            return found
        # A folder all of whose files are skipped is real too, and its skips say why it is empty.
        if any(s.path.startswith(f"{name}/") and s.path != f"{name}/" for s in self.skipped):
            return [name]
        listed = sorted(known, key=lambda each: each.count("/"))[:_MAX_LISTED_COLLECTIONS]
        more = ", …" if len(known) > len(listed) else ""
        choices = f"The collections are: {', '.join(sorted(listed))}{more}."
        raise NotFoundError(
            f'No collection "{collection}".{did_you_mean(name, known)} '
            + (choices if known else "This corpus has no folders, so leave the collection out.")
        )

    def in_collection(self, collection: str | None) -> "View":
        if not isinstance(collection, str | None):
            raise InputError(
                "A collection is one folder's name. For several, use restrict or glob."
            )
        if not collection or collection == ".":
            return self
        key = ("collection", collection)
        return self.remembered(key, lambda: self.within(self.folders_named(collection)))

    def remembered(self, key: Hashable, derive: Callable[[], T]) -> T:
        """For what takes a pass over every file, and depends on the files but not on a query."""
        value: T | None = self._derived.get(key)
        if value is None:
            if len(self._derived) >= _MAX_REMEMBERED:
                self._derived.clear()
            value = self._derived[key] = derive()
        return value

    @cached_property
    def _derived(self) -> dict[Hashable, Any]:
        return {}


def summarise_skips(skipped: Sequence[Skip]) -> str:
    """Such as `2 hidden, 1 (a scan with no text)`."""
    reasons = Counter(skip.reason.partition(":")[0].partition(". ")[0] for skip in skipped)
    return ", ".join(
        f"{count} ({reason})" if " " in reason else f"{count} {reason}"
        for reason, count in reasons.most_common()
    )
