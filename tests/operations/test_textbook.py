"""Published examples, on the data sets that ship with scikit-learn."""

import csv
from fractions import Fraction

import pytest

from tests.operations.strategies import close, codes, counted
from tests.support import EXAMPLES


def read(name):
    rows = list(csv.DictReader((EXAMPLES / name).read_text().splitlines()))
    return {key: [row[key] for row in rows] for key in rows[0]}


@pytest.fixture(scope="module")
def tumours():
    table = read("breast_cancer.csv")
    return {"y_true": table["y_true"], "y_score": list(map(float, table["area"])), "pos_label": "malignant"}


def test_tumour_area_at_twenty_thresholds(api, tumours):
    table = {
        "accuracy": "37 41 55 78 86 86 83 78 75 70 66 65 65 64 63 63 63 63 63 63",
        "precision": "37 39 45 63 81 96 99" + " 100" * 13,
        "recall": "100 100 99 94 83 67 56 42 32 19 10 7 6 3 2 2 1 1 1 0",
        "f1": "54 56 62 76 82 79 71 59 49 32 18 12 11 6 4 4 3 2 2 1",
    }
    result = api.ask("sweep", **tumours, steps=20)
    for name, percentages in table.items():
        assert [round(100 * value) for value in result["curve"]["metrics"][name]] == list(map(int, percentages.split()))
    assert (round(result["best"]["threshold"], 2), round(result["best"]["metrics"]["f1"], 2)) == (0.21, 0.82)


def test_the_exact_sweep_beats_the_grid(api, tumours):
    best = api.ask("sweep", **tumours)["best"]
    assert (round(best["threshold"], 4), best["metrics"]["f1"]) == (0.2355, 0.84375)
    assert api.ask("report", **tumours, threshold=best["threshold"])["metrics"]["f1"] == 0.84375


def test_ten_fold_logistic_regression(api):
    table = read("breast_cancer.csv")
    body = {key: [int(label == "benign") for label in table[key]] for key in ("y_true", "y_pred")}
    overall, selected = api.ask("report", **body)["metrics"], api.ask("report", **body, labels=[1])["metrics"]
    assert [round(overall[name], 5) for name in ("accuracy", "f1_macro")] == [0.98067, 0.97922]
    assert [round(selected[name], 5) for name in ("precision_macro", "recall_macro")] == [0.97790, 0.99160]


def test_iris_with_five_neighbours(api):
    confusion, report = (api.ask(route, **read("iris.csv")) for route in ("confusion", "report"))
    assert confusion["matrix"] == [[13, 0, 0], [0, 8, 0], [0, 2, 7]]
    assert confusion["top_confusions"] == [{"y_true": "virginica", "y_pred": "versicolor", "count": 2}]
    assert [entry["metrics"]["f1"] for entry in report["classes"]] == close([1.0, 8 / 9, 7 / 8])
    assert report["metrics"]["f1_macro"] == close(float((1 + Fraction(8, 9) + Fraction(7, 8)) / 3))
    assert "f1" not in report["metrics"]


def test_a_model_that_calls_everyone_healthy(api):
    result = api.ask("report", **counted((0, 0, 95), (1, 0, 5)))
    assert [result["metrics"][name] for name in ("accuracy", "recall", "precision")] == [0.95, 0, 0]
    assert codes(result) == {"undefined_metric", "accuracy_misleading"}


@pytest.mark.parametrize(
    ("k", "precision", "recall"),
    # Ranked: relevant, not, then a tie of three with two relevant, then one more relevant.
    [(1, 1, "1/4"), (2, "1/2", "1/4"), (3, "5/9", "5/12"), (5, "3/5", "3/4"), (6, "2/3", 1), (10, "2/5", 1)],
)
def test_retrieval_shares_the_credit_for_ties(api, k, precision, recall):
    body = {"y_true": [1, 0, 1, 0, 1, 1], "y_score": [9, 8, 5, 5, 5, 1]}
    found = api.ask("report", **body, k=k, metrics=["precision_at_k", "recall_at_k", "r_precision"])["metrics"]
    expected = [float(Fraction(each)) for each in (precision, recall, "7/12")]
    assert [found["precision_at_k"], found["recall_at_k"], found["r_precision"]] == close(expected)


def test_counts_in_the_trillions_stay_exact(api):
    tp, fn, fp, tn = 3 * 10**12 + 1, 10**12, 2 * 10**12, 4 * 10**12
    result = api.ask("report", **counted((1, 1, tp), (1, 0, fn), (0, 1, fp), (0, 0, tn)))
    assert (result["rows"], result["classes"][1]["tp"]) == (10**13 + 1, tp)
    assert result["metrics"]["mcc"] == close(
        (tp * tn - fp * fn) / ((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)) ** 0.5
    )
