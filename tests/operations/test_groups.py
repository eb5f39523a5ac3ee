"""Rows that are not independent, or do not weigh the same, and classes of few rows."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import beta, binom, norm
from statsmodels.stats.proportion import proportion_confint

import tallymark
from tests.operations.strategies import close, codes

METRICS = ["accuracy", "precision", "recall", "f1", "mcc", "roc_auc", "average_precision", "log_loss"]


def patients(count, each=8, seed=0):
    """A patient's rows share their class, and half of their noise."""
    random = np.random.default_rng(seed)
    truth = (np.arange(count) % 2).repeat(each)
    noise = random.normal(size=(2, count)).repeat(each, axis=1) + random.normal(size=(2, count * each))
    scores = 1 / (1 + np.exp(1.5 - 3 * truth - noise))
    return {"y_true": truth, "y_score": scores[0], "baseline_score": scores[1], "group": np.arange(count).repeat(each)}


def alone(columns):
    return {key: each for key, each in columns.items() if key != "baseline_score"}


def widths(card):
    return {key: each.high - each.low for key, each in card.intervals.items()}


def test_the_width_is_that_of_a_cluster_robust_error():
    rows = alone(patients(2000))
    right = 1.0 * ((rows["y_score"] >= 0.5) == rows["y_true"])
    fit = sm.OLS(right, np.ones(len(right))).fit(cov_type="cluster", cov_kwds={"groups": rows["group"]})
    found = widths(tallymark.report(**rows, confidence=0.95))["accuracy"]
    assert 1 <= found / np.ptp(fit.conf_int()) <= 1.05


def test_copies_of_a_row_add_nothing():
    rows = patients(400, each=1)
    copied = {key: each.repeat(10) for key, each in rows.items()}
    once, tenfold = (tallymark.compare(**each, metrics=METRICS) for each in (rows | {"group": None}, copied))
    assert tenfold.groups == 400
    for view in ("candidate", "delta"):
        assert getattr(tenfold, view).metrics == close(getattr(once, view).metrics)
        ours, theirs = (widths(getattr(each, view)) for each in (tenfold, once))
        assert {key: ratio for key in theirs if not 0.93 <= (ratio := ours[key] / theirs[key]) <= 1.35} == {}


def test_slices_take_the_groups_too():
    rows = alone(patients(80))
    site = rows["group"] // 40
    whole = tallymark.report(**rows, slices={"site": site}, confidence=0.95)
    part = tallymark.report(**{key: each[site == 1] for key, each in rows.items()}, confidence=0.95)
    assert widths(whole.slices[1]) == close(widths(part))


@pytest.mark.parametrize("weighted", [False, True])
def test_a_sweep_has_the_intervals_of_a_report_at_its_threshold(weighted):
    rows = alone(patients(60)) | {"metrics": METRICS[:5], "confidence": 0.95}
    rows["sample_weight"] = np.random.default_rng(1).lognormal(size=480) if weighted else None
    best = tallymark.sweep(**rows).best
    reported = widths(tallymark.report(**rows, threshold=best.threshold))
    assert widths(best) == close({key: reported[key] for key in best.intervals}, 1e-9)


def test_a_safe_threshold_on_copied_rows_is_that_of_the_originals():
    rows, options = alone(patients(300, each=1)), {"require": ["recall >= 0.8"], "objective": "precision"}
    copied = {key: each.repeat(10) for key, each in rows.items()}
    once, tenfold, naive = (
        tallymark.sweep(**each, **options, confidence=0.95).safe
        for each in (rows | {"group": None}, copied, copied | {"group": None})
    )
    # The fewest of 150 positives that show a recall of 0.8.
    assert once.tp >= binom.isf(0.05, 150, 0.8) + 1 > naive.tp / 10
    assert tenfold.threshold == once.threshold < naive.threshold


@pytest.mark.parametrize("sizes", [[500] * 4, [5000, *[10] * 30]], ids=["four groups", "one is most of the rows"])
def test_too_few_groups_pass_nothing(api, sizes):
    group = np.repeat(np.arange(len(sizes)), sizes)
    truth = (np.arange(len(group)) % 2).tolist()
    body = {"y_true": truth, "y_score": truth, "group": group.tolist(), "confidence": 0.95}
    for settled, verdict in ((None, "inconclusive"), ("pass", "inconclusive"), ("fail", "fail")):
        gate = api.ask("gate", **body, checks=["accuracy >= 0.01"], on_inconclusive=settled)
        assert (gate["verdict"], "few_groups" in codes(gate)) == (verdict, True)
    assert "few_groups" in codes(api.ask("report", **body))
    assert api.ask("sweep", **body, require=["recall >= 0.01"])["safe"] is None


