"""A table is said once, as items and columns. People read it as a grid, and programs as plain columns of values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from tallymark.render.cells import Cell, Figure

# Who gets a table or a column: everyone; programs, and people who ask for it in full; people only; programs only.
Use = Literal["always", "full", "reading", "data"]


class Column(NamedTuple):
    name: str
    cell: Callable[[Any], Cell]
    use: Use = "always"
    # What people see in place of the name.
    heading: str | None = None
    # Whether people get its intervals only in full.
    plain: bool = False


class Ranking(NamedTuple):
    """Which items matter most, when there is no room for all."""

    how_bad: Callable[[Any], Any]
    # The column that it goes by, if any.
    column: str = ""
    # Whether the worst come first even when all are shown.
    always: bool = False


@dataclass(frozen=True)
class Table:
    # Its name for programs, such as "classes".
    key: str
    title: str
    # None if the result has no such table.
    items: Sequence[Any] | None
    # The columns that say what a row is about, and then the others. A column that is blank throughout is left out.
    stub: Sequence[Column]
    columns: Sequence[Column]
    use: Use = "always"
    # Items that sum up the others.
    footer: Sequence[Any] = ()
    ranking: Ranking | None = None
    # Whether its length was asked for, so that it is never cut.
    whole: bool = False
    # Whether the last column is a sentence.
    prose: bool = False
    note: str = ""


@dataclass(frozen=True)
class Grid:
    """A table as people read it."""

    key: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Figure]]
    footer: Sequence[Sequence[str | Figure]]
    # How many leading columns say what a row is about.
    stub: int
    prose: bool
    note: str
    # The heading of the column that matters most, if one does.
    lead: str
    # Whether the full table has more.
    abridged: bool

    def is_numeric(self, column: int) -> bool:
        return any(isinstance(row[column], Figure) for rows in (self.rows, self.footer) for row in rows)


def grids(tables: Sequence[Table], most_rows: int | None, *, full: bool) -> list[Grid]:
    """`full` keeps every table and column."""
    wanted: Sequence[Use] = ("always", "reading", "full") if full else ("always", "reading")
    found = (_grid(table, most_rows, wanted) for table in tables if table.use in wanted and table.items is not None)
    return [grid for grid in found if grid.rows or grid.note]


def _grid(table: Table, most_rows: int | None, wanted: Sequence[Use]) -> Grid:
    items, ranking = table.items or (), table.ranking
    cut = most_rows is not None and len(items) > most_rows and not table.whole
    if ranking and (cut or ranking.always):
        items = sorted(items, key=ranking.how_bad, reverse=True)
    notes = [table.note]
    if cut:
        by = f", by {ranking.column}" if ranking and ranking.column else ""
        notes.insert(0, f"These are the {'worst' if ranking else 'first'} {most_rows} of {len(items):,}{by}.")
        items = items[:most_rows]
    everything = [*items, *table.footer]
    stub, others = (
        [each for each in columns if each.use != "data" and any(each.cell(item) is not None for item in everything)]
        for columns in (table.stub, table.columns)
    )
    columns = [each for each in (*stub, *others) if each.use in wanted]
    rows = [
        [_for_reading(each.cell(item), plain=each.plain and "full" not in wanted) for each in columns]
        for item in everything
        if others
    ]
    return Grid(
        table.key,
        table.title,
        [each.name if each.heading is None else each.heading for each in columns],
        rows[: len(items)],
        rows[len(items) :],
        len(stub),
        table.prose,
        " ".join(filter(None, notes)),
        ranking.column if ranking else "",
        cut or len(columns) < len(stub) + len(others),
    )


def _for_reading(cell: Cell, *, plain: bool) -> str | Figure:
    if isinstance(cell, Figure):
        return replace(cell, interval=None) if plain else cell
    return ("yes" if cell else "no") if isinstance(cell, bool) else cell or ""


def values_of(table: Table) -> list[tuple[str, list[Any]]]:
    """Each column by name, unrounded. Intervals follow their column, as `name_low` and `name_high`."""
    found: list[tuple[str, list[Any]]] = []
    for column in (*table.stub, *table.columns):
        if column.use == "reading":
            continue
        cells = [column.cell(item) for item in table.items or ()]
        if not cells or any(cell is not None for cell in cells):
            found.append((column.name, [cell.value if isinstance(cell, Figure) else cell for cell in cells]))
        intervals = [cell.interval if isinstance(cell, Figure) else None for cell in cells]
        if any(intervals):
            found.append((f"{column.name}_low", [each and each.low for each in intervals]))
            found.append((f"{column.name}_high", [each and each.high for each in intervals]))
    return found
