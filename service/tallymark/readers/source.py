"""Where a table's bytes are, what format they have, and how they become UTF-8."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from email.message import Message
from functools import lru_cache
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from tallymark.errors import Fault, InputError, quote
from tallymark.limits import Limits
from tallymark.readers.json.text import Text

if TYPE_CHECKING:
    import pyarrow as pa

# The first media type of each format is the one to recommend.
MEDIA_TYPES = {
    "csv": ("text/csv", "text/tab-separated-values", "application/csv", "text/tsv"),
    "jsonl": ("application/x-ndjson", "application/ndjson", "application/jsonl", "application/jsonlines"),
    "json": ("application/json",),
    "parquet": ("application/vnd.apache.parquet", "application/x-parquet", "application/parquet"),
    "arrow": ("application/vnd.apache.arrow.stream", "application/vnd.apache.arrow.file"),
}
_SUFFIXES = {
    "csv": (".csv", ".tsv", ".tab", ".psv", ".txt"),
    "jsonl": (".jsonl", ".ndjson"),
    "json": (".json",),
    "parquet": (".parquet", ".pq"),
    "arrow": (".arrow", ".arrows", ".feather", ".ipc"),
}
_SIGNATURES = {"parquet": (b"PAR1\x15", b"PAR1\x19"), "arrow": (b"ARROW1\0", b"\xff\xff\xff\xff")}
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*+(?:\[\s*+[{\]]|\{\s*+["}])')
_ARRAY_OF_ROWS = re.compile(rb"\s*+\[\s*+\{")
# Python has these codecs, but they are not character sets, and some take quadratic time.
_NOT_CHARSETS = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined", "utf-7")
_GZIP = b"\x1f\x8b"
_PIECE = 2**20


@dataclass(frozen=True)
class Source:
    """One table. Errors mention `name` unless it is empty. `media_type` may carry a charset."""

    name: str
    data: bytes | bytearray | memoryview | Path
    media_type: str | None = None
    # More columns, each with one value throughout, as partition folders give.
    constants: Mapping[str, str | None] = field(default_factory=dict)

    @property
    def declared_format(self) -> str | None:
        """By media type, else by file name."""
        media_type, name = content_type(self.media_type)[0], self.name.lower().removesuffix(".gz")
        by_type = (form for form, known in MEDIA_TYPES.items() if media_type in known)
        return next(by_type, None) or next((form for form, ends in _SUFFIXES.items() if name.endswith(ends)), None)

    @property
    def is_gzip(self) -> bool:
        with self._raw() as stream:
            return stream.read(2) == _GZIP

    def _raw(self) -> IO[bytes]:
        return self.data.open("rb") if isinstance(self.data, Path) else _ViewReader(self.data)  # type: ignore[return-value]

    @contextmanager
    def open(self) -> Iterator[Any]:
        """The bytes, inflated as they are read."""
        with self._raw() as raw:
            try:
                yield gzip.GzipFile(fileobj=raw) if self.is_gzip else raw
            except (gzip.BadGzipFile, EOFError, zlib.error):
                raise InputError("unreadable", "The gzip data is damaged or cut short. Compress it again.") from None

    def head(self) -> bytes:
        with self.open() as stream:
            return bytes(stream.read(4096))

    def inflated(self, limits: Limits, setting: str, spent: int = 0) -> bytearray:
        """All the bytes. Together with `spent` they must stay within the limit named `setting`."""
        whole = bytearray()
        with self.open() as stream:
            while piece := stream.read(_PIECE):
                limits.check(setting, spent + len(whole) + len(piece), "bytes once decompressed")
                whole += piece
        return whole

    def arrow_file(self, limits: Limits) -> "pa.NativeFile":
        import pyarrow as pa

        data = self.inflated(limits, "max_decoded_bytes") if self.is_gzip else self.data
        # Not a memory map, whose pages would count as this process's memory.
        return pa.OSFile(str(data)) if isinstance(data, Path) else pa.BufferReader(pa.py_buffer(data))

    @property
    def charset(self) -> str:
        name = content_type(self.media_type)[1].get("charset", "utf-8")
        try:
            if (codec := codecs.lookup(name).name) not in _NOT_CHARSETS:
                "a".encode(codec)
                return codec
        except (LookupError, ValueError):
            pass
        raise InputError("unknown_format", f"The charset {quote(name)} is not known. Send UTF-8.")

    def utf8(self, size: int) -> Generator[bytes, None, None]:
        """The text without its BOM, about `size` bytes at a time. What should be UTF-8 already is not checked."""
        charset, mark = self.charset, codecs.BOM_UTF8
        with self.open() as stream:
            read = stream.read_lines if isinstance(stream, _ViewReader) else stream.read
            pieces: Iterator[bytes] = iter(lambda: read(size), b"")
            if charset != "utf-8":
                pieces = map(str.encode, codecs.iterdecode(pieces, charset))
            try:
                for piece in pieces:
                    yield piece.removeprefix(mark)
                    mark = b""
            except UnicodeError:
                raise InputError("unreadable", f"The text is not {charset}. Name the charset that it has.") from None

    def whole_text(self, limits: Limits, setting: str) -> Text:
        """All of `utf8`, with no copy if it is at hand."""
        if isinstance(self.data, Path) or self.is_gzip or self.charset != "utf-8":
            whole = bytearray()
            for piece in self.utf8(_PIECE):
                limits.check(setting, len(whole) + len(piece), "bytes of text")
                whole += piece
            return whole
        return memoryview(self.data)[3:] if self.data[:3] == codecs.BOM_UTF8 else self.data


class _ViewReader(io.RawIOBase):
    """BytesIO would first copy all of a bytearray or a view."""

    def __init__(self, data: Text) -> None:
        self._rest = memoryview(data)

    def read(self, size: int = -1) -> bytes:
        piece = bytes(self._rest if size < 0 else self._rest[:size])
        self._rest = self._rest[len(piece) :]
        return piece

    def read_lines(self, size: int) -> bytes:
        """Up to a line end if one is near, which spares the reader joining the two halves of a line."""
        return self.read(size + bytes(self._rest[size : size + 4096]).find(b"\n") + 1)


@lru_cache(64)
def content_type(header: str | None) -> tuple[str, Mapping[str, str]]:
    """The value of a header such as Content-Type, in lower case, and its parameters."""
    message = Message()
    message["value"] = (header or "")[:4096]
    try:
        (value, _), *parameters = message.get_params([("", "")], "value")
    except (TypeError, ValueError):
        return "", {}
    return value.lower(), {key: text if isinstance(text, str) else text[2] for key, text in parameters}


def format_by_signature(head: bytes) -> str | None:
    if head.startswith(_WORKBOOKS):
        raise InputError(
            "unknown_format", "This is a spreadsheet workbook or a zip archive. Save the sheet as CSV, and send that."
        )
    return next((form for form, starts in _SIGNATURES.items() if head.startswith(starts)), None)


def format_of(source: Source) -> str:
    """Standard input declares nothing, and is known by how it starts."""
    head, declared = source.head(), source.declared_format
    evident = format_by_signature(head)
    if evident is None and declared in (None, "csv") and _JSON_START.match(head):
        evident = "json"
    if declared and evident and declared != evident:
        raise InputError(
            "unknown_format",
            f"This is {evident}, though it is marked as {declared}. "
            f"Send it as {MEDIA_TYPES[evident][0]}, or end its file name in {_SUFFIXES[evident][0]}.",
        )
    return "json" if declared == "jsonl" and _ARRAY_OF_ROWS.match(head) else declared or evident or "csv"


def bad_line(line: int, problem: str, fix: str) -> InputError:
    return InputError("unreadable", f"Line {line:,}: {problem}. {fix}", [Fault(problem, line=line)])


def not_utf8(line: int) -> InputError:
    fix = "Save it as UTF-8, or name its charset in the Content-Type, as in text/csv; charset=windows-1252 or utf-16."
    return bad_line(line, "the text is not UTF-8", fix)
