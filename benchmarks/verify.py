"""True and altered quotations beside `grep -F` and a fuzzy score, and real model answers."""

import json
import os
import random
import re
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.fuzz import partial_ratio

from benchmarks.timing import median_ms, peer, print_table, ripgrep, run_command, seconds, utf8_copy
from greplore import Corpus

COUNT = 1000
SEED = int(os.environ.get("GREPLORE_BENCH_SEED", "1"))
FUZZY_THRESHOLDS = (90, 95)
KINDS = ("word", "digit", "negation", "splice", "gap", "bracket", "unit")
HAN = "[一-鿿]"
NEGATION = {"en": r" (?:not|never|no)(?= )", "zh": "[不无未勿]"}
# Words whose loss changes a sentence: negations, hedges, conditions, limits, numbers, speakers.
TELLING = {
    "en": r"(?i)\b(?:not?|never|nor|\w+n[’']t|cannot|nothing|none|neither|without|hardly|scarcely"
    r"|perhaps|seldom|almost|seemed|if|unless|until|only|except|two|three|ten|said|thought|\d+)\b",
    "zh": "[不无未勿非莫若如或惟但曰云二三五十]",
}
PRONOUNS = r"(?i)their|theirs|these|those|there|thine|\w+sel(?:f|ves)|yours"
# A quotation that ends after the first group cuts a number from its unit, or in two.
CUT_UNIT = {
    "en": r"(\d) (?:feet|miles|pounds|dollars|per cent|years|inches|degrees)\b",
    "zh": "([二三四五六七八九])十[丸枚粒日]",
}
# `|` is a quotation's edge. One inside a number changes the number, so that quotation is not true.
SPELT = (
    r"\b(?:one|two|three|four|five|six|seven|eight|nine|ten|\w+teen|twenty|thirty|forty|fifty"
    r"|sixty|seventy|eighty|ninety|hundred|thousand|million)"
)
NUMERAL = "[一二三四五六七八九十百千万]"
SPLIT_NUMBER = re.compile(
    rf"(?i){SPELT}\s*\|\s*{SPELT}\b|{NUMERAL}\|[十百千万]|[十百千万]\|{NUMERAL}"
)
SENTENCE = {"en": r"[A-Z][a-z ,;]{25,150}\. ", "zh": "[一-鿿，]{8,40}。"}


class Sample(NamedTuple):
    text: str
    language: str
    path: str
    line: int
    around: str  # the paragraphs that it was drawn from, which the fuzzy score is given
    kind: str = "true"


