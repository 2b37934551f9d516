"""How often search and memory find the evidence, beside Tantivy's BM25 on the same texts."""

import argparse
import json
import re
import shutil
import tempfile
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from benchmarks.timing import print_table
from greplore import Corpus
from greplore.evals import (
    Hit,
    Question,
    Report,
    evaluate_corpus,
    evaluate_longmemeval,
    write_beir,
)
from greplore.evals.plots import Point, dot_plot
from greplore.evals.tables import with_interval
from greplore.text.edges import size_of
from greplore.text.lines import split_lines

COLUMNS = {"en": 72, "zh": 40}
XQUAD_BUDGET = 4_000
CHUNK_BYTES = 800
_HAN = re.compile("[\u3400-\u9fff]")


class Figure(NamedTuple):
    name: str
    report: Report
    metric: str


def write_xquad(data: Path, folder: Path) -> dict[str, list[Question]]:
    """Write the articles into `folder`, hard-wrapped. Gives the questions by language."""
    questions: dict[str, list[Question]] = {}
    for language, width in COLUMNS.items():
        articles = json.loads((data / "xquad" / f"xquad.{language}.json").read_bytes())["data"]
        (folder / f"xquad_{language}").mkdir(parents=True, exist_ok=True)
        for number, article in enumerate(articles):
            # The name must not give the subject away.
            path = f"xquad_{language}/a{number:04}.txt"
            paragraphs = article["paragraphs"]
            text = "\n\n".join(textwrap.fill(each["context"], width) for each in paragraphs)
            (folder / path).write_bytes(f"{text}\n".encode())
            half = "odd" if number % 2 else "even"
            questions.setdefault(language, []).extend(
                Question(qa["id"], qa["question"], {path: 1}, [qa["answers"][0]["text"]], half)
                for paragraph in paragraphs
                for qa in paragraph["qas"]
            )
    return questions


def score_xquad(corpus: Corpus | Path, questions: Sequence[Question], **options) -> Report:
    """`evidence_all` is the share of answers shown from the right file within the budget."""
    return evaluate_corpus(corpus, questions, budget=XQUAD_BUDGET, k=(), exact=True, **options)


def bm25(hits: Iterable[Hit], depth: int = 100) -> Callable[[str], list[Hit]]:
    """Tantivy's English stemmer for words, and pairs of characters for Chinese."""
    import tantivy

    schema = tantivy.SchemaBuilder()
    schema.add_text_field("words", tokenizer_name="en_stem", index_option="freq")
    schema.add_text_field("pairs", tokenizer_name="pairs", index_option="freq")
    schema.add_integer_field("number", stored=True)
    index = tantivy.Index(schema.build())
    pairs = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.ngram(2, 2))
    analyzer = pairs.filter(tantivy.Filter.lowercase()).build()
    index.register_tokenizer("pairs", analyzer)
    writer, kept = index.writer(num_threads=1), list(hits)
    for number, (_, text) in enumerate(kept):
        field = {"pairs": "".join(text.split())} if _is_chinese(text) else {"words": text}
        writer.add_document(tantivy.Document(number=number, **field))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    searcher = index.searcher()

    def tantivy_bm25(question: str) -> list[Hit]:
        if _is_chinese(question):
            terms = analyzer.analyze("".join(question.split()))
            each = [tantivy.Query.term_query(index.schema, "pairs", t, "freq") for t in terms]
            query = tantivy.Query.boolean_query([(tantivy.Occur.Should, one) for one in each])
        else:
            query = index.parse_query(" ".join(re.findall(r"[^\W_]+", question.lower())), ["words"])
        found = searcher.search(query, depth, count=False).hits
        return [kept[searcher.doc(address)["number"][0]] for _, address in found]

    return tantivy_bm25


def _is_chinese(text: str) -> bool:
    return not text.isascii() and bool(_HAN.search(text))


def chunks(corpus: Corpus) -> Iterator[Hit]:
    """Whole lines up to CHUNK_BYTES. A longer line is cut."""
    for document in corpus._view().documents():
        chunk, size = "", 0
        for line in split_lines(document.body.text(), keep_ends=True):
            step = CHUNK_BYTES if line.isascii() else CHUNK_BYTES // 3
            for start in range(0, len(line), step):
                piece = line[start : start + step]
                if size + size_of(piece) > CHUNK_BYTES:
                    yield Hit(document.path, chunk)
                    chunk, size = "", 0
                chunk, size = chunk + piece, size + size_of(piece)
        yield Hit(document.path, chunk)


