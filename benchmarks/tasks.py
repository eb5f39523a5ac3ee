"""Seeded tags and rankings, and the peers that judge them."""

import math
from typing import Any

import numpy as np

TYPES = ("LOC", "MISC", "ORG", "PER")
TAGS = np.array(["O", *(f"{prefix}-{kind}" for prefix in "BI" for kind in TYPES)])
MEASURES = {"average_precision": "map", "reciprocal_rank": "recip_rank", "ndcg": "ndcg", "r_precision": "Rprec"}


def tags(random: np.random.Generator, sentences: int, error_rates: Any, length: int = 20) -> list[np.ndarray]:
    """The truth, and a model for each error rate: one number, or one a sentence. Codes index TAGS."""
    shape = (sentences, length)
    truth = random.choice(1 + len(TYPES), shape, p=[0.88, 0.04, 0.01, 0.03, 0.04])
    goes_on = (truth[:, :-1] > 0) & (random.random((sentences, length - 1)) < 0.4)
    goes_on[:, 1:] &= ~goes_on[:, :-1]
    truth[:, 1:][goes_on] = truth[:, :-1][goes_on] + len(TYPES)
    models = []
    for rate in error_rates:
        # A model errs far less often outside the spans.
        wrong = random.random(shape) < np.reshape(rate, (-1, 1)) * np.where(truth > 0, 1, 0.05)
        models.append(np.where(wrong, random.integers(0, len(TAGS), shape), truth))
    return [truth, *models]


def tagged(tokens: int) -> dict[str, list[list[str]]]:
    truth, guess = tags(np.random.default_rng(0), tokens // 20, [0.1])
    return {"y_true": TAGS[truth].tolist(), "y_pred": TAGS[guess].tolist()}


def check_spans(ours: dict[str, Any], theirs: dict[str, Any]) -> None:
    for mean in ("micro", "macro", "weighted"):
        if not math.isclose(ours["metrics"][f"f1_{mean}"], theirs[f"{mean} avg"]["f1-score"], abs_tol=1e-12):
            raise AssertionError(f"f1_{mean} differs")


def ranked(queries: int, results: int) -> dict[str, np.ndarray]:
    """A row for each query and item. trec_eval holds scores as float32, so these stay distinct in that."""
    random = np.random.default_rng(0)
    grades = random.choice(3, (queries, results), p=[0.97, 0.02, 0.01])
    scores = (grades + random.normal(size=grades.shape)).argsort().argsort() / results
    return {"query": np.repeat(np.arange(queries), results), "y_true": grades.ravel(), "y_score": scores.ravel()}


def trec_eval(query: np.ndarray, y_true: np.ndarray, y_score: np.ndarray) -> dict[str, float]:
    """Its dictionaries are built a query at a time, with only the relevant items among the judgements."""
    import pytrec_eval

    judgements, run = {}, {}
    starts = np.flatnonzero(np.diff(query)) + 1
    names = [f"d{item}" for item in range(np.bincount(query).max())]
    for number, (grades, scores) in enumerate(zip(np.split(y_true, starts), np.split(y_score, starts), strict=True)):
        judgements[f"q{number}"] = {names[item]: int(grades[item]) for item in np.flatnonzero(grades)}
        run[f"q{number}"] = dict(zip(names, scores.tolist(), strict=False))
    found = pytrec_eval.RelevanceEvaluator(judgements, set(MEASURES.values())).evaluate(run).values()
    return {ours: float(np.mean([each[theirs] for each in found])) for ours, theirs in MEASURES.items()}


def check_queries(ours: dict[str, Any], theirs: dict[str, float]) -> None:
    np.testing.assert_allclose([ours["metrics"][name] for name in theirs], list(theirs.values()), atol=1e-12)
