"""Upper estimates of the time and the memory that a job will take, so that it is refused before either is spent."""

from collections.abc import Sequence

from tallymark.core.cells import Cells
from tallymark.core.columns import LABEL_ROLES, Columns, LabelLists
from tallymark.core.estimates import Plan
from tallymark.core.from_counts import replicates
from tallymark.core.rows import LabelSets, Rows
from tallymark.limits import Limits

# One unit of work takes very roughly 20 ns.
_WORK_PER_SLICE = 100_000
_WORK_PER_VALUE = 50
_WORK_PER_CURVE = 10_000

# Measured peaks in bytes, rounded up.
_BYTES_PER_ROW = 20
_BYTES_PER_LIST_ITEM = 30
_BYTES_PER_RANKED_SCORE = 55
_BYTES_PER_VALUE = 120
BYTES_PER_CURVE_POINT = 1000


def check_memory(size: float, limits: Limits) -> None:
    advice = "Send counts in sample_count, ask for fewer slices or metrics, or leave out confidence"
    limits.check("max_working_bytes", size, "bytes of working memory", advice)


def check_work(amount: float, limits: Limits) -> None:
    limits.check(
        "max_work", amount, "units of work", "Ask for fewer slices, classes or metrics, or leave out confidence"
    )


def memory_to_prepare(columns: Columns) -> int:
    lists = [column for column in columns.present(LABEL_ROLES).values() if isinstance(column, LabelLists)]
    return len(columns) * _BYTES_PER_ROW + sum(len(column.items) for column in lists) * _BYTES_PER_LIST_ITEM


def memory(rows: Rows, plan: Plan, groups: Sequence[int] = ()) -> int:
    """To evaluate all rows, and then each slice of columns that have `groups` values."""
    models = len(rows.models)
    per_row = _BYTES_PER_ROW * (1 + models * bool(groups))
    if any(metric.from_scores for metric in plan.metrics) or not plan.averages:
        # A micro average ranks the scores of all classes at once, and influences or weights need their order too.
        ranked = max(2, *(len(model.scored) for model in rows.models)) if plan.averages else 1
        needs_order = plan.intervals or rows.mass is not None or rows.task == "multilabel"
        copies = 2 + 1.5 * models + 0.5 * (rows.mass is not None) if needs_order else 1
        per_row += round(ranked * copies * _BYTES_PER_RANKED_SCORE)
    items = sum(
        len(side.classes) for side in (rows.truth, *(m.predicted for m in rows.models)) if isinstance(side, LabelSets)
    )
    return (
        len(rows) * per_row + 3 * items * _BYTES_PER_LIST_ITEM + _values(rows, plan, 1 + sum(groups)) * _BYTES_PER_VALUE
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
