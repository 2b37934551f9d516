"""The files that one query may see. Every count, score and suggestion comes from these alone."""

import re
import weakref
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Protocol, TypeVar

from greplore.backend.document import Document
from greplore.backend.scope import (
    CollectionArgument,
    FieldFilter,
    Scope,
    collection_names,
    is_inside,
    is_named,
    keyword,
    path_in_name,
)
from greplore.backend.searcher import Searcher
from greplore.deadline import Deadline
from greplore.disk import CANNOT_READ
from greplore.errors import NotFoundError, did_you_mean
from greplore.sources.store import COMPANION_FOLDER, NOT_READ_YET, Role, Skip, Store
from greplore.text.globs import compile_globs, glob_matcher

T = TypeVar("T")
# Is told how much of how much has been done.
Progress = Callable[[int, int], None]

_MAX_LISTED_COLLECTIONS = 30
_MAX_REMEMBERED = 256


class Backend(Protocol):
    """Holds a corpus's index. Threads may share one."""

    def view(
        self, deadline: Deadline, progress: Progress | None, distrust: Collection[str] = ()
    ) -> "View":
        """Every file as it is now: the same object for as long as nothing changes.

        `distrust` names files that turned out to differ from what was read.
        """

    def notices(self) -> list[str]:
        """Why the last view may be behind the files, though nothing went wrong."""

    def listed_paths(self) -> list[str] | None:
        """The files found so far, without waiting. None if that is not known yet."""


