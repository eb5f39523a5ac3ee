"""A result as a headline and tables, in no particular format. Text, Markdown and HTML all lay these out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import singledispatch

from tallymark.core.metrics import AVERAGES, NAMES
from tallymark.render.cells import FOUR_COUNTS, Cell, Figure, Style, Table, amount
from tallymark.schemas import results as r
from tallymark.schemas.checks import SIZES, parse_check

_MATRIX_CLASSES = 30
_CURVE_ROWS = 25

_VERDICTS = {"fail": "failed", "inconclusive": "inconclusive", "skipped": "skipped", "pass": "passed"}
_TITLES = {r.Confusion: "Confusion", r.Report: "Report", r.Sweep: "Threshold sweep", r.Comparison: "Comparison"}

Measured = r.Scorecard | r.ClassReport | r.OperatingPoint | r.ThresholdChoice


def first_line(result: r.Result) -> str:
    if not isinstance(result, r.Gate):
        return _TITLES[type(result)]
    counts = Counter[str](check.verdict for check in result.checks)
    tally = ", ".join(f"{counts[verdict]:,} {word}" for verdict, word in _VERDICTS.items() if counts[verdict])
    settled = result.verdict != "inconclusive" and counts["inconclusive"] and not counts["fail"]
    return f"{result.verdict.upper()}: {tally}" + (" (settled by on_inconclusive)" if settled else "")


def subtitle(result: r.Result) -> str:
    """One line on what was judged."""
    parts = [f"{result.rows:,} row{'s' * (result.rows != 1)}", result.task]
    if result.pos_label is not None:
        parts.append(f"positive class {result.pos_label}")
    if result.threshold is not None:
        parts.append(f"threshold {result.threshold!r}")
    if result.confidence is not None:
        parts.append(f"{result.confidence * 100:g}% confidence")
    return ", ".join(parts)


def tables(result: r.Result) -> list[Table]:
    """In reading order, the most important first."""
    return [table for table in _tables(result) if table.rows or table.note]


def slice_name(key: r.SliceKey) -> str:
    return f"{key.column} = {key.value or '(empty)'}"


@singledispatch
def _tables(result: r.Result) -> Iterator[Table]:
    raise TypeError(f"no tables for {type(result).__name__}")


@_tables.register
def _confusion(result: r.Confusion) -> Iterator[Table]:
    shares = {"true": "each actual class", "pred": "each predicted class", "all": "all rows"}
    title = "Actual (rows) by predicted (columns)" if result.matrix else "Cells"
    title += f", as shares of {shares[result.normalize]}" if result.normalize else ""
    size = Figure if result.normalize else amount
    named = {entry.label: _name(entry) for entry in result.classes}
    names = [named[label] for label in result.labels or ()]
    if result.matrix and len(names) > _MATRIX_CLASSES:
        note = f"A matrix of {len(names):,} classes is too wide to show. The JSON and the CSV have all of it."
        yield Table("matrix", title, [], [], note=note)
    elif result.matrix:
        rows = [[name, *map(size, row)] for name, row in zip(names, result.matrix, strict=True)]
        yield Table("matrix", title, ["", *names], rows)
    cells = [[named[cell.y_true], named[cell.y_pred], size(cell.count)] for cell in result.cells or ()]
    yield Table("cells", title, ["actual", "predicted", "share" if result.normalize else "count"], cells, stub=2)
    top = [[named[cell.y_true], named[cell.y_pred], amount(cell.count)] for cell in result.top_confusions or ()]
    yield Table("top_confusions", "Commonest mistakes", ["actual", "predicted", "count"], top, stub=2)
    counts = [[_name(entry), *_counts(entry), amount(entry.support)] for entry in result.classes]
    yield Table("counts", "Each class against the rest", ["class", *FOUR_COUNTS, "support"], counts)


@_tables.register
def _report(result: r.Report) -> Iterator[Table]:
    yield _classes("By class", result)
    yield _overall(result, [key for key in result.metrics if not NAMES[key].metric.per_class])
    yield _slices("By slice", result, result, [(each, each) for each in result.slices or ()])
    yield _calibration(result.calibration)
    worst = result.worst or []
    by_id = any(each.id is not None for each in worst)
    rows: list[list[Cell]] = [
        [(each.id or "") if by_id else str(each.row), each.y_true, each.y_pred, Figure(each.score)] for each in worst
    ]
    yield Table("worst", "Most confident mistakes", ["id" if by_id else "row", "actual", "predicted", "score"], rows)


@_tables.register
def _comparison(result: r.Comparison) -> Iterator[Table]:
    rows = [
        [
            key,
            _figure(result.candidate, key),
            _figure(result.baseline, key),
            _figure(result.delta, key, "change"),
            direction(key, result.delta.intervals.get(key)),
        ]
        for key in _summary_keys(result.delta)
    ]
    note = "" if result.fixed is None else f"Rows fixed: {result.fixed:,}. Rows broken: {result.broken:,}."
    header = ["metric", "candidate", "baseline", "change", "evidence"]
    yield Table("delta", "Candidate against baseline", header, rows, note=note)
    tests: list[list[Cell]] = [
        [test.name, test.metric, amount(test.statistic), Figure(test.p_value, limit=0.05)] for test in result.tests
    ]
    yield Table("tests", "Paired tests", ["test", "metric", "statistic", "p-value"], tests, stub=2)
    yield _classes("Change by class", result.delta, "change")
    parts = [(each, each.delta) for each in result.slices or ()]
    yield _slices("Change by slice", result, result.delta, parts, "change")


@_tables.register
def _sweep(result: r.Sweep) -> Iterator[Table]:
    if result.classes is None:
        yield from _binary_choice(result)
    else:
        yield _class_choices("best", f"Best threshold for {result.objective}", result.classes)
        yield _class_choices("safe", "Safe threshold, whose conditions hold with confidence", result.classes)
        keys = _keys(result.classes)
        rows = [[_name(each), *(_figure(each, key) for key in keys), amount(each.support)] for each in result.classes]
        yield Table("classes", "Over all thresholds, by class", ["class", *keys, "support"], rows if keys else [])
    yield _overall(result, list(result.metrics), "Over all thresholds")
    if result.curve is not None:
        yield _curve(result, result.curve)
    yield _calibration(result.calibration)


@_tables.register
def _gate(result: r.Gate) -> Iterator[Table]:
    for verdict, word in _VERDICTS.items():
        checks = [check for check in result.checks if check.verdict == verdict]
        columns: dict[str, Sequence[Cell]] = {
            "check": [check.check for check in checks],
            "class": [check.label or "" for check in checks],
            "slice": [slice_name(check.slice) if check.slice else "" for check in checks],
            "value": [_checked_value(check) for check in checks],
            "reason": [check.reason if verdict != "pass" else "" for check in checks],
        }
        shown = {name: cells for name, cells in columns.items() if any(cells)}
        stub = len(shown.keys() - {"value", "reason"})
        rows = list(zip(*shown.values(), strict=True))
        yield Table(verdict, word.capitalize(), list(shown), rows, stub=stub, prose="reason" in shown)


def _checked_value(check: r.CheckResult) -> Cell:
    if check.verdict == "skipped":
        return ""
    parsed = parse_check(check.check)
    style: Style = "amount" if parsed.name in SIZES else "change" if parsed.delta else "metric"
    return Figure(check.value, check.interval, style, check.limit)


def _name(entry: r.ClassCounts | r.ClassSweep) -> str:
    return entry.name or entry.label


def _counts(entry: r.ClassCounts | r.OperatingPoint) -> list[Cell]:
    return [amount(getattr(entry, key)) for key in FOUR_COUNTS]


def _keys(entries: Iterable[Measured]) -> list[str]:
    return list(dict.fromkeys(key for entry in entries for key in entry.metrics))


def _figure(entry: Measured, key: str, style: Style = "metric") -> Cell:
    return Figure(entry.metrics[key], entry.intervals.get(key), _style(key, style)) if key in entry.metrics else ""


def _style(key: str, usual: Style = "metric") -> Style:
    return "amount" if key == "cost" else usual


def _summary_keys(card: r.Scorecard) -> list[str]:
    """One number a metric: the positive class's where there is one, else the macro average."""
    bare = [key for key in card.metrics if NAMES[key].average is None]
    macro = [key for key in card.metrics if NAMES[key].average == "macro" and NAMES[key].metric.name not in bare]
    return sorted([*bare, *macro], key=lambda key: NAMES[key].metric.per_class)


