"""Ranked, cited passages from a folder, with no index to manage and no model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from greplore.agent import Agent as Agent
    from greplore.corpus import Corpus as Corpus
    from greplore.errors import GreploreError as GreploreError
    from greplore.formats import register_extractor as register_extractor
    from greplore.memory import Memory as Memory
    from greplore.search.result import Passage as Passage
    from greplore.search.result import SearchResult as SearchResult
    from greplore.tools import Toolbox as Toolbox
    from greplore.verify import Claim as Claim
    from greplore.verify import Quote as Quote
    from greplore.verify import Verification as Verification

__version__ = "0.1.0"

# Imported on first use, so that a command loads only what it runs.
_HOMES = {
    "Agent": "greplore.agent",
    "Corpus": "greplore.corpus",
    "GreploreError": "greplore.errors",
    "Memory": "greplore.memory",
    "Passage": "greplore.search.result",
    "SearchResult": "greplore.search.result",
    "Toolbox": "greplore.tools",
    "Claim": "greplore.verify",
    "Quote": "greplore.verify",
    "Verification": "greplore.verify",
    "register_extractor": "greplore.formats",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'greplore' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
