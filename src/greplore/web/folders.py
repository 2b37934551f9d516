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
class Source:
    path: str
    bytes: int
    state: Literal["compiled", "stale", "missing"] = "missing"
    companions: dict[str, str] = field(default_factory=dict)  # paths by kind


@dataclass(slots=True)
class Collection:
    """The counts cover every folder below it too."""

    path: str
    sources: int = 0
    bytes: int = 0
    compiled: int = 0
    stale: int = 0


@dataclass(slots=True, kw_only=True)
class Contents(Collection):
    collections: list[Collection]
    files: list[Source]
    next_offset: int | None
    skipped: list[Skip]
    warnings: list[str]


def contents_of(view: View, folder: str, offset: int) -> Contents:
    totals, children = view.remembered("shelves", lambda: _survey(view))
    folder = folder.strip("/")
    if folder not in totals:
        raise NotFoundError(f'No folder "{folder}".{did_you_mean(folder[:200], totals)}')
    total, end = totals[folder], offset + ROWS_AT_ONCE
    rows = children.get(folder, [])
    return Contents(
        *(total.path, total.sources, total.bytes, total.compiled, total.stale),
        collections=[row for row in rows[offset:end] if isinstance(row, Collection)],
        files=[row for row in rows[offset:end] if isinstance(row, Source)],
        next_offset=end if end < len(rows) else None,
        skipped=[s for s in without_orphans(view).skipped if not folder or _is_in(s, folder)],
        warnings=view.warnings,
    )


def _is_in(skip: Skip, folder: str) -> bool:
    return skip.path.startswith(f"{folder}/")


def _survey(view: View) -> tuple[dict[str, Collection], dict[str, list[Collection | Source]]]:
    """Each folder's totals, and what stands right inside it."""
    totals = {path: Collection(path) for path in ["", *view.collections]}
    children: dict[str, list[Collection | Source]] = defaultdict(list)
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


def _sources(view: View) -> list[Source]:
    sources = {d.path: Source(d.path, d.entry.size) for d in view.with_roles("source").documents()}
    links = links_of(view)
    for path, source_path in links.sources.items():
        source, parts = sources.get(source_path), split_companion(path)
        if source and parts and path in view:
            source.companions[parts[2]] = path
            if links.is_stale(view.document(path), view.catalog):
                source.state = "stale"
            elif source.state == "missing" and len(source.companions) == len(KINDS):
                source.state = "compiled"
    return list(sources.values())
