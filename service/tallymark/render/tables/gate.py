"""The tables of a gate."""

from collections.abc import Iterator

from tallymark.core.metrics import NAMES
from tallymark.render.cells import Cell, Figure, Style
from tallymark.render.select_values import VERDICTS, by_urgency, condition_of, name_of, slice_name
from tallymark.render.table import Column, Table
from tallymark.render.tables.compare import model_names
from tallymark.render.tables.shared import count, number, text
from tallymark.schemas import results as r


def tables(result: r.Gate) -> Iterator[Table]:
    new, old = model_names(result)
    place = [
        Column("slice_column", lambda check: check.slice and check.slice.column),
        Column("slice_value", lambda check: check.slice and check.slice.value),
    ]
    values = [Column("value", _value), number("candidate", new), number("baseline", old)]
    columns = [text("verdict"), *values, number("limit"), count("rows_needed"), text("reason")]
    yield Table("checks", "Checks", result.checks, [text("check"), text("label"), *place], columns, "data")

    stub = [text("check"), text("label", "class"), Column("slice", lambda each: each.slice and slice_name(each.slice))]
    urgent = by_urgency(result.checks)
    for verdict, word in VERDICTS.items():
        passed = verdict == "pass"
        yield Table(
            verdict,
            word.capitalize(),
            [check for check in (result.checks if passed else urgent) if check.verdict == verdict],
            stub,
            values if passed else [*values, text("reason")],
            "reading",
            prose=not passed,
        )


def _value(check: r.CheckResult) -> Cell:
    if check.verdict == "skipped" or (condition := condition_of(check)) is None:
        return None
    counted = condition.name not in NAMES or name_of(condition.name) == "cost"
    style: Style = "change" if condition.delta else "amount" if counted else "metric"
    return Figure(check.value, check.interval, style, check.limit)
