"""The sizes of collections, and which sources have companions."""

import posixpath
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal

from greplore.backend import View
from greplore.companions.links import links_of, without_orphans
from greplore.companions.names import KINDS, split_companion
from greplore.errors import NotFoundError, did_you_mean
from greplore.sources.store import Skip

ROWS_AT_ONCE = 500


@dataclass(slots=True)
class SourceFile:
    """A source in a listing, and whether its companions are up to date."""

    path: str
    bytes: int
    state: Literal["compiled", "stale", "missing"] = "missing"
    companions: dict[str, str] = field(default_factory=dict)  # paths by kind


@dataclass(slots=True)
class FolderTotals:
    """The counts cover every folder below it too."""

    path: str
    sources: int = 0
    bytes: int = 0
    compiled: int = 0
    stale: int = 0


@dataclass(slots=True, kw_only=True)
class Contents(FolderTotals):
    """One folder's totals, and a page of what stands right inside it."""

    collections: list[FolderTotals]
    files: list[SourceFile]
    next_offset: int | None
    skipped: list[Skip]
    warnings: list[str]


def contents_of(view: View, folder: str, offset: int) -> Contents:
    totals, children = view.remembered("folder totals", lambda: _survey(view))
    folder = folder.strip("/")
    if folder not in totals:
        raise NotFoundError(f'No folder "{folder}".{did_you_mean(folder[:200], totals)}')
    total, end = totals[folder], offset + ROWS_AT_ONCE
    rows = children.get(folder, [])
    return Contents(
        *(total.path, total.sources, total.bytes, total.compiled, total.stale),
        collections=[row for row in rows[offset:end] if isinstance(row, FolderTotals)],
        files=[row for row in rows[offset:end] if isinstance(row, SourceFile)],
        next_offset=end if end < len(rows) else None,
        skipped=[s for s in without_orphans(view).skipped if not folder or _is_in(s, folder)],
        warnings=view.warnings,
    )


def _is_in(skip: Skip, folder: str) -> bool:
    return skip.path.startswith(f"{folder}/")


def _survey(
    view: View,
) -> tuple[dict[str, FolderTotals], dict[str, list[FolderTotals | SourceFile]]]:
    """Each folder's totals, and what stands right inside it."""
    totals = {path: FolderTotals(path) for path in ["", *view.collections]}
    children: dict[str, list[FolderTotals | SourceFile]] = defaultdict(list)
    for path in view.collections:
        children[posixpath.dirname(path)].append(totals[path])
    for source in _sources(view):
        children[posixpath.dirname(source.path)].append(source)
        names = source.path.split("/")
        for depth in range(len(names)):
            total = totals["/".join(names[:depth])]
            total.sources += 1
            total.bytes += source.bytes
            total.compiled += source.state == "compiled"
            total.stale += source.state == "stale"
    return totals, children


def _sources(view: View) -> list[SourceFile]:
    sources = {
        d.path: SourceFile(d.path, d.entry.size) for d in view.with_roles("source").documents()
    }
    links = links_of(view)
    for path, source_path in links.sources.items():
        source, parts = sources.get(source_path), split_companion(path)
        if source and parts and path in view:
            source.companions[parts[2]] = path
            if links.is_stale(view.document(path), view):
                source.state = "stale"
            elif source.state == "missing" and len(source.companions) == len(KINDS):
                source.state = "compiled"
    return list(sources.values())
