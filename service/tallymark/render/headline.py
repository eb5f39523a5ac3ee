"""The top of an HTML report: the answer in one line, and the few numbers behind it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from tallymark.core.metrics import NAMES
from tallymark.render.cells import Figure
from tallymark.render.select_values import Measured, key_metrics
from tallymark.render.tables import direction
from tallymark.schemas.results import Comparison, Confusion, Gate, Report, Result, Sweep


@dataclass(frozen=True)
class Tile:
    name: str
    figure: Figure
    detail: str = ""
    # The direction of a change.
    tone: str = ""


@dataclass(frozen=True)
class Headline:
    title: str
    lead: str = ""
    tiles: list[Tile] = field(default_factory=list)
    tone: str = ""


def headline(result: Result) -> Headline:
    match result:
        case Confusion():
            return _confusion(result)
        case Report():
            return Headline("Classification report", tiles=_tiles(result, key_metrics(result.metrics)))
        case Sweep():
            return _sweep(result)
        case Comparison():
            return _comparison(result)
        case Gate():
            return _gate(result)
    raise TypeError(f"{type(result).__name__} has no report")


def _tiles(entry: Measured, keys: list[str]) -> list[Tile]:
    return [Tile(key, Figure(entry.metrics[key], entry.intervals.get(key)), _meaning(key)) for key in keys]


def _meaning(key: str) -> str:
    metric, average = NAMES[key]
    return metric.description + (" Averaged over the classes." if average else "")


def _count(name: str, value: float, detail: str = "") -> Tile:
    return Tile(name, Figure(value, style="amount"), detail)


def _confusion(result: Confusion) -> Headline:
    tp, fp, fn = (sum(getattr(each, key) for each in result.classes) for key in ("tp", "fp", "fn"))
    if result.task == "multilabel":
        tiles = [
            _count("found", tp, "Real labels that were predicted."),
            _count("missed", fn, "Real labels that were not predicted."),
            _count("false alarms", fp, "Predicted labels that are not real."),
        ]
        return Headline("Which labels are missed, and which are made up", tiles=tiles)
    tiles = [_count("right", tp, "Predicted as their own class."), _count("wrong", fn, "Predicted as another class.")]
    if result.top_confusions:
        top, names = result.top_confusions[0], {each.label: each.name or each.label for each in result.classes}
        tiles.append(_count("commonest mistake", top.count, f"{names[top.y_true]}, predicted as {names[top.y_pred]}."))
    return Headline("What is mistaken for what", tiles=tiles)


def _sweep(result: Sweep) -> Headline:
    areas = _tiles(result, key_metrics(result.metrics, 2))
    if result.classes is not None:
        found = sum(each.best is not None for each in result.classes)
        lead = f"{found:,} of {len(result.classes):,} classes have one. Each class is set against the rest."
        return Headline(f"The best threshold for {result.objective}, class by class", lead, areas)
    if result.best is None:
        return Headline("No threshold meets the conditions", tiles=areas, tone="fail")
    lead = "Predict positive where the score is at least this."
    if result.safe is not None and result.safe.threshold == result.best.threshold:
        lead += " It is also safe: its conditions hold with confidence."
    elif result.safe is not None:
        lead += f" For the conditions to hold on new rows too, use the safe threshold: {result.safe.threshold!r}."
    elif "safe" in result.model_fields_set:
        lead += " These rows cannot show that it, or any other, would meet the conditions on new rows."
    if result.objective == "cost":
        cost = Figure(result.best.metrics["cost"], style="amount")
        first = [Tile("cost", cost, "What the false alarms and the misses cost together.")]
    else:
        first = _tiles(result.best, [result.objective])
    others = _tiles(result.best, key_metrics(result.best.metrics.keys() - {"cost", result.objective}, 3))
    title = f"The best threshold for {result.objective} is {result.best.threshold!r}"
    return Headline(title, lead, [*first, *others, *areas])


def _comparison(result: Comparison) -> Headline:
    delta = result.delta
    tiles = [
        Tile(
            key,
            Figure(delta.metrics[key], delta.intervals.get(key), "change"),
            f"From {Figure(result.baseline.metrics[key]).text} to {Figure(result.candidate.metrics[key]).text}.",
            direction(key, delta.intervals.get(key)),
        )
        for key in key_metrics(delta.metrics, len(delta.metrics))
    ]
    tones = Counter(tile.tone for tile in tiles)
    clear = [f"{tone} on {tones[tone]}" for tone in ("better", "worse") if tones[tone]]
    title = f"The candidate is {' and '.join(clear)} of {len(tiles)} metric{'s' * (len(tiles) > 1)}"
    lead = "A change counts only when its interval leaves out zero."
    if result.fixed is not None:
        lead += f" Rows fixed: {result.fixed:,}. Rows broken: {result.broken:,}."
    return Headline(title if clear else "These rows show no clear difference", lead, tiles[:6])


def _gate(result: Gate) -> Headline:
    counts = Counter[str](check.verdict for check in result.checks)
    leads: dict[Literal["pass", "fail", "inconclusive"], str] = {
        "pass": "Every check that was made holds.",
        "fail": "At least one check does not hold.",
        "inconclusive": "No check failed, but these rows cannot settle them all.",
    }
    lead = leads[result.verdict]
    if result.verdict != "inconclusive" and counts["inconclusive"] and not counts["fail"]:
        lead = f"{leads['inconclusive']} The option on_inconclusive decided."
    words = {"fail": "failed", "inconclusive": "inconclusive", "pass": "passed", "skipped": "skipped"}
    tiles = [_count(word, counts[verdict]) for verdict, word in words.items() if counts[verdict]]
    return Headline(result.verdict.capitalize(), lead, tiles, result.verdict)
