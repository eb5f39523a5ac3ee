"""Numbers, labels and captions, written short enough for a plot."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from os.path import commonprefix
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
    """Users' texts, cut to `width` columns in such a way that no two look alike."""
    whole = [visible(text) for text in texts]
    short = [_cut(text, width) for text in whole]
    for look, times in Counter(short).items():
        alike = [place for place, each in enumerate(short) if each == look]
        # Texts that differ only in the middle lose their shared start instead.
        shared = commonprefix([whole[place] for place in alike])  # noqa: RUF071 (these are not paths)
        start = max(shared.rfind(" ") + 1, len(shared) - width // 4)
        if times > 1 and start > 0 and look != shared:
            for place in alike:
                short[place] = _cut("…" + whole[place][start:], width)
    repeats = Counter(short)
    return [f"{text} ({place})" if repeats[text] > 1 else text for place, text in enumerate(short, 1)]


def _cut(text: str, width: int) -> str:
    # Combining marks have no width. Count a little for each, or a label made of them would never be cut.
    widths = [cell_len(character) or 0.25 for character in text]
    if sum(widths) <= width:
        return text
    head = sum(total <= width * 0.6 for total in accumulate(widths))
    tail = sum(total <= width * 0.4 - 1 for total in accumulate(reversed(widths)))
    return f"{text[:head].rstrip()}…{text[-tail:].lstrip()}"
