"""The calls, defined once. The functions run them in this process, and the client on a server."""

from collections.abc import Sequence
from typing import Any, cast

from tallymark import operations
from tallymark.limits import Limits, read_limits
from tallymark.python_request import request_from
from tallymark.schemas.jobs import KINDS
from tallymark.schemas.parsing import refuse_unknown
from tallymark.schemas.requests import Request
from tallymark.schemas.results import Comparison, Confusion, Gate, Leaderboard, Report, Result, Sweep
from tallymark.schemas.roles import ROLES

# One entry a row: a list, a numpy array, or a pandas or Arrow column.
Column = Any
# Name to column, as a mapping or a data frame.
Slices = Any


class Calls:
    """Every column and option has the name that it has over HTTP. Bad input raises `InputError`."""

    def confusion(
        self, y_true: Column = None, y_pred: Column = None, *, y_score: Column = None, **options: Any
    ) -> Confusion:
        """What is mistaken for what? Rows of the matrix are true classes, and columns predicted ones."""
        return cast(Confusion, self._call("confusion", y_true=y_true, y_pred=y_pred, y_score=y_score, **options))

    def report(
        self,
        y_true: Column = None,
        y_pred: Column = None,
        *,
        y_score: Column = None,
        slices: Slices = None,
        **options: Any,
    ) -> Report:
        """How good is the model, overall, by class and by slice? `confidence=0.95` adds intervals."""
        given = dict(options, y_true=y_true, y_pred=y_pred, y_score=y_score, slices=slices)
        return cast(Report, self._call("report", **given))

    def sweep(self, y_true: Column = None, y_score: Column = None, **options: Any) -> Sweep:
        """Which threshold should I use? `objective` and `require` say what `best` means."""
        return cast(Sweep, self._call("sweep", y_true=y_true, y_score=y_score, **options))

    def compare(
        self,
        y_true: Column = None,
        y_pred: Column = None,
        *,
        y_score: Column = None,
        baseline_pred: Column = None,
        baseline_score: Column = None,
        slices: Slices = None,
        **options: Any,
    ) -> Comparison:
        """Is the candidate better than the baseline, on the same rows?"""
        given = dict(options, y_true=y_true, y_pred=y_pred, y_score=y_score, slices=slices)
        return cast(
            Comparison, self._call("compare", baseline_pred=baseline_pred, baseline_score=baseline_score, **given)
        )

    def leaderboard(self, y_true: Column = None, models: Any = None, **options: Any) -> Leaderboard:
        """Which model is best, and is its lead real? `models` maps each name to its labels or its scores."""
        return cast(Leaderboard, self._call("leaderboard", y_true=y_true, models=models, **options))

    def gate(
        self,
        y_true: Column = None,
        y_pred: Column = None,
        *,
        checks: str | Sequence[str],
        y_score: Column = None,
        slices: Slices = None,
        **options: Any,
    ) -> Gate:
        """May the model ship? A check that fails is a result and raises nothing: read `verdict`."""
        given = dict(options, y_true=y_true, y_pred=y_pred, y_score=y_score, slices=slices)
        return cast(Gate, self._call("gate", checks=checks, **given))

    def _call(self, name: str, /, **given: Any) -> Result:
        kind, limits = KINDS[name], read_limits()
        data = given.pop("data", None)
        given = {key: value for key, value in given.items() if key not in ROLES or value is not None}
        # A result is an object here, so the options of delivery, such as format, are unknown.
        refuse_unknown(
            list(given), [key for key in (*kind.keys, *kind.matrix_keys) if key not in kind.output.model_fields], name
        )
        return self._run(request_from(kind, data, given, limits), limits)

    def _run(self, request: Request, limits: Limits) -> Result:
        return operations.run(request, limits)


_HERE = Calls()
confusion = _HERE.confusion
report = _HERE.report
sweep = _HERE.sweep
compare = _HERE.compare
leaderboard = _HERE.leaderboard
gate = _HERE.gate
