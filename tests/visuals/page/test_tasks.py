"""Spans and queries."""

import json

import pytest
from sklearn import metrics

from tests.visuals.browsing import choose, enter, press, rows_of, table, tile, upload

pytestmark = pytest.mark.browser

# Of three entities, the person and one place are found. The other place is cut short.
GOLD = [["B-PER", "I-PER", "O", "B-LOC"], ["B-LOC", "I-LOC", "O"]]
TAGGED = [["B-PER", "I-PER", "O", "B-LOC"], ["B-LOC", "O", "O"]]


def assert_shows_the_spans(page):
    assert "2 sentences" in page.inner_text("#report")
    assert (tile(page, "f1"), tile(page, "accuracy")) == ("0.667", "0.857")
    assert [row[:3] for row in rows_of(page, "By class")] == [["LOC", "0.500", "0.500"], ["PER", "1.000", "1.000"]]
    assert page.locator(".matrix [scope=row]").all_inner_texts() == ["LOC", "PER", "O"]


def test_lists_of_tags_are_judged_as_spans(home):
    lines = [json.dumps({"y_true": gold, "y_pred": tagged}) for gold, tagged in zip(GOLD, TAGGED, strict=True)]
    upload(home, "\n".join(lines), "tags.jsonl")
    assert_shows_the_spans(home)


def test_a_token_a_row_with_its_sentence(home):
    upload(home, table(y_true=[*GOLD[0], *GOLD[1]], y_pred=[*TAGGED[0], *TAGGED[1]], sentence=[*"aaaabbb"]))
    press(home, "More options")
    choose(home, task="spans (entities in text)", sequence="sentence")
    assert_shows_the_spans(home)


def test_queries(home):
    grades, scores = [[2, 0, 1], [0, 1, 0]], [[0.2, 0.9, 0.5], [0.1, 0.8, 0.3]]
    upload(home, table(topic=[*"aaabbb"], y_true=[*grades[0], *grades[1]], y_score=[*scores[0], *scores[1]]))
    press(home, "More options")
    choose(home, task="ranking (queries)", query="topic")
    enter(home, "#k", "2")
    assert "2 queries" in home.inner_text("#report")
    assert tile(home, "ndcg") == f"{metrics.ndcg_score(grades, scores):.3f}"
    assert tile(home, "ndcg_at_k") == f"{metrics.ndcg_score(grades, scores, k=2):.3f}"
    assert home.is_hidden("#slider")
