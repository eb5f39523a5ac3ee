"""A report ranks rare classes without sorting every row, and a sweep sorts them all."""

import numpy as np
import pytest
from sklearn import metrics as sk

import tallymark
from tests.operations.strategies import close

SCORES = {
    "probabilities": lambda random, rows: random.random(rows) ** 8,
    "both signs": lambda random, rows: random.normal(size=rows),
    "ties and both zeros": lambda random, rows: random.normal(size=rows).round(),
    "extremes": lambda random, rows: random.choice([-1.7e308, -5e-324, 0, 5e-324, 1, 1.7e308], rows),
    "neighbours": lambda random, rows: 1 + random.integers(0, 9, rows) * 2.0**-52,
}
METRICS = ["roc_auc", "average_precision", "r_precision", "precision_at_k", "recall_at_k", "recall_at_specificity"]
METRICS += ["specificity_at_recall", "recall_at_precision", "precision_at_recall"]


@pytest.mark.parametrize("kind", SCORES)
@pytest.mark.parametrize("positives", [1, 7, 900])
def test_every_metric_of_a_ranking(kind, positives):
    random = np.random.default_rng(positives)
    truth, scores = np.arange(2000) < positives, SCORES[kind](random, 2000)
    options = {"y_true": truth, "y_score": scores, "metrics": METRICS, "k": 300, "at": 0.4}
    found, swept = tallymark.report(**options).metrics, tallymark.sweep(**options).metrics
    assert {name: found[name] for name in METRICS} == close(swept)
    ranks = np.unique(scores, return_inverse=True)[1]
    expected = sk.roc_auc_score(truth, ranks), sk.average_precision_score(truth, ranks)
    assert [found["roc_auc"], found["average_precision"]] == close(expected)
