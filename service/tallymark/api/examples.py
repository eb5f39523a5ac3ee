"""A request that works, for each route of the API reference."""

from collections.abc import Mapping
from typing import Any

_TRUTH = [1, 1, 1, 1, 0, 0, 0, 0]
_SCORES = [0.95, 0.8, 0.65, 0.3, 0.55, 0.4, 0.2, 0.05]
_ANIMALS = {
    "y_true": ["cat", "cat", "cat", "dog", "dog", "bird"],
    "y_pred": ["cat", "cat", "dog", "dog", "dog", "bird"],
}

EXAMPLES: Mapping[str, Mapping[str, Any]] = {
    "confusion": _ANIMALS,
    "report": {**_ANIMALS, "confidence": 0.95},
    "sweep": {"y_true": _TRUTH, "y_score": _SCORES, "objective": "recall", "require": ["precision >= 0.9"]},
    "compare": {"y_true": _TRUTH, "y_score": _SCORES, "baseline_pred": [1, 1, 0, 0, 1, 1, 0, 0]},
    "leaderboard": {
        "y_true": _TRUTH,
        "models": [{"name": "forest", "y_score": _SCORES}, {"name": "rules", "y_pred": [1, 1, 0, 0, 1, 1, 0, 0]}],
    },
    "gate": {
        "y_true": _TRUTH,
        "y_score": _SCORES,
        "slices": {"region": ["EU", "US", "EU", "US", "EU", "US", "EU", "US"]},
        "checks": ["accuracy >= 0.7", "recall >= 0.5 by region"],
    },
}
