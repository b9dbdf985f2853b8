"""Charts of a linear model's coefficients, and of its error on points that it has not seen."""

from collections.abc import Mapping, Sequence

import numpy as np

from curvewright.analysis.regression.validation import DegreeScan
from curvewright.data.table import titled
from curvewright.fitting.result import FitResult, PenaltyPath
from curvewright.fitting.verdict.wording import figure
from curvewright.models.catalogue import families
from curvewright.plotting import chart, style
from curvewright.plotting.chart import Axis, Chart, Layer, Line, Panel, Rule, markers
from curvewright.plotting.style import Ink, Shape, Style, marker
from curvewright.wording.text import shortened

_LONGEST_NAME = 20
_MOST_PATHS = 60


def _term_names(result: FitResult) -> dict[str, str]:
    """A coefficient of the model that is linear in all X columns goes by its column's name."""
    columns = {name: c for c, name in families.linear_terms(result.model.variables).items() if c}
    return {name: shortened(columns.get(name, name), _LONGEST_NAME) for name in result.values}


def coefficient_chart(
    result: FitResult,
    importance: Mapping[str, float],
    path: PenaltyPath | None,
    unit: str = "",
    most_bars: int = 25,
) -> Chart:
    """``importance`` is ranked. A penalised fit has a path, and is marked on it."""
    names, title = _term_names(result), titled("Standardised coefficient", unit)
    panels = [_ranking(importance, names, title, most_bars)]
    caption = (
        "A standardised coefficient is the change in y for one standard deviation of its term."
    )
    if path is not None and result.alpha is not None:
        label = f"α = {figure(result.alpha)}"
        rule = Rule(Style(Ink.DATA, style.DASHED, 1), x=result.alpha, framed=False)
        chosen = [rule] if result.alpha > 0 else []
        panels += [_paths(path, list(importance), names, chosen, label), _errors(path, chosen)]
        caption += f" {str(result.penalty).capitalize()} with {label}, at the dashed line."
    return Chart(panels, caption)


def _ink(rank: int) -> Ink:
    return style.SERIES_INKS[rank] if rank < len(style.SERIES_INKS) else Ink.MUTED


def _ranking(
    importance: Mapping[str, float], names: Mapping[str, str], title: str, most: int
) -> Panel:
    shown = list(importance.items())[:most]
    layers: list[Layer] = [Rule(Style(Ink.MUTED, width=1), x=0)]
    for rank, (_, size) in enumerate(shown):
        level = len(shown) - 1 - rank
        x, y = [0, size, size, 0], level + np.array([-0.36, -0.36, 0.36, 0.36])
        if size:
            layers.append(chart.Area(x, y, Style(_ink(rank), width=1.2)))
        else:
            layers.append(markers(0, level, marker(Ink.MUTED, Shape.CIRCLE, 6)))
    side = Axis(names=tuple(names[name] for name, _ in shown)[::-1], range=(-0.6, len(shown) - 0.4))
    more = f"The largest {most} of {len(importance)}" if len(importance) > most else "Ranking"
    return Panel(Axis(title), side, layers, more)


def _paths(
    path: PenaltyPath,
    ranked: Sequence[str],
    names: Mapping[str, str],
    chosen: Sequence[Layer],
    title: str,
) -> Panel:
    """Framed on the α that are worth choosing: an overfitted tail would flatten the rest."""
    columns = dict(zip(path.names, path.coefficients.T, strict=True))
    layers: list[Layer] = []
    for rank, name in enumerate(name for name in ranked[:_MOST_PATHS] if name in columns):
        leads = _ink(rank) != Ink.MUTED
        dashes, label = (style.SERIES_DASHES[rank], names[name]) if leads else (style.SOLID, "")
        line = Line(path.alphas, columns[name], Style(_ink(rank), dashes, 1 + leads), label=label)
        layers.insert(0, line)
    marked = [layer.x for layer in chosen if isinstance(layer, Rule) and layer.x]
    near = path.coefficients[path.alphas >= min([path.best_alpha / 100, *marked])]
    low, high = float(near.min(initial=0.0)), float(near.max(initial=0.0))
    reach = (low - (high - low) / 15, high + (high - low) / 15)
    leading = [layer for layer in layers[::-1] if layer.label]
    layers = [layer for layer in layers if not layer.label] + leading
    return Panel(Axis("α", log=True), Axis(range=reach), [*layers, *chosen], f"Path, and {title}")


def _errors(path: PenaltyPath, chosen: Sequence[Layer]) -> Panel:
    errors, spread, best = path.errors, path.spread, int(path.errors.argmin())
    low = np.maximum(errors - spread, errors / 3)
    layers = [
        chart.Band(path.alphas, low, errors + spread, Style(Ink.MUTED)),
        Line(path.alphas, errors, Style(Ink.DATA, width=1.5)),
        markers(path.alphas[best], errors[best], marker(Ink.BAD, Shape.CIRCLE, 10)),
    ]
    side = Axis(log=bool(errors.min() > 0))
    return Panel(Axis("α", log=True), side, [*layers, *chosen], "Cross-validated error")


def degree_chart(scan: DegreeScan, current: int | None = None) -> Chart:
    degrees = np.arange(len(scan.test))
    series = [
        ("Training", scan.training, Style(Ink.DATA, style.DASHED, 1.5, size=5)),
        ("Folds", scan.test, Style(Ink.FIT, style.SOLID, 1.5, size=5)),
        ("Held out", scan.held_out, Style(Ink.SELECTION, style.DOTTED, 1.5, Shape.SQUARE, size=5)),
    ]
    layers: list[Layer] = []
    if current is not None and current < len(degrees):
        layers.append(Rule(Style(Ink.MUTED, width=1), x=current, label="In use"))
    for label, errors, look in series:
        if errors is not None:
            layers += [Line(degrees, errors, look, label=label), markers(degrees, errors, look)]
    ring = marker(Ink.BAD, Shape.CIRCLE, 14)
    layers.append(markers(scan.best, scan.test[scan.best], ring, f"Best: {scan.best}"))
    # The wild error of a high degree must not flatten the valley, nor must a perfect fit's zero.
    floor, flat = float(scan.test.min()), float(scan.test[0])
    reach = max(float(scan.training.min()), floor / 100) / 2, min(scan.test.max(), 1e3 * flat) * 2
    side = Axis("Mean sq. error", log=floor > 0, range=reach)
    caption = "The best degree is the lowest within one standard error of the smallest error."
    return Chart([Panel(Axis("Degree", whole=True), side, layers)], caption)
