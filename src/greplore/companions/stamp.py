"""The front matter that says what a companion was made from, and whether it was touched since."""

import hashlib
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import yaml

from greplore.formats import TEXT_VERSION, extractor_signature
from greplore.structure.front_matter import Fields, front_matter, front_matter_end
from greplore.text.lines import with_lf

FORMAT = 1
_FORMAT_FIELD = "greplore_companion"
_FIELDS = {
    _FORMAT_FIELD,
    "text_version",
    "source",
    "source_sha256",
    "model",
    "languages",
    "body_sha256",
}


@dataclass(frozen=True, slots=True)
class Stamp:
    """A companion's front matter. `text_version` says how its source was read for the hash."""

    source: str  # the file's name
    source_hash: str
    model: str
    languages: tuple[str, ...]  # none stands for the source's own
    body_hash: str = ""
    format: str = str(FORMAT)
    text_version: str = "1"


def text_hash(text: str) -> str:
    """Of the text and not the bytes, so that a change of encoding or line ends is no edit."""
    return hashlib.sha256(with_lf(text).encode("utf-8", "replace")).hexdigest()


def storable(name: str) -> str:
    """A file's name as a companion holds it: on one line, and in UTF-8."""
    return re.sub("[\0-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]", "?", name)


def read_stamp(fields: Fields) -> Stamp | None:
    if _FORMAT_FIELD not in fields:
        return None
    languages = fields.get("languages", [])
    return Stamp(
        str(fields.get("source", "")),
        str(fields.get("source_sha256", "")),
        str(fields.get("model", "")),
        tuple(languages if isinstance(languages, list) else ()),
        str(fields.get("body_sha256", "")),
        str(fields[_FORMAT_FIELD]),
        str(fields.get("text_version", "1")),
    )


def stamped(
    body: str, *, source: str, source_hash: str, model: str, languages: Sequence[str]
) -> str:
    fields = {
        _FORMAT_FIELD: FORMAT,
        "source": storable(source),
        "source_sha256": source_hash,
        # Plain text is the same in every version.
        **({"text_version": TEXT_VERSION} if extractor_signature(source) else {}),
        "model": storable(model),
        "languages": list(languages),
        "body_sha256": text_hash(body.strip()),
    }
    header = yaml.safe_dump(
        fields, allow_unicode=True, sort_keys=False, default_flow_style=None, width=math.inf
    )
    return f"---\n{header}---\n\n{body}"


def why_protected(text: str) -> str | None:
    """Why only --force may overwrite a companion, or None if it is ours and untouched."""
    stamp = read_stamp(front_matter(text))
    if stamp is None:
        return "has no stamp"
    if stamp.format != str(FORMAT):
        return "was written by another version of greplore"
    if stamp.body_hash != text_hash(text[front_matter_end(text) :].strip()) or (
        front_matter(text).keys() - _FIELDS
    ):
        return "was edited by hand"
    return None
