"""The Tesseract program, which reads the text in a picture."""

import os
import shutil
import subprocess

from greplore.errors import InputError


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


def _program() -> str:
    """Never one from the current folder, which may be the corpus."""
    for folder in filter(os.path.isabs, os.get_exec_path()):
        if found := shutil.which(os.path.join(folder, "tesseract" + ".exe" * (os.name == "nt"))):
            return found
    raise InputError(
        "OCR needs Tesseract, which is not on the PATH. Install it with "
        "`apt install tesseract-ocr` or `brew install tesseract`."
    )
