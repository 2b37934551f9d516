"""Which segment holds each file, carried from one listing to the next."""

from collections.abc import Mapping
from typing import NamedTuple

from greplore.formats import ReadOptions, extractor_signature
from greplore.index.segment import Segment
from greplore.sources.store import MAX_FILE_BYTES, Entry

Stamps = dict[str, str]
Current = dict[Segment, list[int]]


def stamps_of(entries: Mapping[str, Entry], options: ReadOptions) -> Stamps:
    """What a segment must say of each file to count. Files that are too large have none."""
    stamps = {}
    for path, entry in entries.items():
        if entry.size <= MAX_FILE_BYTES:
            signature = extractor_signature(path, options)
            stamps[path] = entry.stamp if signature is None else f"{entry.stamp} {signature}"
    return stamps


class Ledger(NamedTuple):
    entries: Mapping[str, Entry]
    wanted: Stamps
    current: Current
    missing: Stamps

    def carried_over(
        self, entries: Mapping[str, Entry], options: ReadOptions
    ) -> tuple[Stamps, Current, Stamps]:
        """The same for a newer listing, without looking up every file. It uses this ledger up."""
        before = self.entries
        # After change events, all but a few entries are the very same objects.
        suspects = (path for path, entry in entries.items() if before.get(path) is not entry)
        changed = {path: entries[path] for path in suspects if before.get(path) != entries[path]}
        outdated = {path for path in changed if path in before}
        if len(before) + len(changed) - len(outdated) != len(entries):
            outdated |= before.keys() - entries.keys()
        for path in outdated:
            self.wanted.pop(path, None)
            self.missing.pop(path, None)
        fresh = stamps_of(changed, options)
        self.wanted.update(fresh)

        current = {}
        for segment, numbers in self.current.items():
            if outdated and not outdated.isdisjoint(segment.paths):
                numbers = [number for number in numbers if segment.paths[number] not in outdated]
            if numbers:
                current[segment] = numbers
        return self.wanted, current, self.missing | fresh
