"""What compiling reports. Paths are the corpus's own."""

from dataclasses import dataclass, field

from greplore.compile.survey import State
from greplore.models import Usage


@dataclass(frozen=True, slots=True)
class Status:
    """The count of sources in each state: `compiled`, `stale` and `missing` sum to `sources`."""

    sources: int
    compiled: int
    stale: int
    missing: int
    states: dict[str, State]
    warnings: list[str]


@dataclass(frozen=True, slots=True)
class Plan:
    """What a run would take if every reply were good. Tokens are estimates."""

    sources: list[str]
    calls: int
    input_tokens: int
    output_tokens: int
    context_window: int


@dataclass(frozen=True, slots=True)
class Progress:
    """`done` of the run's `total` sources are over, and this much of `path` has been read."""

    path: str
    done: int
    total: int
    sections_done: int
    sections: int


@dataclass(slots=True)
class Report:
    """What a run did. `written`, `failed` and `remaining` list sources, and `files` companions."""

    written: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    remaining: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    quotations_mended: int = 0
    quotations_dropped: int = 0
    calls: int = 0
    usage: Usage = field(default_factory=Usage)
