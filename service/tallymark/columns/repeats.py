"""Ids that are on several rows, which says that rows were sent twice or belong together."""

from dataclasses import replace

import numpy as np

from tallymark.columns import Columns
from tallymark.core.arrays import Ints
from tallymark.core.columns import Labels
from tallymark.core.labels import canonical
from tallymark.errors import Note, quote
from tallymark.schemas.options import Options


def with_ids_checked(columns: Columns, options: Options) -> Columns:
    """With a warning if ids repeat, and without the ids unless the result shows them."""
    ids, notes = columns.get("id"), dict(columns.notes)
    if ids is None:
        return columns
    # A column that says which rows belong together explains the repeats.
    if len(ids) and not columns.holding("keys"):
        numbers = _numbered(ids)
        counts = np.bincount(numbers[numbers >= 0], minlength=1)
        if len(repeated := np.flatnonzero(counts > 1)):
            example = min(ids[int(np.argmax(numbers == number))] or "" for number in repeated[:20])
            notes["repeated_ids"] = Note(
                f"{counts[repeated].sum():,} rows share their id with another, such as {quote(example)}, and each was "
                "counted. Remove rows that were sent twice, or set group if they belong together.",
                ["group"],
            )
    return replace(columns if options.lists_rows else columns.without(["id"]), notes=notes)


def _numbered(ids: Labels) -> Ints:
    """Equal ids get equal numbers, and missing ones -1."""
    array = getattr(ids.values, "array", None)
    if isinstance(array, np.ndarray):
        return np.unique(array, return_inverse=True)[1][ids.codes]
    if array is not None:
        from tallymark.columns.ids import keys_of, number_keys

        return number_keys([keys_of(ids)])[0][ids.codes]
    numbers: dict[str | None, int] = {None: -1}
    return np.array([numbers.setdefault(canonical(text), len(numbers)) for text in ids.values])[ids.codes]
