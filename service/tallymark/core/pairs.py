"""Many models on the same rows: each one's own results, and the paired difference of any two in one value."""

from collections.abc import Sequence
from dataclasses import replace

from tallymark.core.estimates import Estimate, Plan
from tallymark.core.evaluation import evaluate
from tallymark.core.metrics import Named
from tallymark.core.rows import Rows


class Field:
    def __init__(self, rows: Rows, plans: Sequence[Plan], name: Named) -> None:
        """`plans` has one entry a model. The bare name of a per-class metric means the positive class."""
        self.rows, self.name = rows, name
        self.plan = replace(plans[0], metrics=[name.metric], averages=name.average is not None)
        self.views = [
            evaluate(replace(rows, models=(model,)), plan)[0] for model, plan in zip(rows.models, plans, strict=True)
        ]

    def difference(self, first: int, second: int) -> Estimate:
        """As a comparison of these two would give it."""
        rows, name = self.rows, self.name
        estimate = evaluate(replace(rows, models=(rows.models[first], rows.models[second])), self.plan)[2].estimates[
            name
        ]
        return estimate[rows.positive] if name.metric.per_class and name.average is None else estimate
