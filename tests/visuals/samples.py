"""Results of every kind and shape, for drawing."""

import json
from functools import cache

import numpy as np

from tallymark import operations
from tallymark.api.json_request import read_json_object
from tallymark.limits import Limits
from tallymark.schemas.jobs import KINDS

HOSTILE = ["<img src=x onerror=alert(1)>", r"$\x$", "=1+1", "a|b", "猫と犬", "кошка", "قطة", "</svg>&amp;#1c2430"]
ARABIC = "استرداد المبلغ"
LONG = [
    f"Customer asked about a refund for an order that was {how}, and wants a call" for how in ("late", "lost", "bad")
]


def run(kind, **body):
    return operations.run(read_json_object(KINDS[kind], json.dumps(body).encode(), {}, Limits()), Limits())


def fraud(rows=4000, share=0.03):
    """Rare positives, a weaker baseline, and one region where the model is poor."""
    rng = np.random.default_rng(0)
    truth = rng.random(rows) < share
    region = rng.choice(["APAC", "EMEA", "LATAM", "North America", "Antarctica"], rows, p=[0.3, 0.3, 0.2, 0.197, 0.003])
    noise = rng.normal(size=rows)

    def scores(skill):
        return (1 / (1 + np.exp(5 - 1.6 * (truth * skill + noise)))).round(5).tolist()

    return {
        "y_true": np.where(truth, "fraud", "honest").tolist(),
        "y_score": scores(np.where(region == "LATAM", 2, 3.8)),
        "baseline_score": scores(2.8),
        "slices": {"region": region.tolist()},
        "pos_label": "fraud",
    }


def rare_events(rows=20_000):
    """Honest probabilities, nearly all under 0.05."""
    rng = np.random.default_rng(0)
    scores = 1 / (1 + np.exp(6 - 1.5 * rng.normal(size=rows)))
    return {"y_true": (rng.random(rows) < scores).tolist(), "y_score": scores.tolist()}


def collapsed():
    """A candidate that is better overall, and has lost one small class. Some names are long or run right to left."""
    rng = np.random.default_rng(0)
    names = ["billing", "shipping", ARABIC, "x" * 150, *LONG[:2]]
    truth = rng.choice(6, 3000, p=[0.3, 0.3, 0.03, 0.1, 0.1, 0.17])

    def predicted(recalls):
        return [names[each if rng.random() < recalls[each] else (each + 1) % 6] for each in truth]

    return {
        "y_true": [names[each] for each in truth],
        "y_pred": predicted([0.95, 0.95, 0.38, 0.9, 0.9, 0.95]),
        "baseline_pred": predicted([0.8, 0.8, 0.94, 0.85, 0.85, 0.85]),
    }


def classes(names, rows=1500):
    rng = np.random.default_rng(0)
    truth = rng.permutation(rows) % len(names)
    logits = rng.normal(size=(rows, len(names)))
    logits[np.arange(rows), (truth + 1) % len(names)] += 1
    logits[np.arange(rows), truth] += rng.uniform(2, 4.5, len(names))[truth]
    scores = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    weaker = (logits + rng.normal(size=logits.shape)).argmax(axis=1)
    return {
        "y_true": [names[each] for each in truth],
        "y_score": scores.round(5).tolist(),
        "score_labels": names,
        "baseline_pred": [names[each] for each in weaker],
        "slices": {"source": [names[each] for each in rng.integers(len(names), size=rows)]},
    }


def tags():
    rng = np.random.default_rng(0)
    truth = rng.random((300, 4)) < [0.5, 0.2, 0.1, 0.02]
    scores = np.clip(0.3 + 0.4 * truth + rng.normal(0, 0.15, truth.shape), 0, 1)
    return {"y_true": truth.astype(int).tolist(), "y_score": scores.tolist(), "labels": ["news", "sport", "art", "law"]}


def unsliced(body):
    return {key: value for key, value in body.items() if key != "slices"}


def numbered(count):
    return [f"class {each:02}" for each in range(count)]


CHECKS = ["recall >= 0.6 by region", "roc_auc >= 0.9", "delta(f1) >= -0.01", "rows >= 1000", "precision >= 0.9"]
WITH_ECE = ["accuracy", "precision", "recall", "f1", "roc_auc", "ece"]
SAMPLES = {
    "confusion-2": lambda: run("confusion", **unsliced(fraud())),
    "confusion-10": lambda: run("confusion", **unsliced(classes(numbered(10)))),
    "confusion-100": lambda: run("confusion", **unsliced(classes(numbered(100))), sparse=True),
    "confusion-long": lambda: run("confusion", **unsliced(classes(LONG)), normalize="pred"),
    "confusion-hostile": lambda: run("confusion", **unsliced(classes(HOSTILE))),
    "confusion-tags": lambda: run("confusion", **tags(), sample_weight=[0.37] * 300),
    "report-2": lambda: run("report", **fraud(), confidence=0.95, min_support=50, metrics=WITH_ECE, worst=5),
    "report-10": lambda: run("report", **classes(numbered(10)), confidence=0.95),
    "report-100": lambda: run("report", **classes(numbered(100)), metrics=["precision", "recall", "f1"]),
    "report-hostile": lambda: run("report", **classes(HOSTILE), worst=3),
    "sweep-2": lambda: run("sweep", **unsliced(fraud()), confidence=0.95, require=["precision >= 0.7"]),
    "sweep-cost": lambda: run("sweep", **unsliced(fraud()), steps=21, objective="cost", cost_fp=1, cost_fn=10),
    "sweep-rare": lambda: run("sweep", **rare_events(), calibration_bins="quantile", confidence=0.95),
    "compare-collapsed": lambda: run("compare", **collapsed()),
    "gate-collapsed": lambda: run("gate", **collapsed(), checks=["recall[*] >= 0.92", "delta(recall[*]) >= -0.05"]),
    "sweep-none": lambda: run("sweep", **unsliced(fraud()), require=["precision >= 1", "recall >= 1"]),
    "sweep-100": lambda: run("sweep", **unsliced(classes(numbered(100)))),
    "sweep-hostile": lambda: run("sweep", **unsliced(classes(HOSTILE))),
    "compare-2": lambda: run("compare", **fraud(), min_support=50, metrics=WITH_ECE),
    "compare-hostile": lambda: run("compare", **classes(HOSTILE), metrics=["f1", "accuracy"]),
    "gate-2": lambda: run("gate", **fraud(), checks=CHECKS, confidence=0.95, min_support=50),
    "gate-hostile": lambda: run("gate", **classes(HOSTILE), checks=["recall[*] >= 0.8", "accuracy > 0.5 by source"]),
}


@cache
def sample(name):
    return SAMPLES[name]()
