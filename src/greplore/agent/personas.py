"""Personas: each `*.soul.md` file, and the folders that it may see."""

import posixpath
from dataclasses import dataclass
from typing import Any

from greplore.backend import View
from greplore.corpus import Corpus
from greplore.errors import NotFoundError, did_you_mean
from greplore.sources.store import PERSONA_SUFFIX
from greplore.structure.front_matter import front_matter_end
from greplore.text.lines import with_lf
from greplore.tools.scope import with_glossaries

_MAX_LISTED = 30


@dataclass(frozen=True, slots=True)
class Persona:
    """An author to speak as: a prompt, and the folders that are its only sources."""

    name: str
    path: str
    folders: tuple[str, ...]
    prompt: str
    description: str = ""

    def confine(self, corpus: Corpus) -> Corpus:
        """The corpus as this persona sees it. The glossaries above its folders still apply."""
        folders = ["" if folder == "." else folder for folder in self.folders]
        return corpus._narrowed(lambda view: with_glossaries(view, folders))

    def to_dict(self) -> dict[str, Any]:
        """Every field but the prompt."""
        return {
            "name": self.name,
            "path": self.path,
            "folders": list(self.folders),
            "description": self.description,
        }


def find_personas(corpus: Corpus) -> list[Persona]:
    """The personas that the corpus holds now, by name. An author's first file speaks for it."""
    named: dict[str, Persona] = {}
    for persona in corpus._with_view(_discover):
        named.setdefault(persona.name, persona)
    return [named[name] for name in sorted(named)]


def find_persona(corpus: Corpus, name: str) -> Persona:
    """The persona of `corpus` that has this `name`, or whose file or folder has that path."""
    personas = corpus._with_view(_discover)
    wanted = name.replace("\\", "/").removeprefix("./").strip("/")
    found = [p for p in personas if wanted in (p.name, p.path)][:1] or [
        p for p in personas if f"/{posixpath.dirname(p.path)}".endswith(f"/{wanted}")
    ]
    if wanted and len({persona.name for persona in found}) == 1:
        return found[0]
    names = sorted({persona.name for persona in personas})
    more = ", …" if len(names) > _MAX_LISTED else ""
    advice = (
        f"The personas are: {', '.join(names[:_MAX_LISTED])}{more}."
        if names
        else f"To make one, write a prompt to NAME{PERSONA_SUFFIX} in an author's folder."
    )
    raise NotFoundError(f'No persona "{name}".{did_you_mean(name, names)} {advice}')


def _discover(view: View) -> list[Persona]:
    return view.remembered("personas", lambda: _read(view))


def _read(view: View) -> list[Persona]:
    documents = list(view.with_roles("persona").documents())
    residents: dict[str, set[str]] = {}
    authors: dict[str, set[str]] = {}
    for document in documents:
        home, stem = _home_and_stem(document.path)
        residents.setdefault(home, set()).add(stem)
        authors.setdefault(stem, set()).add(posixpath.basename(home))
    personas = []
    for document in documents:
        home, stem = _home_and_stem(document.path)
        author = posixpath.basename(home)
        folders = _folders(view, home, stem)
        # Unless it bears the persona's name, a namesake with another persona is someone else's.
        if not (author and stem.startswith(author)):
            folders = [folder for folder in folders if stem in residents.get(folder, {stem})]
        # Where every author's file is called persona.soul.md, the folder tells them apart.
        name = stem if stem and len(authors[stem]) == 1 else author or stem
        text = document.body.text()
        prompt = with_lf(text[front_matter_end(text) :]).strip()
        about = document.fields.get("description") or document.fields.get("name") or ""
        description = about if isinstance(about, str) else ", ".join(about)
        personas.append(Persona(name, document.path, tuple(folders), prompt, description))
    return personas


def _home_and_stem(path: str) -> tuple[str, str]:
    home, file = posixpath.split(path)
    return home, file.removesuffix(PERSONA_SUFFIX)


def _folders(view: View, home: str, stem: str) -> list[str]:
    def named(name: str) -> list[str]:
        return [folder for folder in view.collections if posixpath.basename(folder) == name]

    # A file that stands above its author's folder must not open the neighbours' too.
    if posixpath.basename(home) != stem and (
        below := [folder for folder in named(stem) if not home or folder.startswith(f"{home}/")]
    ):
        return below
    return named(posixpath.basename(home)) if home else ["."]
