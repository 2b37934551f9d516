"""Bring a cluster up to date with some stores."""

import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field

from greplore.backend import Progress
from greplore.backend.contents import OUT_OF_MEMORY, Content, ContentReader, decoded
from greplore.backend.traits import TOO_LARGE, stamps_of
from greplore.cluster.client import ClusterClient, with_patience
from greplore.cluster.extents import FileCutter
from greplore.cluster.records import Change, FileRecord
from greplore.cluster.schema import missing_indexes
from greplore.cluster.upload import Uploader
from greplore.cluster.writer import CatalogWriter, SyncPart
from greplore.deadline import Deadline
from greplore.disk import CANNOT_READ, cannot_read, read_regular
from greplore.errors import InputError
from greplore.formats import Extracted, ReadOptions, Unreadable, why_binary
from greplore.sources.store import Listing, Skip, Store
from greplore.text.binary import is_binary
from greplore.text.decode import HEAD_BYTES

DEFAULT_PATIENCE = 120.0
# A sync that is killed loses at most this much work, and the file that it was at.
_COMMIT_SECONDS = 10
# While it goes on watching, a sync cleans up and notes the time only this often.
_CHORES_SECONDS = 60
# For progress, a file costs about as much as this much text, whatever its size.
_FILE_COST_BYTES = 3000


@dataclass(slots=True)
class SyncReport:
    """What one pass did. A file that `failed` keeps any earlier text, and is tried next time."""

    sent: int = 0
    sent_bytes: int = 0
    removed: int = 0
    unchanged: int = 0
    skipped: list[Skip] = field(default_factory=list)
    failed: list[Skip] = field(default_factory=list)
    seconds: float = 0.0


class Sync:
    """`stores` is keyed by each root's path prefix: empty, or a name and a slash.

    Call `run` once or many times, and then `end`.
    """

    def __init__(
        self,
        stores: Mapping[str, Store],
        client: ClusterClient,
        options: ReadOptions,
        *,
        part: SyncPart = SyncPart(),  # noqa: B008
        shards: int | None = None,
        replicas: int | None = None,
        allow_empty: bool = False,
        patience: float = DEFAULT_PATIENCE,
    ) -> None:
        if client.address.place:
            raise InputError(
                f"Sync to the whole corpus, {client.address}, and not to a folder of it."
            )
        self._stores, self._client, self._options, self._part = stores, client, options, part
        self._layout = shards, replicas
        self._allow_empty, self._patience = allow_empty, patience
        self._writer = CatalogWriter(client, part, patience)
        self._has_begun = self._was_cut_short = False
        self._settled: list[Listing] = []  # the listings of the last pass, if it left nothing to do
        self._chores_due = 0.0

    def run(self, progress: Progress | None = None) -> SyncReport:
        """Send what changed, and remove what is gone."""
        started, listed_at = time.monotonic(), time.time()
        listings = {prefix: store.scan() for prefix, store in self._stores.items()}
        if any(listing.warnings for listing in listings.values()):
            raise InputError("The source cannot be reached, so nothing was changed. Try again.")
        has_chores = started >= self._chores_due
        if self._settled == list(listings.values()) and not has_chores:
            return SyncReport()
        # A cluster that cannot be reached at all is reported at once: the URL may be mistyped.
        with_patience(self._patience, lambda: self._begin(listings), only_busy=True)
        self._settled = []
        self._writer.catch_up()
        self._refuse_to_empty(listings)
        if self._was_cut_short:  # what that pass sent belongs to no file
            self._writer.commit([], outdates=True)
        self._was_cut_short = True
        with closing(Uploader(self._client, self._patience)) as uploader:
            work = _Pass(self._writer, uploader, self._options, self._part)
            report = work.run(self._stores, listings, progress or (lambda *_: None))
        self._was_cut_short = False
        self._writer.mark_synced(listed_at)
        if has_chores:
            self._writer.clean_up()
            self._chores_due = time.monotonic() + _CHORES_SECONDS
        self._settled = list(listings.values())
        report.seconds = round(time.monotonic() - started, 3)
        return report

    def end(self) -> None:
        """Delete what is outdated, and leave the corpus as one that no sync is working on."""
        if self._has_begun and not self._was_cut_short:  # or the next sync does this
            self._writer.clean_up()
            self._writer.end()

    def _begin(self, listings: Mapping[str, Listing]) -> None:
        # Writing to an index that someone has deleted would make it anew, with the wrong fields.
        if not self._has_begun or missing_indexes(self._client):
            self._writer.prepare(*self._layout)
            self._writer.catalog.follow(self._writer.catalog.read_head()[0])
            self._refuse_to_empty(listings)
            self._writer.begin()
            self._has_begun = True

    def _refuse_to_empty(self, listings: Mapping[str, Listing]) -> None:
        """A disk that is not mounted looks like an empty folder."""
        files = self._writer.catalog.files
        for prefix, listing in listings.items():
            if listing.entries or self._allow_empty:
                continue
            if count := sum(1 for p, file in files.items() if file.body and p.startswith(prefix)):
                source = f'The root "{prefix[:-1]}"' if prefix else "The source"
                raise InputError(
                    f"{source} has no files, but the cluster has {count:,} from it, so nothing was "
                    "changed. Check that it is mounted, or remove them with --allow-empty."
                )


