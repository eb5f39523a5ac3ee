"""Finding a CSV file's separator and its header, which a title or export details may precede."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tallymark.errors import InputError, quote
from tallymark.limits import Limits
from tallymark.readers.header import check_columns, folded
from tallymark.readers.source import bad_line, not_utf8

if TYPE_CHECKING:
    from _csv import Reader

# The module's own cap on a field is global and far below max_value_bytes, which is checked instead.
csv.field_size_limit(2**31 - 1)

SEPARATORS = ",;\t|"
LINE_ENDS_HINT = "If curl -d stripped its line ends, send it with --data-binary instead."
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n|\r|\n)|[^\r\n]++")
_DECLARED = re.compile(r'"?sep=([,;\t|])"?[,;\t|]*\s*\Z', re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?")
_SAMPLE_LINES, _SAMPLE_BYTES = 200, 2**16


@dataclass(frozen=True)
class Record:
    """Some line read with some separator. It takes up `lines[start:stop]`."""

    separator: str
    cells: Sequence[str]
    start: int
    stop: int

    @property
    def filled(self) -> list[int]:
        return [place for place, cell in enumerate(self.cells) if not is_blank(cell)]


@dataclass(frozen=True)
class CsvHeader:
    separator: str
    # Without those that are blank at the end.
    names: Sequence[str]
    # The cells of the header, and of the row below it, blank ones included.
    width: int
    row_width: int
    # How many bytes and lines there are up to the end of the header.
    size: int
    lines: int
    looks_like_data: bool


def is_blank(cell: str) -> bool:
    # Old Windows programs end a file with Ctrl-Z.
    return not cell.strip() or cell == "\x1a"


def reader(lines: Sequence[str], separator: str) -> "Reader":
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def find_header(head: bytes, is_whole: bool, expected: Collection[str], limits: Limits) -> CsvHeader:
    """The header is the line with the most of the `expected` names, or else the first line as wide as most are."""
    raw = _first_lines(head, is_whole)
    if widest := max(
        (line.count(each.encode()) for line in raw if len(line) > 2**16 for each in SEPARATORS), default=0
    ):
        check_columns(widest, limits)
    lines = [_decoded(line, number) for number, line in enumerate(raw, 1)]
    declared = next(filter(None, map(_DECLARED.match, lines[:10])), None)
    separators = declared[1] if declared else SEPARATORS
    known = set(map(folded, expected)) - {""}

    def matches(record: Record) -> int:
        return sum(name in known or name.partition("[")[0] in known for name in set(map(folded, record.cells)))

    firsts = [record for separator in separators for record in _records(lines, separator, 1)]
    header = max(firsts, key=matches, default=None)
    if header is None or matches(header) < 2:
        tables = sorted(
            (_records(lines, separator, len(lines)) for separator in separators), key=_regularity, reverse=True
        )
        if not tables[0]:
            raise InputError("unreadable", "The file is empty. Send a header and at least one row.")
        header = max((record for table in tables for record in table), key=matches)
        header = header if matches(header) else _first_full(tables[0])
    if len(lines) == 1 and not lines[0].endswith(("\r", "\n")) and matches(header) < len(header.filled):
        raise _one_line()

    records = _records(lines, header.separator, header.stop + 20)
    below = [record for record in records if record.start >= header.stop]
    _refuse_rows_above(header, [record for record in records if record.stop <= header.start], below)
    names = header.cells[: header.filled[-1] + 1]
    return CsvHeader(
        header.separator,
        names,
        len(header.cells),
        max(len(names), len((below[0] if below else header).cells)),
        sum(map(len, raw[: header.stop])),
        header.stop,
        not matches(header) and _looks_like_data(header, below),
    )


def _one_line() -> InputError:
    return InputError("unreadable", f"The file is one line, with no line end. {LINE_ENDS_HINT}")


def _first_lines(head: bytes, is_whole: bool) -> list[bytes]:
    # UTF-16 without its BOM is valid UTF-8, with a NUL for every other byte.
    if 3 * head.count(0, 0, 200) > len(head[:200]):
        raise not_utf8(1)
    if len(head) > _SAMPLE_BYTES and b"\n" not in head and b"\r" not in head:
        raise _one_line()
    lines: list[bytes] = []
    for found in _LINE.finditer(head):
        if len(lines) == _SAMPLE_LINES or (found.start() > _SAMPLE_BYTES and len(lines) > 4):
            break
        if is_whole or found.end() < len(head):
            lines.append(found[0])
    return lines


def _decoded(line: bytes, number: int) -> str:
    try:
        return line.decode()
    except UnicodeError:
        raise not_utf8(number) from None


def _records(lines: Sequence[str], separator: str, count: int) -> list[Record]:
    """Those that start on the first `count` lines. Each is read afresh, so a stray quote in a title spoils no other."""
    records = []
    for start in range(min(count, len(lines))):
        rows = reader(lines[start:], separator)
        record = Record(separator, next(rows), start, start + rows.line_num)
        if not all(map(is_blank, record.cells)) and not _DECLARED.match(lines[start]):
            records.append(record)
    return records


def _regularity(records: Sequence[Record]) -> tuple[int, int]:
    """How many records share one width of two or more. A comma comes last in a tie, as it may be a decimal one."""
    widths = Counter(len(record.cells) for record in records if len(record.cells) > 1)
    return max(widths.values(), default=0), bool(records) and (records[0].separator != ",") == bool(widths)


def _first_full(records: Sequence[Record]) -> Record:
    width = Counter(record.filled[-1] + 1 for record in records).most_common(1)[0][0]
    full = (record for record in records if record.filled[-1] + 1 >= width and len(record.filled) >= width - 1)
    return next(full, records[0])


def _recurring(record: Record, below: Sequence[Record]) -> list[int]:
    """The places where `record` has a value that its column has further down."""
    seen = {(place, cell.strip()) for other in below for place, cell in enumerate(other.cells)}
    return [place for place in record.filled if (place, record.cells[place].strip()) in seen]


def _looks_like_data(record: Record, below: Sequence[Record]) -> bool:
    return bool(_recurring(record, below)) or all(_NUMBER.fullmatch(record.cells[at].strip()) for at in record.filled)


def _refuse_rows_above(header: Record, above: Sequence[Record], below: Sequence[Record]) -> None:
    """Sorting a file moves its header down, and the rows above it must not pass for a title."""
    for record in above:
        if set(record.filled) >= set(header.filled) and _looks_like_data(record, below):
            problem = (
                f"the row that starts with {quote(record.cells[0])} is above the header on line {header.start + 1}"
            )
            raise bad_line(record.start + 1, problem, "Put the header first.")
