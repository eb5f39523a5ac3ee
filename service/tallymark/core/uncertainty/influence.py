"""Metrics of scores, each with the influence of every row on it.

A variance is the sum of squared influences, which for ROC AUC is DeLong's method. Influences add across classes and
subtract across models, so averages and paired differences need no resampling.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tallymark.core.arrays import Bools, Floats, Ints, divide, dot
from tallymark.core.curves import Curve, corners, rank, rank_and_place
from tallymark.core.estimates import Linear, Plan, filled, guard_of_mean, mean, mean_over, room, with_delta
from tallymark.core.metrics import METRICS
from tallymark.core.metrics.definition import Metric
from tallymark.core.metrics.of_ranking import Ranked
from tallymark.core.metrics.of_scores import Scored
from tallymark.core.rows import Rows
from tallymark.core.uncertainty.bounds import Guard
from tallymark.core.uncertainty.sample import Noise, Sample

# The least that holds wrong passes to 5% in the simulations. At 1, a gate on average precision hardly ever passes.
_SHARE_AT_THE_TOP = 0.5
ROC_AUC = METRICS["roc_auc"]


def noises(sample: Sample, each: Sequence[Linear]) -> list[Noise]:
    """One a model, and then that of the difference of every two."""
    influences = [np.zeros(len(sample.mass)) if linear.influence is None else linear.influence for linear in each]
    return list(map(sample.noise, with_delta(influences)))


def of_overall(scored: Scored, rows: Rows, plan: Plan) -> Linear:
    value = np.asarray(scored.value)
    if not plan.intervals or scored.influence is None:
        return Linear(value)
    return Linear(value, scored.influence, guard_of_mean(value, 0, scored.largest, scored.base / Sample.of(rows).unit))


def over_samples(metric: Metric, raw: Floats, rows: Rows, plan: Plan) -> Linear:
    """The mean of one value a row."""
    values = filled(metric, raw, plan)
    value = mean(values, np.ones(len(raw)) if rows.mass is None else rows.mass, plan)
    if not plan.intervals or np.isnan(value):
        return Linear(value, each_row=raw)
    return replace(mean_over(Sample.of(rows), values, value, 0, 1), each_row=raw)


def of_ranking(
    scores: Floats, positive: Bools, rows: Rows, plan: Plan, *, every_point: bool = False
) -> tuple[Curve, dict[Metric, Linear]]:
    """One class's curve and metrics. For a micro average, `scores` is several classes laid end to end."""
    mass = _repeated(rows.mass, len(scores))
    count = None if rows.weight is None else _repeated(np.ones(1) if rows.count is None else rows.count, len(scores))
    places = None
    if plan.intervals:
        observed, places = rank_and_place(scores, positive, mass, count)
    elif every_point or mass is not None or plan.prevalence is not None:
        observed = rank(scores, positive, mass, count)
    else:
        observed = corners(scores, positive)
    scales = observed.scales_for(plan.prevalence)
    curve = observed.scaled(*scales)
    sides = (
        []
        if places is None
        else [_Side.of(where, places, rows, scale) for where, scale in zip((positive, ~positive), scales, strict=True)]
    )
    if sides and curve.positives and any(metric.option == "at" for metric in plan.metrics):
        units = curve.positives / sides[0].effective_rows, curve.negatives / (sides[1].effective_rows or 1)
        curve = replace(curve, units=(float(units[0]), float(units[1])))
    found = {}
    for metric in plan.metrics:
        ranked = metric.compute(curve, plan.setting(metric))
        wanted = sides and not np.isnan(ranked.value)
        found[metric] = _with_influence(metric, ranked, curve, sides, rows, plan) if wanted else Linear(ranked.value)
    return observed, found


def _repeated(amounts: Floats | None, size: int) -> Floats | None:
    return amounts if amounts is None or len(amounts) == size else np.tile(amounts, size // len(amounts))


@dataclass(frozen=True)
class _Side:
    """The positives of a ranking, or its negatives."""

    where: Bools
    places: Ints
    mass: Floats | None
    # The factor that `prevalence` puts on their weights.
    scale: float
    effective_rows: float

    @classmethod
    def of(cls, where: Bools, places: Ints, rows: Rows, scale: float) -> "_Side":
        mass, square = (_repeated(each, len(where)) for each in (rows.mass, rows.square))
        side = cls(where, places[where], None, scale, float(np.count_nonzero(where)))
        if mass is None or square is None or not where.any():
            return side
        return replace(
            side, mass=mass[where], effective_rows=float(divide(mass[where].sum() ** 2, square[where].sum()))
        )


def _with_influence(
    metric: Metric, ranked: Ranked, curve: Curve, sides: Sequence[_Side], rows: Rows, plan: Plan
) -> Linear:
    influence = np.empty(len(sides[0].where))
    for side, slopes in zip(sides, ranked.slopes(), strict=True):
        part, size = slopes[side.places] * side.scale, side.effective_rows
        if plan.prevalence is not None and size:
            # The totals of the two sides are fixed, so only differences within a side move the value.
            part -= np.average(part, weights=side.mass)
        # Like DeLong's, every variance divides by n - 1.
        influence[side.where] = part * (np.sqrt(size / (size - 1)) if size > 4 / 3 else 1)
    influence = influence.reshape(-1, len(rows)).sum(axis=0)
    influence -= np.average(influence, weights=rows.mass)
    positives, negatives = (side.effective_rows for side in sides)
    if metric is ROC_AUC:
        base = min(positives, negatives)
    else:
        base = float(ranked.base * (positives / curve.positives if positives else negatives / curve.negatives))
    # As for a proportion, the normal curve fits once a few rows' worth lie on each side of the value.
    ample = metric is ROC_AUC and base >= 20 and base * min(room(metric, ranked.value)) >= 5
    guard = guard_of_mean(ranked.value, 0, 1, base)
    if metric is METRICS["average_precision"]:
        guard = _at_the_top(guard, curve, positives, negatives)
    return Linear(ranked.value, influence, guard, base if ample else 0)


def _at_the_top(guard: Guard, curve: Curve, positives: float, negatives: float) -> Guard:
    """Average precision hangs on the head of the ranking. `positives` and `negatives` are effective rows."""
    points = np.flatnonzero(curve.gained)
    tp, flagged, share = curve.tp[points], curve.tp[points] + curve.fp[points], curve.gained[points] / curve.positives
    hit = curve.positives / positives
    miss = curve.negatives / negatives if negatives else hit
    # A bound allows for about three unseen rows. Any that are negatives above all others lower every precision.
    drop = _SHARE_AT_THE_TOP * dot(share, tp / flagged * miss / (flagged + 3 * miss))
    # Each positive counts itself in its precision, which flatters it most where few rows are above it.
    own = np.minimum(hit, curve.gained[points])
    others = np.where(flagged > own * (1 + 1e-9), divide(tp - own, flagged - own), 0)
    return guard._replace(drop=max(guard.drop, drop), bias=dot(share, tp / flagged - others))
