"""A path's role is judged below the root, so a root inside `_compiled` needs a look of its own."""

from greplore.backend import View
from greplore.sources.store import COMPANION_FOLDER, Store


def generated_roots(view: View) -> list[str]:
    """The path prefixes of the roots that are a companion folder, or lie in one."""
    return [prefix for prefix, store in view.stores.items() if is_generated(store)]


def is_generated(store: Store) -> bool:
    return COMPANION_FOLDER in _address(store).replace("\\", "/").split("/")


def _address(store: Store) -> str:
    """Its place on this machine, or in the store that holds it."""
    # Not by class, as importing the remote store would slow every local check.
    above = getattr(getattr(store, "filesystem", None), "path", "")  # a DirFileSystem's folder
    return f"{above}/{getattr(store, 'root', '')}"
