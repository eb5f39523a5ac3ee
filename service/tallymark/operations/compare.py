"""Is the candidate better than the baseline, on the same rows?"""

from collections.abc import Mapping, Sequence
from typing import Any

from tallymark.columns import Columns
from tallymark.columns.models import repeated_model
from tallymark.core.evaluation import View, evaluate
from tallymark.core.rows import Rows, are_right
from tallymark.errors import InputError
from tallymark.limits import Limits
from tallymark.operations.mistakes import changed_rows
from tallymark.operations.paired_tests import paired_tests
from tallymark.operations.scorecards import Scribe, display_names, envelope, skipped_scorecard
from tallymark.operations.select_metrics import make_plan
from tallymark.operations.slicing import slices_of
from tallymark.operations.warnings import cautions
from tallymark.operations.worst_lists import worst_lists
from tallymark.schemas.options import BaselineOptions, CompareOptions
from tallymark.schemas.results import Comparison
from tallymark.schemas.roles import BASELINE
from tallymark.validation import prepare

_VIEWS = {"candidate": 0, "baseline": 1, "delta": None}


def require_baseline(columns: Columns) -> None:
    if all(each.model != BASELINE for each in columns.models):
        raise InputError(
            "missing_column",
            "There is no baseline to compare with. Send baseline_pred or baseline_score, or a baseline file.",
            options=["baseline_pred", "baseline_score", "baseline"],
        )


def two_models(rows: Rows, options: BaselineOptions) -> dict[str, Any]:
    """The fields that tell the candidate from the baseline, if there is one."""
    if len(rows.models) < 2:
        return {}
    candidate, baseline = rows.models
    if options.model_names and options.model_names[0] == options.model_names[1]:
        raise repeated_model(options.model_names[0])
    own = {} if options.baseline_threshold is None else {"threshold": candidate.threshold}
    return own | {"model_names": options.model_names, "baseline_threshold": baseline.threshold}


def compare(columns: Columns, options: CompareOptions, limits: Limits) -> Comparison:
    require_baseline(columns)
    prepared = prepare(columns, options, limits)
    rows = prepared.rows
    plan = make_plan(rows, options, limits)
    changed: Mapping[str, Any] = {}
    if options.worst and rows.task in ("spans", "ranking"):
        changed = worst_lists(prepared, columns, plan, options.worst)
    elif options.worst:
        changed = changed_rows(prepared, columns, options.worst)
    views = evaluate(rows, plan)
    scribe = Scribe(options.confidence, display_names(rows, views[2].reported, options), options.calibration_bins)

    def paired(part: Rows, found: Sequence[View]) -> dict[str, Any]:
        cards = {
            key: scribe.scorecard(view, part, model) for (key, model), view in zip(_VIEWS.items(), found, strict=True)
        }
        return cards | _changes(part)

    whole = paired(rows, views)
    scribe.in_slices = True
    slices = [
        about | ({key: skipped_scorecard() for key in _VIEWS} if part is None else paired(part, evaluate(part, plan)))
        for about, part in slices_of(rows, options.min_support)
    ]
    notes = scribe.notes() | cautions(views[0], rows, intervals=True)
    tests = paired_tests(views[2], whole, rows, options.confidence, notes)
    return Comparison.model_validate(
        {
            **envelope(prepared, notes),
            **two_models(rows, options),
            **whole,
            **changed,
            "confidence": options.confidence,
            "tests": tests,
            "slices": slices or None,
        }
    )


def _changes(rows: Rows) -> dict[str, int]:
    right = [are_right(rows.truth, model.predicted) for model in rows.models if model.predicted is not None]
    if len(right) < 2:
        return {}
    changed = {"fixed": right[0] & ~right[1], "broken": right[1] & ~right[0]}
    return {key: int(where.sum() if rows.count is None else rows.count[where].sum()) for key, where in changed.items()}
