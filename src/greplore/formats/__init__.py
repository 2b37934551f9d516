"""Text from files that are not plain text. The parsers load only when a file needs them."""

from collections.abc import Iterable, Iterator

from greplore.formats.extracted import Extracted, Unreadable
from greplore.formats.options import (
    DEFAULT_OPTIONS,
    TEXT_VERSION,
    ReadOptions,
    unsure_encoding_warning,
)
from greplore.formats.registry import (
    MAIL_HEAD_BYTES,
    cache_signatures,
    extractor_signature,
    mail_format,
    may_be_mail,
    register_extractor,
    registry_state,
)
from greplore.formats.unsupported import why_binary

__all__ = [
    "DEFAULT_OPTIONS",
    "MAIL_HEAD_BYTES",
    "TEXT_VERSION",
    "Extracted",
    "ReadOptions",
    "Unreadable",
    "cache_signatures",
    "extract_all",
    "extractor_signature",
    "mail_format",
    "may_be_mail",
    "register_extractor",
    "registry_state",
    "unsure_encoding_warning",
    "why_binary",
]


def extract_all(
    jobs: Iterable[tuple[str, str | bytes]], options: ReadOptions = DEFAULT_OPTIONS
) -> Iterator[tuple[str, Extracted | Unreadable]]:
    """Extract each (corpus path, local file or its bytes) on all cores, in any order."""
    from greplore.formats.dispatch import run_jobs

    return run_jobs(jobs, options)
