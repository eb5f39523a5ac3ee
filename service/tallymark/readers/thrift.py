"""Thrift's compact protocol, as far as Parquet's metadata uses it. Structs are dictionaries by field number."""

from typing import Any

_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _STRUCT = *range(1, 11), 12


class Thrift:
    """Raises IndexError if the data ends too soon, and ValueError if it is damaged."""

    def __init__(self, data: bytes) -> None:
        self._data, self.place = data, 0

    def struct(self, depth: int = 0) -> dict[int, Any]:
        fields: dict[int, Any] = {}
        key = 0
        while byte := self._byte():
            step, kind = divmod(byte, 16)
            key = key + step if step else self._value(_I16, depth)
            if key in fields or len(fields) > 64:
                raise ValueError("its metadata is damaged")
            fields[key] = None if kind in (_TRUE, _FALSE) else self._value(kind, depth + 1)
        return fields

    def _value(self, kind: int, depth: int) -> Any:
        """None for all but integers and what holds them."""
        if _I16 <= kind <= _I64:
            number = self._unsigned()
            return (number >> 1) ^ -(number & 1)
        if depth > 16 or kind not in (_TRUE, _FALSE, _BYTE, _DOUBLE, _BINARY, _LIST, _SET, _STRUCT):
            raise ValueError("its metadata is damaged")
        if kind == _STRUCT:
            return self.struct(depth)
        if kind in (_LIST, _SET):
            size, item = divmod(self._byte(), 16)
            size = self._unsigned() if size == 15 else size
            if size > len(self._data) - self.place:
                raise IndexError
            return [self._value(item, depth + 1) for _ in range(size)]
        size = self._unsigned() if kind == _BINARY else 8 if kind == _DOUBLE else 1
        self.place += size
        return None

    def _byte(self) -> int:
        self.place += 1
        return self._data[self.place - 1]

    def _unsigned(self) -> int:
        number = 0
        for shift in range(0, 70, 7):
            number |= ((byte := self._byte()) & 127) << shift
            if byte < 128:
                return number
        raise ValueError("its metadata is damaged")
