import unicodedata

import pandas as pd
import pytest
from sklearn.metrics import classification_report

import tallymark
from tallymark.render.cells import Figure
from tallymark.render.text import write
from tests.render.samples import AWKWARD, CONTROLS, SPELT_OUT, gate_of_all_verdicts, of_every_kind
from tests.support import EXAMPLES


def words(text):
    return [line.split() for line in text.splitlines()]


def test_rows_read_as_in_classification_report():
    rows = pd.read_csv(EXAMPLES / "iris.csv")
    ours = words(write(tallymark.report(rows.y_true, rows.y_pred, metrics=["precision", "recall", "f1"])))
    theirs = words(classification_report(rows.y_true, rows.y_pred, digits=3))
    expected = [line for line in theirs[1:] if line and line[0] != "accuracy"]
    assert len(expected) == 5
    assert [line for line in expected if line not in ours] == []


def test_the_matrix_has_actual_classes_down_the_side():
    lines = words(write(tallymark.confusion(["a", "a", "a", "b"], ["a", "b", "b", "b"], target_names=["Ant", "Bee"])))
    start = lines.index(["Ant", "Bee"])
    assert lines[start + 1 : start + 3] == [["Ant", "1", "2"], ["Bee", "0", "1"]]


def test_a_matrix_too_wide_to_read_is_said_to_be_left_out():
    assert "A matrix of 40 classes is too wide" in write(tallymark.confusion(range(40), range(40)))


def test_wide_characters_keep_columns_aligned():
    labels = ["猫と犬", "cat", "x\u0301"]
    lines = [line for line in write(tallymark.report(labels, labels)).splitlines() if line.count("1.000") == 5]
    cells = [
        sum(0 if unicodedata.combining(each) else 1 + (unicodedata.east_asian_width(each) == "W") for each in line)
        for line in lines
    ]
    assert len(cells) == 6
    assert len(set(cells)) == 1


def test_users_text_is_shown_and_cannot_act():
    for result in of_every_kind([CONTROLS, *AWKWARD]):
        text = write(result)
        assert SPELT_OUT in text
        assert text.replace("\n", "").isprintable()


def test_a_wide_table_is_folded_and_loses_no_value():
    rows = pd.read_csv(EXAMPLES / "breast_cancer.csv")
    result = tallymark.report(rows.y_true, y_score=rows.y_score, pos_label="malignant", confidence=0.95)
    text = write(result)
    assert max(map(len, text.splitlines())) <= 100
    shown = [float(word) for line in words(text) if line[:1] == ["benign"] for word in line[1:]]
    assert shown == pytest.approx([*result.classes[0].metrics.values(), 357], abs=5e-4)
    assert "[{0.low:.3f}, {0.high:.3f}]".format(result.classes[0].intervals["recall"]) in text


def test_the_best_threshold_can_be_copied_exactly():
    text = write(tallymark.sweep([0, 1, 1], [0.1, 1 / 3, 0.9]))
    assert ["threshold", "0.3333333333333333"] in words(text)


def test_a_cost_reads_as_an_amount():
    result = tallymark.sweep([1, 0, 1], [0.1, 0.5, 0.9], objective="cost", cost_fp=1500, cost_fn=4000)
    assert ["cost", "1,500"] in words(write(result))


def test_a_long_curve_is_thinned_around_best():
    scores = [each / 150 for each in range(150)]
    lines = words(write(tallymark.sweep([each >= 52 for each in range(150)], scores)))
    assert [line[0] for line in lines if line[-1:] == ["best"] and len(line) > 1] == [repr(52 / 150)]
    assert ["26", "of", "150", "points."] in [line[:4] for line in lines]


def test_evidence_follows_which_way_a_metric_is_better():
    truth = [0, 1] * 100
    result = tallymark.compare(truth, truth, baseline_pred=[1] * 200, metrics=["accuracy", "fpr", "recall"])
    evidence = {line[0]: line[-1] for line in words(write(result)) if line}
    assert [evidence[key] for key in ("accuracy", "fpr", "recall")] == ["better", "better", "unclear"]


def test_a_gate_opens_with_its_verdict_and_gives_reasons():
    result = gate_of_all_verdicts()
    text = write(result)
    assert text.startswith("FAIL: 1 failed, 1 inconclusive, 1 skipped, 1 passed\n")
    assert text.index("west") < text.index("south") < text.index("= east") < text.index("north")
    assert all(check.reason in " ".join(text.split()) for check in result.checks if check.verdict != "pass")


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_warnings_are_carried_over_http(api, form):
    reply = api.post(f"/report?format={form}", json={"y_true": ["a", "A"], "y_pred": ["a", "A"]})
    assert "similar_labels" in reply.text
    assert "look alike" in reply.text


@pytest.mark.parametrize(
    ("figure", "text"),
    [
        (Figure(2 / 3), "0.667"),
        (Figure(1.0), "1.000"),
        (Figure(0.99996), "0.99996"),
        (Figure(0.0004), "0.0004"),
        (Figure(-3e-12), "-3.00e-12"),
        (Figure(-0.0), "0.000"),
        (Figure(None), "n/a"),
        (Figure(0.5996, limit=0.6), "0.5996"),
        (Figure(0.25, style="change"), "+0.250"),
        (Figure(1234567, style="amount"), "1,234,567"),
        (Figure(2.5, style="amount"), "2.500"),
    ],
)
def test_rounding_never_hides_a_difference_that_matters(figure, text):
    assert figure.text == text
