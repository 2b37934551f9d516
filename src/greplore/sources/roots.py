"""Open what a user names as a corpus."""

import os
from collections.abc import Mapping
from typing import Any

from greplore.errors import InputError
from greplore.sources.local import LocalStore
from greplore.sources.rules import Rules
from greplore.sources.store import Store

# A path, an fsspec URL, an fsspec file system, or a `Store`.
Root = str | os.PathLike[str] | Any


def open_stores(
    roots: Root | Mapping[str, Root],
    rules: Rules,
    cache: bool,
    refresh: float | None,
    storage_options: Mapping[str, Any] | None,
) -> dict[str, Store]:
    """Each store under the prefix of its paths: see `by_prefix`."""

    def open_store(root: Root) -> Store:
        if isinstance(root, os.PathLike) or (isinstance(root, str) and "://" not in root):
            return LocalStore(os.fsdecode(root), rules)
        if hasattr(root, "scan") and hasattr(root, "locate"):
            store: Store = root
            return store
        if not isinstance(root, str) and not hasattr(root, "cat_file"):
            raise InputError(
                f"A corpus is a path, a URL or a file system, not {type(root).__name__}."
            )
        if is_cluster(root):
            raise InputError("A cluster holds no files to read here. Name their own folder.")
        from greplore.sources.remote import RemoteStore

        options: dict[str, Any] = {} if refresh is None else {"refresh": refresh}
        return RemoteStore(root, rules=rules, storage_options=storage_options, **options)

    return {prefix: open_store(root) for prefix, root in by_prefix(roots).items()}


def by_prefix(roots: Root | Mapping[str, Root]) -> dict[str, Root]:
    """Each root under the prefix of its paths: empty, or its name and a slash."""
    if not isinstance(roots, Mapping):
        return {"": roots}
    if not roots:
        raise InputError('Name at least one root, as in {"docs": "path/to/docs"}.')
    for name in roots:
        if not isinstance(name, str) or name in ("", ".", "..") or set(name) & set("/\\\0"):
            raise InputError(f"A root cannot be named {name!r}. Use a plain name, such as docs.")
    return {f"{name}/": root for name, root in roots.items()}


def is_cluster(root: Root) -> bool:
    """Whether it is the URL of a corpus in a cluster, which is an index and no store."""
    scheme, found, _ = root.partition("://") if isinstance(root, str) else ("", "", "")
    return bool(found) and scheme.lower().partition("+")[0] == "opensearch"
