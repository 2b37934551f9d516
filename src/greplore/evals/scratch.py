"""Temporary folders that leave nothing behind, in the cache either."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from greplore.corpus import erase_cached_corpora


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = new_scratch_folder()
    try:
        yield folder
    finally:
        remove_scratch_folder(folder)


def new_scratch_folder() -> Path:
    return Path(tempfile.mkdtemp(prefix="greplore-")).resolve()


def remove_scratch_folder(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    erase_cached_corpora(folder)
