"""What the agent writes, a trace or a memory, must not come back to verify its inventions."""

import os
from pathlib import Path

from greplore.backend import View
from greplore.corpus import Corpus


def without(corpus: Corpus, place: str | os.PathLike[str]) -> Corpus:
    """Leave out a file or a folder of this machine, if it lies below the corpus's root."""
    real = Path(place).expanduser().resolve()
    names = {Path(place).name, real.name}

    def hide(view: View) -> View:
        alike = (view.document(path) for path in view.paths if names & set(path.split("/")))
        return view.without(
            d.path for d in alike if d.location and Path(d.location).resolve().is_relative_to(real)
        )

    return corpus._narrowed(lambda view: view.remembered(("without", real), lambda: hide(view)))
