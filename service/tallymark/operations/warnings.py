"""Warnings about numbers that are right, but easy to misread."""

import numpy as np

from tallymark.core.arrays import divide
from tallymark.core.estimates import Estimates
from tallymark.core.evaluation import View
from tallymark.core.metrics import METRICS, Named
from tallymark.core.rows import Rows
from tallymark.errors import Note, Notes, listing, quote

_FEW_EFFECTIVE_ROWS = 100


def misleading_accuracy(view: View, rows: Rows) -> Notes:
    accuracy = view.estimates.get(Named(METRICS["accuracy"]))
    if accuracy is None or rows.task in ("multilabel", "spans"):
        return {}
    largest = int(view.support.argmax())
    share = view.support[largest] / view.support.sum()
    if accuracy.value > share + 1e-12:
        return {}
    return {
        "accuracy_misleading": f"Accuracy is {accuracy.value:.3g}, and always answering {quote(rows.classes[largest])} "
        f"would get {share:.3g}. Judge by balanced_accuracy, mcc or each class's recall."
    }


def reversed_scores(estimates: Estimates, rows: Rows) -> Notes:
    area = estimates.get(Named(METRICS["roc_auc"]))
    if area is None:
        return {}
    below = np.flatnonzero(area.value < 0.5).tolist()
    labels = [rows.classes[each] for each in below if rows.task != "binary" or rows.positive in (None, each)]
    if not labels:
        return {}
    return {
        "scores_reversed": Note(
            f"ROC AUC is under 0.5 for {listing(labels)}, so higher scores go with other classes. "
            "Scores are never flipped: check pos_label and score_labels.",
            ["pos_label", "score_labels"],
        )
    }


def uneven_weights(rows: Rows) -> Notes:
    if rows.weight is None:
        return {}
    effective = divide(rows.support**2, rows.by_class(rows.square))
    thin = np.flatnonzero((effective < _FEW_EFFECTIVE_ROWS) & (effective < 0.9 * rows.by_class(rows.count)))
    if not len(thin):
        return {}
    label = thin[effective[thin].argmin()]
    return {
        "small_effective_sample": f"With these weights, the class {quote(rows.classes[label])} counts as only "
        f"{effective[label]:.0f} rows. Intervals may be too narrow, because a few heavy rows decide them."
    }


def cautions(view: View, rows: Rows, *, intervals: bool) -> Notes:
    return (
        misleading_accuracy(view, rows)
        | reversed_scores(view.estimates, rows)
        | (uneven_weights(rows) if intervals else {})
    )
