"""A result's tables for pyarrow and pandas."""

from typing import Any

import pyarrow as pa

from tallymark.render.table import Table, values_of


def to_arrow(table: Table) -> Any:
    names, columns = zip(*values_of(table), strict=True)
    return pa.Table.from_arrays([_array(column) for column in columns], list(names))


def to_pandas(table: Table) -> Any:
    found = to_arrow(table)
    if table.key != "matrix":
        return found.to_pandas()
    # Any label may head a column, even the name of the first, so that one is taken by its place.
    frame = found.remove_column(0).to_pandas()
    frame.index = found.column(0).to_pylist()
    return frame.rename_axis(index="y_true", columns="y_pred")


def _array(values: list[Any]) -> Any:
    """Only a number can be undefined in every row."""
    return pa.array(values, pa.float64() if all(each is None for each in values) else None)
