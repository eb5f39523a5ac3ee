"""An upper estimate of the time that a job will take, so that a hopeless one is refused before it starts."""

from collections.abc import Sequence

from tallymark.core.cells import Cells
from tallymark.core.estimates import Plan
from tallymark.core.from_counts import replicates
from tallymark.core.rows import LabelSets, Rows
from tallymark.limits import Limits

# One unit of work takes very roughly 20 ns.
_WORK_PER_SLICE = 100_000
_WORK_PER_VALUE = 50
_WORK_PER_CURVE = 10_000


def check_work(amount: float, limits: Limits) -> None:
    limits.check(
        "max_work", amount, "units of work", "Ask for fewer slices, classes or metrics, or leave out confidence"
    )


def _values(rows: Rows, plan: Plan, cards: int) -> int:
    """How many numbers the result has, counting an interval as five."""
    return cards * (2 * len(rows.models) - 1) * len(rows.classes) * (len(plan.metrics) * (1 + 5 * plan.intervals) + 10)


def work(rows: Rows, plan: Plan, groups: Sequence[int] = ()) -> float:
    """To evaluate all rows, and then each slice of columns that have `groups` values."""
    classes, metrics, models = len(rows.classes), len(plan.metrics), len(rows.models)
    curves = sum(metric.from_scores for metric in plan.metrics) * sum(len(model.scored) for model in rows.models)
    cells = entries = 0
    if plan.intervals and all(model.predicted is not None for model in rows.models):
        found = Cells.of(rows)
        cells = len(found.mass)
        entries = sum(len(side.classes) for side in (found.truth, *found.predicted) if isinstance(side, LabelSets))
    total = 0.0
    for count in (1, *groups):
        total += count * (2 * models - 1) * _WORK_PER_SLICE + _values(rows, plan, count) * _WORK_PER_VALUE
        total += curves * (count * _WORK_PER_CURVE + len(rows) * (1 + 3 * plan.intervals))
        if cells:
            drawn = min(cells * count, len(rows))
            per_cell = 3 + (metrics + entries / cells if entries else 0)
            total += replicates(drawn // count + classes) * models * (drawn * per_cell + count * classes * metrics / 2)
    return total


def work_of_pairs(rows: Rows) -> float:
    """To take the difference of every two models in one value."""
    return len(rows.models) * (len(rows.models) - 1) / 2 * (_WORK_PER_SLICE + len(rows))
