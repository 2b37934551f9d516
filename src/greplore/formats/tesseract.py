"""The Tesseract program, which reads the text in a picture."""

import os
import re
import shutil
import subprocess

from greplore.errors import InputError
from greplore.formats.extracted import Refusal, brief

# Tesseract takes any other input for a list of files to open, so it must never be given one.
_PICTURE = re.compile(
    rb"(?:\x89PNG\r\n\x1a\n|\xff\xd8\xff|II\*\0|MM\0\*|GIF8[79]a|BM|RIFF....WEBP|P5\n).{16}",
    re.DOTALL,
)


def installed_languages(wanted: bool | str) -> str:
    """Check that Tesseract can read these languages, as in "eng+deu". True means English."""
    listing = subprocess.run([_program(), "--list-langs"], capture_output=True, check=False)
    installed = [name for name in os.fsdecode(listing.stdout).splitlines()[1:] if name != "osd"]
    languages = wanted if isinstance(wanted, str) else "eng"
    for name in languages.split("+"):
        if name not in installed:
            raise InputError(
                f'Tesseract has no data for the language "{name}". Install it (on Debian: apt '
                f"install tesseract-ocr-{name}), or give --ocr-language one of those it has: "
                f"{', '.join(installed) or 'none'}."
            )
    return languages


def recognise(picture: bytes, languages: str, seconds: float) -> str:
    """The text in a picture file, with a form feed between pages. Raises TimeoutError."""
    if not _PICTURE.match(picture):
        raise Refusal("not a kind of picture that OCR reads: save it as PNG")
    if seconds <= 0:
        raise TimeoutError
    try:
        done = subprocess.run(
            [_program(), "stdin", "stdout", "-l", languages],
            input=picture,
            capture_output=True,
            timeout=seconds,
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},  # the workers already use every core
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise TimeoutError from None
    if done.returncode:
        raise Refusal(f"damaged: OCR failed: {brief(done.stderr.decode(errors='replace'))}")
    return done.stdout.decode(errors="replace").replace("\r\n", "\n")


def _program() -> str:
    """Never one from the current folder, which may be the corpus."""
    for folder in filter(os.path.isabs, os.get_exec_path()):
        if found := shutil.which(os.path.join(folder, "tesseract" + ".exe" * (os.name == "nt"))):
            return found
    raise InputError(
        "OCR needs Tesseract, which is not on the PATH. Install it with "
        "`apt install tesseract-ocr` or `brew install tesseract`."
    )
