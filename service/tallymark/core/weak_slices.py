"""Slices that do worse than the other rows, by more than chance allows."""

from collections.abc import Iterator
from math import ceil, floor, sqrt
from typing import NamedTuple

import numpy as np

from tallymark.core.arrays import Bools, Floats, Ints, divide, sum_by
from tallymark.core.rows import Rows, are_right, is_class

# Smaller slices could hardly be shown to be weak, and testing them would raise the bar for the others.
FEWEST_ROWS = 10
# Beyond this the exact sum is slow. Scaling the counts down only makes the test more cautious.
_MOST_ROWS = 1e8


class Test(NamedTuple):
    column: str
    value: str
    rows: int
    metric: str
    inside: float
    outside: float
    p_value: float


def weak_slices(rows: Rows, min_support: int, tail: float) -> list[Test]:
    """Worst first. If no slice is weak, the chance that any is listed is at most `tail` (Bonferroni)."""
    tests = [
        test
        for metric, counted, hit in _shares(rows)
        for column in rows.slices
        for test in _tests(rows, column, metric, counted, hit, max(FEWEST_ROWS, min_support))
    ]
    adjusted = [test._replace(p_value=test.p_value * len(tests)) for test in tests]
    return sorted(
        (test for test in adjusted if test.p_value <= tail), key=lambda test: (test.p_value, test.inside - test.outside)
    )


def _shares(rows: Rows) -> Iterator[tuple[str, Ints, Bools]]:
    """Each metric as the rows that it is a share of, and which of all rows are hits."""
    predicted = rows.models[0].predicted
    assert predicted is not None
    yield "accuracy", np.arange(len(rows)), are_right(rows.truth, predicted)
    if rows.positive is not None:
        actual, flagged = (is_class(side, rows.positive) for side in (rows.truth, predicted))
        yield "recall", np.flatnonzero(actual), flagged
        yield "precision", np.flatnonzero(flagged), actual


def _tests(rows: Rows, column: str, metric: str, counted: Ints, hit: Bools, fewest: int) -> Iterator[Test]:
    labels = rows.slices[column]
    size, codes, hit = len(labels.values), labels.codes[counted], hit[counted]
    mass, square = (np.ones(len(codes)) if each is None else each[counted] for each in (rows.mass, rows.square))
    totals, hits = (_both_sides(sum_by(codes, each, size)) for each in (mass, mass * hit))
    effective = totals
    if len(codes) and (rows.weight is not None or rows.group is not None):
        share = hits[0].sum() / totals[0].sum()
        variance = _both_sides(sum_by(codes, square * (hit - share) ** 2, size))
        if rows.group is not None:
            variance = np.maximum(variance, _over_groups(rows.group[counted], codes, mass * (hit - share), size))
        # Kish's effective rows, or those of a plain share with the same variance if they are fewer.
        effective = np.fmin(
            divide(totals**2, _both_sides(sum_by(codes, square, size))),
            divide(share * (1 - share) * totals**2, variance),
        )
    sizes, shares = sum_by(labels.codes, rows.count, size), np.clip(divide(hits, totals), 0, 1)
    for code in np.flatnonzero((sizes >= fewest) & (totals > 0).all(axis=0)).tolist():
        inside, outside = shares[:, code].tolist()
        p_value = _fisher(inside, outside, np.nan_to_num(effective[:, code])) if inside < outside else 1.0
        yield Test(column, labels.values[code] or "", int(sizes[code]), metric, inside, outside, p_value)


def _both_sides(inside: Floats) -> Floats:
    """Each slice's own sum, and under it the sum of the others."""
    return np.array([inside, inside.sum() - inside])


def _over_groups(group: Ints, codes: Ints, residual: Floats, size: int) -> Floats:
    """The squares of each group's summed residuals, added up inside each slice and outside it."""
    pairs, places = np.unique(group.astype(np.int64) * size + codes, return_inverse=True)
    of_group, of_slice = np.divmod(pairs, size)
    part = sum_by(places, residual, 0)
    whole = sum_by(of_group, part, 0)
    lost = sum_by(of_slice, part * (2 * whole[of_group] - part), size)
    return np.array([sum_by(of_slice, part**2, size), (whole**2).sum() - lost])


def _fisher(inside: float, outside: float, rows: Floats) -> float:
    """Fisher's exact test: the chance of so few hits inside, were the hits dealt out at random.

    Effective rows are not whole, and are rounded against the finding. The sum is written out because
    scipy.stats takes longer to import than most reports take to run.
    """
    within, without = (floor(each + 1e-6) for each in rows * _MOST_ROWS / max(_MOST_ROWS, rows.sum()))
    observed = ceil(inside * within - 1e-6)
    hits = observed + floor(outside * without + 1e-6)
    # Further than this from the middle, the chances are too small for a float.
    middle, reach = hits * within // max(1, within + without), 200 + ceil(20 * sqrt(within))
    counts = np.arange(max(0, hits - without, middle - reach), min(within, hits, middle + reach) + 1.0)
    below = counts[:-1]
    ratios = (within - below) * (hits - below) / ((below + 1) * (without - hits + below + 1))
    logs = np.append(0, np.cumsum(np.log(ratios)))
    chances = np.exp(logs - logs.max())
    return float(chances[counts <= observed].sum() / chances.sum())
