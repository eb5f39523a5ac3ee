"""A sweep's curves. With several classes, each gets a small plot of its own."""

from collections.abc import Callable
from math import floor, log10
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import AutoLocator, MaxNLocator

from tallymark.core.arrays import Floats
from tallymark.core.counts import Counts
from tallymark.render.cells import FOUR_COUNTS
from tallymark.render.plots.canvas import BLUE, GREEN, INK, MUTED, ORANGE, PAPER, SMALL, Canvas, Caption
from tallymark.render.plots.captions import class_names, number, sentences, shortened
from tallymark.render.select_values import badness, counts_of, from_counts, worst_of
from tallymark.schemas.results import OperatingPoint, Sweep, ThresholdChoice

_MOST_POINTS = 1000
_MOST_CLASSES = 12
_LINES: dict[str, dict[str, Any]] = {
    "accuracy": {"color": MUTED, "dashes": (1, 1.6), "lw": 1.4},
    "precision": {"color": ORANGE, "dashes": (4, 1.5)},
    "recall": {"color": GREEN, "dashes": (6, 1.5, 1, 1.5)},
    "f1": {"color": BLUE, "lw": 2},
}
_CHANCE: dict[str, Any] = {"color": MUTED, "lw": 1, "dashes": (3, 2), "label": "chance"}
_MARKS: dict[str, dict[str, Any]] = {
    "best": {"marker": "o", "ms": 8, "mfc": INK, "mec": PAPER, "ls": "", "clip_on": False, "zorder": 4},
    "safe": {"marker": "D", "ms": 9, "mfc": "none", "mec": INK, "ls": "", "clip_on": False, "zorder": 5},
}


class _Curve(NamedTuple):
    choice: ThresholdChoice
    # Which of the result's points are drawn, in ascending order of threshold.
    kept: list[int]
    thresholds: Floats
    counts: Counts

    @classmethod
    def of(cls, choice: ThresholdChoice, most: int) -> "_Curve":
        points = choice.curve
        assert points is not None
        size = len(points.thresholds)
        marked = [points.thresholds.index(point.threshold) for point in _marked(choice).values()]
        kept = sorted({*np.linspace(0, size - 1, min(size, most)).round().astype(int).tolist(), *marked})
        table = np.array([[getattr(points, key)[each] for each in kept] for key in ("thresholds", *FOUR_COUNTS)], float)
        return cls(choice, kept, table[0], Counts.of(table[1:]))

    @property
    def dots(self) -> dict[str, Any]:
        """Few points are each shown, so that the lines between them are not taken for measurements."""
        return {"marker": "o", "ms": 3, "mew": 0} if len(self.kept) <= 30 else {}


def thresholds(canvas: Canvas, result: Sweep) -> Caption:
    def draw(axes: Axes, curve: _Curve) -> str:
        unit = _unit(curve.thresholds)
        for name, look in _LINES.items():
            axes.plot(curve.thresholds / unit, from_counts(name, curve.counts), label=name, **look, **curve.dots)
        for name, point in _marked(curve.choice).items():
            axes.axvline(point.threshold / unit, color=INK, lw=0.8)
            # The mark sits on the objective's line if that is drawn, and otherwise above all the lines.
            height = from_counts(result.objective, counts_of([point])) if result.objective in _LINES else 1.025
            axes.plot(point.threshold / unit, height, label=name, **_MARKS[name])
        axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]) if result.classes else AutoLocator())
        axes.margins(x=0.025)
        axes.autoscale(axis="x")
        if unit != 1:
            axes.xaxis.set_major_formatter(lambda value, _: f"{float(value) * unit:.3g}")
        best = curve.choice.best
        return f"best near {best.threshold:.4g}" if best else "no best threshold"

    note = _each_class(canvas, result, draw, ("Threshold", ""), width=5.0)
    if result.classes:
        return Caption("Metrics against the threshold", sentences(f"Best is by {result.objective}.", note))
    if result.objective not in _LINES:
        _objective_strip(canvas, result)
    found = [
        f"{name.title()} {result.objective}: {number(point.metrics.get(result.objective))} at {point.threshold!r}."
        for name, point in _marked(result).items()
    ]
    return Caption("Metrics against the threshold", sentences(*found or ["No threshold meets the conditions."], note))


def precision_recall(canvas: Canvas, result: Sweep) -> Caption:
    def draw(axes: Axes, curve: _Curve) -> str:
        recall, precision = (from_counts(name, curve.counts) for name in ("recall", "precision"))
        if len(defined := np.flatnonzero(np.isfinite(recall + precision))):
            # Each precision holds down to the next lower recall, as in the sum that is average precision.
            steps = np.append(recall[defined], 0), np.append(precision[defined], precision[defined[-1]])
            axes.plot(*steps, drawstyle="steps-post", color=BLUE)
        c = curve.counts
        flag_every_row = Counts(c.actual, c.fp + c.tn, 0 * c.fn, 0 * c.tn)
        axes.plot([0, 1], [from_counts("precision", flag_every_row)[0]] * 2, **_CHANCE)
        return _mark(axes, curve, "recall", "precision", "average_precision")

    return Caption("Precision against recall", _each_class(canvas, result, draw, ("Recall", "Precision")))