class _Pass:
    """One comparison of the stores with the catalog, and the changes that follow from it."""

    def __init__(
        self, writer: CatalogWriter, uploader: Uploader, options: ReadOptions, part: SyncPart
    ) -> None:
        self._writer, self._uploader, self._options, self._part = writer, uploader, options, part
        self._known = writer.catalog.files
        self._report = SyncReport()
        self._changes: dict[str, FileRecord | None] = {}
        self._has_sent = self._has_waste = False
        self._commit_at = time.monotonic() + _COMMIT_SECONDS

    def run(
        self, stores: Mapping[str, Store], listings: Mapping[str, Listing], progress: Progress
    ) -> SyncReport:
        present: set[str] = set()
        unreadable: list[str] = []
        wanted = {p: self._compare(p, each, present, unreadable) for p, each in listings.items()}
        total = sum(
            each.size + _FILE_COST_BYTES for some in wanted.values() for each in some.values()
        )
        progress(done := 0, total)
        for prefix, store in stores.items():
            reader = ContentReader(store, self._options)
            for path, content in reader.contents(wanted[prefix], Deadline()):
                listed = wanted[prefix][path]
                self._send(path, listed, content)
                progress(done := done + listed.size + _FILE_COST_BYTES, total)
                if time.monotonic() >= self._commit_at:
                    self._commit()
            for path, reason in reader.failures.items():
                self._fail(prefix + path, reason)
        # Last, so that a file that was moved is never missing.
        withheld = tuple(unreadable)
        for path, record in self._known.items():
            if path not in present and self._part.has(path) and not path.startswith(withheld):
                self._changes[path] = None
                self._report.removed += bool(record.body)
        self._commit()
        progress(total, total)
        return self._report

    def _compare(
        self, prefix: str, listing: Listing, present: set[str], unreadable: list[str]
    ) -> dict[str, FileRecord]:
        """Gives the files to read, by their paths in the store, each as it was listed."""
        stamps, wanted = stamps_of(listing.entries, self._options), {}
        first_names = {name: prefix + names[0] for names in listing.same_files for name in names}
        for skip in _skips(listing, stamps):
            path = prefix + skip.path
            present.add(path)
            has_failed = skip.reason.startswith(CANNOT_READ)
            unreadable += [path] if has_failed and path.endswith("/") else []
            if self._part.has(path):
                (self._fail if has_failed else self._skip)(path, skip.reason)
        for own_path in sorted(stamps):
            present.add(path := prefix + own_path)
            if not self._part.has(path):
                continue
            _, size, modified = listing.entries[own_path]
            stamp = f"{stamps[own_path]} {self._options.encoding_for(own_path) or ''}".rstrip()
            known, same_as = self._known.get(path), first_names.get(own_path)
            if not known or (known.stamp, known.same_as) != (stamp, same_as):
                wanted[own_path] = FileRecord(path, stamp, size, modified, same_as=same_as)
            elif known.body:
                self._report.unchanged += 1
            else:
                self._report.skipped.append(Skip(path, known.reason or ""))
        return wanted

    def _send(self, own_path: str, listed: FileRecord, content: Content) -> None:
        path, known = listed.path, self._known.get(listed.path)
        try:
            text = _text_of(own_path, content, self._options.encoding_for(own_path))
            if isinstance(text, Unreadable):
                self._skip(path, text.reason, listed)
                return
            self._has_sent = True
            new_extent, send = self._writer.new_extent, self._uploader.send
            self._changes[path] = FileCutter(own_path, listed, text, known, new_extent, send).send()
        except OSError as error:
            self._fail(path, cannot_read(error))
        except MemoryError:
            self._has_waste = True
            self._fail(path, OUT_OF_MEMORY)

    def _skip(self, path: str, reason: str, listed: FileRecord | None = None) -> None:
        self._report.skipped.append(Skip(path, reason))
        self._report.removed += bool((known := self._known.get(path)) and known.body)
        self._changes[path] = (listed or FileRecord(path))._replace(reason=reason)

    def _fail(self, path: str, reason: str) -> None:
        """With no stamp it is tried again, and with this reason results say that they lack it."""
        self._report.failed.append(Skip(path, reason))
        reason = reason if reason.startswith(CANNOT_READ) else f"{CANNOT_READ}: {reason}"
        self._changes[path] = self._known.get(path, FileRecord(path))._replace(
            stamp="", reason=reason
        )

    def _commit(self) -> None:
        if self._has_sent:
            self._uploader.finish()
        changes: list[Change] = []
        outdates, refused = self._has_waste or bool(self._uploader.refused), self._uploader.refused
        for path in list(self._changes):
            known, record = self._known.get(path), self._changes[path]
            kept = {each.id for each in record.extents} if record else set()
            if causes := [refused[each] for each in kept if each in refused]:
                self._fail(path, f"the cluster refused it ({causes[0]})")
                record = self._changes[path]
            elif record and record.body and record.stamp:
                is_same = known and kept == {each.id for each in known.extents}
                self._report.unchanged += bool(is_same)
                self._report.sent += not is_same
                self._report.sent_bytes += 0 if is_same else record.size
            if record != known:
                changes.append(record or path)
                outdates |= bool(known and any(each.id not in kept for each in known.extents))
        if changes:
            self._writer.commit(changes, outdates=outdates)
        self._changes, self._has_sent = {}, False
        self._commit_at = time.monotonic() + _COMMIT_SECONDS


def _skips(listing: Listing, stamps: Mapping[str, str]) -> Iterator[Skip]:
    yield from listing.skipped
    yield from (Skip(path, TOO_LARGE) for path in sorted(listing.entries.keys() - stamps))


def _text_of(path: str, content: Content, declared: str | None) -> Extracted | Unreadable:
    if isinstance(content, str):
        if is_binary(head := read_regular(content, HEAD_BYTES), declared):
            return Unreadable(why_binary(path, head))
        content = read_regular(content)
    if isinstance(content, Extracted | Unreadable):
        return content
    return decoded(path, content, declared)
