"""What every back end notes of a file, so that all of them note it alike."""

from collections.abc import Mapping

from greplore.backend.scope import GUESSED_ENCODING, HAS_WRITTEN_FORM, UNREAD_DATE, keywords_of
from greplore.formats import ReadOptions, cache_signatures
from greplore.sources.store import MAX_FILE_BYTES, Entry
from greplore.structure.front_matter import Fields
from greplore.text.words import language_of, split_words

TOO_LARGE = f"larger than the limit of {MAX_FILE_BYTES >> 30} GiB"
SECOND_NAME = "a second name of a file that is searched"
LANGUAGE_SAMPLE_BYTES = 5000
# A few function words can be chance: "die" and "an" are English too.
_LANGUAGE_MIN_WORDS = 4
_WIDTH_SAMPLE_CHARS = 256


def stamps_of(entries: Mapping[str, Entry], options: ReadOptions) -> dict[str, str]:
    """For each file, what changes whenever its text may have. One that is too large has none."""
    stamps = {path: stamp for path, (stamp, size, _) in entries.items() if size <= MAX_FILE_BYTES}
    for path, signature in cache_signatures(stamps, options):
        stamps[path] += f" {signature}"
    return stamps


def is_mostly_cjk(text: str) -> bool:
    """Judged by characters from all over it. Such a text is smaller in UTF-16."""
    if text.isascii():
        return False
    sample = text[:: len(text) // _WIDTH_SAMPLE_CHARS + 1]
    return len(sample.encode("utf-8", "surrogatepass")) > 2 * len(sample)


def language_of_sample(folded: str) -> str:
    """The language of a text, from its first LANGUAGE_SAMPLE_BYTES. Empty if that is unclear."""
    words = split_words(folded)
    return language_of(words) if len(words) >= _LANGUAGE_MIN_WORDS else ""


def date_and_keywords(
    fields: Fields, guessed_encoding: str | None, *, has_written_form: bool
) -> tuple[float | None, list[tuple[str, str]]]:
    """What a `Scope` tests: the date that a file states, and its fields' names and values."""
    keywords, date = keywords_of(fields), None
    if keywords:
        from greplore.backend.dates import stated_date

        date, unread = stated_date(fields)
        keywords += keywords_of({UNREAD_DATE: unread} if unread else {})
    if guessed_encoding:
        keywords.append((GUESSED_ENCODING, guessed_encoding))
    if has_written_form:
        keywords.append((HAS_WRITTEN_FORM, ""))
    return date, list(dict.fromkeys(keywords))
