"""The units that people write, and how to turn one into another.

Only the spellings are listed here, since Pint's own would make `pm` a length and `ft2` nothing. Stored models read
cells by this list, so a spelling may be added, but not given another meaning.
"""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

_NAMES = {
    "millimeter": "mm millimeter millimetre",
    "centimeter": "cm cms centimeter centimetre",
    "meter": "m mt mtr meter metre",
    "kilometer": "km kms kilometer kilometre",
    "inch": 'in " inch',
    "foot": "ft ' foot feet",
    "yard": "yd yard",
    "mile": "mi mile",
    "acre": "ac acre",
    "hectare": "ha hectare",
    "microgram": "μg ug mcg microgram",
    "milligram": "mg milligram",
    "gram": "g gm gr gram",
    "kilogram": "kg kgs kilo kilogram",
    "metric_ton": "t tonne",
    "ounce": "oz ounce",
    "pound": "lb lbs pound",
    "stone": "stone",
    "milliliter": "ml cc milliliter millilitre",
    "centiliter": "cl",
    "deciliter": "dl",
    "liter": "l lt ltr liter litre",
    "fluid_ounce": "floz",
    "gallon": "gal gallon",
    "millisecond": "ms msec millisecond",
    "second": "s sec second",
    "minute": "min minute",
    "hour": "h hr hour",
    "day": "d day",
    "week": "wk week",
    "month": "mo mth month",
    "year": "y yr year annum",
    "byte": "byte",
    "kilobyte": "kb kilobyte",
    "megabyte": "mb megabyte",
    "gigabyte": "gb gigabyte",
    "terabyte": "tb terabyte",
    "kibibyte": "kib",
    "mebibyte": "mib",
    "gibibyte": "gib",
    "kilobit/second": "kbps",
    "megabit/second": "mbps",
    "gigabit/second": "gbps",
    "hertz": "hz",
    "kilohertz": "khz",
    "megahertz": "mhz",
    "gigahertz": "ghz",
    "watt": "w watt",
    "kilowatt": "kw kilowatt",
    "horsepower": "hp bhp",
    "metric_horsepower": "ps",
    "watt_hour": "wh",
    "kilowatt_hour": "kwh",
    "kilojoule": "kj",
    "kilocalorie": "kcal",
    "bar": "bar",
    "psi": "psi",
    "kilopascal": "kpa",
    "hectopascal": "hpa mbar",
    "degC": "°c c celsius",
    "degF": "°f f fahrenheit",
    "kilometer/hour": "kph kmh kmph",
    "mile/hour": "mph",
    "knot": "kn kt knot",
    "kilometer/liter": "kmpl",
    "mile/gallon": "mpg",
    "percent": "% pct percent",
    "permille": "‰",
}
_CLOCK = ("hour", "minute", "second")
_BESIDE: dict[str, dict[str, tuple[str, ...]]] = {
    "m": {"min": _CLOCK, "mo": ("year",)},
    "b": {"bytes": ("byte", "kilobyte", "megabyte", "gigabyte")},
}
_ORDINALS = ("st", "nd", "rd", "th")
_POWERS = {"sq": 2, "square": 2, "2": 2, "cu": 3, "cubic": 3, "3": 3}
_POWERED = re.compile(r"(square|sq|cubic|cu)?(.+?)([23])?")
_PLURAL = re.compile(r"(?<=\w\w)(?:ies|es|s|e|y)$")


def _stem(word: str) -> str:
    """What a word shares with its plural."""
    return _PLURAL.sub("", word)


_KNOWN = {spelling: name for name, spellings in _NAMES.items() for spelling in spellings.split()}


def _known(word: str) -> str | None:
    """`ms` is not several of `m`."""
    forms = (word, word.removesuffix("s"), word.removesuffix("es")) if len(word) > 2 else (word,)
    return next((_KNOWN[form] for form in forms if form in _KNOWN), None)


def _part(word: str) -> str | None:
    if (name := _known(word)) or not (parts := _POWERED.fullmatch(word)):
        return name
    name, power = _known(parts[2]), parts[1] or parts[3]
    return f"{name}**{_POWERS[power]}" if name and power and name.isalpha() and name.islower() else None


def spelt_out(unit: str, others: Iterable[str]) -> str:
    """What one letter stands for beside `others`: `m` is a minute beside hours, and a month beside years."""
    if unit not in _BESIDE:
        return unit
    return next((word for other in others for word, kin in _BESIDE[unit].items() if meaning(other) in kin), unit)


@lru_cache(4096)
def meaning(unit: str) -> str | None:
    """Pint's name for a unit, if it is a known one."""
    top, slash, bottom = re.sub(r"[ .]", "", unit).partition("/")
    if not slash:
        return _part(top)
    names = _part(top) if top else "1", _part(bottom)
    return f"{names[0]}/{names[1]}" if all(name and name.islower() for name in names[bool(not top) :]) else None


@lru_cache(4096)
def unit_key(unit: str) -> str:
    """What the spellings of one unit share, whether or not it is known."""
    if unit in _ORDINALS:
        return "th"
    return meaning(unit) or " ".join(map(_stem, unit.replace(".", " ").split()))


@lru_cache(4096)
def conversion(written: str, wanted: str) -> tuple[float, float] | None:
    """The factor and the offset from one unit to another, if they measure the same thing."""
    source, target = meaning(spelt_out(written, [wanted])), meaning(wanted)
    if unit_key(written) == unit_key(wanted) or (source and source == target):
        return 1.0, 0.0
    if not source or not target or _needs_working_time(source, target):
        return None
    # Pint gives neither amounts of data nor shares a dimension.
    if len({("byte" in name, "bit" in name) for name in (source, target)}) > 1:
        return None
    zero, one = (_registry().Quantity(value, source) for value in (0.0, 1.0))
    if not one.is_compatible_with(target):
        return None
    return one.m_as(target) - zero.m_as(target), zero.m_as(target)


def _needs_working_time(*names: str) -> bool:
    """A wage by the hour or the day is not paid for every hour or day of a year."""
    rates = {name.removeprefix("1/") for name in names if name.startswith("1/")}
    return bool(rates) and not (rates <= {"week", "month", "year"} or rates <= set(_CLOCK))


@cache
def _registry() -> Any:
    import pint  # takes a fifth of a second, which only a column of mixed units need pay

    return pint.UnitRegistry()
