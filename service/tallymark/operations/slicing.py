"""The slices of the rows, in the order that results list them."""

from collections.abc import Iterator
from typing import Any

from tallymark.core.rows import Rows


def slices_of(rows: Rows, min_support: int) -> Iterator[tuple[dict[str, Any], Rows | None]]:
    """The fields that describe each slice, and its rows unless it is skipped."""
    for column in rows.slices:
        for value, part in rows.by(column):
            skipped = part.total < min_support
            yield {"column": column, "value": value, "rows": part.total, "skipped": skipped}, None if skipped else part
