"""Data sets in BEIR's layout, searched as a folder of one file a document."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict, Unpack

from greplore.errors import InputError, NotFoundError
from greplore.evals.folder import evaluate_corpus
from greplore.evals.journal import Place
from greplore.evals.questions import Question
from greplore.evals.reading import existing_file, json_records
from greplore.evals.report import Report
from greplore.evals.retrievers import Choice
from greplore.evals.runner import Trial, TrialProgress
from greplore.evals.scratch import scratch_folder
from greplore.models.embeddings import Embedder
from greplore.models.rerank import Reranker
from greplore.text.decode import decode
from greplore.text.lines import split_lines


class CorpusEvalOptions(TypedDict, total=False):
    """The keyword arguments of `evaluate_corpus`, which describes them."""

    collection: str | None
    retriever: Choice | Sequence[Choice]
    embedder: str | Embedder | None
    reranker: str | Reranker | None
    budget: int
    k: int | Sequence[int]
    exact: bool
    question_ids: Sequence[str] | None
    out: Place | None
    jobs: int
    retry_failed: bool
    progress: TrialProgress | None


def evaluate_beir(
    folder: Place, *, split: str = "test", **options: Unpack[CorpusEvalOptions]
) -> Report:
    """Score retrievers on a data set in BEIR's layout.

    Args:
        folder: Holds corpus.jsonl, queries.jsonl and qrels/.
        split: Which judgements of qrels/ to use.
        options: As for `evaluate_corpus`.
    """
    with scratch_folder() as files:
        questions, names = _write(Path(folder), files, split)
        report = evaluate_corpus(files, questions, **options)
    ranked = sorted(report.columns[1:], key=lambda metric: not metric.startswith("ndcg"))
    title = f"{report.title}: {Path(folder).resolve().name}, {split}"
    ids = {name: id for id, name in names.items()}
    trials = [_with_ids(trial, ids) for trial in report.trials]
    return replace(report, title=title, columns=[*ranked, "evidence_any"], trials=trials)


def write_beir(folder: Place, target: Path, *, split: str = "test") -> list[Question]:
    """Write a BEIR data set as one file a document, and give its judged queries.

    Args:
        folder: Holds corpus.jsonl, queries.jsonl and qrels/.
        target: The folder that gets each document's title and text, and no other field.
        split: Which judgements of qrels/ to use.
    """
    return _write(Path(folder), target, split)[0]


def _write(source: Path, target: Path, split: str) -> tuple[list[Question], dict[str, str]]:
    """Write the documents. Gives the judged queries, and each document's file by its id."""
    if not source.is_dir():
        raise NotFoundError(f'No folder "{source}". Name the one that holds corpus.jsonl.')
    splits = sorted(file.stem for file in source.glob("qrels/*.tsv"))
    if splits and split not in splits:
        raise NotFoundError(f'No split "{split}". The splits are: {", ".join(splits)}.')
    judged = _judgements(existing_file(source / "qrels" / f"{split}.tsv"))
    queries = {
        _id(*each): str(each[1].get("text") or "")
        for each in json_records(source / "queries.jsonl")
    }
    if unknown := [id for id in judged if id not in queries]:
        raise InputError(f'Query "{unknown[0]}" is judged, but is not in queries.jsonl.')
    names: dict[str, str] = {}

    def write(id: str, text: str) -> None:
        # Search reads file names too, and an id may be the document's title or a query's number.
        name = names.setdefault(id, f"d{len(names):07}.txt")
        (target / name).write_bytes(text.encode("utf-8-sig", "replace"))

    for where, record in json_records(source / "corpus.jsonl"):
        parts = (str(record[name]) for name in ("title", "text") if record.get(name))
        write(_id(where, record), "\n\n".join(parts) + "\n")
    # As in trec_eval, a relevant document that the corpus lacks is one that was not found.
    for id in sorted({id for gains in judged.values() for id in gains} - names.keys()):
        write(id, "\n")
    questions = [
        Question(id, queries[id], {names[document]: gain for document, gain in gains.items()})
        for id, gains in judged.items()
    ]
    return questions, names


def _with_ids(trial: Trial, ids: dict[str, str]) -> Trial:
    """A report names documents as the data set does, so that a miss can be looked up."""
    details = dict(trial.details)
    for name in details.keys() & {"gold", "shown"}:
        details[name] = [d | {"source": ids.get(d["source"], d["source"])} for d in details[name]]
    expected = " | ".join(ids[name] for name in trial.expected.split(" | "))
    return replace(trial, expected=expected, details=details)


def _id(where: str, record: dict[str, Any]) -> str:
    if "_id" not in record:
        raise InputError(f'{where} has no "_id", which BEIR\'s layout needs.')
    return str(record["_id"])


def _judgements(path: Path) -> dict[str, dict[str, float]]:
    judged: dict[str, dict[str, float]] = defaultdict(dict)
    lines = [
        (n, line)
        for n, line in enumerate(split_lines(decode(path.read_bytes())), 1)
        if line.strip()
    ]
    for number, line in lines:
        try:
            query, *_, document, gain = line.strip().split("\t" if "\t" in line else None)
            if float(gain) > 0:
                judged[query][document] = float(gain)
        except ValueError:
            if number != lines[0][0]:
                raise InputError(
                    f'Line {number:,} of "{path}" is not a query, a document and a score.'
                ) from None
    if not judged:
        raise InputError(f'"{path}" judges no document relevant. Check the split.')
    return judged
