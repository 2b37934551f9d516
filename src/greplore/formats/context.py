"""What an extractor knows besides a file's bytes, and how it reads the files inside that one."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from greplore.disk import MAX_UNPACKED_BYTES, TOO_LARGE
from greplore.formats import tesseract
from greplore.formats.builder import TextBuilder
from greplore.formats.extracted import Extracted, Refusal, brief
from greplore.formats.options import ReadOptions
from greplore.formats.registry import TIME_LIMIT_VARIABLE
from greplore.formats.unsupported import why_binary
from greplore.text.binary import is_binary
from greplore.text.decode import detect_encoding

# Enough for a document in an archive, attached to a forwarded message in a compressed mailbox.
MAX_DEPTH = 5
OUT_OF_TIME = f"not read within the time limit; {TIME_LIMIT_VARIABLE} sets it"


class UnpackBudget:
    """The bytes that a file, with all the files inside it, may still unpack to."""

    def __init__(self) -> None:
        self.left = MAX_UNPACKED_BYTES

    def spend(self, size: int) -> None:
        if size > self.left:
            raise Refusal(TOO_LARGE)
        self.left -= size


@dataclass(frozen=True, slots=True)
class Context:
    """One file being extracted. A file inside another has a path such as `a.zip/b.txt`.

    `read` extracts any file, or raises Refusal. After `stop_at`, on the monotonic clock, an
    extractor should return what it has.
    """

    path: str
    options: ReadOptions
    read: Callable[[bytes, "Context"], Extracted]
    stop_at: float
    depth: int = 0
    budget: UnpackBudget = field(default_factory=UnpackBudget)

    @property
    def reads_all(self) -> bool:
        """False where only the first version of the text is wanted: see `ReadOptions`."""
        return self.options.text_version > 1

    @property
    def seconds_left(self) -> float:
        return self.stop_at - time.monotonic()

    def plain_text(self, data: bytes, declared: str | None = None) -> Extracted:
        """Decode in the encoding that the user named, or else the declared one, or else a guess."""
        declared = self.options.encoding_for(self.path) or declared
        if is_binary(data, declared):
            raise Refusal(why_binary(self.path, data))
        encoding = detect_encoding(data, declared)
        guess = encoding.codec if encoding.unsure else None
        return Extracted(encoding.decode(data), guessed_encoding=guess)

    def inside(self, name: str) -> "Context":
        if self.depth >= MAX_DEPTH:
            raise Refusal(f"nested deeper than the limit of {MAX_DEPTH} files: unpack it")
        return replace(self, path=f"{self.path}/{name}", depth=self.depth + 1)

    def add_file(
        self, builder: TextBuilder, name: str, load: Callable[[], bytes], *, is_member: bool = False
    ) -> None:
        """Add an attachment or an archive's member under its name, or note why it is not read."""
        title = brief(name)
        try:
            builder.add(f"[{title}]", level=1)
            if self.seconds_left <= 0:
                raise Refusal(OUT_OF_TIME)
            builder.include(self.read(load(), self.inside(name)), title, with_parts=is_member)
        except Refusal as refusal:
            builder.omit(f"{title}: {refusal}")

    def add_pictures(self, builder: TextBuilder, pictures: Iterable[bytes]) -> None:
        """With OCR, add the text of a document's pictures. Otherwise `pictures` is not used."""
        if not self.options.ocr:
            return
        for picture in pictures:
            try:
                builder.add(self.recognise(picture).replace("\f", "\n"), ocr=True)
            except Refusal as refusal:
                builder.omit(f"a picture: {refusal}")

    def recognise(self, picture: bytes) -> str:
        """The text in a picture, with a form feed between pages."""
        assert self.options.ocr
        try:
            return tesseract.recognise(picture, self.options.ocr, self.seconds_left)
        except TimeoutError:
            raise Refusal(OUT_OF_TIME) from None
