"""A folder, or one file, on this machine."""

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from greplore.disk import cache_place, read_regular
from greplore.errors import InputError, NotFoundError
from greplore.sources.rules import Rules
from greplore.sources.store import Listing
from greplore.sources.walk import Walk

if TYPE_CHECKING:
    from greplore.sources.watch import Watcher

# Below this a walk takes about a millisecond, and a user has only 128 event queues to spend.
_WATCH_FROM_FILES = 200


class LocalStore:
    """A `Store`. After its first scan it listens for changes, where the system reports them."""

    def __init__(self, path: str, rules: Rules) -> None:
        self._given = path
        self._absolute = os.path.abspath(os.path.expanduser(path))
        self._rules = rules
        self._walk: Walk | None = None
        self._watcher: Watcher | None = None
        self._listing = Listing({})
        self._identity = self._resolve()

    @property
    def key(self) -> str:
        rules = self._rules
        return f"{self.root}\0{self._file}\0{rules.hidden}\0{rules.no_ignore}\0{rules.include}"

    def locate(self, path: str) -> str:
        return self._prefix + (self._file or path)

    def read(self, path: str) -> bytes:
        return read_regular(self.locate(path))

    def scan(self, *, thorough: bool = False) -> Listing:
        identity = self._resolve()
        # Taken out while in use: events that an interrupted scan drained are gone.
        watcher, self._watcher = self._watcher, None
        walk = self._walk
        changed = watcher.drain() if watcher and identity == self._identity else None
        if thorough or changed is None or not walk or walk.hard_links_changed():
            watcher, listing = self._walk_all()
        elif not changed:
            listing = self._listing
        elif walk.patch(changed):
            listing = walk.listing()
            if any(listing.entries.get(p) != self._listing.entries.get(p) for p in changed):
                self._listing = listing  # which spares comparing every other file
        else:
            watcher, listing = self._walk_all()
        if listing is not self._listing and listing != self._listing:
            self._listing = listing
        self._identity, self._watcher = identity, watcher
        return self._listing

    def _resolve(self) -> tuple[str, int, int]:
        """Done for every scan, since a deployment may point a link at a new folder."""
        real = os.path.realpath(self._absolute)
        try:
            status = os.stat(real)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise NotFoundError(
                f'Cannot open "{self._given}": {cause}. Name a folder or a file that exists.'
            ) from None
        self.root, self._file = (real, "") if os.path.isdir(real) else os.path.split(real)
        self._prefix = os.path.join(self.root, "")
        return real, status.st_dev, status.st_ino

    def _walk_all(self) -> tuple["Watcher | None", Listing]:
        walk = Walk(self.root, self._rules, os.path.realpath(cache_place()))
        if self._file:
            walk.add_file(self._file, Rules(hidden=True))  # named, so never left out
            listing = walk.listing()
            name = os.path.basename(self._absolute)
            entries = {name: entry for entry in listing.entries.values()}  # noqa: B035
            return None, Listing(entries, listing.skipped)

        watcher = None
        # Only from the second scan on, so that a one-shot command pays nothing for it.
        if len(self._listing.entries) >= _WATCH_FROM_FILES:
            from greplore.sources.watch import Watcher

            with suppress(OSError):
                watcher = Watcher(self.root)

        def watch(folder: str) -> None:
            nonlocal watcher
            try:
                if watcher:
                    watcher.watch(folder)
            except OSError:
                watcher = None

        try:
            walk.run(watch)
        except OSError as error:
            raise InputError(
                f'Cannot list "{self._given}": {error.strerror}. Check its permissions.'
            ) from None
        self._walk = walk
        return watcher, walk.listing()
