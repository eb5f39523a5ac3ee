"""Metrics by class and by slice, and differences from the baseline."""

from collections.abc import Sequence
from math import inf, isnan

from tallymark.core.metrics import NAMES
from tallymark.render.plots.canvas import BLUE, MUTED, ORANGE, Canvas, Caption
from tallymark.render.plots.captions import class_names, sentences, slice_names
from tallymark.render.plots.points import Panel, Point, draw_panels
from tallymark.render.select_values import Measured, badness, counts_of, from_counts, key_metrics, worst_of
from tallymark.render.tables import direction
from tallymark.schemas.results import ClassReport, Comparison, Confusion, Report, Result, Slice, Sweep

_MOST_ROWS = 30
_MOST_PANELS = 3
_USUAL = ("precision", "recall", "f1")
_LOOKS = {"better": (BLUE, "^"), "worse": (ORANGE, "v")}
_DIFFERENCE_KEY = "Candidate minus baseline. ▲ is better, ▼ is worse, and ● could be either."


def by_class(canvas: Canvas, result: Confusion | Report) -> Caption:
    classes = result.classes if isinstance(result, Report) else []
    if not any(each.metrics for each in classes):
        classes = _with_usual_metrics(result)
    keys = key_metrics({key for each in classes for key in each.metrics}, _MOST_PANELS) or _USUAL
    shown = worst_of(classes, _MOST_ROWS, lambda each: badness(keys[-1], each.metrics.get(keys[-1])))
    draw_panels(canvas, class_names(shown), [_values(key, shown) for key in keys])
    return Caption("Metrics by class", sentences(_bars(result, shown), _left_out(shown, classes, "classes", keys[-1])))


def at_best_by_class(canvas: Canvas, result: Sweep) -> Caption:
    classes = [
        ClassReport(
            label=each.label,
            name=each.name,
            support=each.support,
            metrics=each.metrics | (each.best.metrics if each.best else {}),
            intervals=each.intervals | (each.best.intervals if each.best else {}),
        )
        for each in result.classes or ()
    ]
    found = {key for each in classes for key in each.metrics} - {"cost"}
    keys = [key for key in _USUAL if key in found] or key_metrics(found, _MOST_PANELS) or _USUAL
    shown = worst_of(classes, _MOST_ROWS, lambda each: badness(keys[-1], each.metrics.get(keys[-1])))
    draw_panels(canvas, class_names(shown), [_values(key, shown) for key in keys])
    note = sentences(_bars(result, shown), _left_out(shown, classes, "classes", keys[-1]))
    return Caption("Each class at its best threshold", note)


def by_slice(canvas: Canvas, result: Report) -> Caption:
    keys, slices = _slice_keys(result), [each for each in result.slices or () if not each.skipped]
    shown = worst_of(slices, _MOST_ROWS, lambda each: badness(keys[-1], each.metrics.get(keys[-1])))
    draw_panels(canvas, slice_names(shown), [_values(key, shown, result.metrics.get(key)) for key in keys])
    note = sentences(
        "The dashed line is all rows together.",
        _bars(result, shown),
        _left_out(shown, slices, "slices", keys[-1]),
        _skipped(result.slices),
    )
    return Caption("Metrics by slice", note)


def differences(canvas: Canvas, result: Comparison) -> Caption:
    keys = key_metrics(result.delta.metrics, _MOST_ROWS)
    # A likelihood ratio can be in the hundreds, and on its scale the other changes would look like zero.
    bounded = [key for key in keys if not key.startswith("lr_")] or keys
    points = [_difference(key, result.delta) for key in bounded]
    draw_panels(canvas, bounded, [Panel("", points, 0, signed=True)])
    omitted = "Likelihood ratios are left out." if bounded != keys else ""
    return Caption("Difference from the baseline", sentences(_DIFFERENCE_KEY, _bars(result, [result.delta]), omitted))


def differences_by_class(canvas: Canvas, result: Comparison) -> Caption:
    classes = result.delta.classes
    keys = key_metrics({key for each in classes for key in each.metrics}, _MOST_PANELS)
    shown = worst_of(classes, _MOST_ROWS, lambda each: badness(keys[-1], each.metrics.get(keys[-1])))
    draw_panels(canvas, class_names(shown), [_differences(key, shown) for key in keys])
    left_out = _left_out(shown, classes, "classes", f"change in {keys[-1]}")
    return Caption("Difference by class", sentences(_DIFFERENCE_KEY, _bars(result, shown), left_out))


def differences_by_slice(canvas: Canvas, result: Comparison) -> Caption:
    keys, slices = _slice_keys(result.delta), [each for each in result.slices or () if not each.skipped]
    shown = worst_of(slices, _MOST_ROWS, lambda each: badness(keys[-1], each.delta.metrics.get(keys[-1])))
    deltas = [each.delta for each in shown]
    draw_panels(canvas, slice_names(shown), [_differences(key, deltas) for key in keys])
    left_out = _left_out(shown, slices, "slices", f"change in {keys[-1]}")
    note = sentences(_DIFFERENCE_KEY, _bars(result, deltas), left_out, _skipped(result.slices))
    return Caption("Difference by slice", note)


def _with_usual_metrics(result: Confusion | Report) -> list[ClassReport]:
    if result.classes[0].tp is None:
        return [ClassReport(**{**dict(each), "metrics": {}, "intervals": {}}) for each in result.classes]
    counts = counts_of(result.classes)
    rows = zip(*(from_counts(name, counts).tolist() for name in _USUAL), strict=True)
    metrics = [{key: None if isnan(value) else value for key, value in zip(_USUAL, row, strict=True)} for row in rows]
    return [
        ClassReport(label=each.label, name=each.name, support=each.support, metrics=values, intervals={})
        for each, values in zip(result.classes, metrics, strict=True)
    ]


def _slice_keys(whole: Measured) -> list[str]:
    keys = key_metrics(whole.metrics, _MOST_PANELS + 1)
    return keys[1:] if len(keys) > _MOST_PANELS and keys[0] == "accuracy" else keys[:_MOST_PANELS]


def _values(key: str, entries: Sequence[Measured], reference: float | None = None) -> Panel:
    points = [Point(each.metrics.get(key), each.intervals.get(key)) for each in entries]
    return Panel(key, points, reference, (NAMES[key].metric.low, NAMES[key].metric.high))


def _differences(key: str, entries: Sequence[Measured]) -> Panel:
    reach = inf if NAMES[key].metric.high == inf else 2
    return Panel(key, [_difference(key, each) for each in entries], 0, (-reach, reach), signed=True)


def _difference(key: str, delta: Measured) -> Point:
    interval = delta.intervals.get(key)
    return Point(delta.metrics.get(key), interval, *_LOOKS.get(direction(key, interval), (MUTED, "o")))


def _bars(result: Result, shown: Sequence[Measured]) -> str:
    if result.confidence is None or not any(each.intervals for each in shown):
        return ""
    return f"Bars are {result.confidence * 100:g}% intervals."


def _left_out(shown: Sequence[object], every: Sequence[object], what: str, key: str) -> str:
    return f"These are the {len(shown)} of {len(every):,} {what} with the worst {key}." * (len(shown) < len(every))


def _skipped(slices: Sequence[Slice] | None) -> str:
    count = sum(each.skipped for each in slices or ())
    return f"Slices under min_support are left out ({count:,})." if count else ""