def direction(key: str, change: r.Interval | None) -> str:
    if change is None:
        return ""
    if change.low <= 0 <= change.high:
        return "unclear"
    return "better" if (change.low > 0) == (NAMES[key].metric.better == "higher") else "worse"


def _classes(title: str, card: r.Scorecard, style: Style = "metric") -> Table:
    keys = _keys(card.classes)
    rows = [[_name(each), *(_figure(each, key, style) for key in keys), amount(each.support)] for each in card.classes]
    total = amount(sum(each.support for each in card.classes))
    footer = [
        [f"{average} avg", *cells, total]
        for average in AVERAGES
        if any(cells := [_figure(card, f"{key}_{average}", style) for key in keys])
    ]
    return Table("classes", title, ["class", *keys, "support"], rows if keys else [], footer=footer)


def _overall(entry: Measured, keys: Sequence[str], title: str = "Overall") -> Table:
    return Table("overall", title, ["metric", "value"], [[key, _figure(entry, key)] for key in keys])


def _slices(
    title: str,
    result: r.Result,
    whole: r.Scorecard,
    parts: Sequence[tuple[r.Slice, r.Scorecard]],
    style: Style = "metric",
) -> Table:
    keys = _summary_keys(whole)
    rows = [
        [
            slice_name(part) + " (skipped)" * part.skipped,
            amount(part.rows),
            *(_figure(card, key, style) for key in keys),
        ]
        for part, card in parts
    ]
    footer = [["all rows", amount(result.rows), *(_figure(whole, key, style) for key in keys)]]
    note = "A skipped slice has fewer rows than min_support." if any(part.skipped for part, _ in parts) else ""
    return Table("slices", title, ["slice", "rows", *keys], rows, footer=footer, note=note)


