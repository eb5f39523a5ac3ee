"""Is the candidate better than the baseline, on the same rows?"""

from collections.abc import Mapping, Sequence
from math import erfc, sqrt
from typing import Any

import numpy as np

from tallymark.columns import Columns
from tallymark.columns.models import repeated_model
from tallymark.core.evaluation import View, evaluate
from tallymark.core.metrics import METRICS
from tallymark.core.rows import Rows, are_right
from tallymark.core.uncertainty.bounds import Spread
from tallymark.errors import InputError
from tallymark.limits import Limits
from tallymark.operations.mistakes import changed_rows
from tallymark.operations.scorecards import Scribe, display_names, envelope, skipped_scorecard
from tallymark.operations.select_metrics import make_plan
from tallymark.operations.slicing import slices_of
from tallymark.operations.warnings import cautions
from tallymark.operations.worst_lists import worst_lists
from tallymark.schemas.options import BaselineOptions, CompareOptions
from tallymark.schemas.results import Comparison, PairedTest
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
    tests = _delong(views[2], rows)
    if rows.task == "spans":
        # McNemar's test would be about whole sentences, which no metric is.
        tests = []
    elif "fixed" in whole and (rows.weight is None or np.ptp(rows.weight) == 0):
        tests.insert(0, _mcnemar(whole["fixed"], whole["broken"]))
    elif "fixed" in whole:
        notes["no_test"] = (
            "McNemar's test counts rows and cannot weigh them, so it is left out. Use the interval on accuracy."
        )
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


def _mcnemar(fixed: int, broken: int) -> PairedTest:
    """If the models are equally good, each row that changed was fixed or broken by the toss of a coin."""
    from scipy.special import betainc

    fewer, more = sorted((fixed, broken))
    p_value = 1.0 if more - fewer <= 1 else min(1.0, 2 * float(betainc(more, fewer + 1, 0.5)))
    return PairedTest(name="mcnemar_exact", metric="accuracy", statistic=fewer, p_value=p_value)


def _delong(delta: View, rows: Rows) -> list[PairedTest]:
    wanted = "macro" if rows.positive is None else None
    for name, estimate in delta.estimates.items():
        if name == (METRICS["roc_auc"], wanted):
            spread = (estimate if rows.positive is None else estimate[rows.positive]).uncertainty
            statistic = p_value = None
            if (
                isinstance(spread, Spread)
                and np.isfinite(spread.value)
                and (spread.variance > 1e-30 or spread.value == 0)
            ):
                statistic = float(spread.value / np.sqrt(spread.variance)) if spread.value else 0.0
                p_value = erfc(abs(statistic) / sqrt(2))
            return [PairedTest(name="delong", metric=name.key, statistic=statistic, p_value=p_value)]
    return []
