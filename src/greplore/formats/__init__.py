"""Text from files that are not plain text. The parsers load only when a file needs them."""

from collections.abc import Iterable, Iterator

from greplore.formats.extracted import Extracted, Unreadable
from greplore.formats.registry import (
    extractor_signature,
    register_extractor,
    registry_state,
)

__all__ = [
    "Extracted",
    "Unreadable",
    "extract_all",
    "extractor_signature",
    "register_extractor",
    "registry_state",
]


def extract_all(
    jobs: Iterable[tuple[str, str | bytes]],
) -> Iterator[tuple[str, Extracted | Unreadable]]:
    """Extract each (corpus path, local file or its bytes) on all cores, in any order."""
    from greplore.formats.dispatch import run_jobs

    return run_jobs(jobs)
