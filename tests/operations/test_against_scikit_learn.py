import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

from tests.operations.strategies import any_task, close, requests

# scikit-learn warns about the very cases that these tests seek out.
pytestmark = pytest.mark.filterwarnings("ignore:::sklearn", "ignore::sklearn.exceptions.UndefinedMetricWarning")
single_label = st.sampled_from(["binary", "multiclass"]).flatmap(requests)


def arrays(body):
    weight = body.get("sample_weight")
    return np.array(body["y_true"]), np.array(body["y_pred"]), np.array(body["y_score"]), weight and np.array(weight)


def per_class(result, name):
    return [entry["metrics"][name] for entry in result["classes"]]


@given(any_task(), st.sampled_from([0, 1, "null"]), st.sampled_from([0.5, 2.0]))
def test_precision_recall_and_f_scores(api, body, zero_division, beta):
    truth, predicted, _, weight = arrays(body)
    result = api.ask(
        "report", **body, metrics=["precision", "recall", "f1", "fbeta"], beta=beta, zero_division=zero_division
    )
    for average in [None, "macro", "micro", "weighted"] + ["samples"] * (truth.ndim == 2):
        options = {
            "average": average,
            "sample_weight": weight,
            "zero_division": np.nan if zero_division == "null" else zero_division,
        }
        precision, recall, fbeta, _ = sk.precision_recall_fscore_support(truth, predicted, beta=beta, **options)
        expected = {
            "precision": precision,
            "recall": recall,
            "fbeta": fbeta,
            "f1": sk.f1_score(truth, predicted, **options),
        }
        for name, value in expected.items():
            found = per_class(result, name) if average is None else result["metrics"][f"{name}_{average}"]
            assert found == close(value), (name, average)


@given(any_task())
def test_jaccard_and_the_four_counts(api, body):
    truth, predicted, _, weight = arrays(body)
    result = api.ask("report", **body, metrics=["iou", "accuracy", "hamming_loss"])
    tables = sk.multilabel_confusion_matrix(truth, predicted, sample_weight=weight).astype(float)
    assert [[[each["tn"], each["fp"]], [each["fn"], each["tp"]]] for each in result["classes"]] == close(tables)
    assert result["metrics"]["accuracy"] == close(sk.accuracy_score(truth, predicted, sample_weight=weight))
    assert result["metrics"]["hamming_loss"] == close(sk.hamming_loss(truth, predicted, sample_weight=weight))
    for average in ["macro", "micro", "weighted"] + ["samples"] * (truth.ndim == 2):
        expected = sk.jaccard_score(truth, predicted, average=average, sample_weight=weight, zero_division=0)
        assert result["metrics"][f"jaccard_{average}"] == close(expected)


@given(requests("multiclass"), st.lists(st.integers(0, 5), min_size=1, unique=True))
def test_selected_labels(api, body, labels):
    truth, predicted, _, weight = arrays(body)
    assume(set(labels) & set(body["y_true"]))
    result = api.ask("report", **body, labels=labels, metrics=["f1"])
    for average in ("macro", "micro", "weighted"):
        expected = sk.f1_score(truth, predicted, labels=labels, average=average, sample_weight=weight, zero_division=0)
        assert result["metrics"][f"f1_{average}"] == close(expected)
    matrix = sk.confusion_matrix(truth, predicted, labels=labels, sample_weight=weight)
    assert api.ask("confusion", **body, labels=labels)["matrix"] == close(matrix.astype(float))


@given(single_label)
def test_overall_agreement(api, body):
    truth, predicted, _, weight = arrays(body)
    # With one class on a side, scikit-learn's weighted MCC is rounding noise over rounding noise.
    assume(weight is None or min(len(set(truth)), len(set(predicted))) > 1)
    expected = {
        "balanced_accuracy": sk.balanced_accuracy_score(truth, predicted, sample_weight=weight),
        "mcc": sk.matthews_corrcoef(truth, predicted, sample_weight=weight),
        "kappa": sk.cohen_kappa_score(truth, predicted, sample_weight=weight),
        "kappa_linear": sk.cohen_kappa_score(truth, predicted, weights="linear", sample_weight=weight),
        "kappa_quadratic": sk.cohen_kappa_score(truth, predicted, weights="quadratic", sample_weight=weight),
    }
    assert api.ask("report", **body, metrics=list(expected))["metrics"] == close(expected)


@given(requests("multiclass"), st.permutations(range(6)))
def test_weighted_kappa_follows_the_order_of_labels(api, body, labels):
    truth, predicted, _, weight = arrays(body)
    expected = {
        f"kappa_{kind}": sk.cohen_kappa_score(truth, predicted, labels=labels, weights=kind, sample_weight=weight)
        for kind in ("linear", "quadratic")
    }
    assert api.ask("report", **body, labels=labels, metrics=list(expected))["metrics"] == close(expected)


