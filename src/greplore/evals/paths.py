"""The files that a question names, and those that would give its answer away."""

import os
import re
import unicodedata
from pathlib import Path

from greplore.backend import View
from greplore.corpus import Corpus
from greplore.errors import InputError
from greplore.evals.journal import RUN_FILES, Place, is_run
from greplore.verify import find_citations


def paths_named(view: View, name: str) -> list[str]:
    """People write a path in full, by its end or as a citation, and several in one cell."""
    path = name.replace("\\", "/").removeprefix("./")
    if path in view:
        return [path]
    endings = view.remembered("endings", lambda: {p: _ending(p) for p in view.paths})
    wanted = _ending(path)
    alike = [p for p, ending in endings.items() if ending.endswith(wanted)]
    if len(alike) > 1:
        raise InputError(f'"{name}" may be "{alike[0]}" or "{alike[1]}". Give its whole path.')
    if alike:
        return alike
    # A comma may be part of a name, so it divides only after an extension.
    parts = re.split(r"[;|\n]", re.sub(r"(\.\w+(:[\d-]+\]?)?)\s*,", r"\1;", name))
    if len(several := [part.strip() for part in parts if part.strip()]) > 1:
        return [found for each in several for found in paths_named(view, each)]
    if cited := find_citations(name) or find_citations(f"[{name}]"):
        return paths_named(view, cited[0].path)
    longer = [p for p, ending in endings.items() if wanted.endswith(ending)]
    return [max(longer, key=len) if longer else view.document(path).path]


def names_files(view: View, name: str) -> bool:
    try:
        return bool(paths_named(view, name))
    except InputError:
        return False


def without_files(corpus: Corpus, *places: Place) -> Corpus:
    """Questions and reports that are kept among the files would give the answers away."""
    real = tuple(map(os.path.realpath, places))

    def narrow(view: View) -> View:
        return view.remembered(
            real, lambda: view.without(d.path for d in view.documents() if d.location in real)
        )

    return corpus._narrowed(narrow)


def without_runs(corpus: Corpus, out: Place | None) -> Corpus:
    """Without the files of the run in `out`, or of any earlier one that is kept in the corpus."""
    view = corpus._view()
    named = (view.document(p) for p in view.paths if p.rpartition("/")[2] in RUN_FILES)
    folders = [folder for d in named if d.location and is_run(folder := Path(d.location).parent)]
    folders += [] if out is None else [Path(out)]
    files = [folder / name for folder in dict.fromkeys(folders) for name in RUN_FILES]
    return without_files(corpus, *files) if files else corpus


def _ending(path: str) -> str:
    """macOS stores an accent apart from its letter, and an ASCII locale escapes its bytes."""
    typed = re.sub("[\udc80-\udcff]+", lambda m: os.fsencode(m[0]).decode(errors="replace"), path)
    return "/" + unicodedata.normalize("NFC", typed).casefold()
