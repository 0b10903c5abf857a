"""A finding's plot. Places are in percent and labels are HTML, so text keeps its size at any width."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from chowline_schemas.findings import Plot, Series
from chowline_service.audit.markup import Child, Element, el, prose

MOST_TICKS = 5
SCATTER_MARGIN = 0.04  # of an axis, so that no dot sits on the frame
LARGEST = 1e200  # broken cells hold anything, and arithmetic on an axis must not overflow
LEAST_BAR = 1.5  # percent: one row among thousands must still show


@dataclass(frozen=True)
class Axis:
    low: float  # like `high`, a logarithm if `log`
    high: float
    log: bool = False

    @classmethod
    def over(cls, values: Iterable[float], log: bool = False, margin: float = 0.0) -> "Axis":
        places = [_place(value, log) for value in values if value > 0 or not log]
        low, high = min(places, default=0.0), max(places, default=1.0)
        is_point = math.isclose(low, high, abs_tol=1e-9 if log else 1 / LARGEST)
        room = margin * (high - low) if not is_point else 0.5 if log else max(abs(low), 1.0) / 2
        return cls(low - room, high + room, log)

    def percent(self, value: float) -> float:
        place = max(_place(value, self.log), self.low)
        return round(100 * (place - self.low) / (self.high - self.low), 2)

    def ticks(self) -> list[float]:
        """Round values: powers of ten if a log axis spans two of them, and else multiples of 1, 2 or 5."""
        powers = range(math.ceil(self.low), math.floor(self.high) + 1) if self.log else range(0)
        if len(powers) > 1:
            return [10.0**power for power in powers[:: math.ceil(len(powers) / MOST_TICKS)]]
        low, high = (10**self.low, 10**self.high) if self.log else (self.low, self.high)
        least = (high - low) / MOST_TICKS
        unit = 10.0 ** math.floor(math.log10(least))
        step = next(unit * factor for factor in (1, 2, 5, 10, 20) if unit * factor > least)
        return [step * at for at in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _place(value: float, log: bool) -> float:
    value = min(max(value, 1 / LARGEST if log else -LARGEST), LARGEST)
    return math.log10(value) if log else value


def draw(plot: Plot) -> Element:
    drawable = [_finite(series) if plot.kind == "scatter" else series for series in plot.series]
    series = sorted(drawable, key=lambda each: each.suspect)  # the finding's own rows go on top
    body = {"histogram": _histogram, "scatter": _scatter, "bars": _bars}[plot.kind](plot, series)
    keys = [el("span.key", el("span", prose(each.name)), data_kind=_kind(each, series)) for each in series]
    needs_legend = len(series) > 1 and any(each.x != [each.name] for each in series)
    return el("figure.plot", body, el("figcaption.legend", keys) if needs_legend else None)


def _histogram(plot: Plot, series: Sequence[Series]) -> Child:
    across = Axis.over((float(edge) for each in series for edge in each.x), plot.log_x)
    # On a plain scale, the ordinary rows would flatten the few that the finding is about.
    tallest = math.sqrt(max((y for each in series for y in each.y), default=0)) or 1

    def bins(each: Series) -> Iterator[Element]:
        for (start, end), y in zip(pairwise(map(float, each.x)), each.y, strict=False):
            if y > 0:
                left, height = across.percent(start), round(max(100 * math.sqrt(y) / tallest, LEAST_BAR), 2)
                width = round(across.percent(end) - left, 2)
                title = el("title", f"{_number(start)} to {_number(end)}: {_number(y)}")
                yield el("rect", title, x=f"{left}%", y=f"{100 - height:.2f}%", width=f"{width}%", height=f"{height}%")

    marks = [el("g", bins(each), data_kind=_kind(each, series)) for each in series]
    return _frame(plot, marks, across, None, f"{plot.y_axis} (square-root scale)")


def _scatter(plot: Plot, series: Sequence[Series]) -> Child:
    across = Axis.over((float(x) for each in series for x in each.x), plot.log_x, SCATTER_MARGIN)
    up = Axis.over((y for each in series for y in each.y), margin=SCATTER_MARGIN)

    def dots(each: Series) -> Iterator[Element]:
        for x, y in zip(map(float, each.x), each.y, strict=True):
            left, top = across.percent(x), 100 - up.percent(y)
            yield el("circle", cx=f"{left}%", cy=f"{top:.2f}%", r=3 if each.suspect else 2.25)

    return _frame(
        plot, [el("g", dots(each), data_kind=_kind(each, series)) for each in series], across, up, plot.y_axis
    )


def _frame(plot: Plot, marks: Child, across: Axis, up: Axis | None, y_title: str) -> Child:
    below = [el("text.x", _number(x), x=f"{across.percent(x)}%", y="100%", dy="1.3em") for x in across.ticks()]
    heights = {y: 100 - up.percent(y) for y in up.ticks()} if up else {}
    beside = [el("text.y", _number(y), x=-6, y=f"{top:.2f}%", dy="0.35em") for y, top in heights.items()]
    label = f"{plot.y_axis} by {plot.x_axis}".replace("`", "")
    return [
        el("p.note", prose(y_title)),
        el("svg.frame.with-y" if up else "svg.frame", marks, below, beside, role="img", aria_label=label),
        el("p.note.x-title", prose(plot.x_axis), " (log scale)" if plot.log_x else None),
    ]


def _bars(plot: Plot, series: Sequence[Series]) -> Child:
    """Lying bars, which leave room for long names. Those of one name are together."""
    named: dict[str, list[tuple[Series, float]]] = {}
    for each in reversed(series):
        names = [x if isinstance(x, str) else _number(x) for x in each.x]
        for name, y in zip(names, each.y, strict=True):
            named.setdefault(name, []).append((each, y))
    across = Axis.over([0.0, *(y for each in series for y in each.y)])

    def line(name: str | None, each: Series, y: float) -> Element:
        left, right = sorted((across.percent(0), across.percent(y)))
        bar = el("rect", x=f"{left}%", width=f"{right - left:.2f}%", height="100%", rx=4)
        parts = el("span.name", name), el("svg.track", bar, aria_hidden="true"), el("span.number", _number(y, 3))
        return el("li", parts, data_kind=_kind(each, series))

    lines = [line(None if at else name, *bar) for name, bars in named.items() for at, bar in enumerate(bars)]
    title = f"{plot.y_axis}, by {plot.x_axis}" if plot.x_axis else plot.y_axis
    return [el("p.note", prose(title)), el("ul.bars", lines)]


def _finite(series: Series) -> Series:
    points = [(x, y) for x, y in zip(map(float, series.x), series.y, strict=True) if math.isfinite(x + y)]
    return series.model_copy(update={"x": [x for x, _ in points], "y": [y for _, y in points]})


def _kind(series: Series, among: Sequence[Series]) -> str:
    """The stylesheet's name for a colour. A second series on the same side gets a second colour."""
    first = next(each for each in among if each.suspect == series.suspect) is series
    return ("flagged" if first else "planted_group") if series.suspect else ("trusted" if first else "plain")


def _number(value: float, digits: int = 6) -> str:
    if 10**digits <= abs(value) < 1e12:
        return f"{value:,.0f}"
    return f"{value:,.{digits}g}"
