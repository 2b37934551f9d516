"""The user's choices of how files are read."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, Self

from greplore.errors import InputError
from greplore.text.decode import codec_named
from greplore.text.globs import Matcher, compile_globs

TEXT_VERSION = 2
_FILES_NAMED = 5


class ReadOptions(NamedTuple):
    """How a corpus's files are turned into text.

    `ocr` is Tesseract's languages, such as "eng+deu", or None to leave pictures unread.
    `encodings` pairs globs with codecs. The last glob that matches a file decides.
    `text_version` 1 asks for a file's text as greplore first extracted it, without symbols,
    comments, number formats and the like. Companions that were made then hold its hash.
    """

    ocr: str | None = None
    encodings: tuple[tuple[str, str], ...] = ()
    text_version: int = TEXT_VERSION

    @classmethod
    def of(cls, ocr: bool | str, encoding: str | Mapping[str, str] | None) -> Self:
        """Check the arguments of `Corpus`."""
        languages = None
        if ocr:
            from greplore.formats.tesseract import installed_languages

            languages = installed_languages(ocr)
        names = {"*": encoding} if isinstance(encoding, str) else encoding or {}
        return cls(languages, tuple((glob, _codec(name)) for glob, name in names.items()))

    @property
    def cache_key(self) -> str:
        """Text read under other options is cached apart, so that neither evicts the other."""
        return f"\0{self.ocr}\0{self.encodings}" if self.ocr or self.encodings else ""

    def encoding_for(self, path: str) -> str | None:
        """The codec that the user named for a file, if any."""
        for glob, codec in reversed(self.encodings):
            if _matcher(glob)(path):
                return codec
        return None


DEFAULT_OPTIONS = ReadOptions()


def unsure_encoding_warning(guesses: Sequence[tuple[str, str]]) -> str:
    """One warning for all the files, given as (path, codec), whose encoding is in doubt."""
    named = ", ".join(f"{path} (read as {codec})" for path, codec in guesses[:_FILES_NAMED])
    more = f" and {len(guesses) - _FILES_NAMED} more" if len(guesses) > _FILES_NAMED else ""
    return (
        f"The encoding of {named}{more} is a guess. "
        "If letters look wrong, name it with --encoding GLOB=NAME."
    )


def _codec(name: str) -> str:
    if codec := isinstance(name, str) and codec_named(name):
        return codec
    raise InputError(f'"{name}" is not an encoding. Give one such as cp1252, gb18030 or utf-16.')


@lru_cache(256)
def _matcher(glob: str) -> Matcher:
    return compile_globs([glob])
