"""Spans have no true negatives, and queries no classes. Every format does without."""

import pytest

from tallymark.core.metrics import QUERY_METRICS
from tallymark.render import render
from tests.render.samples import words
from tests.visuals.samples import sample


@pytest.mark.parametrize(
    "name", ["confusion-spans", "report-spans", "compare-spans", "report-queries", "compare-queries"]
)
def test_every_format_names_what_was_counted(name):
    result, unit = sample(name), "200 sentences" if name.endswith("spans") else "60 queries"
    for form in ("text", "markdown", "html"):
        assert unit in render(result, form).decode()
    assert render(result, "csv").count(b"\n") > len(result.to_pandas()) > 0


def test_spans_have_no_column_of_true_negatives_and_go_by_their_micro_average():
    assert ["class", "tp", "fp", "fn", "support"] in words(str(sample("confusion-spans")))
    assert ["source", "sentences", "precision_micro", "recall_micro", "f1_micro"] in words(str(sample("report-spans")))


def test_a_metric_of_queries_is_explained_as_one():
    assert QUERY_METRICS["r_precision"].description in render(sample("report-queries"), "html").decode()
