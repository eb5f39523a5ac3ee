"""Arrow streams and files. Each message says what it inflates to, and that is checked before Arrow reads any."""

import struct
from collections.abc import Iterator, Sequence

import pyarrow as pa

from tallymark.limits import Limits
from tallymark.readers.batches import Batch, Field
from tallymark.readers.header import Header, check_columns

# Members of MessageHeader, in Message.fbs.
_DICTIONARY_BATCH, _RECORD_BATCH = 2, 3


class ArrowTable:
    def __init__(self, file: pa.NativeFile, limits: Limits) -> None:
        self._file, self._limits = file, limits
        self._is_file = file.read_at(6, 0) == b"ARROW1"
        self.rows: int | None = self._measure()
        self.header = Header(self._reader([]).schema.names)
        check_columns(len(self.header.names), limits)

    def _reader(self, places: list[int]) -> pa.RecordBatchFileReader | pa.RecordBatchStreamReader:
        self._file.seek(0)
        options = pa.ipc.IpcReadOptions(included_fields=places, ensure_alignment=pa.ipc.Alignment.DataTypeSpecific)
        return (pa.ipc.open_file if self._is_file else pa.ipc.open_stream)(self._file, options=options)

    def batches(self, fields: Sequence[Field]) -> Iterator[Batch]:
        places = sorted({field.place for field in fields})
        reader, order = self._reader(places), {place: number for number, place in enumerate(places)}
        checked: dict[int, pa.Array] = {}
        for batch in map(reader.get_batch, range(reader.num_record_batches)) if self._is_file else reader:
            batch.validate()
            for number, column in enumerate(batch.columns):
                _validate(column, checked.get(number))
                checked[number] = column
            yield Batch(len(batch), [batch.column(order[field.place]) for field in fields])

    def _measure(self) -> int:
        """The number of rows."""
        rows, dictionaries = 0, 0
        for kind, header, body, length in self._messages():
            if kind not in (_DICTIONARY_BATCH, _RECORD_BATCH):
                continue
            batch = header.table(1) if kind == _DICTIONARY_BATCH else header
            size = length
            if batch.has(3):
                # A compressed buffer starts with the length that it inflates to.
                starts = (body + start for start, stored in batch.structs(2, "<qq") if stored)
                size += sum(max(0, self._number("<q", start)) for start in starts)
            self._limits.check("max_decoded_bytes", dictionaries + size, "bytes once decoded", "Send smaller batches")
            if kind == _DICTIONARY_BATCH:
                dictionaries += size
            else:
                rows += max(0, batch.number(0, "<q"))
        return rows

    def _number(self, form: str, place: int) -> int:
        return int(struct.unpack(form, self._file.read_at(struct.calcsize(form), place))[0])

    def _flatbuffer(self, place: int, size: int) -> "_Flat":
        if not 0 < size <= self._file.size() - place:
            raise ValueError("it is cut short")
        self._limits.check("max_value_bytes", size, "bytes of Arrow metadata", "Send fewer columns")
        data = self._file.read_at(size, place)
        return _Flat(data, struct.unpack_from("<I", data)[0])

    def _messages(self) -> Iterator[tuple[int, "_Flat", int, int]]:
        if self._is_file:
            end = self._file.size() - 10
            footer = self._flatbuffer(end - (size := self._number("<i", end)), size)
            blocks = [*footer.structs(2, "<qqq"), *footer.structs(3, "<qqq")]
            done = 0
            for place, metadata, _ in sorted(blocks):
                message = self._message(place)
                if message is None or place < done or message[2] != place + metadata % 2**32:
                    raise ValueError("its index does not match its batches")
                done = message[2] + message[3]
                yield message
            return
        place = 0
        while place < self._file.size() and (message := self._message(place)):
            yield message
            place = message[2] + message[3]

    def _message(self, place: int) -> tuple[int, "_Flat", int, int] | None:
        """Its kind, its header, and where its body starts and how long that is. None at the end of the stream."""
        place += 4 if self._number("<i", place) == -1 else 0
        if not (size := self._number("<i", place)):
            return None
        message, body = self._flatbuffer(place + 4, size), place + 4 + size
        if not 0 <= (length := message.number(3, "<q")) <= self._file.size() - body:
            raise ValueError("it is cut short")
        if message.number(0, "<h") < 4 and message.has(4):
            raise ValueError("it has a kind of compression that Arrow gave up before version 1.0")
        return message.number(1, "B"), message.table(2), body, length


def _validate(column: pa.Array, previous: pa.Array | None) -> None:
    """A dictionary that every batch shares is checked once."""
    if previous is not None and pa.types.is_dictionary(column.type) and _same(column.dictionary, previous.dictionary):
        column.indices.validate(full=True)
        pa.DictionaryArray.from_arrays(column.indices, column.dictionary, safe=True)
    else:
        column.validate(full=True)


def _same(one: pa.Array, other: pa.Array) -> bool:
    places = [[each and (each.address, each.size) for each in array.buffers()] for array in (one, other)]
    return len(one) == len(other) and places[0] == places[1]


class _Flat:
    """A FlatBuffers table, whose fields are known by number."""

    def __init__(self, data: bytes, place: int) -> None:
        self._data, self._place = data, place

    def _read(self, form: str, place: int) -> int:
        if place < 0:
            raise ValueError("its metadata is damaged")
        return int(struct.unpack_from(form, self._data, place)[0])

    def _find(self, field: int) -> int | None:
        index = self._place - self._read("<i", self._place)
        offset = self._read("<H", index + 4 + 2 * field) if 4 + 2 * field < self._read("<H", index) else 0
        return self._place + offset if offset else None

    def _follow(self, field: int) -> int:
        if (place := self._find(field)) is None:
            raise ValueError("its metadata is damaged")
        return place + self._read("<I", place)

    def has(self, field: int) -> bool:
        return self._find(field) is not None

    def number(self, field: int, form: str) -> int:
        return 0 if (place := self._find(field)) is None else self._read(form, place)

    def table(self, field: int) -> "_Flat":
        return _Flat(self._data, self._follow(field))

    def structs(self, field: int, form: str) -> Iterator[tuple[int, ...]]:
        if not self.has(field):
            return iter(())
        start = self._follow(field) + 4
        return struct.iter_unpack(form, self._data[start : start + self._read("<I", start - 4) * struct.calcsize(form)])
