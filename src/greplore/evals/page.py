"""A report as one HTML page, with no script and nothing to fetch."""

import json
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from typing import Any

from greplore.evals.plots import Point, curve_plot, dot_plot
from greplore.evals.results import Results, name_of
from greplore.evals.runner import Trial
from greplore.evals.tables import (
    Table,
    arms_table,
    comparisons_table,
    label_of,
    remarks,
    types_table,
)

# As many as the plot has colours.
_CURVES_PER_PLOT = 7
_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 72rem;
  margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; display: block;
  overflow-x: auto; margin: 1rem 0 }
th, td { text-align: left; padding: .25rem 1.2rem .25rem 0; border-bottom: 1px solid #ddd;
  white-space: nowrap }
svg { max-width: 100%; display: block; margin: 1.5rem 0 }
summary { cursor: pointer; padding: .15rem 0 }
details details, dl { margin-left: 1.2rem }
dt { font-weight: 600 }
dd, pre { white-space: pre-wrap; overflow-wrap: anywhere; margin: 0 0 .5rem 1rem }
</style>"""


def as_page(report: Results) -> str:
    metric = report.columns[0]
    label = label_of(metric)
    scored = [arm for arm in report.arms if metric in arm]
    parts = [_HEAD, f"<title>{escape(report.title)}</title><h1>{escape(report.title)}</h1>"]
    parts += [f"<p>{escape(remark)}</p>" for remark in remarks(report)]
    parts += [_table(arms_table(report))]
    parts += [dot_plot(label, {"": {arm["name"]: Point.of(arm, metric) for arm in scored}})]
    if types := types_table(report):
        groups: dict[str, dict[str, Point]] = defaultdict(dict)
        for arm in scored:
            for type, summary in arm["by_type"].items():
                if metric in summary:
                    groups[type][arm["name"]] = Point.of(summary, metric)
        parts += ["<h2>By question type</h2>", _table(types), dot_plot(label, groups)]
    parts += _curves(report, scored)
    if pairs := comparisons_table(report):
        parts += ["<h2>Paired comparisons</h2>", _table(pairs)]
        parts += ["<p>Each is tested alone: of 20 pairs that are alike, expect one to differ.</p>"]
    parts.append(f"<h2>Misses</h2><p>Trials that failed, or scored under 1 on {label}.</p>")
    missed = {trial.key for trial in report.misses}
    for name, trials in report.by_arm.items():
        misses = [_miss(trial) for trial in trials if trial.key in missed]
        parts.append(_folded(f"{name}: {len(misses)} of {len(trials)}", "\n".join(misses)))
    settings = json.dumps(report.settings, indent=2, ensure_ascii=False)
    parts.append(f"<h2>Settings and versions</h2><pre>{escape(settings)}</pre></html>\n")
    return "\n".join(parts).encode("utf-8", "replace").decode()


def _curves(report: Results, arms: list[dict[str, Any]]) -> Iterator[str]:
    sizes = {arm["distractors"] for arm in arms if "distractors" in arm}
    if len(sizes) < 2:
        return
    metric = report.columns[0]
    others = [factor for factor in report.trials[0].arm if factor != "distractors"]
    varied = [factor for factor in others if len({arm[factor] for arm in arms}) > 1]
    curves: dict[str, dict[str, Point]] = defaultdict(dict)
    for arm in arms:
        curves[name_of(arm, varied or others)][arm["distractors"]] = Point.of(arm, metric)
    steps = sorted(sizes, key=lambda size: float("inf" if size == "all" else size))
    yield "<h2>Distractors</h2>"
    for start in range(0, len(curves), _CURVES_PER_PLOT):
        some = dict(list(curves.items())[start : start + _CURVES_PER_PLOT])
        yield curve_plot(f"{label_of(metric)}, by conversations in the history", steps, some)


def _miss(trial: Trial) -> str:
    facts = {"expected": trial.expected, "failure": trial.error, **trial.details}
    rows = []
    for name, value in facts.items():
        if value or (value == [] and name in ("shown", "searches")):
            items = value if isinstance(value, list) else [value]
            rows.append(f"<dt>{escape(label_of(name))}</dt>")
            rows += [f"<dd>{escape(_detail(item))}</dd>" for item in items or ["(nothing)"]]
    title = f"{trial.id}{' (failed)' * bool(trial.error)}: {trial.question}"
    return _folded(title, f"<dl>{''.join(rows)}</dl>")


def _detail(item: object) -> str:
    if not isinstance(item, dict):
        return str(item)
    rank = f"rank {item['rank']}" if item.get("rank") else "not ranked"
    return f"{item['source']}: {item.get('text', rank)}"


def _folded(title: str, html: str) -> str:
    return f"<details><summary>{escape(title)}</summary>{html}</details>"


def _table(table: Table) -> str:
    def row(cells: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>\n"

    return f"<table>{row(table[0], 'th')}{''.join(row(cells, 'td') for cells in table[1:])}</table>"
