"""What a query asks for beyond its words: a kind of file, a definition, an exact identifier."""

import re
from typing import NamedTuple

from greplore.structure.kinds import FileKind

# The share of its score that a place keeps, by the kind of its file.
_KIND_WEIGHTS = {
    FileKind.SOURCE: 1.0,
    # Prose has more of a question's words than the code that it describes, so it starts lower.
    FileKind.PROSE: 0.75,
    FileKind.DATA: 0.65,
    # These three repeat the names of the source many times, and seldom say how it works.
    FileKind.TEST: 0.5,
    FileKind.EXAMPLE: 0.55,
    FileKind.CHANGELOG: 0.5,
    FileKind.GENERATED: 0.25,
}
_ASKED_FOR = 1.2
# Whoever asks how to do a thing, or speaks of their own case, wants the manual.
_AS_A_USER = r"how to|how (?:do|can) you|(?:do|can|should|if|when) (?:i|we)(?!/)|my"
_WORDS_FOR_KIND = {
    FileKind.TEST: r"tests?|tested|unittests?|fixtures?|benchmarks?",
    FileKind.EXAMPLE: r"examples?|samples?|demos?",
    FileKind.CHANGELOG: r"change ?log|release notes|(?:wh\w+) (?:version|release)|what changed"
    r"|what'?s new|when was|v?\d+\.\d+\.\d+",
    FileKind.DATA: r"makefile|dockerfile|(?:ya?ml|toml|json|csv|css|config|settings|log) files?",
    FileKind.SOURCE: r"where (?:is|are|does)|(?:which|the|source) code|implement(?:s|ed|ation)",
    FileKind.GENERATED: r"lock ?file|svg|vendored|generated (?:code|files?)",
    FileKind.PROSE: rf"docs|documentation|readme|guide|tutorial|{_AS_A_USER}",
}
_ASKS_FOR_KIND = r"\b(?:{})\b".format("|".join(f"({each})" for each in _WORDS_FOR_KIND.values()))

_NAME = r"[^\W\d][\w$]*(?:(?:[.:#]|::|->)[^\W\d][\w$]*)*"
_NOUN = r"(?:class|function|method|struct|type|enum|interface|trait|macro|constant|def|func|fn)"
_ASKS_FOR_DEFINITION = rf"""(?xi)
    (?P<asks>where(?:'s|\ is|\ are)\ |(?:find\ |show\ )?(?:the\ )?(?:definition|declaration)\ of\ )?
    (?:the\ )?(?P<noun>{_NOUN}\ )?[`'"]?(?P<name>\$?{_NAME})(?:\(\)|!)?[`'"]?(?:\ {_NOUN})?
    (?P<defined>\ (?:defined|declared|implemented|definition))?\ ?\??"""
# A hump, an underscore, or digits joined to letters: no word of ordinary prose has one.
_IDENTIFIER = r"""(?x)(?<![\w-])(?:
    [A-Za-z]{2,}[-#]\d+(?:-\d+)* | \#\d+
  | (?=\w*(?:[a-z\d][A-Z][a-z]|[A-Z]{2}[a-z]{2}|[A-Za-z\d]_[A-Za-z\d]))[A-Za-z_]\w*
)(?![\w-])"""


class Intent(NamedTuple):
    """What the form of a query says of the answer."""

    kind_weights: dict[FileKind, float]
    name: str | None  # the query is this name, or asks where it is defined
    identifiers: list[str]  # as typed


def intent_of(text: str) -> Intent:
    weights = dict(_KIND_WEIGHTS)
    kinds = list(_WORDS_FOR_KIND)
    for found in re.finditer(_ASKS_FOR_KIND, text.lower()):
        weights[kinds[(found.lastindex or 1) - 1]] = _ASKED_FOR
    if re.search(rf"\b(?:{_AS_A_USER})\b", text.lower()):
        # "How do I test a route?" is about testing, and asks for none of the project's own tests.
        weights[FileKind.TEST] = _KIND_WEIGHTS[FileKind.TEST]
    # Scores are stated against prose, so that a folder of documents is ranked by its words alone.
    weights = {kind: weight / weights[FileKind.PROSE] for kind, weight in weights.items()}
    words = text.split()
    asked = re.fullmatch(_ASKS_FOR_DEFINITION, " ".join(words)) if len(words) <= 7 else None
    identifiers = list(dict.fromkeys(re.findall(_IDENTIFIER, text)))
    return Intent(weights, asked["name"] if asked else None, identifiers)
