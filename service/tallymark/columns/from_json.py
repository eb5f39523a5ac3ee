"""One JSON array into a column. Long arrays of plain values never become Python objects."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from tallymark.columns.builders import Budget, LabelBuilder, NumberBuilder, builder_for
from tallymark.core.labels import text_of
from tallymark.errors import InputError, quote
from tallymark.limits import Limits
from tallymark.readers.json.text import decode, items_of, refuse_repeated_keys, unreadable
from tallymark.schemas.roles import Role

if TYPE_CHECKING:
    import pyarrow as pa

_SHORT = 2**15
_WINDOW = 2**19
_COMMA = ord(",")
_MEMBERS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_INTEGERS = msgspec.json.Decoder(list[int])


def column_of(role: Role, raw: msgspec.Raw, budget: Budget) -> Any:
    """For slices, `raw` is an object of name to array, and the result a mapping."""
    try:
        if role.holds == "slices":
            return {name: _column(role, name, each, budget) for name, each in _slices(raw, budget.limits).items()}
        return _column(role, role.name, raw, budget)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise unreadable(error) from None


def _slices(raw: msgspec.Raw, limits: Limits) -> dict[str, msgspec.Raw]:
    text = memoryview(raw)
    if text[0] != ord("{"):
        raise InputError(
            "invalid_value", 'slices must be an object of name to column, such as {"region": ["EU", "NA"]}.'
        )
    # Colons are quick to count, and only if they are many is it worth telling those after keys from those in values.
    if np.count_nonzero(np.frombuffer(text, np.uint8) == ord(":")) > limits.max_slices:
        keys = islice(re.finditer(rb'"(?<![\\,\[ ]")\s*+:', text), limits.max_slices + 1)
        limits.check("max_slices", sum(1 for _ in keys), "slice columns")
    members = _MEMBERS.decode(text)
    refuse_repeated_keys(text, members)
    limits.check("max_label_chars", max(map(len, members), default=0), "characters in the name of a slice")
    return members


def _column(role: Role, name: str, raw: msgspec.Raw, budget: Budget) -> Any:
    if memoryview(raw)[0] != ord("["):
        raise InputError("invalid_value", f"{quote(name)} must be an array with one entry per row.")
    builder = builder_for(role, budget, name)
    _read_array(memoryview(raw), builder)
    return builder.finish()


def _read_array(array: memoryview, builder: LabelBuilder | NumberBuilder) -> None:
    """`array` is known to be valid JSON."""
    done = 1
    if len(array) > _SHORT:
        for tokens, end in _tokens(array):
            if not (
                _add_labels(tokens, builder) if isinstance(builder, LabelBuilder) else _add_numbers(tokens, builder)
            ):
                break
            done = end
    elif isinstance(builder, LabelBuilder):
        # The commonest small request. Decoded as integers, its items need no look at their types.
        with suppress(msgspec.ValidationError):
            if (integers := _INTEGERS.decode(array)) and builder.add_if_small(integers):
                return
    for items in items_of(array, builder.budget.limits, done):
        if items:
            builder.add_items(items)


def _tokens(array: memoryview) -> Iterator[tuple["pa.Array", int]]:
    """The text between commas, as Arrow strings that share the array's memory and each end in their comma."""
    import pyarrow as pa

    text, start = np.frombuffer(array, np.uint8), 1
    while len(commas := np.flatnonzero(text[start : start + _WINDOW] == _COMMA)):
        offsets = np.zeros(len(commas) + 1, np.int32)
        np.add(commas, 1, out=offsets[1:], casting="unsafe")
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(text[start:])]
        start += int(offsets[-1])
        yield pa.Array.from_buffers(pa.binary(), len(commas), buffers), start


def _values(array: "pa.Array", kind: type) -> Any:
    # Not to_numpy, which imports pandas if it is installed.
    return np.frombuffer(array.buffers()[1], kind, len(array))


def _add_labels(tokens: "pa.Array", builder: LabelBuilder) -> bool:
    """A comma inside a string or a list leaves a token that is not a whole value, so a wrong split cannot pass."""
    encoded = tokens.dictionary_encode()
    spellings = encoded.dictionary.to_pylist()
    try:
        values = list(map(text_of, decode(b"[%s]" % b"".join(spellings)[:-1])))
    except (msgspec.DecodeError, TypeError):
        return False
    # The pieces of one value may parse once joined again, but are then fewer than the tokens.
    if len(values) == len(spellings):
        builder.add(values, _values(encoded.indices, np.int32))
    return len(values) == len(spellings)


def _add_numbers(tokens: "pa.Array", builder: NumberBuilder) -> bool:
    import pyarrow as pa
    import pyarrow.compute as pc

    try:
        numbers = pc.cast(pc.ascii_trim(tokens.view(pa.string()), ", \n\r\t"), pa.float64())
    except pa.ArrowInvalid:
        return False
    builder.add(_values(numbers, np.float64)[:, None])
    return True
