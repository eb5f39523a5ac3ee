"""Choosing a threshold on one class's curve: the best one, a safe one, and the points worth showing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil, log
from typing import Any, NamedTuple

import numpy as np

from tallymark.core.arrays import BLOCK, Bools, Floats, Ints
from tallymark.core.counts import Agreement, Counts
from tallymark.core.curves import Curve
from tallymark.core.metrics.definition import Metric, Proportion
from tallymark.core.uncertainty.bounds import Binomial

_SAFE_GRID = 600
_UNORDERED_GRID = 50


@dataclass(frozen=True)
class Candidates:
    """The thresholds to choose among, from high to low, with the positives and negatives at or above each."""

    thresholds: Floats
    tp: Floats
    fp: Floats
    positives: float
    negatives: float
    beta: float

    @classmethod
    def on(cls, curve: Curve, grid: Floats | None, beta: float) -> "Candidates":
        """Every point of the curve, or only the descending thresholds of `grid`."""
        totals = float(curve.positives), float(curve.negatives), beta
        if grid is None:
            return cls(curve.thresholds, curve.tp, curve.fp, *totals)
        points = len(curve.thresholds) - 1 - np.searchsorted(curve.thresholds[::-1], grid)
        return cls(grid, np.where(points < 0, 0, curve.tp[points]), np.where(points < 0, 0, curve.fp[points]), *totals)

    def __len__(self) -> int:
        return len(self.thresholds)

    def counts(self, points: Any) -> Counts:
        tp, fp = self.tp[points], self.fp[points]
        return Counts(tp, fp, self.positives - tp, self.negatives - fp, self.beta)


class Condition(NamedTuple):
    metric: Metric
    holds: Callable[[Floats], Bools]
    is_floor: bool
    limit: float


def parts_at(metric: Metric, counts: Counts) -> Any:
    return metric.compute(counts if metric.per_class else Agreement.binary(counts))


def best_point(
    candidates: Candidates,
    merit: Callable[[Counts], Floats],
    conditions: Sequence[Condition],
    among: Ints | None = None,
) -> int | None:
    """The point of greatest merit that meets the conditions. Ties go to the highest threshold."""

    def merits(points: slice | Ints) -> Floats:
        counts = candidates.counts(points)
        values = merit(counts)
        for condition in conditions:
            values = np.where(condition.holds(parts_at(condition.metric, counts).value), values, np.nan)
        return values

    blocks = [slice(start, start + BLOCK) for start in range(0, len(candidates), BLOCK)] if among is None else [among]
    peaks = np.array([np.fmax.reduce(merits(block), initial=-np.inf) for block in blocks])
    if peaks.max() == -np.inf:
        return None
    # Equal merits can differ in their last digits, and must still tie.
    floor = peaks.max() - 1e-14 * abs(peaks.max())
    block = blocks[int(np.argmax(peaks >= floor))]
    within = int(np.argmax(merits(block) >= floor))
    return int(block.start + within if isinstance(block, slice) else block[within])


def can_be_shown_safe(metric: Metric) -> bool:
    return isinstance(parts_at(metric, Counts.of(np.ones(4))), Proportion)


def safe_points(
    candidates: Candidates,
    squares: Candidates,
    sides: tuple[float, float],
    conditions: Sequence[Condition],
    tail: float,
) -> Ints:
    """The points at which all conditions hold in the population, with a chance of at most `tail` that any does not.

    `squares` has the sums of squared weights, and `sides` the numbers of positive and of negative rows.
    """
    points = _spread_over(len(candidates), _SAFE_GRID)
    safe = np.ones(len(points), dtype=np.bool_)
    for condition in conditions:
        counts = candidates.counts(points)
        binomial = Binomial.of_counts(partial(parts_at, condition.metric), counts, squares.counts(points))
        safe &= _shown(condition, binomial, sides, tail / len(conditions))
    return points[safe]


def _shown(condition: Condition, binomial: Binomial, sides: tuple[float, float], tail: float) -> Bools:
    """Fixed-sequence testing: start where the condition is easiest, and stop at the first failure.

    Picking any threshold that passes its own test would be a search for luck. An order fixed in advance is not.
    """

    def passes(part: Binomial, level: float) -> Bools:
        bounds = part.bounds(level, strict=True)
        return condition.holds(bounds.low if condition.is_floor else bounds.high)

    trials = binomial.hits + binomial.misses
    shown = np.zeros(len(trials), dtype=np.bool_)
    direction = _direction(condition.metric) * (1 if condition.is_floor else -1)
    if direction == 0:
        # F1 and accuracy peak in the middle, so there is no easiest end: a few points share the chance of error.
        tried = np.unique(np.linspace(0, len(trials) - 1, _UNORDERED_GRID).astype(np.intp))
        shown[tried] = passes(binomial[tried], tail / len(tried))
        return shown
    order = np.arange(len(trials))[::direction]
    if condition.metric.name in ("precision", "npv"):
        # The first few rows could not pass even if all were right, and would end the walk at once.
        limit = condition.limit if condition.is_floor else 1 - condition.limit
        fewest = ceil(log(tail) / log(limit)) if 0 < limit < 1 else 1
        quarter = sides[condition.metric.name == "npv"] / 4
        order = order[np.maximum.accumulate(trials[order] >= max(fewest, quarter) - 1e-9)]
    shown[order] = np.logical_and.accumulate(passes(binomial[order], tail))
    return shown


def _direction(metric: Metric) -> int:
    """1 if the metric tends to fall as the threshold does, -1 if it tends to rise, and 0 if neither."""
    return {"precision": 1, "specificity": 1, "fnr": 1, "recall": -1, "npv": -1, "fpr": -1}.get(metric.name, 0)


def _spread_over(size: int, count: int) -> Ints:
    """All of range(size) if that is short, else points spaced evenly and also closely near both ends."""
    if size <= 3 * count:
        return np.arange(size)
    near_end = np.geomspace(1, size, count) - 1
    return np.unique(
        np.concatenate([np.linspace(0, size - 1, count), near_end, size - 1 - near_end]).round().astype(np.intp)
    )


def points_to_show(candidates: Candidates, most: int, keep: Sequence[int]) -> Ints:
    """At most `most` points, evenly along the path of the ROC, precision-recall and threshold plots together."""
    size = len(candidates)
    if size <= most:
        return np.arange(size)
    kept = np.unique([0, size - 1, *keep][:most])
    by_recall = np.searchsorted(candidates.tp, np.linspace(0, candidates.positives, 4 * most))
    points = np.union1d(_spread_over(size, 4 * most), np.minimum(by_recall, size - 1))
    c, thresholds = candidates.counts(points), candidates.thresholds[points]
    # Halved, so that the span of extreme scores cannot overflow.
    span = max(thresholds[0] / 2 - thresholds[-1] / 2, 1e-300)
    path = [
        Proportion(c.tp, c.fn).value,
        Proportion(c.fp, c.tn).value,
        Proportion(c.tp, c.fp).value,
        thresholds / 2 / span,
    ]
    travelled = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(np.nan_to_num(path)), axis=0))])
    marks = np.linspace(0, travelled[-1], most - len(kept) + 2)[1:-1]
    return np.union1d(points[np.searchsorted(travelled, marks)], kept)
