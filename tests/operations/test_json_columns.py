"""Long JSON arrays are cut at commas and read in pieces. Python's own parser says what they hold."""

import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallymark.columns import from_json as json_arrays
from tallymark.readers.json import text as json_text

awkward = st.text('a,"\\[]{}: N', min_size=1, max_size=6).map(lambda text: f"<{text}>")
layouts = st.sampled_from([{}, {"separators": (",", ":")}, {"indent": 1}])


@pytest.fixture(autouse=True)
def tiny_pieces(monkeypatch):
    monkeypatch.setattr(json_arrays, "_SHORT", 0)
    monkeypatch.setattr(json_arrays, "_WINDOW", 40)
    monkeypatch.setattr(json_text, "_PIECE", 16)


def support(api, truth, layout):
    body = {
        "y_true": truth,
        "y_pred": truth,
        "sample_weight": [1] * (len(truth) - 1) + [float("nan")],
        "missing": "drop",
    }
    result = api.post("/confusion", content=json.dumps(body, **layout)).json()
    return {entry["label"]: entry["support"] for entry in result["classes"]}


@given(st.lists(awkward | st.sampled_from(["NaN", "Infinity", 7, 12]), min_size=2), layouts)
def test_labels(api, truth, layout):
    assert support(api, truth, layout) == Counter(map(str, truth[:-1]))


@given(st.lists(st.lists(awkward, min_size=1, max_size=3, unique=True), min_size=2), layouts)
def test_label_sets(api, truth, layout):
    assert support(api, truth, layout) == Counter(label for row in truth[:-1] for label in row)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False) | st.integers(), min_size=1), layouts)
def test_scores_keep_every_digit(api, scores, layout):
    reply = api.post("/sweep", content=json.dumps({"y_true": [1] * len(scores), "y_score": scores}, **layout))
    assert reply.json()["curve"]["thresholds"] == sorted(set(map(float, scores)))
