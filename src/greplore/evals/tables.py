"""A report's tables, as rows of text for the terminal and the page."""

from typing import Any

from greplore.evals.results import Results

Table = list[list[str]]

_COSTS = {"bytes": "bytes", "latency_ms": "ms", "tokens": "tokens", "searches": "searches"}
# A large grid has hundreds of pairs. The page and the JSON hold them all.
_MAX_PRINTED_COMPARISONS = 24


def label_of(metric: str) -> str:
    return metric.replace("_at_", "@").replace("_", " ").replace("ndcg", "nDCG")


def with_interval(summary: dict[str, Any], metric: str) -> str:
    if metric not in summary:
        return "-"
    low, high = summary["intervals"][metric]
    return f"{summary[metric]:.3f} ({low:.3f}-{high:.3f})"


def arms_table(report: Results) -> Table:
    costs = [cost for cost in _COSTS if any(cost in arm for arm in report.arms)]
    repeated = any("repeats" in arm for arm in report.arms)
    header = ["arm", "questions", "failed", *map(label_of, report.columns)]
    rows = [[*header, *map(_COSTS.__getitem__, costs), *["deviation of runs"] * repeated]]
    for arm in report.arms:
        row = [arm["name"], f"{arm['questions']:,}", f"{arm['failed']:,}"]
        row += [with_interval(arm, metric) for metric in report.columns]
        row += [f"{arm[c]:,.{int(arm[c] < 100)}f}" if c in arm else "-" for c in costs]
        deviation = f"{arm['repeats']['deviation']:.3f}" if "repeats" in arm else "-"
        rows.append(row + [deviation] * repeated)
    return rows


def types_table(report: Results) -> Table:
    """The first metric by question type. Empty if the questions are all of one type."""
    types = sorted({trial.type for trial in report.trials})
    metric = report.columns[0]
    rows = [[label_of(metric), *types]]
    for arm in report.arms:
        found = [arm["by_type"].get(type, {}) for type in types]
        cells = [f"{s[metric]:.3f} of {s['questions']}" if metric in s else "-" for s in found]
        rows.append([arm["name"], *cells])
    return rows if len(types) > 1 else []


def comparisons_table(report: Results, *, headline_only: bool = False) -> Table:
    rows = [["first", "second", "metric", "first less second", "p", "verdict"]]
    for pair in report.comparisons:
        if headline_only and pair["metric"] != report.columns[0]:
            continue
        low, high = pair["interval"]
        winner = "first is better" if pair["difference"] > 0 else "second is better"
        difference = f"{pair['difference']:+.3f} ({low:+.3f} to {high:+.3f})"
        verdict = "within noise" if pair["within_noise"] else winner
        test = [difference, f"{pair['p_value']:.3f}", verdict]
        rows.append([*pair["arms"], label_of(pair["metric"]), *test])
    return rows if len(rows) > 1 else []


def remarks(report: Results) -> list[str]:
    lines = ["Brackets hold 95% intervals over questions.", *report.notes]
    if report.failed:
        first = next(trial for trial in report.trials if trial.error)
        lines.append(
            f"Failed, and scored 0: {report.failed:,}. The first, {first.id}: {first.error}"
        )
        lines.append("In a run that is kept in a folder, --retry-failed tries them again.")
    if report.unfinished:
        lines.append(
            f"Incomplete: the cap on tokens left {report.unfinished:,} trials undone. "
            "To go on, run again with a higher cap."
        )
    return lines


def as_text(report: Results) -> str:
    pairs = comparisons_table(report, headline_only=True)
    lines = remarks(report)
    if (more := len(pairs) - 1 - _MAX_PRINTED_COMPARISONS) > 0:
        lines.append(f"{more:,} more comparisons are in the page and the JSON.")
    types = types_table(report)
    if types and len(types) < len(types[0]):  # a terminal has more height than width
        types = [list(column) for column in zip(*types, strict=True)]
    tables = [arms_table(report), types, pairs[: 1 + _MAX_PRINTED_COMPARISONS]]
    return "\n\n".join([report.title, *map(_aligned, filter(None, tables)), "\n".join(lines)])


def _aligned(table: Table) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
