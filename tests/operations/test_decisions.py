"""Flags to review, costs, and the best rate at a fixed other one."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_curve, roc_curve

import tallymark
from tests.operations.strategies import close, codes, requests

_random = np.random.default_rng(0)
TRUTH = _random.random(400) < 0.3
SCORES = np.round(1 / (1 + np.exp(1 - _random.normal(2 * TRUTH))), 2)
AMOUNTS = np.round(_random.lognormal(3, 1, 400))
WEIGHTS = _random.integers(1, 4, 400)
PRICES = {"cost_fp": 5, "cost_fn_by": AMOUNTS}


def cost_at(threshold, weights=1):
    flagged = threshold <= SCORES
    return float((weights * (5 * (flagged & ~TRUTH) + AMOUNTS * (TRUTH & ~flagged))).sum())


@settings(max_examples=30)
@given(requests("binary"), st.sampled_from([0.1, 0.5, 0.75, 0.9, 1]))
def test_operating_points_are_the_best_on_scikit_learns_curves(api, body, at):
    truth, scores, weights = body["y_true"], body["y_score"], body.get("sample_weight")
    if len({label for label, weight in zip(truth, weights or [1] * len(truth), strict=True) if weight}) < 2:
        return
    fpr, tpr, _ = roc_curve(truth, scores, sample_weight=weights, drop_intermediate=False)
    precision, recall, _ = precision_recall_curve(truth, scores, sample_weight=weights)
    least = at - 1e-12
    expected = {
        "recall_at_specificity": tpr[1 - fpr >= least].max(),
        "specificity_at_recall": 1 - fpr[tpr >= least].min(),
        "recall_at_precision": recall[precision >= least].max(),
        "precision_at_recall": precision[recall >= least].max(),
    }
    found = api.ask("report", **body, at=at)["metrics"]
    assert {name: found[name] for name in expected} == close(expected)


def test_an_operating_points_interval_allows_for_the_threshold():
    free = tallymark.report(TRUTH, y_score=SCORES, at=0.95, confidence=0.95)
    best = tallymark.sweep(TRUTH, SCORES, objective="recall", require=["specificity >= 0.95"], confidence=0.95).best
    assert free.metrics["recall_at_specificity"] == best.metrics["recall"]
    assert free.intervals["recall_at_specificity"].low < best.intervals["recall"].low - 0.02


@pytest.mark.parametrize("weight", [1, 1000])
def test_ten_negatives_cannot_show_a_specificity_of_99_percent(weight):
    truth = np.arange(510) >= 10
    options = {"at": 0.99, "confidence": 0.95, "sample_weight": np.where(truth, 1, weight)}
    gate = tallymark.gate(truth, y_score=np.arange(510), checks="recall_at_specificity >= 0.5", **options)
    assert (gate.checks[0].value, gate.verdict) == (1, "inconclusive")


def test_counts_and_the_flag_rate_can_be_checked():
    flagged = SCORES >= 0.5
    expected = {
        "tp": flagged & TRUTH,
        "fp": flagged & ~TRUTH,
        "fn": ~flagged & TRUTH,
        "tn": ~flagged & ~TRUTH,
        "flagged": flagged,
        "fn[false]": flagged & ~TRUTH,
    }
    checks = [f"{name} {sign} {rows.sum()}" for name, rows in expected.items() for sign in ("<=", "<")]
    gate = tallymark.gate(TRUTH, y_score=SCORES, checks=[*checks, "flag_rate <= 1"])
    assert [each.verdict for each in gate.checks] == ["pass", "fail"] * 6 + ["pass"]
    assert gate.checks[-1].value == flagged.mean()
    unsure = tallymark.gate(TRUTH, y_score=SCORES, checks=[checks[8], "flagged <= 200"], confidence=0.95)
    assert [each.verdict for each in unsure.checks] == ["inconclusive", "pass"]


def test_a_sweep_stays_within_the_room_to_review():
    result = tallymark.sweep(TRUTH, SCORES, objective="recall", require=["flagged <= 100"], confidence=0.95)
    assert result.best.tp == max(TRUTH[cut <= SCORES].sum() for cut in SCORES if (cut <= SCORES).sum() <= 100)
    assert 70 < result.safe.tp + result.safe.fp < 90
    same = tallymark.sweep(TRUTH, SCORES, objective="recall", require=["flag_rate <= 0.25"], confidence=0.95)
    assert (same.best.threshold, same.safe.threshold) == (result.best.threshold, result.safe.threshold)


@pytest.mark.parametrize("name", ["flag_rate", "tp", "flagged"])
def test_what_is_not_better_either_way_is_no_objective(api, name):
    assert api.refusal("sweep", y_true=[0, 1], y_score=[0, 1], objective=name)["code"] == "invalid_option"


@pytest.mark.parametrize("sizes", [{}, {"sample_weight": WEIGHTS}, {"sample_count": WEIGHTS}])
def test_a_miss_costs_its_amount_everywhere(sizes):
    weights = WEIGHTS if sizes else 1
    swept = tallymark.sweep(TRUTH, SCORES, objective="cost", **PRICES, **sizes)
    assert swept.curve.metrics["cost"] == close([cost_at(cut, weights) for cut in swept.curve.thresholds])
    assert swept.best.metrics["cost"] == min(cost_at(cut, weights) for cut in SCORES)
    both = {"y_score": SCORES, "baseline_score": SCORES, "baseline_threshold": 0.2, **PRICES, **sizes}
    new, old = cost_at(0.5, weights), cost_at(0.2, weights)
    compared = tallymark.compare(TRUTH, **both)
    assert [card.metrics["cost"] for card in (compared.candidate, compared.baseline)] == [new, old]
    gate = tallymark.gate(TRUTH, **both, checks=["delta(cost) <= -2000"])
    assert (gate.verdict, gate.checks[0].value) == ("fail", new - old)
    report = tallymark.report(TRUTH, y_score=SCORES, slices={"big": AMOUNTS > 20}, **PRICES, **sizes)
    assert sum(each.metrics["cost"] for each in report.slices) == report.metrics["cost"] == new


def test_no_mistake_seen_does_not_prove_a_cost_below_one_dear_miss():
    gate = tallymark.gate(TRUTH, TRUTH, **PRICES, checks=f"cost <= {AMOUNTS[TRUTH].max()}", confidence=0.95)
    assert (gate.checks[0].value, gate.verdict) == (0, "inconclusive")


def test_a_sweep_may_limit_the_cost():
    result = tallymark.sweep(TRUTH, SCORES, objective="precision", require=["cost <= 900"], **PRICES)
    assert result.best.metrics["cost"] == cost_at(result.best.threshold) <= 900
    assert "no_feasible_threshold" in codes(tallymark.sweep(TRUTH, SCORES, require=["cost < 1"], **PRICES).model_dump())


@pytest.mark.parametrize(
    ("route", "more", "code"),
    [
        ("report", {"cost_fn_by": [1, 2, 3]}, "option_required"),
        ("report", {"metrics": ["cost"]}, "option_required"),
        ("report", {"metrics": ["recall_at_precision"], "y_score": [0, 1, 0.5]}, "option_required"),
        ("gate", {"checks": ["cost <= 1"]}, "option_required"),
        ("report", {"cost_fp": 1, "cost_fn_by": [1, -2, 3]}, "invalid_value"),
        ("report", {"cost_fp": 1, "cost_fn_by": [1, None, 3]}, "missing_value"),
        ("report", {"cost_fp": 1, "cost_fn": 1, "y_true": [0, 1, 2]}, "pos_label_required"),
    ],
)
def test_a_cost_that_cannot_be_worked_out_is_refused(api, route, more, code):
    assert api.refusal(route, **{"y_true": [0, 1, 1], "y_pred": [0, 1, 0]} | more)["code"] == code