def xquad(data: Path) -> dict[str, Report]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(data / "library", Path(scratch, "library")))
        questions = write_xquad(data, folder)
        corpus = Corpus(folder)
        retrievers = ["lexical", bm25(chunks(corpus), depth=10)]
        return {n: score_xquad(corpus, some, retriever=retrievers) for n, some in questions.items()}


def odd_articles(report: Report) -> Report:
    """The half of XQuAD that search's weights were not chosen on."""
    return replace(report, trials=[trial for trial in report.trials if trial.type == "odd"])


def scifact(data: Path, retrievers: Sequence[str] = ("lexical",), **options) -> Report:
    with tempfile.TemporaryDirectory() as scratch:
        questions = write_beir(data / "scifact", Path(scratch))
        corpus = Corpus(scratch)
        peer = bm25(Hit(each.path, each.body.text()) for each in corpus._view().documents())
        return evaluate_corpus(corpus, questions, retriever=[*retrievers, peer], **options)


def longmemeval(data: Path, retrievers: Sequence[str] = ("lexical",), **options) -> Report:
    def tantivy_turns(question: str, turns: list[Hit]) -> list[Hit]:
        return bm25(turns, len(turns))(question)

    def tantivy_conversations(question: str, turns: list[Hit]) -> list[Hit]:
        texts: dict[str, str] = {}
        for source, text in turns:
            texts[source] = f"{texts.get(source, '')}\n{text}"
        best = bm25(map(Hit, texts, texts.values()))(question)
        return [turn for source, _ in best for turn in turns if turn.source == source]

    [file] = (data / "longmemeval").glob("longmemeval_s*.json")
    peers = [tantivy_turns, tantivy_conversations]
    return evaluate_longmemeval(file, retriever=[*retrievers, *peers], **options)


def figures(papers: Report, chats: Report) -> list[Figure]:
    """The first three are plotted."""
    return [
        Figure("SciFact: nDCG@10", papers, "ndcg_at_10"),
        Figure("LongMemEval: all gold conversations in the top five", chats, "recall_all_at_5"),
        Figure("LongMemEval: all gold turns whole within 8,000 bytes", chats, "evidence_all"),
        Figure("LongMemEval: any gold conversation in the top five", chats, "recall_any_at_5"),
        Figure("SciFact: all gold in the top five", papers, "recall_all_at_5"),
    ]


def plot(shown: Sequence[Figure]) -> str:
    groups = {
        name: {arm["retriever"]: Point.of(arm, metric) for arm in report.arms}
        for name, report, metric in shown
    }
    return dot_plot("Retrieval quality, with 95% intervals", groups)


def print_figures(shown: Sequence[Figure]) -> None:
    """Each retriever's mean, and its paired difference from lexical search."""
    means = [
        [name, arm["retriever"], arm["questions"], with_interval(arm, metric), arm["failed"]]
        for name, report, metric in shown
        for arm in report.arms
    ]
    print_table(["measure", "retriever", "questions", "mean (95% interval)", "failed"], means)
    difference = "{:+.3f} ({:+.3f} to {:+.3f})".format
    leads = [
        [name, *pair["arms"], difference(pair["difference"], *pair["interval"]), pair["p_value"]]
        for name, report, metric in shown
        for pair in report.comparisons
        if pair["metric"] == metric and "lexical" in pair["arms"]
    ]
    print_table(["measure", "first", "second", "first less second (95% interval)", "p"], leads)


def run(data: Path) -> None:
    shown = figures(scifact(data), longmemeval(data))
    for language, report in xquad(data).items():
        name = f"XQuAD, {language}: answer shown within 4,000 bytes"
        shown.append(Figure(name, report, "evidence_all"))
        shown.append(Figure(f"{name}, odd articles", odd_articles(report), "evidence_all"))
    print_figures(shown)


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure SciFact and LongMemEval, and plot them.")
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("plot", type=Path, metavar="PLOT.svg")
    parser.add_argument(
        "--embed",
        nargs="+",
        default=[],
        choices=("scifact", "longmemeval"),
        help="also measure vector and fused search on these, which is slow",
    )
    args = parser.parse_args()
    reports = (
        measure(args.data, ["all"] if measure.__name__ in args.embed else ["regex", "lexical"])
        for measure in (scifact, longmemeval)
    )
    shown = figures(*reports)
    print_figures(shown)
    args.plot.write_bytes(plot(shown[:3]).encode())


if __name__ == "__main__":
    main()
