"""What tables are made of: numbers rounded for reading, and text that is safe to show."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tallymark.schemas.results import Interval

# "change" shows the sign. "exact" keeps every digit, so that a threshold can be copied into another request.
Style = Literal["metric", "change", "amount", "exact"]

FOUR_COUNTS = ("tp", "fp", "fn", "tn")
# Controls, line separators, overrides of text direction, and what UTF-8 or XML cannot hold.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def visible(text: str) -> str:
    r"""Users' text on one line, with each character that would act rather than show spelt out, as `\x1b`."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


@dataclass(frozen=True)
class Figure:
    """A number in a table. None is undefined."""

    value: float | None
    interval: Interval | None = None
    style: Style = "metric"
    # A gate's limit. The value gets more digits if rounding would make it look equal to this.
    limit: float | None = None

    @property
    def text(self) -> str:
        return "n/a" if self.value is None else self._written(self.value)

    @property
    def span(self) -> str:
        """The interval, or nothing."""
        if self.interval is None:
            return ""
        return f"[{self._written(self.interval.low)}, {self._written(self.interval.high)}]"

    def _written(self, value: float) -> str:
        if self.style == "exact":
            return repr(value)
        if self.style == "amount" and (abs(value) >= 1000 or float(value).is_integer()) and abs(value) < 1e15:
            return f"{value:,.0f}"
        sign = "+" if self.style == "change" and value else ""
        if abs(value) >= 1e9 or 0 < abs(value) < 1e-5:
            return f"{value:{sign}.2e}"
        # Add digits until the value stops looking like 0, 1 or the limit: 0.9996 is not shown as 1.000.
        marks = {0, 1, self.limit} - {value}
        places = next((each for each in range(3, 12) if round(value, each) not in marks), 3)
        return f"{value:{sign}z.{places}f}"


# Text is unescaped, and often the user's. The empty string is a blank cell.
Cell = str | Figure


@dataclass(frozen=True)
class Table:
    # What it holds, such as "classes" or "fail", for a format that treats some tables apart.
    key: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    # How many leading columns say what a row is about.
    stub: int = 1
    # Rows that sum up the others.
    footer: Sequence[Sequence[Cell]] = ()
    # Whether the last column is a sentence.
    prose: bool = False
    note: str = ""

    def is_numeric(self, column: int) -> bool:
        return any(isinstance(row[column], Figure) for rows in (self.rows, self.footer) for row in rows)


def amount(value: float | None) -> Cell:
    return "" if value is None else Figure(value, style="amount")
