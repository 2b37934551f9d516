"""Turn what an fsspec file system says about its files into a listing."""

import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from greplore.disk import MAX_UNPACKED_BYTES, TOO_LARGE
from greplore.sources.mapping import is_plain_path
from greplore.sources.rules import (
    IGNORE_FILE_TOO_LARGE,
    IGNORE_FILES,
    MAX_IGNORE_BYTES,
    Rules,
    withheld,
)
from greplore.sources.store import Entry, Listing, Skip
from greplore.text.globs import compile_globs

# The names under which stores report a file's version, and its time.
_VERSIONS = ("etag", "generation", "md5hash", "crc", "sha", "blob_id", "hex", "content_hash")
_TIMES = ("lastmodified", "last_modified", "mtime", "updated", "modify", "date_time", "created")
# A key can be nested deeper than Python's stack.
_MAX_DEPTH = 200
_WEB_PAGE = re.compile(r"https?://[^/]+/[^?]*\.[A-Za-z]\w*(?:\?|$)")

Details = Mapping[str, Any]


def admit(
    files: dict[str, Details],
    root_rules: Rules,
    entry: Callable[[Details], Entry],
    read: Callable[[Details], bytes],
    *,
    packed: bool,
) -> Listing:
    """Apply the rules of a local folder."""
    included = compile_globs(root_rules.include) if root_rules.include else None
    entries, skipped = {}, {}
    folders: dict[str, tuple[Rules, bool]] = {}

    def enter(folder: str) -> tuple[Rules, bool]:
        """The rules in a folder, and whether it is left out."""
        if folder not in folders:
            rules, excluded = enter(_folder_of(folder[:-1])) if folder else (root_rules, False)
            if folder and not excluded and (reason := rules.reason_to_skip(folder)):
                skipped[folder], excluded = reason, True
            for name in () if excluded or rules.no_ignore else IGNORE_FILES:
                if not (details := files.get(folder + name)):
                    continue
                is_link = details["type"] != "file" or details.get("islink")
                if is_link or entry(details).size > MAX_IGNORE_BYTES:
                    cause = "a link" if is_link else IGNORE_FILE_TOO_LARGE
                    skipped[folder], excluded = withheld(folder, name, cause), True
                    break
                rules = rules.with_ignore_file(folder, name, read(details))
            folders[folder] = rules, excluded
        return folders[folder]

    for path, details in files.items():
        if not is_plain_path(path) or path.count("/") > _MAX_DEPTH:
            skipped[path] = "its name is not a plain relative path"
            continue
        rules, excluded = enter(_folder_of(path))
        reason = rules.reason_to_skip(path)
        if (reason or excluded) and not (included and included(path)):
            if reason and not excluded:
                skipped[path] = reason
        elif details["type"] != "file" or details.get("islink"):
            skipped[path] = "a link or a special file"
        elif packed and details["size"] > MAX_UNPACKED_BYTES:
            skipped[path] = TOO_LARGE
        else:
            entries[path] = entry(details)
    return Listing(entries, [Skip(path, reason) for path, reason in sorted(skipped.items())])


def entry_of(filesystem: Any, details: Details) -> Entry:
    facts = _facts(details)
    if not facts:  # A web server's index, say, gives only names.
        with suppress(FileNotFoundError):
            details = filesystem.info(details["name"])
        facts = _facts(details)
    size = details.get("size") or 0
    modified = next((facts[name] for name in _TIMES if name in facts), 0)
    # With nothing to go by, a file is read again after each listing.
    return Entry(f"{size}:{facts or time.time_ns()}", size, _seconds(modified))


def files_under(filesystem: Any, root: str) -> Iterator[Details]:
    """fsspec's own walk takes a folder that fails to list for an empty one."""
    is_web = root.startswith(("http://", "https://"))
    if is_web and _WEB_PAGE.match(root):  # Listing it would give its links.
        yield filesystem.info(root)
        return
    owners = {
        getattr(filesystem, name).__module__
        for name in ("find", "_find")
        if hasattr(filesystem, name)
    }
    lists_at_once = not owners <= {"fsspec.spec", "fsspec.asyn", "fsspec.implementations.dirfs"}
    pending, seen = [root], {root.strip("/")}
    while pending:
        folder = pending.pop()
        if lists_at_once:
            found = [
                {**d, "name": name} for name, d in filesystem.find(folder, detail=True).items()
            ]
        else:
            found = filesystem.ls(folder, detail=True)
        if is_web and folder == root and not found:
            raise FileNotFoundError(0, "the page links to no file below it")
        for details in found:
            name = details["name"]
            if details["type"] != "directory" or details.get("islink"):
                if not name.endswith("/"):  # Consoles mark a folder with an empty object.
                    yield details
            elif name.strip("/") not in seen and not lists_at_once:
                seen.add(name.strip("/"))
                pending.append(name)


def _facts(details: Details) -> dict[str, Any]:
    known = {name.lower().replace("-", "_"): value for name, value in details.items()}
    facts = {name: known[name] for name in (*_VERSIONS, *_TIMES) if known.get(name) is not None}
    return {k: v.timestamp() if isinstance(v, datetime) else v for k, v in facts.items()}


def _seconds(moment: Any) -> float:
    try:
        if isinstance(moment, tuple):
            return datetime(*moment).timestamp()
        return (
            datetime.fromisoformat(moment).timestamp() if isinstance(moment, str) else float(moment)
        )
    except (TypeError, ValueError, OverflowError, OSError):
        return 0.0


def _folder_of(path: str) -> str:
    return path[: path.rfind("/") + 1]