class Library:
    """Draws quotations with plain string operations, and none of the verifier's code."""

    def __init__(self, folder: Path, rng: random.Random) -> None:
        self.rng = rng
        self.split_numbers = 0  # how many draws began or ended inside a number
        self.texts = {
            file.relative_to(folder).as_posix(): file.read_text(encoding="utf-8")
            for file in sorted(folder.rglob("*.txt"))
        }
        self.paths = {
            language: [path for path in self.texts if path.startswith(prefix)]
            for language, prefix in (("en", "books_en/"), ("zh", "tcm_zh/"))
        }

    def draw(self, language: str, path: str | None = None) -> Sample:
        """6 to 30 words or 10 to 50 characters, from anywhere in a paragraph."""
        rng = self.rng
        while True:
            chosen = path or rng.choice(self.paths[language])
            text = self.texts[chosen]
            at = rng.randrange(len(text))
            unit, count = (r"\S+", (6, 30)) if language == "en" else (rf"{HAN}\W*", (10, 50))
            units = list(re.compile(unit).finditer(text, at, at + 600))[1:-1]
            if len(units) < (size := rng.randint(*count)):
                continue
            start, end = units[0].start(), units[size - 1].end()
            words = text[start:end].strip()
            if re.search(r"\n\s*\n", words) or not re.search(r"[^\W\d_]", words):
                continue
            edges = (f"{text[max(0, at - 20) : at]}|{text[at : at + 20]}" for at in (start, end))
            if any(map(SPLIT_NUMBER.search, edges)):
                self.split_numbers += 1
                continue
            line = text.count("\n", 0, start) + 1
            around = retyped(text[max(0, start - 1000) : end + 1000], language)
            return Sample(retyped(words, language), language, chosen, line, around)

    def alter(self, language: str, kind: str) -> Sample:
        rng = self.rng
        if kind == "unit":
            return self.cut_unit(language)
        while True:
            sample = self.draw(language)
            text, other = sample.text, self.draw(language, sample.path).text
            unit = "[A-Za-z]{2,}" if language == "en" else HAN
            units, others = list(re.finditer(unit, text)), list(re.finditer(unit, other))
            digits = list(re.finditer(r"\d" if language == "en" else "[二三四五六七八九]", text))
            if len(units) < 6 or len(others) < 6 or (kind == "digit" and not digits):
                continue
            if kind == "word":
                text = swapped(text, rng.choice(units), rng.choice(others)[0])
            elif kind == "digit":
                digit = rng.choice("0123456789" if language == "en" else "二三四五六七八九")
                text = swapped(text, rng.choice(digits), digit)
            elif kind == "gap":
                if not (
                    telling := re.compile(TELLING[language]).search(
                        text, units[3].end(), units[-4].end()
                    )
                ):
                    continue
                text = swapped(text, telling, "…")
            elif kind == "bracket":
                old, new = rng.choice(units), rng.choice(others)[0]
                is_content = min(len(old[0]), len(new)) > 4 and not re.fullmatch(PRONOUNS, old[0])
                is_content |= language == "zh" and old[0] not in "我你他她它其之此这那彼吾余汝尔"
                if not is_content or old[0][:3].lower() == new[:3].lower():
                    continue
                text = swapped(text, old, f"[{new}]")
            elif kind == "splice":
                text = (
                    text[: units[len(units) // 2].start()]
                    + other[others[len(others) // 2].start() :]
                )
            elif found := re.compile(NEGATION[language]).search(text, 1, len(text) - 2):
                text = swapped(text, found, "")
            else:
                at = rng.choice(units[1:]).start()
                text = text[:at] + ("not " if language == "en" else "不") + text[at:]
            if bare(text) != bare(sample.text):
                return sample._replace(text=text, kind=kind)

    def cut_unit(self, language: str) -> Sample:
        while True:
            path = self.rng.choice(self.paths[language])
            text = self.texts[path]
            found = re.compile(CUT_UNIT[language]).search(text, self.rng.randrange(len(text)))
            if found and found.start() > 80:
                before = text[found.end(1) - (70 if language == "en" else 24) : found.end(1)]
                if not re.search(r"\n\s*\n", before):
                    words = before.split(None, 1)[-1] if language == "en" else before
                    return self.sample_at(words, language, path, found.start(), "unit")

    def elide(self, language: str, kind: str) -> Sample:
        """Leave out a sentence, or a clause between commas, that holds no telling word."""
        pattern = re.compile(f"({SENTENCE[language]})" * 3)
        if kind == "clause":
            clause = "[a-z][a-z ]{15,60}" if language == "en" else f"{HAN}{{4,12}}"
            pattern = re.compile(
                f"(?<=[ ，。])({clause})(?:, |，)({clause})(?:, |，)({clause})(?=[,.，。])"
            )
        while True:
            sample = self.draw(language)
            found = pattern.search(sample.around)
            if found and not re.search(TELLING[language], found[2]):
                return sample._replace(text=f"{found[1].strip()} … {found[3].strip()}", kind=kind)

    def sample_at(self, words: str, language: str, path: str, at: int, kind: str) -> Sample:
        text = self.texts[path]
        around = retyped(text[max(0, at - 1000) : at + 1000], language)
        line = text.count("\n", 0, at) + 1
        return Sample(retyped(words, language), language, path, line, around, kind)

    def altered(self, scratch: Path) -> tuple[list[Sample], int]:
        """COUNT of them, and how many were left out because their letters are real text."""
        spare = COUNT // 5
        drawn = [
            self.alter(("en", "zh")[n % 2], KINDS[n // 2 % len(KINDS)])
            for n in range(COUNT + spare)
        ]
        with open(scratch / "bare", "w", encoding="utf-8") as file:
            file.writelines(f"{bare(text)}\n" for text in self.texts.values())
        control = self.draw("en")
        patterns = "\n".join(bare(sample.text) for sample in [*drawn, control])
        (scratch / "patterns").write_text(patterns, encoding="utf-8")
        found = run_command(peer("rg"), "-oNFf", scratch / "patterns", scratch / "bare")
        real = set(found.decode().split())
        assert bare(control.text) in real, "the search for real text missed a true quotation"
        kept, left_out = [], 0
        for sample in drawn:
            if len(kept) < COUNT:
                # A cut unit is real text by its nature.
                is_real = sample.kind != "unit" and bare(sample.text) in real
                left_out += is_real
                kept += [sample] * (not is_real)
        return kept, left_out


def retyped(text: str, language: str) -> str:
    return " ".join(text.split()) if language == "en" else re.sub(r"\s*\n\s*", "", text)


def swapped(text: str, found: re.Match[str], new: str) -> str:
    return text[: found.start()] + new + text[found.end() :]


def bare(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower())


def as_answer(samples: list[Sample]) -> str:
    """In marks that the quotation does not hold itself, as a careful writer would."""
    pairs = ("“”", "«»", "「」", "『』")
    marks = [next(p for p in pairs if not set(p) & set(sample.text)) for sample in samples]
    return "\n\n".join(f"We read {a}{s.text}{b}." for s, (a, b) in zip(samples, marks, strict=True))


def grep_finds(samples: list[Sample], folder: Path, scratch: Path) -> list[bool]:
    """One pass for all: a quotation is found if one of the lines that grep prints holds it."""
    (scratch / "patterns").write_text("\n".join(s.text for s in samples), encoding="utf-8")
    lines = run_command(peer("grep"), "-rhaFf", scratch / "patterns", folder).decode()
    return [sample.text in lines for sample in samples]


def invented(library: Library) -> Sample:
    """Real words in an order that nobody wrote."""
    sample = library.draw(language := library.rng.choice(("en", "zh")))
    units = re.findall("[A-Za-z]+" if language == "en" else f"{HAN}{{1,2}}", sample.text)
    library.rng.shuffle(units)
    return sample._replace(text=(" " if language == "en" else "").join(units))


def share(passed: Iterator[bool] | list[bool]) -> str:
    flags = list(passed)
    return f"{sum(flags)} of {len(flags)}"


def run(data: Path) -> None:
    corpus = Corpus(data / "library")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        copy = utf8_copy(data / "library", scratch / "utf8")
        library = Library(copy, random.Random(SEED))
        true = [library.draw(("en", "zh")[n % 2]) for n in range(COUNT)]
        print(f"{library.split_numbers} quotations were cut inside a number, and drawn again.\n")
        altered, left_out = library.altered(scratch)
        samples = true + altered
        quotes = [corpus.verify(as_answer([sample])).quotes for sample in samples]
        scores = [partial_ratio(sample.text, sample.around) for sample in samples]
        checks = {
            "greplore": [bool(found) and all(q.verified for q in found) for found in quotes],
            "`grep -F`": grep_finds(samples, copy, scratch),
            **{f"fuzzy ≥ {t}": [score >= t for score in scores] for t in FUZZY_THRESHOLDS},
        }
        groups = {
            "true, English": lambda s: s.kind == "true" and s.language == "en",
            "true, Chinese": lambda s: s.kind == "true" and s.language == "zh",
            "**all true**": lambda s: s.kind == "true",
            **{f"altered: a {kind}": lambda s, kind=kind: s.kind == kind for kind in KINDS},
            "**all altered**": lambda s: s.kind != "true",
        }
        rows = [
            [
                group,
                *(
                    share(p for p, s in zip(flags, samples, strict=True) if is_in(s))
                    for flags in checks.values()
                ),
            ]
            for group, is_in in groups.items()
        ]
        print_table(["accepted", *checks], rows)
        print(f"\n{left_out} altered quotations were real text, and left out.")
        print_mending(corpus, altered, quotes[COUNT:])
        for sample, passed, found in zip(samples, checks["greplore"], quotes, strict=True):
            if passed != (sample.kind == "true"):
                why = found[0].reason if found else "No quotation was found."
                print(f"- {sample.kind}, {sample.path}:{sample.line}: {sample.text} ({why})")
        print_ellipses(corpus, library)
        print_speed(corpus, library, true, altered, copy)
    print_answers(data / "answers/ragtruth.jsonl")


def print_ellipses(corpus: Corpus, library: Library) -> None:
    rows = []
    for kind in ("sentence", "clause"):
        drawn = ([library.elide(each, kind) for _ in range(COUNT // 10)] for each in ("en", "zh"))
        shares = (share(corpus.verify(as_answer([s])).verified for s in each) for each in drawn)
        rows.append([f"a {kind} left out", *shares])
    print_table(["honest ellipses that verify", "English", "Chinese"], rows)


def print_answers(file: Path) -> None:
    """Each answer against its own source. The halves share no source."""
    failed: dict[tuple[str, bool], list[bool]] = {}
    for row in map(json.loads, file.read_bytes().splitlines()):
        corpus = Corpus.from_documents({"source.txt": row["source"]})
        result = corpus.verify(row["answer"], strict=True)
        half = (
            "held-out half" if zlib.crc32(row["id"].split("/")[1].encode()) % 2 else "tuning half"
        )
        verdicts = {half: not result.verified, "all": not result.verified}
        for name, fails in {**verdicts, "all, not strict": bool(result.failed)}.items():
            failed.setdefault((name, bool(row["unsupported"])), []).append(fails)
    rows = []
    for name in ("tuning half", "held-out half", "all", "all, not strict"):
        groups = failed[name, True], failed[name, False]
        rows.append([name, *(f"{share(each)} ({sum(each) / len(each):.1%})" for each in groups)])
    print_table(["answers that fail", "labelled unsupported", "the others"], rows)


def print_mending(corpus: Corpus, altered: list[Sample], quotes: list[list]) -> None:
    counts: dict[str, Counter[str]] = {kind: Counter() for kind in KINDS}
    for sample, [quote, *_] in zip(altered, quotes, strict=True):
        count = counts[sample.kind]
        count[quote.status] += 1
        if quote.closest:
            count["place"] += quote.path == sample.path and abs(quote.start_line - sample.line) < 4
            mended = f"{as_answer([sample._replace(text=quote.closest)])[:-1]} {quote.citation}"
            count["mended"] += corpus.verify(mended).verified
    header = [
        "altered",
        "`near`",
        "`absent`",
        "`closest` is where it was drawn",
        "`closest` verifies",
    ]
    names = ("near", "absent", "place", "mended")
    print_table(header, ([f"a {kind}", *(c[n] for n in names)] for kind, c in counts.items()))


def print_speed(
    corpus: Corpus, library: Library, true: list[Sample], altered: list[Sample], copy: Path
) -> None:
    made_up = [invented(library) for _ in range(100)]
    ripgrep(true[0].text, copy)
    one_search = median_ms(lambda sample: ripgrep(sample.text, copy), true[:20])
    rows = [["one ripgrep search", f"{one_search:.0f}", "", "1.0"]]
    for label, samples in (("true", true), ("altered", altered), ("invented", made_up)):
        answers = [as_answer(samples[at : at + 5]) for at in range(0, 100, 5)]
        times = sorted(1000 * seconds(corpus.verify, answer) for answer in answers)
        median = times[len(times) // 2]
        row = [f"{median:.0f}", f"{times[-1]:.0f}", f"{median / one_search:.2f}"]
        rows.append([f"verify five {label} quotations", *row])
    print_table(["on an open corpus", "median ms", "slowest ms", "ripgrep searches"], rows)
