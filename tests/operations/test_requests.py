"""The payloads as pydantic models."""

import numpy as np
import pytest
from pydantic import ValidationError

from tallymark import operations
from tallymark.limits import Limits
from tallymark.schemas.requests import GateRequest, ReportRequest


def test_a_valid_payload_can_be_judged():
    request = ReportRequest.model_validate({"y_true": [1, 0], "y_pred": np.array([1, 1]), "metrics": ["precision"]})
    assert operations.run(request, Limits()).metrics["precision"] == 0.5
    gate = GateRequest.model_validate_json('{"y_true": [1], "y_score": [0.9], "checks": ["recall >= 1"]}')
    assert operations.run(gate, Limits()).verdict == "pass"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"y_pred": [1]}, "has 1 rows"),
        ({"y_pred": [1, None]}, "row 1: the value is missing"),
        ({"y_pred": [1, {}]}, "row 1: an object is not a label"),
        ({"y_score": [0.5, "high"]}, "row 1: the text 'high' is not a number"),
        ({"sample_weight": [1, -1]}, "row 1: -1 is not allowed"),
        ({"slices": {"region": ["EU"]}}, "has 1 rows"),
        ({"y_true": None}, "no y_true"),
        ({"confidence": 2}, "confidence"),
        ({"y_prd": [1, 1]}, "y_prd"),
    ],
)
def test_a_bad_payload_is_refused(change, reason):
    with pytest.raises(ValidationError, match=reason):
        ReportRequest.model_validate({"y_true": [1, 0], "y_pred": [1, 1]} | change)
