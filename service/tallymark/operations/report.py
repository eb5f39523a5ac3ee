"""How good is the model, overall, by class and by slice?"""

import numpy as np

from tallymark.columns import Columns
from tallymark.core.evaluation import evaluate
from tallymark.errors import InputError
from tallymark.limits import Limits
from tallymark.operations.scorecards import Scribe, display_names, envelope, skipped_scorecard
from tallymark.operations.select_metrics import make_plan
from tallymark.operations.slicing import slices_of
from tallymark.operations.warnings import cautions
from tallymark.schemas.options import ReportOptions
from tallymark.schemas.results import Mistake, Report
from tallymark.validation import Prepared, prepare


def report(columns: Columns, options: ReportOptions, limits: Limits) -> Report:
    prepared = prepare(columns, options, limits)
    rows = prepared.rows
    plan = make_plan(rows, options, limits)
    worst = _worst(prepared, columns, options.worst) if options.worst else None
    (view,) = evaluate(rows, plan)
    scribe = Scribe(options.confidence, display_names(rows, view.reported, options), options.calibration_bins)
    card = scribe.scorecard(view, rows)
    scribe.in_slices = True
    slices = [
        about | (skipped_scorecard() if part is None else scribe.scorecard(evaluate(part, plan)[0], part))
        for about, part in slices_of(rows, options.min_support)
    ]
    notes = scribe.notes() | cautions(view, rows, intervals=plan.intervals)
    return Report.model_validate(
        {
            **envelope(prepared, notes),
            **card,
            "confidence": options.confidence,
            "slices": slices or None,
            "worst": worst,
        }
    )


def _worst(prepared: Prepared, columns: Columns, most: int) -> list[Mistake]:
    rows = prepared.rows
    model = rows.models[0]
    if columns.sample_count is not None and columns.get("id") is None:
        raise InputError(
            "worst_unavailable",
            "Counted rows, as in a tally, no longer say which row was which. Send the rows themselves for worst.",
        )
    if model.scores is None or model.predicted is None or rows.task == "multilabel":
        raise InputError(
            "worst_unavailable", "worst needs y_score, and one predicted label a row. Send both, or leave it out."
        )
    truth, predicted = np.asarray(rows.truth), np.asarray(model.predicted)
    wrong = np.flatnonzero(truth != predicted)
    if model.has_confidences:
        score = sureness = model.scores[wrong, 0]
    elif len(model.scored) == 1:
        score = model.scores[wrong, 0]
        middle = model.threshold if model.threshold is not None else 0.5 * model.has_probabilities
        sureness = np.where(predicted[wrong] == rows.positive, score - middle, middle - score)
    else:
        column = np.searchsorted(model.scored, predicted[wrong])
        if not np.isin(predicted[wrong], model.scored).all():
            raise InputError(
                "worst_unavailable",
                "worst needs a score for every class that y_pred has. Check score_labels.",
                options=["score_labels"],
            )
        score = sureness = model.scores[wrong, column]
    sent: list[int] = (wrong if prepared.origin is None else prepared.origin[wrong]).tolist()
    # Equally sure mistakes go by id, so that the order of the rows does not choose among them.
    order = np.flatnonzero(sureness >= np.sort(sureness)[-most:][0]) if len(wrong) else wrong
    ids = columns.get("id")
    chosen = sorted(order.tolist(), key=lambda each: (-sureness[each], "" if ids is None else ids[sent[each]] or ""))[
        :most
    ]
    return [
        Mistake(
            id=None if ids is None else ids[sent[each]],
            row=sent[each],
            y_true=rows.classes[truth[wrong[each]]],
            y_pred=rows.classes[predicted[wrong[each]]],
            score=score[each],
        )
        for each in chosen
    ]
