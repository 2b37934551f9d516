"""Get the contents of a store's files, ready for a back end to index."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, islice

from greplore.deadline import Deadline
from greplore.disk import CANNOT_READ, cannot_read, read_regular
from greplore.formats import (
    MAIL_HEAD_BYTES,
    Extracted,
    ReadOptions,
    Unreadable,
    extract_all,
    extractor_signature,
    mail_format,
    may_be_mail,
    why_binary,
)
from greplore.sources.store import FieldedText, Store, bytes_of
from greplore.text.binary import is_binary
from greplore.text.decode import detect_encoding

OUT_OF_MEMORY = f"{CANNOT_READ}: there is not enough memory"

# A `str` is the place of a plain file on this machine. Bytes are those of a plain file.
Content = str | bytes | FieldedText | Extracted | Unreadable


class ContentReader:
    """Downloads and extracts. `failures` has the cause for each file that may work next time."""

    def __init__(self, store: Store, options: ReadOptions) -> None:
        self._store = store
        self._options = options
        self.failures: dict[str, str] = {}

    def contents(self, paths: Iterable[str], deadline: Deadline) -> Iterator[tuple[str, Content]]:
        """Each file that did not fail: the plain ones in order, and then the others."""
        plain: list[str] = []
        formatted: list[str] = []
        for path in paths:
            (plain if extractor_signature(path, self._options) is None else formatted).append(path)
        mail: list[tuple[str, str | bytes | FieldedText]] = []
        for path, content in self._fetch(plain, deadline):
            if _is_mail(path, content):
                mail.append((path, content))
            else:
                yield path, content
        fields = {}

        def files() -> Iterator[tuple[str, str | bytes]]:
            for path, content in chain(mail, self._fetch(formatted, deadline)):
                if isinstance(content, FieldedText):
                    fields[path] = content.fields
                yield path, content if isinstance(content, str) else bytes_of(content)

        for path, outcome in extract_all(files(), self._options) if formatted or mail else ():
            if isinstance(outcome, Unreadable) and outcome.transient:
                self.failures[path] = outcome.reason
            elif isinstance(outcome, Extracted) and path in fields:
                yield path, replace(outcome, parts=[(0, fields[path])])
            else:
                yield path, outcome
            if deadline.passed():
                return

    def _fetch(
        self, paths: list[str], deadline: Deadline
    ) -> Iterator[tuple[str, str | bytes | FieldedText]]:
        elsewhere = []
        for path in paths:
            if (place := self._store.locate(path)) is None:
                elsewhere.append(path)
            else:
                yield path, place
        threads = getattr(self._store, "parallel_reads", 1)
        remaining = iter(elsewhere)
        with ThreadPoolExecutor(threads) as pool:
            while some := list(islice(remaining, 4 * threads)):
                downloads = (map if threads == 1 else pool.map)(self._download, some)
                for path, data in zip(some, downloads, strict=True):
                    if data is not None:
                        yield path, data
                if deadline.passed():
                    return

    def _download(self, path: str) -> bytes | FieldedText | None:
        try:
            return self._store.read(path)
        except OSError as error:
            self.failures[path] = cannot_read(error)
        except MemoryError:
            self.failures[path] = OUT_OF_MEMORY
        return None


def decoded(
    path: str, content: bytes | FieldedText, declared: str | None
) -> Extracted | Unreadable:
    """The whole text of a plain file. `declared` is any encoding that the user named."""
    data, fields, is_bare = content if isinstance(content, FieldedText) else (content, {}, False)
    if is_bare:
        return Extracted(data.decode(), parts=[(0, fields)])
    if is_binary(data, declared):
        return Unreadable(why_binary(path, data))
    encoding = detect_encoding(data, declared)
    return Extracted(
        encoding.decode(data),
        parts=[(0, fields)] if fields else (),
        guessed_encoding=encoding.codec if encoding.unsure else None,
    )


def _is_mail(path: str, content: str | bytes | FieldedText) -> bool:
    """Whether a file with no extractor for its name is a message or a mailbox."""
    if not may_be_mail(path) or isinstance(content, FieldedText):
        return False
    try:
        head = read_regular(content, MAIL_HEAD_BYTES) if isinstance(content, str) else content
    except OSError:  # reported when it is read as plain text
        return False
    return mail_format(path, head) is not None
