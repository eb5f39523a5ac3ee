"""The text in a plot, which has little room."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from textwrap import wrap

from rich.cells import cell_len

from tallymark.render.cells import Figure, visible
from tallymark.render.tables import slice_name
from tallymark.schemas.results import ClassCounts, ClassSweep, SliceKey


def number(value: float | None, *, signed: bool = False) -> str:
    if value is not None and abs(value) >= 100:
        return amount(value)
    return Figure(value, style="change" if signed else "metric").text


def amount(value: float) -> str:
    """A count, or a sum of weights."""
    return (
        Figure(value, style="amount").text
        if (value >= 100 and value == int(value)) or value >= 1000
        else f"{value:.3g}"
    )


def percent(share: float) -> str:
    """Never rounded to all or to nothing."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1 - 1e-12:
        return ">99.9%"
    return f"{round(share * 100, 1):g}%"


def sentences(*parts: str) -> str:
    return " ".join(part for part in parts if part)


def wrapped(text: str, width: int) -> list[str]:
    return wrap(text, width, break_on_hyphens=False)


def class_names(classes: Sequence[ClassCounts | ClassSweep], width: int = 32) -> list[str]:
    return shortened([each.name or each.label for each in classes], width)


def slice_names(slices: Sequence[SliceKey]) -> list[str]:
    return shortened([slice_name(each) for each in slices], 40)


def shortened(texts: Sequence[str], width: int = 32) -> list[str]:
    """Users' texts, cut in the middle to `width` columns. Any that would then look alike are numbered."""
    short = [_cut(visible(text), width) for text in texts]
    times = Counter(short)
    return [f"{text} ({place})" if times[text] > 1 else text for place, text in enumerate(short, 1)]


def _cut(text: str, width: int) -> str:
    # Combining marks have no width, and must not pile up without end.
    widths = [cell_len(character) or 0.25 for character in text]
    if sum(widths) <= width:
        return text
    head = sum(total <= width * 0.6 for total in accumulate(widths))
    tail = sum(total <= width * 0.4 - 1 for total in accumulate(reversed(widths)))
    return f"{text[:head].rstrip()}…{text[-tail:].lstrip()}"
