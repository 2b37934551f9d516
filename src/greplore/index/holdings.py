"""Find which segments hold a store's files as they are now."""

import operator
from collections.abc import Collection, Mapping, Sequence
from itertools import compress, repeat
from typing import NamedTuple

from greplore.backend.traits import stamps_of
from greplore.formats import ReadOptions
from greplore.index.segment import Segment
from greplore.sources.store import Entry

Extents = list[tuple[Segment, int]]
# Looking files up one by one is quicker than a pass over all, while this share of them changed.
_FEW = 0.25


class Holdings(NamedTuple):
    """Where the segments hold some files.

    `live` says, for each extent of each segment, whether it is part of one of these files.
    `chains` has the extents of the files that have several. `missing` has the stamp of each file
    that no segment holds.
    """

    live: dict[Segment, bytearray]
    chains: dict[str, Extents]
    missing: dict[str, str]


class HoldingsFinder:
    """Remembers its last answer, so that the next costs only as much as has changed.

    `stamps` is what a segment must say of each file to count.
    """

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self.stamps: dict[str, str] = {}
        self._entries: Mapping[str, Entry] = {}
        self._segments: set[Segment] = set()
        self._last = Holdings({}, {}, {})

    def find(
        self,
        entries: Mapping[str, Entry],
        segments: Sequence[Segment],
        distrust: Collection[str] = (),
    ) -> Holdings:
        """Each file counts in the last segment that has it. Those in `distrust` count in none."""
        changed = self._update_stamps(entries)
        moved = self._segments.symmetric_difference(segments)
        doubts = len(changed) + len(self._last.missing) + sum(len(each.paths) for each in moved)
        if doubts > _FEW * len(entries):
            found = _find_all(self.stamps, segments, distrust)
        else:
            paths = {*changed, *distrust, *self._last.missing}.union(*(s.paths for s in moved))
            found = _find_again(self._last, paths, self.stamps, segments, distrust)
        self._segments, self._last = set(segments), found
        live = {segment: is_live.copy() for segment, is_live in found.live.items() if 1 in is_live}
        return Holdings(live, found.chains, found.missing.copy())

    def _update_stamps(self, entries: Mapping[str, Entry]) -> Collection[str]:
        """Gives the files that are new, changed or gone."""
        before, self._entries = self._entries, entries
        if not before:
            self.stamps = stamps_of(entries, self._options)
            return entries
        if entries is before:
            return ()
        differs = map(operator.ne, entries.values(), map(before.get, entries))
        changed = list(compress(entries, differs))
        kept = len(entries) - sum(path not in before for path in changed)
        gone = before.keys() - entries.keys() if kept < len(before) else ()
        for path in (*changed, *gone):
            self.stamps.pop(path, None)
        self.stamps |= stamps_of({path: entries[path] for path in changed}, self._options)
        return [*changed, *gone]


def _find_all(
    stamps: Mapping[str, str], segments: Sequence[Segment], distrust: Collection[str]
) -> Holdings:
    missing = dict(stamps)
    for path in distrust:
        missing.pop(path, None)
    found = Holdings({segment: bytearray() for segment in segments}, {}, missing)
    known = _by_digest(segments)
    for segment in reversed(segments):
        # A file's last extent comes after its others, so going backwards finds it first.
        paths = segment.paths
        wanted = list(map(missing.pop, reversed(paths), repeat(None)))[::-1]
        is_live = found.live[segment] = bytearray(map(operator.eq, wanted, segment.stamps))
        for extent in segment.chains:
            is_live[extent] = is_live[extent] and _add_chain(found, segment, extent, known)
        if 0 in is_live:
            others = compress(zip(paths, wanted, strict=True), map(operator.not_, is_live))
            missing.update((path, stamp) for path, stamp in others if stamp is not None)
    missing |= {path: stamps[path] for path in distrust if path in stamps}
    return _with_chains_live(found)


def _find_again(
    before: Holdings,
    paths: Collection[str],
    stamps: Mapping[str, str],
    segments: Sequence[Segment],
    distrust: Collection[str],
) -> Holdings:
    """As `_find_all`, where the answer may differ from `before` only for `paths`."""
    live = {each: before.live.get(each) or bytearray(len(each.paths)) for each in segments}
    chains = {path: extents for path, extents in before.chains.items() if path not in paths}
    found, known = Holdings(live, chains, {}), _by_digest(segments)
    for path in paths:
        lasts = [(each, each.last_extents[path]) for each in segments if path in each.last_extents]
        for segment, extent in (*lasts, *before.chains.get(path, ())):
            if segment in live:
                live[segment][extent] = False
        for segment, extent in reversed(lasts) if path not in distrust else ():
            if segment.stamps[extent] == stamps.get(path) and (
                extent not in segment.chains or _add_chain(found, segment, extent, known)
            ):
                live[segment][extent] = True
                break
        else:
            if path in stamps:
                found.missing[path] = stamps[path]
    return _with_chains_live(found)


def _by_digest(segments: Sequence[Segment]) -> dict[int, tuple[Segment, int]]:
    return {d: (segment, extent) for segment in segments for extent, d in segment.digests.items()}


def _add_chain(
    found: Holdings, segment: Segment, last: int, known: Mapping[int, tuple[Segment, int]]
) -> bool:
    """Note the extents of the file that ends in `last`. False if no segment has one of them."""
    digests = segment.chains[last]
    if is_whole := all(digest in known for digest in digests):
        found.chains[segment.paths[last]] = [*map(known.__getitem__, digests), (segment, last)]
    return is_whole


def _with_chains_live(found: Holdings) -> Holdings:
    for extents in found.chains.values():
        for segment, extent in extents:
            found.live[segment][extent] = True
    return found