def roc(canvas: Canvas, result: Sweep) -> Caption:
    def draw(axes: Axes, curve: _Curve) -> str:
        axes.plot([0, 1], [0, 1], **_CHANCE)
        axes.plot(*([1, *from_counts(name, curve.counts), 0] for name in ("fpr", "recall")), color=BLUE)
        return _mark(axes, curve, "fpr", "recall", "roc_auc")

    return Caption("ROC curve", _each_class(canvas, result, draw, ("False positive rate", "Recall")))


def _marked(choice: ThresholdChoice) -> dict[str, OperatingPoint]:
    return {name: point for name, point in (("best", choice.best), ("safe", choice.safe)) if point}


def _mark(axes: Axes, curve: _Curve, x: str, y: str, area: str) -> str:
    """Mark the chosen thresholds, and return words for the area under the curve."""
    for name, point in _marked(curve.choice).items():
        axes.plot(*(from_counts(each, counts_of([point])) for each in (x, y)), label=name, **_MARKS[name])
    if np.isnan(from_counts(x, curve.counts) + from_counts(y, curve.counts)).all():
        return "undefined on these rows"
    return f"{area} {number(curve.choice.metrics[area])}" if area in curve.choice.metrics else ""


def _unit(thresholds: Floats) -> float:
    """What to divide by, so that extreme scores neither overflow nor vanish in matplotlib's arithmetic."""
    largest = float(np.abs(thresholds).max())
    return 1.0 if largest == 0 or 1e-100 < largest < 1e100 else 10.0 ** max(floor(log10(largest)), -300)


def _objective_strip(canvas: Canvas, result: Sweep) -> None:
    """An objective that is not among the four lines has a scale of its own, below them."""
    assert result.curve is not None
    curve, (main,) = _Curve.of(result, _MOST_POINTS), canvas.figure.axes
    if result.objective in result.curve.metrics:
        values = np.array([result.curve.metrics[result.objective][each] for each in curve.kept], dtype=np.float64)
    elif result.objective != "fbeta":
        values = from_counts(result.objective, curve.counts)
    else:
        return  # The result does not say what beta was.
    place, unit = main.get_position(), _unit(curve.thresholds)
    strip = canvas.axes(0, place.height + 0.32, place.width, 0.9)
    strip.plot(curve.thresholds / unit, values, color=INK, lw=1.4, clip_on=False, **curve.dots)
    for name, point in _marked(result).items():
        strip.plot(point.threshold / unit, point.metrics.get(result.objective) or 0, **_MARKS[name])
    strip.sharex(main)
    strip.set(xlabel=main.get_xlabel(), ylabel=result.objective)
    strip.locator_params(axis="y", nbins=3)
    strip.margins(y=0)
    strip.set_yticks(strip.get_yticks())
    strip.grid()
    main.set_xlabel("")


def _each_class(
    canvas: Canvas, result: Sweep, draw: Callable[[Axes, _Curve], str], names: tuple[str, str], width: float = 3.0
) -> str:
    """`draw` returns a few words on its curve. Returns a note for the caption."""
    if not result.classes:
        axes = canvas.unit_square(0, 0, width, 3.0)
        curve = _Curve.of(result, _MOST_POINTS)
        words = draw(axes, curve)
        axes.set(xlabel=names[0], ylabel=names[1])
        canvas.legend([axes], 0, -0.2)
        positive = f"The positive class is {shortened([result.pos_label or ''])[0]}"
        return sentences(f"{positive}; {words}." if words and names[1] else f"{positive}.", _thinned([curve]))

    def how_bad(each: ThresholdChoice) -> float:
        return badness(result.objective, each.best.metrics.get(result.objective)) if each.best else np.inf

    shown = worst_of(result.classes, _MOST_CLASSES, how_bad)
    curves = [_Curve.of(each, _MOST_POINTS // 4) for each in shown]
    columns = {4: 4, 7: 4, 8: 4}.get(len(shown), min(len(shown), 3 if len(shown) < 10 else 4))
    for place, (name, curve) in enumerate(zip(class_names(shown, 20), curves, strict=True)):
        row, column = divmod(place, columns)
        left, top = column * 1.85, row * 2.0
        axes = canvas.unit_square(left, top, 1.55, 1.25)
        canvas.text(left, top - 0.29, name, weight="bold", size=SMALL)
        canvas.text(left, top - 0.12, draw(axes, curve), color=MUTED, size=SMALL)
        axes.set(xlabel=names[0] * (place + columns >= len(shown)), ylabel=names[1] * (column == 0))
        axes.tick_params(labelleft=column == 0)
    canvas.legend(canvas.figure.axes, 0, -0.62)
    left_out = f"These are the {len(shown)} of {len(result.classes):,} classes with the worst {result.objective}."
    return sentences(
        "Each class is set against the rest.", left_out * (len(shown) < len(result.classes)), _thinned(curves)
    )


def _thinned(curves: list[_Curve]) -> str:
    thinned = any(curve.choice.curve and len(curve.kept) < len(curve.choice.curve.thresholds) for curve in curves)
    return "The curve is drawn through a sample of its points." * thinned
