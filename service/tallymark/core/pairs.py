"""Many models on the same rows: the paired difference of every two in one value."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from tallymark.core.arrays import Ints
from tallymark.core.estimates import Estimate, Plan
from tallymark.core.evaluation import evaluate
from tallymark.core.from_scores import from_scores
from tallymark.core.metrics import Named
from tallymark.core.rows import Rows


def differences(rows: Rows, reported: Sequence[Ints], plan: Plan, name: Named) -> list[Estimate]:
    """As a comparison would give each, in the order of `combinations`. `reported` has each model's classes.

    The bare name of a per-class metric means the positive class.
    """
    of_positive = name.metric.per_class and name.average is None
    plan = replace(plan, metrics=[name.metric], averages=name.average is not None, wanted=frozenset([name]))
    if name.metric.from_scores:
        # All at once, so that each model's scores are sorted once, and not for every pair that it is in.
        classes = [np.array([rows.positive])] * len(reported) if of_positive else reported
        found = from_scores(rows, classes, plan)[len(rows.models) :]
    else:
        found = [evaluate(replace(rows, models=pair), plan)[2].estimates for pair in combinations(rows.models, 2)]
    return [each[name][rows.positive] if of_positive else each[name] for each in found]
