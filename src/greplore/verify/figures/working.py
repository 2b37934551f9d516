"""Tell whether a figure was worked out from others in its sentence."""

from collections.abc import Iterator
from itertools import permutations

from greplore.verify.figures.figure import Figure, supports

# With more, some pair gives almost any number by chance.
MAX_OPERANDS = 6


def working_for(figure: Figure, operands: list[Figure], text: str) -> str | None:
    """The arithmetic that gives a figure from operands, all of which lie in `text`."""
    if figure.kind not in ("measure", "number"):
        return None
    operands = [each for each in operands if each.values and each.kind != "time"][:MAX_OPERANDS]
    for each in operands:
        if len({each.unit, figure.unit} - {""}) == 2 and supports(each, figure):
            return f"{text[each.start : each.end]} in another unit"
    for a, b in permutations(operands, 2):
        for form, value in _results(figure.unit, a, b):
            if figure.rounds(value):
                return form.format(text[a.start : a.end], text[b.start : b.end])
    terms = [each for each in operands if each.unit == figure.unit and each.kind != "year"]
    if len(terms) > 2 and figure.rounds(sum(each.values[0] for each in terms)):
        return " + ".join(text[each.start : each.end] for each in terms)
    return None


def _results(unit: str, a: Figure, b: Figure) -> Iterator[tuple[str, float]]:
    """What two figures can make in a unit."""
    x, y = a.values[0], b.values[0]
    if "year" in (a.kind, b.kind):
        if a.kind == b.kind and unit in ("year", "") and x > y:
            yield "{} - {}", x - y
        return
    if a.unit == b.unit and unit in (a.unit, "pp" if a.unit == "%" else a.unit):
        yield "{} + {}", x + y
        if x > y:
            yield "{} - {}", x - y
    if b.unit == "%" and unit == a.unit != "%":
        yield "{1} of {0}", x * y / 100
        yield "{} + {}", x * (1 + y / 100)
        yield "{} - {}", x * (1 - y / 100)
    elif y and unit == "%" and a.unit == b.unit != "%":
        yield "{} as a share of {}", 100 * x / y
        yield "the change from {1} to {0}", 100 * (x - y) / y
    elif y and "%" not in (unit, a.unit, b.unit):
        if unit == a.unit and (a.unit != b.unit or not unit):
            yield "{} × {}", x * y
        if unit == ("" if a.unit == b.unit else a.unit):
            yield "{} ÷ {}", x / y
