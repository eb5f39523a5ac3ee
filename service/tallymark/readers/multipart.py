"""The parts of a multipart/form-data body, as views of it: nothing is copied, and nothing goes to disk."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tallymark.errors import InputError
from tallymark.readers.json.text import Text
from tallymark.readers.source import content_type

_MOST_PARTS = 10_000
_HEADERS = re.compile(rb"((?:[^\r\n]{1,4096}+\r\n){0,16}+)\r\n")


@dataclass(frozen=True)
class FormPart:
    name: str
    filename: str
    media_type: str | None
    data: memoryview


def _malformed(reason: str) -> InputError:
    return InputError(
        "unreadable", f"The multipart body cannot be read: {reason}. Let the client build it, as curl -F does."
    )


def form_parts(body: Text, boundary: str) -> Iterator[FormPart]:
    if not 0 < len(boundary) <= 200:
        raise _malformed("the Content-Type has no boundary")
    view = memoryview(body)
    line = b"--" + re.escape(boundary.encode(errors="replace")) + rb"(--|[ \t]{0,80}\r\n)"
    between = re.compile(rb"\r\n" + line)
    found = re.match(line, view) or _search(between, view, 0)
    for _ in range(_MOST_PARTS + 1):
        if found is None:
            raise _malformed("it ends before its closing boundary")
        if found[1] == b"--":
            return
        start, found = found.end(), _search(between, view, found.end())
        if found is not None:
            yield _part(view[start : found.start()])
    raise InputError("limit_exceeded", f"There are over {_MOST_PARTS:,} parts. Put the rows in fewer files.")


def _search(pattern: re.Pattern[bytes], view: memoryview, start: int) -> re.Match[bytes] | None:
    """A window at a time, since a search holds the GIL. The windows overlap by more than any match."""
    for place in range(start, len(view), 2**22):
        if found := pattern.search(view, place, place + 2**22 + 2**10):
            return found
    return None


def _part(view: memoryview) -> FormPart:
    if (head := _HEADERS.match(view)) is None:
        raise _malformed("a part has no headers")
    lines = (line.partition(":") for line in head[1].decode(errors="replace").split("\r\n"))
    headers = {name.strip().lower(): value.strip() for name, _, value in lines}
    if headers.get("content-transfer-encoding", "binary").lower() not in ("binary", "8bit", "7bit"):
        raise _malformed("a part has a Content-Transfer-Encoding")
    about = content_type(headers.get("content-disposition"))[1]
    return FormPart(about.get("name", ""), about.get("filename", ""), headers.get("content-type"), view[head.end() :])
