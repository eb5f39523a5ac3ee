"""One JSON array into a column. Long arrays of plain values never become Python objects."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from tallymark.columns.builders import LabelBuilder, NumberBuilder
from tallymark.core.labels import text_of
from tallymark.readers.json.text import decode, items_of

if TYPE_CHECKING:
    import pyarrow as pa

_SHORT = 2**15
_WINDOW = 2**19
_COMMA = ord(",")
_INTEGERS = msgspec.json.Decoder(list[int])


def read_array(array: memoryview, builder: LabelBuilder | NumberBuilder) -> None:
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
