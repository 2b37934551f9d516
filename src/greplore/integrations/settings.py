"""A client's settings files, changed in memory and written only once all changes are known."""

import codecs
import difflib
import json
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from greplore.disk import write_atomically
from greplore.errors import InputError
from greplore.integrations import json_edit, toml_edit
from greplore.integrations.json_edit import KeyPath

_KINDS: dict[type, str] = {dict: "an object", list: "a list"}


class TextFile:
    """A file and the text that it is to have. With an empty text, it is to be removed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._data = path.read_bytes()
            self.text = self._data.decode("utf-8-sig")
        except FileNotFoundError:
            self._data, self.text = b"", ""
        except UnicodeDecodeError:
            raise self._refusal("it is not UTF-8") from None
        except OSError as error:
            raise self._refusal(error.strerror or str(error)) from None
        self.old_text = self.text

    @property
    def is_changed(self) -> bool:
        return self.text != self.old_text

    def diff(self) -> str:
        """With no lines of context, since those beside ours may hold another server's keys."""
        old, new = self.old_text.splitlines(), self.text.splitlines()
        before, after = (str(self.path) if lines else "/dev/null" for lines in (old, new))
        return "\n".join(difflib.unified_diff(old, new, before, after, n=0, lineterm=""))

    def save(self, *, private: bool) -> None:
        """A new file is for its owner alone if `private`. A link stays a link."""
        if not self.text and not self.path.is_symlink():
            self.path.unlink(missing_ok=True)
            return
        mark = codecs.BOM_UTF8 if self._data.startswith(codecs.BOM_UTF8) else b""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        text = self.text or ("{}\n" if self.path.suffix == ".json" else "")
        write_atomically(self.path, mark + text.encode(), mode=0o600 if private else 0o666)

    def _refusal(self, cause: str) -> InputError:
        return InputError(
            f'Cannot use "{self.path}": {cause}. Nothing was changed. Mend it, and try again.'
        )


class JsonFile(TextFile):
    """Settings in JSON. `has_comments` says whether their client allows comments in them."""

    def __init__(self, path: Path, *, has_comments: bool = False) -> None:
        super().__init__(path)
        self._has_comments = has_comments
        self.get([], dict)

    def get(self, path: KeyPath, kind: type) -> Any:
        """The object or list at `path`, or an empty one. Refuses a file that has another kind."""
        bare = json_edit.without_comments(self.text) if self._has_comments else self.text
        try:
            value: Any = json.loads(bare) if bare.strip() else {}
        except (ValueError, RecursionError) as error:
            raise self._refusal(f"it is not valid JSON ({error})") from None
        for depth in range(len(path) + 1):
            wanted: Any = _holder_of(path[depth]) if depth < len(path) else kind
            if not isinstance(value, wanted):
                name = f'"{".".join(map(str, path[:depth]))}"' if depth else "it"
                raise self._refusal(f"{name} is not {_KINDS[wanted]}")
            if depth < len(path):
                if wanted is dict and path[depth] not in value:
                    return kind()
                value = value[path[depth]]
        return value

    def set(self, path: KeyPath, value: Any) -> None:
        self.get(path[:-1], _holder_of(path[-1]))
        if not json_edit.without_comments(self.text).strip():
            self.text = f"{self.text.rstrip()}\n{{}}\n".lstrip()
        self.text = json_edit.with_value(self.text, path, value)

    def remove(self, path: KeyPath) -> None:
        if self.get(path[:-1], _holder_of(path[-1])):
            text = json_edit.without_value(self.text, path)
            self.text = "" if text.strip() == "{}" else text


class TomlFile(TextFile):
    """Settings in TOML."""

    def set(self, path: Sequence[str], value: Any) -> None:
        self._check_tables(path[:-1])
        self.text = toml_edit.with_value(self.text, path, value)
        self._check_tables(path[:-1])

    def remove(self, path: Sequence[str]) -> None:
        self._check_tables(path[:-1])
        self.text = toml_edit.without_value(self.text, path)

    def _check_tables(self, path: Sequence[str]) -> None:
        try:
            table = tomllib.loads(self.text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise self._refusal(f"it is not valid TOML ({error})") from None
        for depth, key in enumerate(path, 1):
            if not isinstance(table := table.get(key, {}), dict):
                raise self._refusal(f'"{".".join(path[:depth])}" is not a table')


def _holder_of(key: str | int) -> type:
    return dict if isinstance(key, str) else list