@given(requests("binary"))
def test_the_negative_class_and_likelihood_ratios(api, body):
    truth, predicted, _, weight = arrays(body)
    assume(len(set(truth)) == 2)
    options = {"sample_weight": weight, "zero_division": 0}
    sensitivity, specificity = (sk.recall_score(truth, predicted, pos_label=label, **options) for label in (1, 0))
    lr_plus, lr_minus = sk.class_likelihood_ratios(truth, predicted, sample_weight=weight)
    expected = {
        "specificity": specificity,
        "npv": sk.precision_score(truth, predicted, pos_label=0, **options),
        "fpr": 1 - specificity,
        "fnr": 1 - sensitivity,
        "youden_j": sk.balanced_accuracy_score(truth, predicted, sample_weight=weight, adjusted=True),
        "lr_plus": lr_plus,
        "lr_minus": lr_minus,
    }
    found = api.ask("report", **body, metrics=list(expected))["metrics"]
    assert {name: found[name] for name in expected} == close(expected)


@given(single_label, st.sampled_from([None, "true", "pred", "all"]))
def test_confusion_matrix(api, body, normalize):
    truth, predicted, _, weight = arrays(body)
    expected = sk.confusion_matrix(truth, predicted, sample_weight=weight, normalize=normalize).astype(float)
    dense = api.ask("confusion", **body, normalize=normalize)
    assert dense["matrix"] == close(expected)
    place = dense["labels"].index
    cells = api.ask("confusion", **body, normalize=normalize, sparse=True)["cells"]
    assert [[place(cell["y_true"]), place(cell["y_pred"])] for cell in cells] == np.argwhere(expected).tolist()
    assert [cell["count"] for cell in cells] == close(expected[expected > 0])


@given(requests("binary"), st.sampled_from([0, -0.5, -1e6]))
def test_binary_curve(api, body, shift):
    truth, _, scores, weight = arrays(body)
    scores = scores + shift
    result = api.ask("sweep", **body | {"y_score": scores.tolist()})
    precision, recall, thresholds = sk.precision_recall_curve(truth, scores, pos_label=1, sample_weight=weight)
    assert result["curve"]["thresholds"] == thresholds.tolist()
    assert result["curve"]["metrics"]["precision"] == close(precision[:-1])
    assert not truth.any() or result["curve"]["metrics"]["recall"] == close(recall[:-1])
    assert result["metrics"] == close(
        {
            "roc_auc": sk.roc_auc_score(truth, scores, sample_weight=weight),
            "average_precision": sk.average_precision_score(truth, scores, sample_weight=weight),
        }
    )


@given(st.sampled_from(["multiclass", "multilabel"]).flatmap(requests), st.sampled_from(["report", "sweep"]))
def test_averaged_areas(api, body, route):
    truth, _, scores, weight = arrays(body)
    multilabel = truth.ndim == 2
    indicators = truth if multilabel else np.eye(scores.shape[1], dtype=int)[truth]
    result = api.ask(route, **body, labels=list(range(scores.shape[1])), metrics=["roc_auc", "average_precision"])
    for name, function in {"roc_auc": sk.roc_auc_score, "average_precision": sk.average_precision_score}.items():
        assert per_class(result, name) == close(function(indicators, scores, average=None, sample_weight=weight))
        for average in ["macro", "micro"] + ["weighted"] * bool(indicators.any()) + ["samples"] * multilabel:
            expected = function(indicators, scores, average=average, sample_weight=weight)
            assert result["metrics"][f"{name}_{average}"] == close(expected), (name, average)


@given(single_label, st.integers(1, 2))
def test_losses_and_top_k(api, body, k):
    truth, _, scores, weight = arrays(body)
    options = {"sample_weight": weight, "labels": body.get("score_labels", [0, 1])}
    expected = {
        "log_loss": sk.log_loss(truth, scores, **options),
        "brier": sk.brier_score_loss(truth, scores, **options),
        "top_k_accuracy": sk.top_k_accuracy_score(truth, scores, k=k, **options),
    }
    assert api.ask("report", **body, metrics=list(expected), k=k)["metrics"] == close(expected)


@given(requests("multiclass", weights=False))
def test_one_against_one(api, body):
    truth, _, scores, _ = arrays(body)
    assume(len(set(truth)) > 1)
    expected = sk.roc_auc_score(truth, scores, multi_class="ovo", labels=body["score_labels"])
    assert api.ask("report", **body, metrics=["roc_auc_ovo"])["metrics"]["roc_auc_ovo"] == close(expected)


@given(requests("binary", weights=False))
def test_calibration(api, body):
    truth, _, scores, _ = arrays(body)
    observed, predicted = calibration_curve(truth, scores, pos_label=1, n_bins=10, strategy="uniform")
    result = api.ask("report", **body, metrics=["ece"])
    bins = result["calibration"]
    assert [[each["observed_rate"] for each in bins], [each["mean_score"] for each in bins]] == close(
        [observed, predicted]
    )
    gap = np.average(np.abs(observed - predicted), weights=[each["support"] for each in bins])
    assert result["metrics"]["ece"] == close(gap)
