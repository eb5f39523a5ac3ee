"""Lengths, missing values, and the ranges of scores, weights and counts."""

from dataclasses import replace
from math import prod

import numpy as np

from tallymark.core.arrays import Bools, Floats, Ints, code_type
from tallymark.core.columns import AMOUNT_ROLES, LABEL_ROLES, SCORE_ROLES, Columns, LabelLists, Labels, Scores
from tallymark.errors import Fault, InputError, quote
from tallymark.limits import Limits

# Within these, no sum or product in a formula can overflow, underflow or lose a whole row.
MAX_WEIGHT = 1e100
MAX_TOTAL_COUNT = 2**53


def check_lengths(columns: Columns, limits: Limits) -> None:
    size = len(columns)
    limits.check("max_rows", size, "rows", "Send counts in sample_count, or let the command line stream the file")
    faults = [
        Fault(f"{quote(name)} has {len(column):,} rows, but y_true has {size:,}.", column=name)
        for name, column in (*columns.present().items(), *columns.slices.items())
        if len(column) != size
    ]
    if faults:
        raise InputError("length_mismatch", f"{faults[0].message} Send one entry per row in every column.", faults)
    if not size:
        raise InputError("no_rows", "There are no rows. Send at least one.")


def collapse(columns: Columns) -> Columns | None:
    """Rows of plain labels as distinct rows with counts, so that later steps are cheap. None for other rows."""
    labels = columns.present()
    parts = [*labels.values(), *columns.slices.values()]
    if "id" in labels or not all(isinstance(part, Labels) for part in parts):
        return None
    shape = [len(part.values) for part in parts]
    if prod(shape) > len(columns) or len(parts) > 16:
        return None
    keys = parts[0].codes.astype(code_type(prod(shape)))
    for part in parts[1:]:
        keys *= len(part.values)
        np.add(keys, part.codes, out=keys, casting="unsafe")
    # In blocks, bincount's copy of the narrow keys stays in the cache.
    block = max(2**16, 4 * prod(shape))
    counts = sum(
        np.bincount(keys[start : start + block], minlength=prod(shape)) for start in range(0, len(keys), block)
    )
    found = np.flatnonzero(counts)
    counted = iter(
        [Labels(part.values, codes) for part, codes in zip(parts, np.unravel_index(found, shape), strict=True)]
    )
    return replace(
        columns,
        **{role: next(counted) for role in labels},  # type: ignore[arg-type]
        slices={name: next(counted) for name in columns.slices},
        sample_count=np.take(counts, found).astype(np.float64),
        fault=lambda message, role, row: Fault(message),
    )


def _is_blank(text: str | None) -> bool:
    return text is None or not text.strip()


def _missing_rows(column: Labels | LabelLists | Scores | Floats) -> Ints:
    if isinstance(column, Labels | LabelLists):
        return column.where(_is_blank)
    values = column.values if isinstance(column, Scores) else column[:, None]
    # The least of any values with a NaN among them is NaN, which spares clean data a mask.
    return np.flatnonzero(np.isnan(values).any(axis=1) if np.isnan(values.min()) else ())


def rows_to_keep(columns: Columns, missing: str, notes: dict[str, str]) -> Ints | None:
    """Those that lack no value and have a weight and a count above 0. None if that is all of them."""
    _check_ranges(columns)
    needed = columns.present((*LABEL_ROLES, *SCORE_ROLES, *AMOUNT_ROLES))
    gaps = {role: rows for role, column in needed.items() if len(rows := _missing_rows(column))}
    if gaps and missing != "drop":
        role, rows = next(iter(gaps.items()))
        fix = "Fill it in, or set missing=drop to leave such rows out."
        raise columns.refuse("missing_value", role, rows, lambda row: "the value is missing", fix)
    zeros = [amounts == 0 for amounts in columns.present(AMOUNT_ROLES).values() if not amounts.all()]
    if not gaps and not zeros:
        return None
    left_out = np.zeros(len(columns), dtype=np.bool_)
    for rows in gaps.values():
        left_out[rows] = True
    counts = columns.sample_count
    if dropped := left_out.sum() if counts is None else np.nan_to_num(counts[left_out], nan=1).sum():
        noun = "row" if dropped == 1 else "rows"
        notes["rows_dropped"] = f"Dropped {dropped:,.0f} {noun} with no value in {' or '.join(gaps)}."
    kept = np.flatnonzero(~np.any([left_out, *zeros], axis=0))
    if not len(kept):
        reasons = [f"lacks a value in {role}" for role in gaps] + ["has a weight or a count of 0"] * bool(zeros)
        raise InputError("no_rows", f"Every row {' or '.join(reasons)}, so none is left to judge.")
    return kept


def _check_ranges(columns: Columns) -> None:
    def refuse_where(bad: Bools, role: str, values: Floats, fix: str) -> None:
        if bad.any():
            raise columns.refuse(
                "invalid_value", role, np.flatnonzero(bad), lambda row: f"{values[row]:g} is not allowed", fix
            )

    for role, scores in columns.present(SCORE_ROLES).items():
        if np.isinf(scores.values).any():
            extreme = np.where(np.isinf(scores.values), scores.values, 0)
            worst = extreme[np.arange(len(extreme)), np.abs(extreme).argmax(axis=1)]
            refuse_where(np.isinf(worst), role, worst, "A score is a finite number.")
    if (weight := columns.sample_weight) is not None:
        refuse_where(
            (weight < 0) | (weight > MAX_WEIGHT), "sample_weight", weight, f"A weight is from 0 to {MAX_WEIGHT:g}."
        )
        if 0 < np.fmax.reduce(weight) < 1 / MAX_WEIGHT:
            raise InputError("invalid_value", f"Every weight is under {1 / MAX_WEIGHT:g}. Scale sample_weight up.")
    if (count := columns.sample_count) is not None:
        bad = (count < 0) | (count > MAX_TOTAL_COUNT) | (np.floor(count) < count)
        refuse_where(bad, "sample_count", count, "A count is a whole number, 0 or more. Fractions go in sample_weight.")
        if np.nansum(count) >= MAX_TOTAL_COUNT:
            raise InputError("invalid_value", "sample_count must add up to less than 2^53, to be counted exactly.")