def test_a_slice_of_one_group_passes_nothing():
    rows = alone(patients(40))
    gate = tallymark.gate(**rows, slices={"who": rows["group"]}, checks=["accuracy >= 0 by who"], confidence=0.95)
    assert {check.verdict for check in gate.checks} == {"inconclusive"}
    assert "few_groups" in codes(gate.model_dump())


@pytest.mark.parametrize("route", ["compare", "sweep"])
def test_the_order_of_the_rows_changes_nothing(route):
    rows = patients(50) if route == "compare" else alone(patients(50))
    order = np.random.default_rng(3).permutation(400)
    first, second = (
        getattr(tallymark, route)(**each, confidence=0.95).model_dump()
        for each in (rows, {key: column[order] for key, column in rows.items()})
    )
    assert first == close(second)


def test_a_gate_allows_for_one_unseen_row_of_the_largest_weight():
    """With no miss, Fay and Feuer's bound is that of 200 rows, whose one unseen miss weighs as the heaviest."""
    truth, weight = [1] * 201, np.array([1.0] * 200 + [30])
    (check,) = tallymark.gate(truth, truth, sample_weight=weight, checks="accuracy >= 0.5", confidence=0.95).checks
    kish = weight.sum() ** 2 / (weight**2).sum()
    exact = beta.ppf(0.05, kish, 1)
    assert check.interval.low == pytest.approx(exact / (exact + (1 - exact) * 30 * kish / weight.sum()))


def test_equal_weights_change_no_interval():
    rows = alone(patients(100, each=1)) | {"group": None, "metrics": METRICS, "confidence": 0.95}
    assert widths(tallymark.report(**rows, sample_weight=[7.5] * 100)) == close(widths(tallymark.report(**rows)), 1e-9)


def test_classes_of_two_rows_have_the_variance_of_their_rows():
    random = np.random.default_rng(4)
    truth = np.arange(2000) // 2
    predicted = np.where(random.random(2000) < 0.7, truth, (truth + 1) % 1000)
    found = widths(tallymark.report(truth, predicted, confidence=0.95))["balanced_accuracy"]
    assert found == pytest.approx(np.ptp(proportion_confint((truth == predicted).sum(), 2000)), rel=0.07)


def test_a_long_tail_widens_macro_f1_upwards_and_warns():
    random = np.random.default_rng(5)
    truth = np.arange(600) % 200
    predicted = np.where(random.random(600) < 0.6, truth, random.integers(0, 200, 600))
    result = tallymark.report(truth, predicted, confidence=0.95)
    value, interval = result.metrics["f1_macro"], result.intervals["f1_macro"]
    assert value < result.metrics["accuracy"] < interval.high
    assert interval.high - value > 1.3 * (value - interval.low)
    assert "small_classes" in codes(result.model_dump())


def test_one_number_has_one_interval():
    result = tallymark.report(**alone(patients(30)), confidence=0.95)
    assert result.intervals["roc_auc"] == result.intervals["roc_auc_macro"]
    assert result.intervals["accuracy"] == result.intervals["f1_micro"]


def test_expected_takes_away_the_flattery_of_choosing():
    errors = []
    for seed in range(60):
        random = np.random.default_rng(seed)
        truth = np.arange(150) < 15
        best = tallymark.sweep(truth, random.normal(1.5 * truth), confidence=0.95).best
        tp, fp = 0.1 * norm.sf(best.threshold - 1.5), 0.9 * norm.sf(best.threshold)
        errors.append(np.array([best.metrics["f1"], best.expected["f1"]]) - 2 * tp / (tp + fp + 0.1))
    plain, corrected = np.mean(errors, axis=0)
    assert plain > 0.06
    assert abs(corrected) < 0.025


def test_with_no_choice_there_is_nothing_to_correct():
    everything = ["kappa_quadratic", "balanced_accuracy", "mcc", "lr_plus", "f1", "cost"]
    rows = alone(patients(40)) | {"metrics": everything, "cost_fp": 1, "cost_fn_by": np.arange(320.0)}
    best = tallymark.sweep(**rows, thresholds=[0.5], confidence=0.95).best
    assert best.expected == close(best.metrics)
    assert tallymark.sweep(**rows, objective="cost").best.expected is None
    chosen = tallymark.sweep(**rows, objective="cost", prevalence=0.1, confidence=0.95).best
    assert chosen.expected["cost"] > chosen.metrics["cost"]


def test_draws_that_lack_a_class_are_passed_over():
    best = tallymark.sweep([0, 0, 0, 1], [0.1, 0.2, 0.3, 0.9], objective="balanced_accuracy", confidence=0.9).best
    assert best.expected["recall"] == 1
