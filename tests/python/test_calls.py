"""Each test runs on the functions and on the client."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn import metrics

import tallymark
from tests.support import EXAMPLES

ROWS = pd.read_csv(EXAMPLES / "breast_cancer.csv")
DIGITS = pd.read_csv(EXAMPLES / "digits.csv")


@pytest.fixture(params=["functions", "client"])
def judge(request, client):
    return tallymark if request.param == "functions" else client


@pytest.fixture(scope="module")
def client(server):
    with tallymark.Client(server) as opened:
        yield opened


@pytest.mark.parametrize("column", [list, tuple, np.array, pd.Series, pd.Categorical, pa.array])
def test_any_kind_of_column(judge, column):
    result = judge.confusion(column(ROWS.y_true.tolist()), column(ROWS.y_pred.tolist()))
    assert isinstance(result, tallymark.Confusion)
    assert result.matrix == metrics.confusion_matrix(ROWS.y_true, ROWS.y_pred).tolist()


def test_a_matrix_of_scores_with_weights(judge):
    scores, weights = DIGITS.iloc[:, 3:].to_numpy(), np.arange(1, 501) / 7
    result = judge.report(DIGITS.y_true, y_score=scores, sample_weight=weights, metrics="top_k_accuracy", k=np.int8(2))
    expected = metrics.top_k_accuracy_score(DIGITS.y_true, scores, k=2, sample_weight=weights)
    assert result.metrics == {"top_k_accuracy": pytest.approx(expected, abs=1e-12)}


def test_two_frames_are_multilabel_indicators(judge):
    truth, predicted = pd.DataFrame({"a": [1, 0, 1], "b": [1, 1, 0]}), pd.DataFrame({"a": [1, 1, 1], "b": [0, 1, 0]})
    result = judge.report(truth, predicted)
    assert [each.label for each in result.classes] == ["a", "b"]
    assert result.metrics["f1_samples"] == pytest.approx(metrics.f1_score(truth, predicted, average="samples"))


def test_every_call_gives_the_services_json(judge, api):
    model = {"y_true": ROWS.y_true.tolist(), "y_score": ROWS.y_score.tolist(), "pos_label": "malignant"}
    sliced = {**model, "slices": {"texture": ROWS.texture.tolist()}}
    paired = {**sliced, "baseline_score": ROWS.baseline_score.tolist()}
    jobs = {
        "confusion": (tallymark.Confusion, model),
        "report": (tallymark.Report, {**sliced, "worst": 3, "id": ROWS.id.tolist()}),
        "sweep": (tallymark.Sweep, {**model, "confidence": 0.95, "require": ["precision >= 1"]}),
        "compare": (tallymark.Comparison, paired),
        "gate": (tallymark.Gate, {**paired, "checks": ["delta(recall) > 0 by texture", "rows > 1000"]}),
    }
    for name, (shape, body) in jobs.items():
        result = getattr(judge, name)(**body)
        assert type(result) is shape
        assert result.model_dump_json() == api.post(f"/{name}", json=body).text


@pytest.mark.parametrize("labels", [(2, 1), range(2, 0, -1), np.array([2, 1]), [np.int64(2), 1], pd.Index([2, 1])])
def test_a_list_option_in_any_form(judge, labels):
    assert judge.confusion([0, 1, 2], [0, 1, 2], labels=labels, sparse=np.False_).labels == ["2", "1"]


def test_the_second_argument_of_sweep_is_the_scores(judge):
    result = judge.sweep([0, 1, 1], [0.2, 0.4, 0.9], thresholds=np.array([0.25, 0.5], np.float32), pos_label=np.True_)
    assert (result.curve.thresholds, result.best.threshold) == ([0.25, 0.5], 0.25)


def test_more_labels_than_a_url_could_hold(judge):
    labels = [f"class number {each}" for each in range(5000)]
    assert [each.label for each in judge.confusion(labels, labels, labels=labels, sparse=True).classes] == labels


@pytest.mark.parametrize("table", [ROWS.assign(other=object()), pa.Table.from_pandas(ROWS)], ids=["pandas", "arrow"])
def test_a_whole_table_with_its_columns_named(judge, table):
    expected = tallymark.report(
        ROWS.y_true, ROWS.baseline_pred, y_score=ROWS.y_score, slices=ROWS[["texture"]], pos_label="malignant"
    )
    assert judge.report(table, "baseline_pred", slices=["texture"], pos_label="malignant") == expected


def test_a_frame_of_one_column_is_a_column(judge):
    assert judge.confusion(pd.DataFrame({"obs": ["a", "b"]}), ["a", "a"]).matrix == [[1, 0], [1, 0]]


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("report", {"y_true": [1, None, 0, None], "y_pred": [1, 0, 0, 1]}),
        ("report", {"y_true": [1, 0], "y_pred": [1]}),
        ("report", {"y_true": [], "y_pred": []}),
        ("report", {"y_true": [1, 0]}),
        ("report", {"y_true": [1, 0], "y_pred": [0.3, 0.8]}),
        ("report", {"y_true": [1, 0], "y_pred": [1, 0], "sample_weight": [1, -1]}),
        ("report", {"y_true": [1, 0], "y_pred": [1, 0], "confidense": 0.9}),
        ("report", {"y_true": [1, 0], "y_pred": [1, 0], "confidence": "0.9"}),
        ("sweep", {"y_true": ["a", "b"], "y_score": [0.1, 0.2]}),
        ("sweep", {"y_true": [0, 1], "y_score": [0.1, 0.2], "slices": {"a": [1, 2]}}),
        ("compare", {"y_true": [1, 0], "y_pred": [1, 0]}),
        ("gate", {"y_true": [1, 0], "y_pred": [1, 0], "checks": ["f1 > 0 by region"]}),
    ],
)
def test_errors_are_the_services(judge, api, name, body):
    problem = api.refusal(name, **body)
    with pytest.raises(tallymark.InputError) as caught:
        getattr(judge, name)(**body)
    assert (caught.value.code, caught.value.detail) == (problem["code"], problem["detail"])
    assert caught.value.errors == tuple(tallymark.Fault(**entry) for entry in problem["errors"])


@pytest.mark.parametrize(
    ("option", "code"), [({"format": "csv"}, "unknown_option"), ({"labels": {0}}, "invalid_option")]
)
def test_options_that_would_mislead_are_refused(judge, option, code):
    with pytest.raises(ValueError, match=next(iter(option))) as caught:
        judge.report([0, 1], [0, 1], **option)
    assert caught.value.code == code
