"""Leaderboards, named models, costs and slices of time, in the formats that suit them."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score

import tallymark
from tallymark.render import render
from tests.render.samples import words
from tests.visuals.drawn import figure, texts
from tests.visuals.samples import HOSTILE, dated, models, sample


def test_a_leaderboard_says_who_leads_and_who_cannot_be_ruled_out():
    result = sample("leaderboard")
    assert "leads on roc_auc, but not clearly. These rows cannot rule out 'forest'" in " ".join(str(result).split())
    rows = [line for line in words(str(result)) if line[:1] in (["1"], ["2"], ["3"])]
    assert [(line[1], line[4]) for line in rows] == [("_boosted", "yes"), ("forest", "yes"), ("linear", "no")]
    assert "<img" not in render(result, "html").decode()
    assert f"`{HOSTILE[0]}`" in render(result, "markdown").decode()


def test_a_leaderboard_as_csv_and_as_a_frame_has_a_row_for_each_model():
    body, result = models(), sample("leaderboard")
    expected = {each["name"]: roc_auc_score(body["y_true"], each["y_score"]) for each in body["models"]}
    for found in (pd.read_csv(io.BytesIO(render(result, "csv"))), result.to_pandas()):
        assert found.set_index("name").roc_auc.to_dict() == pytest.approx(expected)
        assert found.tied_with_best.tolist() == [True, True, False, False]
    assert len(result.to_pandas("pairs")) == 6


def test_each_overlaid_curve_has_its_models_name_and_area():
    body = models()
    drawn = {line.get_label().split(" ")[1]: line for line in figure(sample("leaderboard"), "roc").axes[0].lines[:3]}
    for model in body["models"][:3]:
        area = -np.trapezoid(*drawn[model["name"]].get_data()[::-1])
        assert area == pytest.approx(roc_auc_score(body["y_true"], model["y_score"]), abs=0.002)
    assert any(text.startswith("1. _boosted") for text in texts(sample("leaderboard"), "pr"))


def test_models_with_thresholds_of_their_own_show_them():
    scores = [0.1, 0.4, 0.6, 0.9]
    given = [{"name": name, "y_score": scores, "threshold": cut} for name, cut in (("low", 0.25), ("high", 0.75))]
    heading, _, tables = str(tallymark.leaderboard([0, 0, 1, 1], models=given)).partition("\n\n")
    assert "threshold" not in heading
    assert {"0.25", "0.75"} <= set(tables.split())


def test_a_comparison_has_the_names_and_thresholds_of_its_models_and_the_rows_that_changed():
    result = sample("compare-dated")
    assert "threshold 0.5, baseline threshold 0.3" in " ".join(str(result).split())
    assert ["metric", "new", "old", "change", "evidence"] in words(str(result))
    assert [str(result.broken_rows[0].row), "honest", "fraud"] in [line[:3] for line in words(str(result))]
    shared = tallymark.compare([0, 1], y_score=[0.2, 0.8], baseline_score=[0.3, 0.4])
    assert "threshold 0.5 for both models" in " ".join(str(shared).split())


def test_a_delta_check_shows_both_values_and_a_cost_is_an_amount():
    result = tallymark.gate(
        [1, 1, 0], [1, 1, 1], baseline_pred=[0, 0, 0], checks="delta(cost) < 0", cost_fp=200, cost_fn=700
    )
    (row,) = [line for line in words(str(result)) if line[:1] == ["delta(cost)"]]
    assert (row[3], row[-2:]) == ("-1,200", ["200", "1,400"])
    for form in ("junit", "csv"):
        assert re.search("is -1,200.* The candidate has 200, and the baseline 1,400.", render(result, form).decode())


def test_the_heading_has_the_options_that_a_metric_cannot_be_read_without():
    result = tallymark.report([0, 1], y_score=[0.2, 0.8], metrics=["fbeta", "recall_at_specificity"], at=0.9, beta=2)
    assert "at = 0.9, beta = 2" in str(result)
    assert "60 queries, ranking, k = 3" in str(sample("report-queries"))


def test_weeks_are_a_line_in_time_order_with_a_band():
    body, result = dated(), sample("report-dated")
    rows = pd.DataFrame({"true": np.equal(body["y_true"], "fraud"), "flagged": np.greater_equal(body["y_score"], 0.5)})
    weeks = rows.groupby(pd.to_datetime(body["slices"]["when:week"]).to_period("W"))
    strip = figure(result, "slices").axes[2]
    assert list(strip.lines[0].get_ydata()) == pytest.approx([f1_score(each.true, each.flagged) for _, each in weeks])
    assert strip.collections[0].get_paths()[0].vertices[:, 1].min() == min(
        each.intervals["f1"].low for each in result.slices
    )
    dates = [line[0] for line in words(str(result)) if line and line[0].startswith("2024")]
    assert dates == [str(week.start_time.date()) for week, _ in weeks]


def test_the_weak_slice_comes_before_the_table_of_all_slices():
    text = str(sample("report-dated"))
    assert text.index("when:week = 2024-02-12") < text.index("By slice") < text.index("Spread over slices")


def test_any_table_can_be_had_as_csv_over_http(api):
    reply = api.post("/report?format=csv&table=weak_slices&confidence=0.95", json=dated())
    assert pd.read_csv(io.StringIO(reply.text)).value[0] == "2024-02-12"
    assert "slices" in api.refusal("report", 406, **dated(), format="csv", table="curve")["detail"]


def test_invalid_answers_have_a_column_in_the_matrix():
    lines = words(str(tallymark.confusion(["a", "b", "b"], ["a", "b", "?"], invalid_as_wrong=True)))
    assert lines[4:7] == [["a", "b", "invalid"], ["a", "1", "0", "0"], ["b", "0", "1", "1"]]
