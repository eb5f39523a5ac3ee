"""May the model ship? A gate reads the same estimates as a report, and has no formula of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tallymark.core.columns import Columns
from tallymark.core.estimates import Estimate, Plan
from tallymark.core.evaluation import View, evaluate
from tallymark.core.metrics import NAMES
from tallymark.core.rows import Rows
from tallymark.errors import listing, quote, suggestion
from tallymark.limits import Limits
from tallymark.operations.cautions import cautions, uneven_weights
from tallymark.operations.compare import require_baseline
from tallymark.operations.costs import check_memory, check_work, memory, work
from tallymark.operations.planning import named_metrics, obstacle, plan_of, without_unused_scores
from tallymark.operations.prepare import Prepared, prepare
from tallymark.operations.presenting import envelope
from tallymark.operations.verdicts import SHOWN_CONFIDENCE, Judge
from tallymark.schemas.checks import SIZES, Check, parse_check
from tallymark.schemas.options import GateOptions
from tallymark.schemas.results import CheckResult, Gate, SliceKey


@dataclass(frozen=True)
class _Item:
    """A check after expansion: one class (or none), and one slice (or all rows)."""

    check: Check
    label: int | None
    slice: tuple[str, str] | None


def gate(columns: Columns, options: GateOptions, limits: Limits) -> Gate:
    limits.check("max_checks", len(options.checks), "checks")
    checks = [parse_check(text) for text in options.checks]
    prepared = prepare(_needed_columns(columns, checks), options, limits)
    rows = prepared.rows
    items = _expand(prepared, checks, limits)
    parts: dict[tuple[str, str] | None, Rows] = {
        (column, value): part for column in rows.slices for value, part in rows.by(column)
    }
    skipped = {key for key, part in parts.items() if part.total < options.min_support}
    parts[None] = rows
    source = _Source(rows, parts, checks, options, limits)
    judge = Judge(
        options.confidence,
        sum(item.slice not in skipped and item.check.name not in SIZES for item in items),
        rows.total,
    )
    results = []
    for item in items:
        outcome: dict[str, Any]
        subject = _subject(item, rows)
        if item.slice in skipped:
            reason = f"{subject} was not checked: the slice has under {options.min_support:,} rows."
            outcome = {"verdict": "skipped", "value": None, "reason": reason}
        elif item.check.name in SIZES:
            outcome = judge.size(item.check, subject, source.size(item))
        else:
            outcome = judge.metric(item.check, subject, source.estimate(item))
        results.append(_result(item, rows, outcome))
    for check in checks:
        if check.by is not None and all((check.by, value) in skipped for value in rows.slices[check.by].values):
            reason = (
                f"Every slice of {quote(check.by)} has under {options.min_support:,} rows, so nothing could be checked."
            )
            results.append(CheckResult(check=check.text, verdict="fail", value=None, limit=check.limit, reason=reason))
    verdicts = {result.verdict for result in results}
    unsettled = options.on_inconclusive or "inconclusive"
    verdict = "fail" if "fail" in verdicts else unsettled if "inconclusive" in verdicts else "pass"
    notes = source.notes() | _notes(items, results, options)
    return Gate.model_validate(
        {**envelope(prepared, notes), "confidence": options.confidence, "verdict": verdict, "checks": results}
    )


def _needed_columns(columns: Columns, checks: Sequence[Check]) -> Columns:
    for check in checks:
        if check.by is not None and check.by not in columns.slices:
            known = f"The slices are {listing(list(columns.slices))}." if columns.slices else "Send it in slices."
            raise check.refuse(
                f"there is no column {quote(check.by)}.{suggestion(check.by, columns.slices)} {known}", "missing_column"
            )
    columns = replace(columns, slices={check.by: columns.slices[check.by] for check in checks if check.by is not None})
    columns = without_unused_scores(columns, [check.name for check in checks if check.name not in SIZES])
    if any(check.delta for check in checks):
        require_baseline(columns)
        return columns
    return replace(columns, baseline_pred=None, baseline_score=None)


def _expand(prepared: Prepared, checks: Sequence[Check], limits: Limits) -> list[_Item]:
    rows = prepared.rows
    (everything,) = evaluate(replace(rows, models=rows.models[:1]), Plan(()))
    items: list[_Item] = []
    for check in checks:
        labels = list(_labels(check, prepared, everything))
        slices = [None] if check.by is None else [(check.by, value or "") for value in rows.slices[check.by].values]
        limits.check(
            "max_checks",
            len(items) + len(labels) * len(slices),
            "checks after expansion",
            "Name fewer classes or slices",
        )
        items += [_Item(check, label, key) for key in slices for label in labels]
    return items


def _labels(check: Check, prepared: Prepared, everything: View) -> Iterator[int | None]:
    rows = prepared.rows
    if check.every_class:
        yield from everything.reported.tolist()
    elif check.label is not None:
        label = prepared.name(check.label)
        if label not in rows.classes:
            known = f"The classes are {listing(rows.classes)}."
            raise check.refuse(
                f"there is no class {quote(label)}.{suggestion(label, rows.classes)} {known}", "unknown_label"
            )
        yield rows.classes.index(label)
    elif check.name == "rows" or (
        check.name != "support" and (NAMES[check.name].average or not NAMES[check.name].metric.per_class)
    ):
        yield None
    elif rows.positive is None:
        average = "" if check.name == "support" else f", an average such as {check.name}_macro,"
        raise check.refuse(
            f"{check.name} is per class. Name one as {check.name}[class]{average} or set pos_label.",
            "pos_label_required",
        )
    else:
        yield rows.positive


class _Source:
    """Evaluates each slice once, for just the metrics that the checks on it need."""

    def __init__(
        self,
        rows: Rows,
        parts: dict[tuple[str, str] | None, Rows],
        checks: Sequence[Check],
        options: GateOptions,
        limits: Limits,
    ) -> None:
        self.rows, self.parts = rows, parts
        self.views: dict[tuple[tuple[str, str] | None, bool], View] = {}
        self.plans: dict[tuple[str | None, bool], Plan] = {}
        total = 0.0
        measured = [check for check in checks if check.name not in SIZES]
        for by, delta in dict.fromkeys((check.by, check.delta) for check in measured):
            group = [check for check in measured if (check.by, check.delta) == (by, delta)]
            models = self._models(rows, delta)
            for check in group:
                if error := obstacle(NAMES[check.name].metric, models, options):
                    raise check.refuse(error.detail, error.code)
            plan = plan_of(named_metrics([check.name for check in group], rows), options, intervals=True)
            self.plans[by, delta] = replace(plan, averages=any(NAMES[check.name].average for check in group))
            groups = [] if by is None else [len(rows.slices[by].values)]
            check_memory(memory(models, plan, groups), limits)
            total += work(models, plan, groups)
        check_work(total, limits)
        self.stood_in: dict[str, None] = {}

    @staticmethod
    def _models(rows: Rows, delta: bool) -> Rows:
        return rows if delta else replace(rows, models=rows.models[:1])

    def size(self, item: _Item) -> float:
        part = self.parts[item.slice]
        return part.total if item.label is None else float(part.support[item.label])

    def estimate(self, item: _Item) -> Estimate:
        check, name = item.check, NAMES[item.check.name]
        if (item.slice, check.delta) not in self.views:
            part = self._models(self.parts[item.slice], check.delta)
            self.views[item.slice, check.delta] = evaluate(part, self.plans[check.by, check.delta])[-1]
        view = self.views[item.slice, check.delta]
        unscored = name.metric.from_scores and item.label not in {
            None,
            *self._models(self.rows, check.delta).scored_classes,
        }
        if unscored or name not in view.estimates:
            raise check.refuse(f"{name.key} needs a score column for each class that it covers.", "missing_column")
        estimate = view.estimates[name]
        if item.label is not None:
            return estimate[item.label]
        if name.average in ("macro", "weighted"):
            undefined = view.estimates[name._replace(average=None)].undefined[view.reported]
            if undefined.any():
                self.stood_in[name.key] = None
            # A mean of nothing but stand-ins has checked nothing.
            return replace(estimate, undefined=np.asarray(estimate.undefined | undefined.all()))
        return estimate

    def notes(self) -> dict[str, str]:
        whole = self.views.get((None, False))
        found = uneven_weights(self.rows) | ({} if whole is None else cautions(whole, self.rows, intervals=False))
        if self.stood_in:
            found["undefined_metric"] = (
                f"Some classes in {', '.join(self.stood_in)} divide by zero. They count as zero_division says."
            )
        return found


def _subject(item: _Item, rows: Rows) -> str:
    subject = item.check.name + ("" if item.label is None else f" of {quote(rows.classes[item.label])}")
    subject = f"The change in {subject}" if item.check.delta else subject
    return subject if item.slice is None else f"{subject} where {item.slice[0][:40]} is {quote(item.slice[1])}"


def _result(item: _Item, rows: Rows, outcome: dict[str, Any]) -> CheckResult:
    return CheckResult(
        check=item.check.text,
        label=None if item.label is None else rows.classes[item.label],
        slice=None if item.slice is None else SliceKey(column=item.slice[0], value=item.slice[1]),
        limit=item.check.limit,
        **outcome,
    )


def _notes(items: Sequence[_Item], results: Sequence[CheckResult], options: GateOptions) -> dict[str, str]:
    found = {}
    noisy = {
        result.check: None
        for item, result in zip(items, results, strict=False)
        if result.interval and item.check.holds(result.interval.low) != item.check.holds(result.interval.high)
    }
    if noisy and options.confidence is None:
        found["within_noise"] = (
            f"The {SHOWN_CONFIDENCE:.0%} interval spans the limit for {listing(list(noisy), 4)}, "
            "so other rows could give another verdict. Set confidence to take that into account."
        )
    if skipped := {result.slice.value: None for result in results if result.verdict == "skipped" and result.slice}:
        found["slices_skipped"] = f"Not checked, for having fewer rows than min_support: {listing(list(skipped))}."
    return found
