"""Choosing a threshold on one class's curve: the best, what to expect of it, a safe one, and the points to show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import ceil, log
from typing import Any, NamedTuple

import numpy as np

from tallymark.core.arrays import BLOCK, Bools, Floats, Ints, divide
from tallymark.core.costs import Costs
from tallymark.core.counts import Agreement, Counts
from tallymark.core.curves import Curve
from tallymark.core.metrics.definition import Metric, Proportion, Source, Total
from tallymark.core.rows import Rows
from tallymark.core.uncertainty.bounds import Binomial
from tallymark.core.uncertainty.of_thresholds import DRAWS, Steps

_SAFE_GRID = 600
_UNORDERED_GRID = 50
_RESAMPLED_GRID = 100
# The peak of a rough curve is a case where the bootstrap falls short. It finds about two thirds of the flattery.
_FLATTERY_MARGIN = 1.5


@dataclass(frozen=True)
class Candidates:
    """The thresholds to choose among, from high to low, with the positives and negatives at or above each."""

    thresholds: Floats
    tp: Floats
    fp: Floats
    positives: float
    negatives: float
    beta: float
    costs: Costs | None = None
    # The same thresholds, with each row weighed by what multiplies its cost. None if nothing does.
    multiplied: "Candidates | None" = None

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

    def values(self, metrics: Sequence[Metric], points: Any) -> list[Floats]:
        counts = self.counts(points)
        return [
            parts_at(metric, self._priced(points) if metric.source is Source.PRICED_COUNTS else counts).value
            for metric in metrics
        ]

    def _priced(self, points: Any) -> Counts:
        assert self.costs is not None
        return self.costs.priced((self if self.multiplied is None else self.multiplied).counts(points))

    def resampled(self, points: Ints, times: Floats) -> "Candidates":
        """These points in each of the draws from `Steps.resampled`, laid end to end. The totals stay as they are."""
        sides = []
        for running, total, factors in zip((self.tp, self.fp), (self.positives, self.negatives), times, strict=True):
            drawn = (np.diff(running[points], prepend=0, append=total) * factors.T).cumsum(axis=1)
            sides.append((divide(drawn[:, :-1], drawn[:, -1:]) * total if total else drawn[:, :-1]).ravel())
        multiplied = None if self.multiplied is None else self.multiplied.resampled(points, times)
        thresholds = np.tile(self.thresholds[points], DRAWS)
        return replace(self, thresholds=thresholds, tp=sides[0], fp=sides[1], multiplied=multiplied)

    def beside_no_flags(self, point: int) -> "Candidates":
        """Two candidates: this one, and then a threshold above every score."""
        tp, fp = (np.array([totals[point], 0]) for totals in (self.tp, self.fp))
        multiplied = None if self.multiplied is None else self.multiplied.beside_no_flags(point)
        return replace(self, thresholds=np.zeros(2), tp=tp, fp=fp, multiplied=multiplied)


class Requirement(NamedTuple):
    """A limit that a threshold must meet."""

    metric: Metric
    holds: Callable[[Floats], Bools]
    is_floor: bool
    limit: float


def parts_at(metric: Metric, counts: Counts) -> Any:
    return metric.compute(Agreement.binary(counts) if metric.source is Source.AGREEMENT else counts)


def _merits(candidates: Candidates, objective: Metric, requirements: Sequence[Requirement], points: Any) -> Floats:
    """Higher is better, and NaN where a requirement is not met."""
    values, *limited = candidates.values([objective, *(each.metric for each in requirements)], points)
    for requirement, value in zip(requirements, limited, strict=True):
        values = np.where(requirement.holds(value), values, np.nan)
    return values if objective.better == "higher" else -values


def best_point(
    candidates: Candidates, objective: Metric, requirements: Sequence[Requirement], among: Ints | None = None
) -> int | None:
    """The point with the best objective that meets the requirements. Ties go to the highest threshold."""
    merits = partial(_merits, candidates, objective, requirements)
    blocks = [slice(start, start + BLOCK) for start in range(0, len(candidates), BLOCK)] if among is None else [among]
    peaks = np.array([np.fmax.reduce(merits(block), initial=-np.inf) for block in blocks])
    if peaks.max() == -np.inf:
        return None
    # Equal merits can differ in their last digits, and must still tie.
    floor = peaks.max() - 1e-14 * abs(peaks.max())
    block = blocks[int(np.argmax(peaks >= floor))]
    within = int(np.argmax(merits(block) >= floor))
    return int(block.start + within if isinstance(block, slice) else block[within])


def expected_at(
    best: int,
    candidates: Candidates,
    rows: Rows,
    objective: Metric,
    requirements: Sequence[Requirement],
    metrics: Sequence[Metric],
    seed: int,
) -> list[float]:
    """Each metric at `best`, less what the choosing flatters it by (Efron's optimism, from a bootstrap).

    Each draw chooses a threshold of its own. The flattery is what that gains over `best` in the draw, but not in these
    rows.
    """
    nearby = best + np.outer((-1, 1), np.geomspace(1, len(candidates), _RESAMPLED_GRID // 2).astype(np.intp))
    points = np.union1d(_spread_over(len(candidates), _RESAMPLED_GRID), [best, *nearby.ravel()])
    points = points[(points >= 0) & (points < len(candidates))]
    drawn = candidates.resampled(points, Steps(rows, candidates.thresholds[points]).resampled(seed))
    merits = np.nan_to_num(_merits(drawn, objective, requirements, slice(None)), nan=-np.inf).reshape(DRAWS, -1)
    draws = np.flatnonzero(merits.max(axis=1) > -np.inf)
    chosen, starts = merits[draws].round(12).argmax(axis=1), draws * len(points)
    found = []
    for metric, at_best, at_chosen, best_in_draw, chosen_in_draw in zip(
        metrics,
        candidates.values(metrics, best),
        candidates.values(metrics, points[chosen]),
        drawn.values(metrics, starts + points.searchsorted(best)),
        drawn.values(metrics, starts + chosen),
        strict=True,
    ):
        gains = (chosen_in_draw - best_in_draw) - (at_chosen - at_best)
        gains = _FLATTERY_MARGIN * gains[np.isfinite(gains)]
        found.append(float(np.clip(at_best - gains.sum() / max(len(gains), 1), metric.low, metric.high)))
    return found


def can_be_shown_safe(metric: Metric) -> bool:
    return isinstance(parts_at(metric, Counts.of(np.ones(4))), Proportion | Total)


def safe_points(candidates: Candidates, rows: Rows, requirements: Sequence[Requirement], tail: float) -> Ints:
    """The points where all requirements hold in the population, with a chance of at most `tail` that any does not."""
    points = _spread_over(len(candidates), _SAFE_GRID)
    steps, safe = Steps(rows, candidates.thresholds[points]), np.ones(len(points), dtype=np.bool_)
    negatives, positives = rows.by_class(rows.count).tolist()
    sides = positives, negatives
    for requirement in requirements:
        binomial = steps.binomial(partial(_share, requirement.metric), candidates.beta)
        whole = candidates.positives + candidates.negatives if requirement.metric.is_amount else 1
        safe &= _shown(requirement, binomial, whole, sides, tail / len(requirements))
    return points[safe]


def _share(metric: Metric, counts: Counts) -> Any:
    parts = parts_at(metric, counts)
    return parts.share if isinstance(parts, Total) else parts


def _shown(
    requirement: Requirement, binomial: Binomial, whole: float, sides: tuple[float, float], tail: float
) -> Bools:
    """Fixed-sequence testing: start where the requirement is easiest, and stop at the first failure.

    Picking any threshold that passes its own test would be a search for luck. An order fixed in advance is not.
    `whole` turns the share that is tested into what the requirement limits. `sides` counts the positives and negatives.
    """

    def passes(part: Binomial, level: float) -> Bools:
        bounds = part.bounds(level, strict=True)
        return requirement.holds(whole * (bounds.low if requirement.is_floor else bounds.high))

    trials = binomial.hits + binomial.misses
    shown = np.zeros(len(trials), dtype=np.bool_)
    if requirement.metric.trend is None:
        # F1 and accuracy peak in the middle, so there is no easiest end: a few points share the chance of error.
        tried = np.unique(np.linspace(0, len(trials) - 1, _UNORDERED_GRID).astype(np.intp))
        shown[tried] = passes(binomial[tried], tail / len(tried))
        return shown
    easiest_at_the_top = (requirement.metric.trend == "falls") == requirement.is_floor
    order = np.arange(len(trials))[:: 1 if easiest_at_the_top else -1]
    if requirement.metric.among is not None:
        # The first few rows could not pass even if all were right, and would end the walk at once.
        limit = requirement.limit if requirement.is_floor else 1 - requirement.limit
        fewest = ceil(log(tail) / log(limit)) if 0 < limit < 1 else 1
        quarter = sides[requirement.metric.among == "cleared"] / 4
        enough = trials >= np.maximum(fewest * binomial.dependence.ceiling, quarter) - 1e-9
        order = order[np.maximum.accumulate(enough[order])]
    shown[order] = np.logical_and.accumulate(passes(binomial[order], tail))
    return shown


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
