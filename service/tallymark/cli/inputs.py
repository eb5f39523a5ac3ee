"""The rows of the files that a command names: whole if they are few, and otherwise streamed into a tally."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from tallymark.cli.progress import Watch, watching
from tallymark.cli.shards import Shard, find_shards
from tallymark.columns.assemble import PARTS, read_tables, stream_table
from tallymark.core.arrays import Ints
from tallymark.core.columns import AMOUNT_ROLES, SCORE_ROLES, Columns, LabelLists, Labels
from tallymark.errors import Fault, InputError
from tallymark.limits import ENV_PREFIX, Limits
from tallymark.schemas.jobs import Request
from tallymark.tally.accumulate import Tally

# Input within both is read whole, as a server would. The bytes are counted on disk, and again once decoded.
WHOLE_ROWS = 5_000_000
WHOLE_BYTES = 2**28

_Parts = Mapping[str, Sequence[Shard]]
_Cell = tuple[str | None, ...]


def read_columns(
    request: Request, files: Sequence[str], truth: Sequence[str], baseline: Sequence[str], limits: Limits
) -> Columns:
    """Each name is that of a file, of a folder of shards, or `-` for standard input."""
    with watching() as watch:
        parts = _find_parts(request, (files, truth, baseline), watch)
        if len(parts) > 1 or "id" in request.roles:
            return _all_rows(request, parts, limits, watch)
        if (whole := _whole_if_small(request, parts, limits, watch)) is not None:
            return whole
        shards = parts[PARTS[0]]
        cells = _streamed(request, shards, limits, watch)

    def again() -> Iterator[Columns]:
        return (batch for shard in shards for batch in stream_table(request, shard, limits))

    return replace(cells, fault=_locator(cells, again))


def read_tally(
    request: Request, files: Sequence[str], truth: Sequence[str], baseline: Sequence[str], limits: Limits, watch: Watch
) -> Columns:
    parts = _find_parts(request, (files, truth, baseline), watch)
    if len(parts) == 1:
        return _streamed(request, parts[PARTS[0]], limits, watch)
    tally, rows = Tally(request.options.missing, limits), _all_rows(request, parts, limits, watch)
    if len(rows):
        tally.add(rows)
    return tally.result()


def _find_parts(request: Request, names: Sequence[Sequence[str]], watch: Watch) -> _Parts:
    if (piped := sum(each.count("-") for each in names)) > 1:
        raise InputError("conflicting_option", "Standard input can be read only once. Give - once.")
    watch.doing = "reading standard input" if piped else watch.doing
    return {part: find_shards(each, request.slice_names) for part, each in zip(PARTS, names, strict=True) if each}


class _Watched(list[Shard]):
    """Shards that tell a watch which of them is being read."""

    def __init__(self, shards: Sequence[Shard], watch: Watch) -> None:
        super().__init__(shards)
        self._shards, self._watch = shards, watch

    def __iter__(self) -> Iterator[Shard]:
        return self._watch.each(self._shards)


def _whole(request: Request, parts: _Parts, limits: Limits, watch: Watch) -> Columns:
    return read_tables(request, {part: _Watched(shards, watch) for part, shards in parts.items()}, limits)


def _whole_if_small(request: Request, parts: _Parts, limits: Limits, watch: Watch) -> Columns | None:
    if sum(shard.size for shard in parts[PARTS[0]]) > WHOLE_BYTES:
        return None
    small = {
        "max_rows": min(WHOLE_ROWS, limits.max_rows),
        "max_decoded_bytes": min(WHOLE_BYTES, limits.max_decoded_bytes),
    }
    try:
        return _whole(request, parts, limits.model_copy(update=small), watch)
    except InputError as error:
        if _limit_on_size(error):
            return None
        raise


def _all_rows(request: Request, parts: _Parts, limits: Limits, watch: Watch) -> Columns:
    try:
        return _whole(request, parts, limits, watch)
    except InputError as error:
        if not (setting := _limit_on_size(error)):
            raise
        need, fix = ("A join", "Tally each set of matching shards") if len(parts) > 1 else ("worst", "Leave it out")
        raise InputError(
            error.code,
            f"{need} needs all the rows in memory, and they are over the limit. {fix}, or raise {setting}.",
        ) from None


def _limit_on_size(error: InputError) -> str | None:
    """The setting that refused, if it is one that streaming gets past."""
    settings = (f"{ENV_PREFIX}MAX_ROWS", f"{ENV_PREFIX}MAX_DECODED_BYTES")
    return next((each for each in settings if error.code == "limit_exceeded" and each in error.detail), None)


def _streamed(request: Request, shards: Sequence[Shard], limits: Limits, watch: Watch) -> Columns:
    tally = Tally(request.options.missing, limits)
    for shard in watch.each(shards):
        for batch in stream_table(request, shard, limits):
            tally.add(batch, shard.name)
            watch.advance(len(batch))
    return tally.result()


def _locator(cells: Columns, batches: Callable[[], Iterator[Columns]]) -> Callable[[str, str, int], Fault]:
    """The label rules find fault with a cell of the tally. Reading again finds the first row that has its label."""

    @cache
    def first_with(message: str, name: str, cell: _Cell) -> Fault:
        for batch in batches():
            if len(rows := _rows_with(_column(batch, name), cell)):
                return batch.fault(message, name, int(rows[0]))
        return Fault(message, name)

    def fault(message: str, name: str, row: int) -> Fault:
        if name in (*SCORE_ROLES, *AMOUNT_ROLES):
            return cells.fault(message, name, row)
        column = _column(cells, name)
        places = range(column.offsets[row], column.offsets[row + 1])
        return first_with(message, name, tuple(column.items[place] for place in places))

    return fault


def _column(columns: Columns, name: str) -> LabelLists:
    column = {**columns.slices, **columns.present()}[name]
    return LabelLists(column, np.arange(len(column) + 1)) if isinstance(column, Labels) else column


def _rows_with(column: LabelLists, cell: _Cell) -> Ints:
    rows = np.flatnonzero(column.lengths == len(cell))
    for place, text in enumerate(cell):
        rows = rows[column.items.take(column.offsets[rows] + place).where(lambda each, text=text: each == text)]  # type: ignore[misc]
    return rows
