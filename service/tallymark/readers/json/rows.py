"""Tables in JSON: an array of rows, JSON Lines, or a file that holds one object of columns."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

import msgspec
import numpy as np

from tallymark.errors import Fault, InputError, quote
from tallymark.limits import Limits
from tallymark.readers.batches import Batch, Field, no_line
from tallymark.readers.header import Header, check_columns
from tallymark.readers.json.text import Text, decode, items_of, unreadable, with_constants_replaced
from tallymark.readers.source import Source, bad_line, not_utf8

_PIECE = 2**18
_MAYBE_CONSTANT = re.compile(rb"[:,\[]\s*+(?:NaN|-?Infinity)")
_KEY_END = re.compile(rb'"\s*+:')
_JSON_ERRORS = (msgspec.DecodeError, RecursionError, UnicodeError)
_ROW = msgspec.json.Decoder()
_RAW = msgspec.json.Decoder(msgspec.Raw)
_MEMBERS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_ROW_FIX = 'Each row is an object, such as {"y_true": "cat", "y_pred": "dog"}.'

# Some rows, and the line of each.
Piece = tuple[list[Any], Callable[[int], int | None]]


class JsonRows:
    """Read twice, because writers leave out the keys of nulls, so a column may first show in the last row."""

    def __init__(self, pieces: Callable[[], Iterator[Piece]], source: Source, limits: Limits) -> None:
        self._pieces = pieces
        names: dict[str, None] = {}
        count = 0
        for rows, line_of in pieces():
            if set(map(type, rows)) - {dict}:
                row = next(row for row, each in enumerate(rows) if not isinstance(each, dict))
                fault = Fault("the row is not an object", row=count + row, line=line_of(row))
                place = f"Row {fault.row:,}" if fault.line is None else f"Line {fault.line:,}"
                raise InputError("invalid_body", f"{place} is not an object. {_ROW_FIX}", [fault])
            names.update(dict.fromkeys(chain.from_iterable(rows)))
            check_columns(len(names), limits)
            count += len(rows)
        self.header = Header([*names, *_repeated_keys(source)])
        self.rows: int | None = count

    def batches(self, fields: Sequence[Field]) -> Iterator[Batch]:
        names = [self.header.names[field.place] for field in fields]
        for rows, line_of in self._pieces():
            yield Batch(len(rows), [[row.get(name) for row in rows] for name in names], line_of)


class JsonColumns:
    rows: int | None = None

    def __init__(self, columns: dict[str, msgspec.Raw], limits: Limits) -> None:
        self._columns, self._limits = list(columns.values()), limits
        self.header = Header(list(columns))

    def batches(self, fields: Sequence[Field]) -> Iterator[Batch]:
        items = [chain.from_iterable(_array_pieces(self._columns[field.place], self._limits)) for field in fields]
        while any(cells := [list(islice(each, 2**12)) for each in items]):
            if len(set(map(len, cells))) > 1:
                names = [
                    quote(self.header.names[fields[cells.index(pick(cells, key=len))].place]) for pick in (min, max)
                ]
                raise InputError("length_mismatch", f"{names[0]} is shorter than {names[1]}. Send one entry per row.")
            yield Batch(len(cells[0]), cells)


def open_json_lines(source: Source, limits: Limits) -> JsonRows:
    return JsonRows(partial(_line_pieces, source, limits), source, limits)


def open_json(source: Source, limits: Limits) -> JsonRows | JsonColumns:
    """Spark and pandas also give the name .json to JSON Lines."""
    head = source.head().decode(source.charset, errors="ignore").lstrip("\ufeff \t\r\n")
    if not head or re.match(r"\{[^\r\n]*\}\s*[\r\n]\s*\{", head):
        return open_json_lines(source, limits)
    text = source.whole_text(limits, "max_decoded_bytes")
    try:
        value = _one_value(text)
    except _JSON_ERRORS as error:
        if head.startswith("{") and "trailing characters" in str(error):
            return open_json_lines(source, limits)
        raise unreadable(error) from None
    if value[0] == ord("["):
        return JsonRows(lambda: ((rows, no_line) for rows in _array_pieces(value, limits)), source, limits)
    return JsonColumns(columns, limits) if (columns := _columns(value, limits)) else open_json_lines(source, limits)


def _repeated_keys(source: Source) -> list[str]:
    """Those of the first row, which make a column ambiguous. A SQL join of two tables repeats them in every row."""
    head = source.head().decode(source.charset, errors="ignore")
    try:
        pairs, _ = json.JSONDecoder(object_pairs_hook=list).raw_decode(head, head.index("{"))
    except (ValueError, RecursionError):
        return []
    return [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]


def _one_value(text: Text) -> memoryview:
    try:
        return memoryview(_RAW.decode(text))
    except msgspec.DecodeError as error:
        if "trailing characters" in str(error):
            raise
    return memoryview(_RAW.decode(with_constants_replaced(text)))


def _columns(value: memoryview, limits: Limits) -> dict[str, msgspec.Raw]:
    """Empty if this is a single row."""
    # Colons are quick to count, and only if they are many is it worth telling which come after keys.
    if np.count_nonzero(np.frombuffer(value, np.uint8) == ord(":")) > limits.max_classes:
        check_columns(sum(1 for _ in islice(_KEY_END.finditer(value), limits.max_classes + 1001)), limits)
    try:
        members = _MEMBERS.decode(value)
        if "slices" in members and memoryview(members["slices"])[0] == ord("{"):
            members |= _MEMBERS.decode(members.pop("slices"))
    except _JSON_ERRORS:
        raise InputError("invalid_body", f"The JSON is not a table. Send an array of rows. {_ROW_FIX}") from None
    others = [key for key, raw in members.items() if memoryview(raw)[0] != ord("[")]
    if others and len(others) < len(members):
        raise InputError(
            "invalid_body",
            f"The file is one object, in which {quote(others[0])} is not a column. "
            "Give options apart from the file, or name it .jsonl if it is a single row.",
        )
    return {} if others else members


def _array_pieces(array: Any, limits: Limits) -> Iterator[list[Any]]:
    try:
        yield from items_of(array, limits)
    except _JSON_ERRORS as error:
        raise unreadable(error) from None


def _line_pieces(source: Source, limits: Limits) -> Iterator[Piece]:
    rest, line = b"", 1
    for piece in chain(source.utf8(_PIECE), [b"\n"]):
        text = rest + piece
        end = max(text.rfind(b"\n"), text.rfind(b"\r", 0, -1)) + 1
        lines, rest = text[:end].splitlines(), text[end:]
        advice = "Check the line ends: curl -d strips them, and --data-binary does not"
        limits.check("max_value_bytes", max(map(len, [rest, *lines[:1]])), "bytes in one row", advice)
        yield _decoded(lines, line)
        line += len(lines)


def _decoded(lines: list[bytes], first: int) -> Piece:
    try:
        return list(map(_ROW.decode, lines)), lambda row: first + row
    except _JSON_ERRORS:
        numbers = [number for number, line in enumerate(lines, first) if line.strip()]
    return [_decoded_leniently(lines[number - first], number) for number in numbers], numbers.__getitem__


def _decoded_leniently(line: bytes, number: int) -> Any:
    try:
        return decode(with_constants_replaced(line) if _MAYBE_CONSTANT.search(line) else line)
    except UnicodeError:
        raise not_utf8(number) from None
    except (msgspec.DecodeError, RecursionError) as error:
        if b"\0" in line:
            raise not_utf8(number) from None
        stripped = " If curl -d stripped the line ends, use --data-binary." if b"}{" in line else ""
        problem = f"the JSON cannot be read ({str(error)[:100].removeprefix('JSON is malformed: ')})"
        raise bad_line(number, problem, f"Send one object on each line.{stripped}") from None
