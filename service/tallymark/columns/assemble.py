"""Tables in any format as the columns of a job: whole and joined, or streamed in batches."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tallymark.columns.builders import Budget, check_rows
from tallymark.columns.from_batches import Gathering, Layout, Part
from tallymark.columns.join import TRUTH, differing_rows, matching_rows
from tallymark.core.arrays import Ints
from tallymark.core.columns import Columns, Labels, cell_error
from tallymark.errors import MAX_FAULTS, Fault, InputError
from tallymark.limits import Limits
from tallymark.readers.batches import Batch, Table
from tallymark.readers.header import ROUNDED, Key, Want, want, wants_of
from tallymark.readers.open_table import open_table
from tallymark.readers.source import Source
from tallymark.schemas.jobs import Request

__all__ = ["PARTS", "Source", "read_tables", "stream_table"]

PARTS = ("predictions", "truth", "baseline")
_CANDIDATE = {"baseline_pred": "y_pred", "baseline_score": "y_score"}
# A batch of a stream ends once it has this many rows or bytes.
_STREAM_ROWS, _STREAM_BYTES = 2**20, 2**25


def read_tables(request: Request, parts: Mapping[str, Sequence[Source]], limits: Limits) -> Columns:
    """The sources of each part are read one after another, and the parts are joined."""
    budget = Budget(limits)
    others = [name for name in PARTS[1:] if parts.get(name) and (name == "truth" or "baseline_pred" in request.roles)]
    read: dict[str, Part] = {}
    for name in (PARTS[0], *others):
        read[name] = _gather(parts.get(name, ()), _wants(request, name, others, read), budget)
    if not any(part.rows for part in read.values()):
        return Columns(Labels([], np.empty(0, np.int8)))
    if empty := [name for name, part in read.items() if not part.rows]:
        raise InputError("no_rows", f"There are no rows in {empty[0]}. Send the same rows in every table.")
    return _columns(request, read, matching_rows(read, limits) if others else {PARTS[0]: None})


def stream_table(request: Request, source: Source, limits: Limits) -> Iterator[Columns]:
    """A table of any size, in batches to which the limits apply one by one."""
    wants, most = wants_of(request), min(_STREAM_ROWS, limits.max_rows)
    enough = min(_STREAM_BYTES, limits.max_decoded_bytes // 4)
    with open_table(source, _names(wants), limits) as table:
        gathering = Gathering(Budget(limits))
        for layout, batch, first_row in _batches(source.name, table, wants, most):
            if gathering.part.rows + batch.rows > most or gathering.budget.decoded > enough:
                yield _columns(request, {PARTS[0]: gathering.finish()}, {PARTS[0]: None})
                gathering = Gathering(Budget(limits))
            gathering.add(layout, batch, first_row)
        if gathering.part.rows:
            yield _columns(request, {PARTS[0]: gathering.finish()}, {PARTS[0]: None})


def _wants(request: Request, part: str, others: Sequence[str], read: Mapping[str, Part]) -> list[Want]:
    """What to look for in one part, given the other parts and those that have been read."""
    wants = [each for each in wants_of(request) if each.role != "id" or not others]
    if not others:
        return wants
    found = [want(request, "id")]
    for each in wants:
        if each.role in _CANDIDATE and "baseline" in others:
            found += [_under_candidate_names(each, request)] if part == "baseline" else []
        elif each.role == "y_true":
            found.append(replace(each, required=part == ("truth" if "truth" in others else PARTS[0])))
        elif each.role == ROUNDED:
            found.append(each)
        elif each.role in (*_CANDIDATE, *_CANDIDATE.values()):
            found += [each] if part == PARTS[0] else []
        elif part == PARTS[0]:
            found.append(replace(each, required=each.required and "truth" not in others))
        elif part == "truth" and each.key not in read[PARTS[0]].columns and read[PARTS[0]].rows:
            found.append(each)
    return found


def _under_candidate_names(baseline: Want, request: Request) -> Want:
    if baseline.required or not baseline.choices:
        return baseline
    return Want(baseline.role, [*want(request, _CANDIDATE[baseline.role]).choices, *baseline.choices], or_partner=True)


def _names(wants: Sequence[Want]) -> list[str]:
    return [name for each in wants for names in each.choices for name in names]


def _gather(sources: Sequence[Source], wants: Sequence[Want], budget: Budget) -> Part:
    gathering = Gathering(budget)
    for source in sources:
        with open_table(source, _names(wants), budget.limits) as table:
            check_rows(gathering.part.rows + (table.rows or 0), budget.limits)
            for layout, batch, first_row in _batches(source.name, table, wants, _STREAM_ROWS):
                gathering.add(layout, batch, first_row)
    return gathering.finish()


def _batches(name: str, table: Table, wants: Sequence[Want], most: int) -> Iterator[tuple[Layout, Batch, int]]:
    # JSON with no rows has no names either.
    if not table.header.names and not table.rows:
        return
    layout, done = Layout(name, table.header, wants), 0
    if not layout.fields:
        raise table.header.lacks([each for each in wants if each.choices][:1])
    for batch in table.batches(layout.fields):
        for piece in batch.pieces(most):
            yield layout, piece, done
            done += piece.rows


def _columns(request: Request, parts: Mapping[str, Part], orders: Mapping[str, Ints | None]) -> Columns:
    """`orders` says, for each part, which of its rows goes with each row of the predictions."""
    homes: dict[Key, str] = {TRUTH: "truth"} if "truth" in parts else {}
    for name, part in parts.items():
        homes = dict.fromkeys(part.columns, name) | homes

    def column(key: Key, name: str) -> Any:
        found, order = parts[name].columns[key], orders[name]
        return found if order is None else found.take(order)

    def fault_in(name: str, message: str, key: Key, row: int) -> Fault:
        order = orders[name]
        return parts[name].fault(message, key, row if order is None else int(order[row]))

    def fault(message: str, name: str, row: int) -> Fault:
        key = (name, name) if (name, name) in homes else ("slices", name)
        return fault_in(homes.get(key, PARTS[0]), message, key, row)

    slices = request.slice_names if "slices" in request.roles else []
    columns = Columns(
        **{
            role: column((role, role), homes[role, role])
            for role in request.roles
            if (role, role) in homes and role != "slices"
        },
        slices={name: column(("slices", name), homes["slices", name]) for name in slices},
        fault=fault,
        rounded=any(part.rounded for part in parts.values()),
        notes={code: note for part in parts.values() for code, note in part.notes.items()},
    )
    for name, part in parts.items():
        if name != homes[TRUTH] and TRUTH in part.columns:
            rows = differing_rows(columns.y_true, column(TRUTH, name), ignore_case=request.options.ignore_case)
            if len(rows):
                problem = f"the truth differs from that in {homes[TRUTH]}"
                faults = [fault_in(name, problem, TRUTH, row) for row in rows[:MAX_FAULTS].tolist()]
                fix = f"Check that both are about the same rows, or leave the column out of {name}."
                raise cell_error("truth_mismatch", faults, len(rows), fix)
    return columns