def _calibration(bins: Sequence[r.CalibrationBin] | None) -> Table:
    rows = [
        [
            f"{each.low:.3g} to {each.high:.3g}",
            Figure(each.mean_score),
            Figure(each.observed_rate),
            amount(each.support),
        ]
        for each in bins or ()
    ]
    return Table("calibration", "Calibration", ["scores", "mean score", "observed rate", "support"], rows)


def _point(point: r.OperatingPoint | None, keys: Sequence[str]) -> list[Cell]:
    if point is None:
        return ["none", *[""] * (len(keys) + len(FOUR_COUNTS))]
    return [Figure(point.threshold, style="exact"), *(_figure(point, key) for key in keys), *_counts(point)]


def _binary_choice(result: r.Sweep) -> Iterator[Table]:
    points = {key: getattr(result, key) for key in ("best", "safe") if key in result.model_fields_set}
    keys = _keys(filter(None, points.values()))
    names = ["threshold", *keys, *FOUR_COUNTS]
    rows = [row for row in zip(names, *(_point(point, keys) for point in points.values()), strict=True) if any(row[1:])]
    note = "Safe is the best threshold whose conditions hold with confidence." if "safe" in points else ""
    yield Table("best", f"Best threshold for {result.objective}", ["", *points], rows, note=note)


def _class_choices(key: str, title: str, classes: Sequence[r.ClassSweep]) -> Table:
    points = [(_name(each), getattr(each, key)) for each in classes if key in each.model_fields_set]
    keys = _keys(point for _, point in points if point is not None)
    rows = [[name, *_point(point, keys)] for name, point in points]
    return Table(key, title, ["class", "threshold", *keys, *FOUR_COUNTS], rows)


def _curve(result: r.Sweep, curve: r.CurvePoints) -> Table:
    size = len(curve.thresholds)
    marks = {point.threshold: key for key in ("safe", "best") if (point := getattr(result, key))}
    spread = {round(step * (size - 1) / (_CURVE_ROWS - 1)) for step in range(_CURVE_ROWS)}
    rows = [
        [
            Figure(threshold, style="exact"),
            *(Figure(values[at], style=_style(key)) for key, values in curve.metrics.items()),
            *(amount(getattr(curve, key)[at]) for key in FOUR_COUNTS),
            marks.get(threshold, ""),
        ]
        for at, threshold in enumerate(curve.thresholds)
        if at in spread or threshold in marks
    ]
    note = f"{len(rows)} of {size:,} points. The JSON and the CSV have them all." if len(rows) < size else ""
    return Table("curve", "By threshold", ["threshold", *curve.metrics, *FOUR_COUNTS, ""], rows, note=note)
