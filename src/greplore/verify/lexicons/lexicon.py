"""The shape of what verification knows about one language."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Lexicon:
    """One language's word lists.

    Entries are parted by white space. `_` joins the words of a phrase, and a final `*` stands for
    any ending. A language with no `hedges` is known by its negations only, so a gap inside one of
    its sentences is never verified.
    """

    name: str
    script: str = "LATIN"  # the first word of its letters' Unicode names
    # These tell the language from others in its script. A language with none owns its script.
    markers: str = ""
    weak_markers: str = ""  # other languages have them too, so it takes two

    negations: str = ""  # they count in any text of the script
    local_negations: str = ""  # everyday words in another language
    negation_pattern: str = ""  # a regex over folded text, which counts in any text of the script
    local_negation_pattern: str = ""
    false_negations: str = ""  # another language's negations that are none here
    negating_affixes: str = ""

    # What a gap inside a sentence may not drop.
    hedges: str = ""
    conditions: str = ""
    limits: str = ""
    limit_pattern: str = ""  # a regex over folded text, for a phrase that narrows a claim
    new_subject_pattern: str = ""  # the same, for a gap that ends inside another subject's clause
    aside_openers: str = ""  # between two commas, what starts so only describes, and is no limit
    attributions: str = ""
    numbers: str = ""

    # What an insertion may do.
    pronouns: str = ""
    third_persons: str = ""  # the forms of one pronoun, parted by `/`
    titles: str = ""  # they stand before a name or a noun, and name nobody
    fillers: str = ""  # articles and joining words, which it may add
    editorial: str = ""  # remarks such as [sic]
    vowel_changes: str = ""  # the forms of one word, parted by `/`

    questions: str = ""  # words that make a question without its mark

    # What belongs to a number.
    bounds_before: str = ""
    bounds_after: str = ""
    range_words: str = ""
    per: str = ""
    units: str = ""  # each is `symbol=name,name`
    scales: str = ""  # each is `zeros=name,name`
    amounts: str = ""  # each is `value=name,name`, for words that the parser does not know
    months: str = ""  # twelve entries, each `name,name`
    number_parser: str = ""  # its code in text2num

    approximations: str = ""  # they let the figure after them be rounded
    labels: str = ""  # a number after one of these names a thing, and is no figure
    lengths: str = ""  # what the length of a text is counted in
    decimal_comma: bool = False

    # Whose code it is.
    own_code: str = ""  # the writer offers it as a suggestion
    own_code_openers: str = ""  # the same, at the start of a clause
    source_code: str = ""  # the writer shows it from a file
