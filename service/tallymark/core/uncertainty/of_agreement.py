"""How one row moves each metric that is a function of the counts of all classes together."""

from collections.abc import Callable, Mapping
from types import MappingProxyType

import numpy as np

from tallymark.core.arrays import Floats, Ints, divide, dot
from tallymark.core.cells import Counter
from tallymark.core.counts import Agreement

# From a row's true and predicted class to its influence, times the total mass.
Slope = Callable[[Ints, Ints], Floats]


def _margins(observed: Agreement) -> tuple[Floats, Floats]:
    return observed.classes.actual / observed.total, observed.classes.predicted / observed.total


def _mcc(observed: Agreement, value: Floats) -> Slope:
    actual, predicted = _margins(observed)
    true_variance, predicted_variance = dot(actual, 1 - actual), dot(predicted, 1 - predicted)
    centre = observed.right / observed.total - 2 * dot(actual, predicted)

    def slope(true: Ints, guess: Ints) -> Floats:
        covariance = (true == guess) - predicted[true] - actual[guess] - centre
        narrowing = divide(actual[true] - 1 + true_variance, true_variance) + divide(
            predicted[guess] - 1 + predicted_variance, predicted_variance
        )
        return divide(covariance, np.sqrt(true_variance * predicted_variance)) + value * narrowing

    return slope


def _kappa(power: int) -> Callable[[Agreement, Floats], Slope]:
    """A mistake costs its distance to this power."""

    def slope_at(observed: Agreement, value: Floats) -> Slope:
        actual, predicted = _margins(observed)
        positions = observed.distances().positions if power else np.arange(len(actual), dtype=np.float64)
        of_truth, of_guess = _mean_costs(predicted, positions, power), _mean_costs(actual, positions, power)
        by_chance = dot(actual, of_truth)

        def slope(true: Ints, guess: Ints) -> Floats:
            cost = (true != guess) * np.abs(positions[true] - positions[guess]) ** power
            return divide((1 - value) * (of_truth[true] + of_guess[guess] - by_chance) - cost, by_chance)

        return slope

    return slope_at


def _mean_costs(shares: Floats, positions: Floats, power: int) -> Floats:
    """What it costs to pair each class with one drawn by `shares`."""
    centred = positions - dot(shares, positions)
    if power != 1:
        return centred**2 + dot(shares, centred**2) if power else 1 - shares
    order, costs = np.argsort(positions), np.empty(len(shares))
    below, moment = np.cumsum(shares[order]), np.cumsum((shares * centred)[order])
    costs[order] = centred[order] * (2 * below - 1) - 2 * moment
    return costs


SLOPES: Mapping[str, Callable[[Agreement, Floats], Slope]] = MappingProxyType(
    {"mcc": _mcc, "kappa": _kappa(0), "kappa_linear": _kappa(1), "kappa_quadratic": _kappa(2)}
)
# The metrics that are a mean over the rows, with each cell's own value.
MEANS: Mapping[str, Callable[[Counter], Floats]] = MappingProxyType(
    {
        "accuracy": lambda counter: counter.right.astype(np.float64),
        "hamming_loss": lambda counter: (
            counter.share_of_labels_wrong if counter.multilabel else (~counter.right).astype(np.float64)
        ),
        "answer_rate": lambda counter: (np.asarray(counter.predicted) < counter.size - 1).astype(np.float64),
    }
)