class View(ABC):
    """A corpus at one moment, within a scope. Threads may share one.

    A back end gives the abstract members. Narrowing only builds a `Scope`, and is the same for all.
    """

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._more_skips: tuple[Skip, ...] = ()
        self._derived: dict[Hashable, Any] = {}
        # Weak, since a view keeps its narrower views, and an outdated one should be freed at once.
        self._widest = weakref.ref(self)

    @property
    @abstractmethod
    def paths(self) -> list[str]:
        """The paths of the files in view, sorted."""

    @property
    @abstractmethod
    def stores(self) -> Mapping[str, Store]:
        """Where the files come from, by their paths' prefix. Empty if they cannot be reached."""

    @abstractmethod
    def find_document(self, path: str) -> Document | None:
        """The file at this path, or None if it is not in view."""

    @abstractmethod
    def field_values(self, name: str) -> dict[str, list[str]]:
        """Each value that a field has in view, with the files that have it. See `keywords_of`."""

    @abstractmethod
    def searcher(self, deadline: Deadline) -> Searcher: ...

    @abstractmethod
    def _in_scope(self, scope: Scope) -> "View":
        """The corpus at the same moment, in another scope."""

    @abstractmethod
    def _all_skips(self) -> Sequence[Skip]:
        """In order, what is left out of the corpus. Those out of scope are dropped later."""

    @abstractmethod
    def _backend_warnings(self) -> Sequence[str]:
        """Why files may be missing, apart from skips."""

    @property
    def is_partial(self) -> bool:
        """Whether the index itself lacks files for now, so that finding nothing proves nothing."""
        return False

    def __len__(self) -> int:
        return len(self.paths)

    def __contains__(self, path: str) -> bool:
        return self.find_document(path) is not None

    @cached_property
    def skipped(self) -> list[Skip]:
        skips = list(self._all_skips())
        if self._more_skips:
            skips = sorted([*skips, *self._more_skips], key=lambda skip: skip.path)
        for places in self.scope.within:
            skips = [skip for skip in skips if is_inside(skip.path, places)]
        for matches in map(glob_matcher, self.scope.globs if skips else ()):
            skips = [skip for skip in skips if matches(skip.path)]
        return skips

    @cached_property
    def warnings(self) -> list[str]:
        """Why this view may lack files that belong in it."""
        warnings = list(self._backend_warnings())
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

    def under(self, place: str) -> list[str]:
        """The paths of a file, or of a folder's files. The empty path is the root."""
        if not place or place in self:
            return [place] if place else self.paths
        first = bisect_left(self.paths, place + "/")
        return self.paths[first : bisect_left(self.paths, place + "0", first)]

    def document(self, path: str) -> Document:
        """Raises NotFoundError, which says why the file is not in view."""
        if document := self.find_document(path):
            return document
        for skip in self.skipped:
            if path == skip.path or (skip.path.endswith("/") and path.startswith(skip.path)):
                raise NotFoundError(f'"{path}" is skipped: {skip.reason}.')
        if self.under(path):
            raise NotFoundError(f'"{path}" is a folder. Name a file in it.')
        name = path.rpartition("/")[2]
        alike = [other for other in self.paths if other.rpartition("/")[2][:1] == name[:1]]
        raise NotFoundError(f'No file "{path}".{did_you_mean(name, alike[:2000])}')

    def documents(self) -> Iterable[Document]:
        return map(self.document, self.paths)

    def unrestricted(self) -> "View":
        """Every file at the same moment, whatever this view's scope."""
        widest = self._widest()
        return self._in_scope(Scope()) if widest is None else widest

    def narrowed(self, scope: Scope, skips: Sequence[Skip] = ()) -> "View":
        """The view in a narrower scope. `skips` says why some files are now left out."""

        def narrow() -> View:
            view = self._in_scope(scope)
            view._widest, view._more_skips = self._widest, (*self._more_skips, *skips)
            return view

        return self.remembered((scope, *skips), narrow)

    def with_roles(self, *roles: Role) -> "View":
        kept = frozenset(roles) if self.scope.roles is None else self.scope.roles & set(roles)
        return self.narrowed(self.scope._replace(roles=kept))

    def within(self, paths: Iterable[str]) -> "View":
        """Only these files and folders."""
        return self.narrowed(self.scope._replace(within=(*self.scope.within, frozenset(paths))))

    def without(self, paths: Iterable[str]) -> "View":
        """All but these files."""
        without = self.scope.without.union(paths)
        if len(without) == len(self.scope.without):
            return self
        return self.narrowed(self.scope._replace(without=without))

    def skipping(self, paths: Iterable[str], reason: str) -> "View":
        """All but these files, which are listed as skipped."""
        skips = [Skip(path, reason) for path in sorted(paths) if path in self]
        without = self.scope.without.union(skip.path for skip in skips)
        return self.narrowed(self.scope._replace(without=without), skips) if skips else self

    def matching(self, globs: Sequence[str]) -> "View":
        return self.narrowed(self.scope._replace(globs=(*self.scope.globs, tuple(globs))))

    def with_field(self, name: str, values: Iterable[str], *, negated: bool = False) -> "View":
        """The files whose field has one of these values, or with `negated` none of them."""
        fields = (*self.scope.fields, FieldFilter(name, frozenset(map(keyword, values)), negated))
        return self.narrowed(self.scope._replace(fields=fields))

    def files_with(self, name: str, values: Iterable[str]) -> list[str]:
        """The paths of `with_field`. A back end may find them without a pass over every file."""
        return self.with_field(name, values).paths

    def dated(self, since: float | None, until: float | None) -> "View":
        """The files of a time, given as timestamps. Both ends count."""
        firsts = [each for each in (since, self.scope.since) if each is not None]
        lasts = [each for each in (until, self.scope.until) if each is not None]
        since, until = max(firsts, default=None), min(lasts, default=None)
        return self.narrowed(self.scope._replace(since=since, until=until))

    def folders_named(self, collection: CollectionArgument) -> list[str]:
        """The folders of one collection or of several. Raises NotFoundError for one with none."""
        names = collection_names(collection)
        return list(dict.fromkeys(f for name in names for f in self._folders_named(name))) or [""]

    def _folders_named(self, collection: str) -> list[str]:
        name, known = path_in_name(collection), self.collections
        if "/" in name and name in known:
            return [name]
        if found := [each for each in known if is_named(each, collection)]:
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

    def in_collection(self, collection: CollectionArgument) -> "View":
        if not (names := collection_names(collection)):
            return self
        return self.remembered(
            ("collection", names), lambda: self.within(self.folders_named(names))
        )

    def restricted(self, paths: frozenset[str]) -> "View":
        """Like `within`, but `*` stands for any part of a name, and `**` for any folders."""
        if not (patterns := [path for path in paths if "*" in path]):
            return self.within(paths)

        def narrow() -> View:
            matches = compile_globs(["/" + re.sub(r"[^\w*/]", r"\\\g<0>", p) for p in patterns])
            known = [*self.paths, *(skip.path for skip in self.skipped)]
            found = (path.removesuffix("/") for path in known if matches(path))
            return self.within(paths.union(found))

        return self.remembered(("restricted", paths), narrow)

    def remembered(self, key: Hashable, derive: Callable[[], T]) -> T:
        """For what takes a pass over every file, and depends on the files but not on a query."""
        value: T | None = self._derived.get(key)
        if value is None:
            if len(self._derived) >= _MAX_REMEMBERED:
                self._derived.clear()
            value = self._derived[key] = derive()
        return value


def _cause(reason: str) -> str:
    # The reason for a part of a file begins with that part's name, which differs from file to file.
    if re.match(r"(?:(?:messages?|pages?|sheet|attachment) [^:]*|[^:;]*\S\.\w{1,5}): ", reason):
        return "parts not read"
    return reason.partition(":")[0].partition(". ")[0]


def summarise_skips(skipped: Sequence[Skip]) -> str:
    """The skipped files counted by reason, such as `2 hidden, 1 (a scan with no text)`."""
    reasons = Counter(_cause(skip.reason) for skip in skipped)
    return ", ".join(
        f"{count} ({reason})" if " " in reason else f"{count} {reason}"
        for reason, count in reasons.most_common()
    )
