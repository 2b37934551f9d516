"""Which files are left out: hidden ones, and those that an ignore file excludes."""

from typing import NamedTuple, Self

from greplore.disk import CANNOT_READ
from greplore.errors import InputError
from greplore.text.decode import decode
from greplore.text.globs import Matcher, own_path_matcher
from greplore.text.lines import split_lines

IGNORE_FILES = (".gitignore", ".greploreignore")
MAX_IGNORE_BYTES = 1 << 20
IGNORE_FILE_TOO_LARGE = f"over the limit of {MAX_IGNORE_BYTES >> 20} MB"


def withheld(folder: str, name: str, cause: str) -> str:
    """The reason to skip a folder whose ignore file cannot be read. For the root, this raises."""
    if not folder:
        raise InputError(
            f"Cannot read {name} ({cause}), so nothing is searched: it may name secrets. "
            "Mend or remove it."
        )
    return f"{CANNOT_READ}: its {name} ({cause}), which may name secrets, so it is withheld"


class Rules(NamedTuple):
    """The rules in force in one folder. A folder's path ends in `/`, and the root's is empty."""

    hidden: bool = False
    no_ignore: bool = False
    include: tuple[str, ...] = ()
    ignores: tuple[tuple[str, str, Matcher], ...] = ()

    def with_ignore_file(self, folder: str, name: str, content: bytes) -> Self:
        """Add one of IGNORE_FILES. Those added later take precedence."""
        if self.no_ignore:
            return self
        matches = own_path_matcher(split_lines(decode(content)))
        return self._replace(ignores=((folder, name, matches), *self.ignores))

    def reason_to_skip(self, path: str) -> str | None:
        """Judge one file or folder by its own name, not by the folders above it."""
        if not self.hidden and path.rstrip("/").rpartition("/")[2].startswith("."):
            return "hidden"
        for folder, name, matches in self.ignores:
            verdict = matches(path[len(folder) :])
            if verdict is not None:
                return f"ignored by {name}" if verdict else None
        return None
