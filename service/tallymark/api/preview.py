"""A first look at a table, from which a person can choose its columns."""

from contextlib import suppress
from itertools import islice
from typing import Any

from pydantic import BaseModel

from tallymark.columns.builders import Budget, LabelBuilder
from tallymark.columns.from_batches import add_cells
from tallymark.core.labels import canonical
from tallymark.errors import InputError
from tallymark.limits import Limits
from tallymark.readers.batches import Field
from tallymark.readers.open_table import open_table
from tallymark.readers.source import Source

_ROWS, _BATCHES, _VALUES, _CHARACTERS = 5_000, 20, 20, 1000
# Further columns are listed without values.
_COLUMNS = 200


class PreviewColumn(BaseModel):
    name: str
    values: list[str]


class Preview(BaseModel):
    columns: list[PreviewColumn]


def preview(source: Source, limits: Limits) -> Preview:
    with open_table(source, ("y_true", "y_pred", "y_score"), limits) as table:
        names = [name.strip() for name in table.header.names]
        places = [place for place, name in enumerate(names) if name]
        # Two columns of one name cannot be told apart, and choosing either is refused.
        shown = [place for place in places[:_COLUMNS] if names.count(names[place]) == 1]
        batches = table.batches([Field(place, "label") for place in shown]) if shown else iter(())
        values: dict[int, list[str]] = {place: [] for place in shown}
        rows = 0
        for batch in islice((piece for each in batches for piece in each.pieces(_ROWS)), _BATCHES):
            for place, cells in zip(shown, batch.cells, strict=True):
                values[place] = list(dict.fromkeys(values[place] + _values(cells, limits)))[:_VALUES]
            if (rows := rows + batch.rows) >= _ROWS:
                break
    return Preview(columns=[PreviewColumn(name=names[at][:_CHARACTERS], values=values.get(at, [])) for at in places])


def _values(cells: Any, limits: Limits) -> list[str]:
    """Empty for a column that does not hold one label a row."""
    builder = LabelBuilder("", Budget(limits), holds="ids")
    with suppress(InputError):
        add_cells(builder, cells)
        labels: Any = builder.finish()
        texts = (canonical(labels.values[code]) for code in dict.fromkeys(labels.codes.tolist()))
        return list(islice(dict.fromkeys(text[:_CHARACTERS] for text in texts if text), _VALUES))
    return []
