"""Seeded predictions, and ways to compare results."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv, parquet

FIXTURES = Path(__file__).parent / "fixtures"
MANUAL = Path(__file__).parents[2] / "docs" / "large-data.md"


def predictions(rows=600, seed=0, decimals=2):
    random = np.random.default_rng(seed)
    truth = random.random(rows) < 0.3
    score, baseline = (1 / (1 + np.exp(1 - 2 * truth + random.normal(0, noise, rows))) for noise in (1, 2))
    return pa.table(
        {
            "y_true": truth.astype(int),
            "y_pred": (score >= 0.4).astype(int),
            "y_score": score.round(decimals),
            "baseline_pred": (baseline >= 0.4).astype(int),
            "baseline_score": baseline.round(decimals),
            "region": random.choice(["EU", "NA", ""], rows),
            "weight": random.gamma(2, 1, rows) * (random.random(rows) < 0.95),
            "patient": (score.argsort().argsort() + random.integers(0, 60, rows)) // 15,
        }
    )


def awkward_scores():
    """Points of the grid at every scale with their neighbours on both sides, the extremes, and random bits."""
    random = np.random.default_rng(0)
    points = [float(f"{digits}e{power}") for power in range(-28, 24) for digits in (1000, 1001, 3162, 5000, 9999)]
    points += [float(f"{10**places - gap}e-{places}") for places in range(4, 18) for gap in (1, 999, 1000, 1001)]
    near = np.array([0, 1, 1e-300, 1e300, *points])
    spread = np.concatenate(
        [random.random(500), 1 - 10 ** random.uniform(-17, 0, 500), 10 ** random.uniform(-25, 25, 500)]
    )
    scores = np.concatenate([near, np.nextafter(near, np.inf), np.nextafter(near, -np.inf), spread])
    return np.concatenate([scores, -scores, [np.finfo(float).max, np.finfo(float).min]])


def write(table, path):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        parquet.write_table(table, path)
    else:
        with pa.output_stream(path) as stream:
            csv.write_csv(table, stream)
    return str(path)


def shards_of(table, count):
    size = -(-len(table) // count)
    return [table.slice(start, size) for start in range(0, len(table), size)]


def approximately(value):
    """Sums taken in another order differ in their last digits, and nothing else may."""
    if hasattr(value, "model_dump_json"):
        value = json.loads(value.model_dump_json())
    if isinstance(value, dict):
        return {key: approximately(each) for key, each in value.items()}
    if isinstance(value, list):
        return [approximately(each) for each in value]
    return pytest.approx(value, rel=1e-9, abs=1e-12) if isinstance(value, float) else value


def plain(result):
    return json.loads(result.model_dump_json())


def warnings_of(result):
    return {each["code"]: each["message"] for each in result["warnings"]}
