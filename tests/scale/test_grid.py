from decimal import ROUND_FLOOR, Decimal, localcontext

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, roc_auc_score

from tallymark.core.grid import round_down, round_rows
from tests.scale.support import awkward_scores


def by_decimal_arithmetic(score):
    """The grid as the manual words it, applied to the shortest text of the score."""
    with localcontext(prec=400):
        exact = min(Decimal(repr(score)), Decimal("1e22"))
        if exact < Decimal("-1e22"):
            return np.finfo(float).min
        near_one = 0.5 < exact <= 1
        distance = max(1 - exact, Decimal("1e-12")) if near_one else max(abs(exact), Decimal("1e-19"))
        point = float(exact.quantize(Decimal(1).scaleb(distance.adjusted() - 3), ROUND_FLOOR))
    return np.nextafter(1, 2) if point == 1 < score else point


def test_the_grid_is_that_of_decimal_arithmetic():
    scores = awkward_scores()
    assert round_down(scores).tolist() == [by_decimal_arithmetic(score) for score in scores.tolist()]


def test_rounding_goes_down_keeps_order_and_settles():
    scores = np.sort(awkward_scores())
    points = round_down(scores)
    assert (points <= scores).all()
    assert (points[1:] >= points[:-1]).all()
    assert (round_down(points) == points).all()


def test_rounding_neither_makes_nor_unmakes_a_probability():
    scores = awkward_scores()
    points = round_down(scores)
    assert (((points >= 0) & (points <= 1)) == ((scores >= 0) & (scores <= 1))).all()


def test_every_threshold_of_four_decimals_is_on_the_grid():
    thresholds = np.arange(-10_000, 10_001) / 10_000
    assert (round_down(thresholds) == thresholds).all()


def test_what_is_not_finite_is_left_to_be_refused():
    values = np.array([np.nan, np.inf, -np.inf])
    np.testing.assert_array_equal(round_down(values), values)


def test_the_highest_score_of_a_row_stays_the_highest():
    assert round_rows(np.array([[1.23451, 1.23459], [0.123456, 0.123456], [0.123456, 0.876544]])).tolist() == [
        [1.23451, 1.23459],
        [0.1234, 0.1234],
        [0.1234, 0.8765],
    ]
    wide = np.array([[0.333331, 0.333332, 0.333337]])
    assert (round_rows(wide) == wide).all()


@pytest.mark.parametrize("shift", [-16, 0, 16], ids=["near 0", "spread out", "near 1"])
def test_a_rare_event_keeps_its_area_and_its_counts(shift):
    random = np.random.default_rng(0)
    truth = random.random(20_000) < 0.01
    scores = 1 / (1 + np.exp(-random.normal(shift + 2 * truth)))
    points = round_down(scores)
    assert roc_auc_score(truth, points) == pytest.approx(roc_auc_score(truth, scores), abs=1e-4)
    threshold = np.sort(points)[15_000]
    assert (confusion_matrix(truth, points >= threshold) == confusion_matrix(truth, scores >= threshold)).all()
