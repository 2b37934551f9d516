"""Walk a local folder: which files it holds, and why the others are left out."""

import os
import stat
import sys
import time
from collections import defaultdict
from collections.abc import Callable

from greplore.disk import cannot_read, read_regular
from greplore.sources.rules import (
    IGNORE_FILE_TOO_LARGE,
    IGNORE_FILES,
    MAX_IGNORE_BYTES,
    Rules,
    withheld,
)
from greplore.sources.stamps import add_settled_files, stamp_of
from greplore.sources.store import Entry, Listing, Skip
from greplore.text.globs import compile_globs

# File times come from a clock that ticks every 1 to 16 ms, or 1 to 2 s on some file systems.
# A second write within one tick would leave the stamp as it was.
_FINE_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_100_000_000
_WINDOWS_JUNCTION = 0xA0000003


class Walk:
    """One folder's files, found by `run` and kept up to date by `patch`."""

    def __init__(self, root: str, rules: Rules, cache: str) -> None:
        self._root = os.path.join(root, "")
        self._rules = rules
        self._cache = cache
        self._included = compile_globs(rules.include) if rules.include else None
        # For each folder, its rules and whether it is entered only for `Rules.include`.
        self._folders: dict[str, tuple[Rules, bool]] = {}
        self._entries: dict[str, Entry] = {}
        self._skipped: dict[str, str] = {}
        self._links: list[str] = []
        self._hard_links: dict[str, os.stat_result] = {}
        self._linked_ignore_files: dict[str, str | None] = {}
        self._now = time.time_ns()
        self._newest = 0

    def run(self, before_listing: Callable[[str], None]) -> None:
        pending = [("", self._rules, False)]
        admitted: list[str] = []
        while pending:
            folder, rules, excluded = pending.pop()
            before_listing(folder)
            try:
                with os.scandir(self._root + folder) as scan:
                    children = {child.name: child for child in scan}
            except OSError as error:
                if not folder:
                    raise
                self._fail(folder, error)
                continue
            if not (inner := self._with_ignore_files(rules, folder, children)):
                continue
            rules = inner
            self._folders[folder] = rules, excluded
            files = []
            for name, child in children.items():
                if not child.is_dir(follow_symlinks=False) or _is_junction(child):
                    files.append(name)
                elif child.path == self._cache:
                    self._skipped[f"{folder}{name}/"] = "greplore's own cache"
                else:
                    path = f"{folder}{name}/"
                    reason = None if excluded else rules.reason_to_skip(path)
                    if reason:
                        self._skipped[path] = reason
                    if not reason or self._included:
                        pending.append((path, rules, excluded or bool(reason)))
            admitted += self._admitted(folder, files, rules, excluded)
        settled = self._now - _COARSE_TICK_NS
        for path in add_settled_files(self._root, admitted, settled, self._entries):
            self.add_file(path, Rules(hidden=True))
        self._explain_links()

    def patch(self, changed: set[str]) -> bool:
        """Look again at these files alone. False if that is not enough."""
        self._now = time.time_ns()
        for path in changed:
            folder, slash, name = path.rpartition("/")
            if name in IGNORE_FILES or folder + slash not in self._folders:
                return False
            if path in self._hard_links or path in self._links:
                return False
            was_listed = self._entries.pop(path, None) is not None
            self._skipped.pop(path, None)
            if os.path.isdir(self._root + path):
                return False
            if os.path.lexists(self._root + path):
                self.add_file(path, *self._folders[folder + slash])
            if path in self._hard_links or path in self._links:
                return False
            if self._links and was_listed != (path in self._entries):
                return False
        return True

    def hard_links_changed(self) -> bool:
        """A write through a name outside the folder raises no event inside it."""
        if any(_stamp_behind(link) != stamp for link, stamp in self._linked_ignore_files.items()):
            return True
        try:
            return any(
                stamp_of(os.lstat(self._root + path)) != stamp_of(status)
                for path, status in self._hard_links.items()
            )
        except OSError:
            return True

    def listing(self) -> Listing:
        """Waits out the current tick if a file is that new, so that its stamp can be trusted."""
        wait = self._newest + _FINE_TICK_NS - time.time_ns()
        if 0 < wait <= 2 * _FINE_TICK_NS:
            time.sleep(wait / 1e9)
        skipped = [Skip(path, reason) for path, reason in sorted(self._skipped.items())]
        names = defaultdict(list)
        for path, status in sorted(self._hard_links.items()):
            names[status.st_dev, status.st_ino].append(path)
        same_files = [paths for paths in names.values() if len(paths) > 1]
        return Listing(self._entries.copy(), skipped, same_files=same_files)

    def add_file(self, path: str, rules: Rules, excluded: bool = False) -> None:
        reason = rules.reason_to_skip(path)
        if (reason or excluded) and not (self._included and self._included(path)):
            if reason and not excluded:
                self._skipped[path] = reason
            return
        try:
            status = os.lstat(self._root + path)
        except OSError as error:
            self._fail(path, error)
            return
        if stat.S_ISREG(status.st_mode):
            self._entries[path] = Entry(self._stamp(status), status.st_size, status.st_mtime)
            if status.st_nlink > 1:
                self._hard_links[path] = status
        elif stat.S_ISLNK(status.st_mode) or stat.S_ISDIR(status.st_mode):
            self._links.append(path)
        else:
            self._skipped[path] = "not a regular file (a pipe, socket or device)"

    def _admitted(self, folder: str, names: list[str], rules: Rules, excluded: bool) -> list[str]:
        """The paths of the files that no rule leaves out. The others are dealt with here."""
        paths = [folder + name for name in names]
        if not (excluded or rules.ignores or "/." in "/".join(["", *names])):
            return paths
        admitted = []
        for path in paths:
            if excluded or rules.reason_to_skip(path):
                self.add_file(path, rules, excluded)
            else:
                admitted.append(path)
        return admitted

    def _stamp(self, status: os.stat_result) -> str:
        changed = status.st_mtime_ns if sys.platform == "win32" else status.st_ctime_ns
        age = self._now - changed
        if abs(age) < _COARSE_TICK_NS:
            if changed % 10_000_000 == 0:
                return f"{stamp_of(status)}:unsettled at {self._now}"
            self._newest = max(self._newest, changed)
        return stamp_of(status)

    def _fail(self, path: str, error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            self._skipped[path] = cannot_read(error)

    def _with_ignore_files(
        self, rules: Rules, folder: str, children: dict[str, os.DirEntry[str]]
    ) -> Rules | None:
        """None if one cannot be read. The folder is then skipped, since it may hold secrets."""
        for name in () if rules.no_ignore else IGNORE_FILES:
            if not (child := children.get(name)) or child.is_dir(follow_symlinks=False):
                continue
            place = child.path
            if child.is_symlink():
                self._linked_ignore_files[place] = _stamp_behind(place)
                place = os.path.realpath(place)
            try:
                content = read_regular(place, MAX_IGNORE_BYTES + 1)
                cause = IGNORE_FILE_TOO_LARGE if len(content) > MAX_IGNORE_BYTES else None
            except OSError as error:
                cause = error.strerror or str(error)
            if cause:
                self._skipped[folder] = withheld(folder, name, cause)
                return None
            rules = rules.with_ignore_file(folder, name, content)
        return rules

    def _explain_links(self) -> None:
        """What a link inside the root leads to is read under its real name, or left out there."""
        for path in self._links:
            target = os.path.realpath(self._root + path)
            slash = "/" if os.path.isdir(target) else ""
            inside = (target + slash).removeprefix(self._root).replace(os.sep, "/")
            if not os.path.join(target, "").startswith(self._root):
                reason = "a link that leads outside the root"
            elif not os.path.exists(target):
                reason = "a broken link"
            elif inside in self._entries or inside in self._folders or inside == "/":
                reason = "a link to what is searched under its real name"
            else:
                reason = "a link to what is itself skipped"
            self._skipped[path + slash] = reason


def _stamp_behind(link: str) -> str | None:
    try:
        return stamp_of(os.stat(link))
    except OSError:
        return None


def _is_junction(child: os.DirEntry[str]) -> bool:
    if sys.platform == "win32":
        return child.stat(follow_symlinks=False).st_reparse_tag == _WINDOWS_JUNCTION
    return False
