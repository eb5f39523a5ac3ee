"""Known populations to draw test sets from, with their true metrics by scikit-learn."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import metrics as sk

SIZE = 100_000


@dataclass(frozen=True)
class Population:
    """Each class's score is noise, plus `skill` for the true class. The baseline shares half of the noise."""

    name: str
    shares: tuple[float, ...]
    skill: float
    # The spread of the log of the weights. A weighted population also weighs its last class five times as much.
    weights: float = 0.0
    multilabel: bool = False
    seed: int = 0

    @cached_property
    def columns(self) -> dict[str, np.ndarray]:
        random, classes = np.random.default_rng(self.seed), len(self.shares)
        if self.multilabel:
            # One hidden factor makes the labels of a row go together, and so do their errors.
            hidden = (
                (random.normal(size=(SIZE, 1)) + random.normal(size=(SIZE, classes))).argsort(axis=0).argsort(axis=0)
            )
            truth = indicators = (hidden < np.multiply(self.shares, SIZE)).astype(np.int8)
        else:
            truth = random.choice(classes, SIZE, p=np.divide(self.shares, sum(self.shares)))
            indicators = np.eye(classes)[truth]
        shared = random.normal(size=(SIZE, classes))
        found = {"y_true": truth}
        for prefix, skill in (("y", self.skill), ("baseline", 0.9 * self.skill)):
            own = random.normal(size=(SIZE, 1 if self.multilabel else classes))
            logits = skill * (skill * (indicators - 0.5) + (shared + own) / np.sqrt(2)) + np.log(self.shares)
            scores = (
                1 / (1 + np.exp(-logits))
                if self.multilabel
                else np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
            )
            found[f"{prefix}_pred"] = (scores >= 0.5).astype(np.int8) if self.multilabel else scores.argmax(axis=1)
            found[f"{prefix}_score"] = scores[:, 1] if self.binary else scores
        if self.weights:
            found["sample_weight"] = random.lognormal(0, self.weights, SIZE) * (1 + 4 * indicators[:, -1])
        return found

    @property
    def binary(self) -> bool:
        return len(self.shares) == 2 and not self.multilabel

    @cached_property
    def options(self) -> dict[str, Any]:
        # Naming the classes keeps an average's meaning fixed when a sample happens to lack one.
        return {} if self.multilabel else {"labels": list(range(len(self.shares)))}

    def draw(self, rows: int, random: np.random.Generator) -> dict[str, np.ndarray]:
        chosen = random.integers(0, SIZE, rows)
        return {key: column[chosen] for key, column in self.columns.items()}

    def metrics(self, model: str) -> dict[str, float]:
        """`model` is y or baseline."""
        truth, predicted, scores = (self.columns[key] for key in ("y_true", f"{model}_pred", f"{model}_score"))
        weighted = {"sample_weight": self.columns.get("sample_weight")}
        found = {"accuracy": sk.accuracy_score(truth, predicted, **weighted)}
        by_class = {"precision": sk.precision_score, "recall": sk.recall_score, "f1": sk.f1_score}
        ranking = {"roc_auc": sk.roc_auc_score, "average_precision": sk.average_precision_score}
        for name, function in by_class.items():
            found[f"{name}_macro"] = function(truth, predicted, average="macro", zero_division=0, **weighted)
            if self.binary:
                found[name] = function(truth, predicted, zero_division=0, **weighted)
        for average in ("micro", "weighted", "samples")[: 2 + self.multilabel]:
            found[f"f1_{average}"] = sk.f1_score(truth, predicted, average=average, zero_division=0, **weighted)
        indicators = truth if self.binary or self.multilabel else np.eye(len(self.shares))[truth]
        for name, function in ranking.items():
            found[name if self.binary else f"{name}_macro"] = function(indicators, scores, **weighted)
        if not self.multilabel:
            found["mcc"] = sk.matthews_corrcoef(truth, predicted, **weighted)
            found["kappa"] = sk.cohen_kappa_score(truth, predicted, **weighted)
            found["kappa_quadratic"] = sk.cohen_kappa_score(truth, predicted, weights="quadratic", **weighted)
            found["balanced_accuracy"] = sk.balanced_accuracy_score(truth, predicted, **weighted)
            found["log_loss"] = sk.log_loss(truth, scores, **weighted)
            found["brier"] = sk.brier_score_loss(truth, scores, **weighted)
        if self.binary:
            precision, recall, _ = sk.precision_recall_curve(truth, scores, **weighted)
            found["r_precision"] = recall[np.abs(precision - recall)[recall > 0].argmin()]
        return {name: float(value) for name, value in found.items()}

    @cached_property
    def truths(self) -> dict[str, float]:
        """The candidate's metrics, and its differences from the baseline, named as a gate names them."""
        candidate, baseline = self.metrics("y"), self.metrics("baseline")
        return candidate | {f"delta({name})": value - baseline[name] for name, value in candidate.items()}


# The methods were adjusted while looking at these.
TUNED_ON = (
    Population("balanced", (0.5, 0.5), 1.5),
    Population("5% positives", (0.95, 0.05), 2.2),
    Population("near perfect", (0.5, 0.5), 3.5),
    Population("10 classes", (0.1,) * 10, 2.5),
    Population("multilabel", (0.4, 0.3, 0.2, 0.1), 2.5, multilabel=True),
    Population("weights", (0.7, 0.3), 1.5, weights=0.7),
)
# These were first run once the methods were fixed.
HELD_OUT = (
    Population("weak model", (0.6, 0.4), 0.6, seed=1),
    Population("1% positives", (0.99, 0.01), 3.0, seed=2),
    Population("near perfect, 20% positives", (0.8, 0.2), 4.0, seed=3),
    Population("10 classes, long tail", tuple(0.65**rank for rank in range(10)), 3.0, seed=4),
    Population("3 classes, near perfect", (0.5, 0.3, 0.2), 4.0, seed=5),
    Population("multilabel, rare labels", (0.3, 0.1, 0.05, 0.05, 0.02), 3.5, multilabel=True, seed=6),
    Population("weights, 4 classes", (0.4, 0.3, 0.2, 0.1), 2.0, weights=1.0, seed=7),
)
