"""A figure, and when one in a source supports one in an answer."""

import math
from dataclasses import dataclass
from typing import Literal

from greplore.verify.quantities import CURRENCY_SIGNS

# A year, a month and a day, with 0 for one that is not given.
Date = tuple[int, int, int]

# For the units that convert: what each measures, and its size.
_DIMENSIONS: dict[str, dict[str, float]] = {
    "time": {"ms": 0.001, "s": 1, "min": 60, "h": 3600, "day": 86_400, "week": 604_800},
    "calendar": {"month": 1, "year": 12, "decade": 120, "century": 1200},
    "length": {"mm": 0.001, "cm": 0.01, "m": 1, "km": 1000}
    | {"inch": 0.0254, "ft": 0.3048, "yd": 0.9144, "mi": 1609.344},
    "mass": {"μg": 1e-6, "mg": 0.001, "g": 1, "kg": 1000, "oz": 28.3495, "lb": 453.592},
    "volume": {"ml": 1, "l": 1000, "gal": 3785.41},
    "speed": {"km/h": 1, "mph": 1.609344},
    "power": {"mW": 0.001, "W": 1, "kW": 1e3, "MW": 1e6, "GW": 1e9},
    "frequency": {"Hz": 1, "kHz": 1e3, "MHz": 1e6, "GHz": 1e9},
    "data": {"B": 1, "KB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12},
    "dollars": {"¢": 0.01, "$": 1},
}
_SIZES = {unit: (name, size) for name, units in _DIMENSIONS.items() for unit, size in units.items()}
# Each pair may be two spellings of one unit: "5 pounds", "20 degrees", "$5m".
_MAY_BE_ONE = ({"lb", "£"}, {"°", "°C"}, {"°", "°F"}, {"m", "min"}, {"%", "pp"}, {"kB", "KB"})
# How far "about 1,000" may be from the real figure.
_ROUGHLY = 0.1


@dataclass(frozen=True, slots=True)
class Figure:
    """A figure in a text. Where its spelling is ambiguous, it has several values."""

    kind: Literal["date", "time", "year", "measure", "number"]
    start: int
    end: int
    values: tuple[float, ...] = ()  # for a time, minutes from midnight
    dates: tuple[Date, ...] = ()
    unit: str = ""  # its symbol, or a currency's sign, or %
    period: str = ""  # the month in "$5 a month"
    step: float = 1  # the worth of its last digit
    scale: int = 1  # a million in "1.2 million", which may be rounded
    is_rough: bool = False  # as "about 40" is
    is_word: bool = False  # as "forty" is
    is_count: bool = False  # as in "4 men", where a noun follows
    is_name: bool = False  # as in GPT-4, step 2 and 3rd, which state no amount

    def rounds(self, real: float) -> bool:
        """Whether it is a way to write a number that was worked out."""
        slack = max(self.step / 2, _ROUGHLY * abs(real) * self.is_rough)
        return any(abs(abs(value) - abs(real)) <= slack * 1.000001 for value in self.values)


def supports(real: Figure, claimed: Figure, *, loosely: bool = True) -> bool:
    """Whether a source's figure is the answer's. `loosely` allows rounding and other units."""
    if claimed.kind == "date":
        return any(
            all(ours in (0, theirs) for ours, theirs in zip(wanted, date, strict=True))
            for wanted in claimed.dates
            for date in real.dates
        )
    if real.kind == "date":
        parts = {part for year, _, day in real.dates for part in (year, day)}
        return claimed.kind in ("year", "number") and not parts.isdisjoint(claimed.values)
    if "time" in (claimed.kind, real.kind):
        # "From 9 to 5" tells the time with bare numbers.
        is_hour = claimed.kind == "number" and real.kind == "time"
        values = [v // 60 % 12 or 12 for v in real.values] if is_hour else real.values
        return (is_hour or claimed.kind == real.kind) and not set(values).isdisjoint(claimed.values)
    if real.period and claimed.period and real.period != claimed.period:
        return False
    if claimed.values[0] < 0 <= min(real.values):
        return False
    if (
        (real.is_count or real.is_name)
        and real.step >= 1
        and claimed.unit in ("%", *CURRENCY_SIGNS)
    ):
        return False
    units = {real.unit, claimed.unit}
    if "" in units or len(units) == 1 or units in _MAY_BE_ONE:
        may_round = loosely and (claimed.scale > 1 or claimed.is_rough) and claimed.kind != "year"
        scales = (1, 100) if (claimed.unit, real.unit) == ("%", "") and real.step < 1 else (1,)
        return any(
            any(math.isclose(abs(value), abs(ours)) for ours in claimed.values)
            or (may_round and claimed.rounds(value))
            for value in (each * scale for each in real.values for scale in scales)
        )
    converted = _converted(real.values[0], real.unit, claimed.unit) if loosely else None
    if converted is None:
        return False
    # A converted figure is rounded, but "1 hour" is no way to write 80 minutes.
    error = abs(converted - claimed.values[0]) / (abs(converted) or 1)
    return error <= 0.02 or (claimed.rounds(converted) and (claimed.is_rough or error <= 0.05))


def _converted(value: float, unit: str, wanted: str) -> float | None:
    if {unit, wanted} == {"°C", "°F"}:
        return value * 1.8 + 32 if wanted == "°F" else (value - 32) / 1.8
    if unit in _SIZES and wanted in _SIZES and _SIZES[unit][0] == _SIZES[wanted][0]:
        return value * _SIZES[unit][1] / _SIZES[wanted][1]
    return None
