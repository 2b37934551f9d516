"""What is kept between runs for one source: its lock, its finished sections and its failures.

All of it lives in the cache. Losing it costs calls, and changes no companion.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from greplore.disk import cache_root, write_atomically

# Raise this when the prompts change so much that old replies should not be merged with new.
_FORMAT = 1


class SectionReply(NamedTuple):
    """One reply, kept as written. Its quotations are checked again whenever it is used."""

    text: str
    model: str


class Checkpoint:
    """One source's finished sections and failures, kept in the cache so that a run can resume."""

    def __init__(self, source: str | None) -> None:
        """With no name for the source, nothing is kept and nothing is locked."""
        name = hashlib.sha256(os.fsencode(source or "")).hexdigest()[:32]
        self._folder = cache_root() / f"compile-{_FORMAT}" / name if source else None
        self.problem: str | None = None

    @contextmanager
    def claim(self) -> Iterator[bool]:
        """False if another run has the source. The system frees the lock of a killed one."""
        if not self._folder:
            yield True
            return
        lock = FileLock(self._folder.with_suffix(".lock"), blocking=False)
        is_ours = True
        try:
            cache_root().mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.parent.mkdir(mode=0o700, exist_ok=True)
            lock.acquire()
        except Timeout:
            is_ours = False
        except OSError as error:
            self._note(error)
        try:
            yield is_ours
        finally:
            lock.release()

    def drafts(self, key: str) -> list[SectionReply]:
        kept = self._read(key)
        with suppress(TypeError, ValueError):
            return [SectionReply(str(text), str(model)) for text, model in kept]
        return []

    def keep(self, key: str, drafts: Sequence[SectionReply]) -> None:
        self._write(key, drafts)

    def count_refusal(self, key: str) -> int:
        """Record that no model gave a usable reply for a section, and say how often that was."""
        before = self._read(f"{key}-refusals")
        count = (before if isinstance(before, int) else 0) + 1
        self._write(f"{key}-refusals", count)
        return count

    @property
    def failed_at(self) -> float:
        """When the source last failed, or 0."""
        when = self._read("failed")
        return when if isinstance(when, float) else 0

    def mark_failed(self, when: float) -> None:
        self._write("failed", when)

    def clear(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _read(self, name: str) -> Any:
        if not self._folder:
            return None
        try:
            return json.loads((self._folder / f"{name}.json").read_bytes())
        except (OSError, ValueError):
            return None

    def _write(self, name: str, value: Any) -> None:
        if not self._folder:
            return
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            write_atomically(self._folder / f"{name}.json", json.dumps(value).encode(), mode=0o600)
        except OSError as error:
            self._note(error)

    def _note(self, error: OSError) -> None:
        self.problem = (
            f"Finished sections cannot be kept in {cache_root()} ({error.strerror}), so a retry "
            "starts each source again. Set GREPLORE_CACHE_DIR to a folder that can be written."
        )


def section_key(text: str, languages: Sequence[str]) -> str:
    return hashlib.sha256(json.dumps([text, sorted(languages)]).encode()).hexdigest()[:32]
