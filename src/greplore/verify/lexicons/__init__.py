"""Each language's word lists. To add a language, write its `Lexicon` and list it here."""

from greplore.verify.lexicons.chinese import CHINESE
from greplore.verify.lexicons.english import ENGLISH
from greplore.verify.lexicons.european import EUROPEAN
from greplore.verify.lexicons.lexicon import Lexicon
from greplore.verify.lexicons.negations_only import NEGATIONS_ONLY

LEXICONS = (ENGLISH, CHINESE, *EUROPEAN, *NEGATIONS_ONLY)


def entries(field: str) -> list[str]:
    """One list's entries in all languages, as they are written."""
    return list(dict.fromkeys(e for lexicon in LEXICONS for e in getattr(lexicon, field).split()))


__all__ = ["LEXICONS", "Lexicon", "entries"]
