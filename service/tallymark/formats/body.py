"""An HTTP body, whatever its format, as a job."""

from collections.abc import Mapping

from tallymark.formats.json_object import read_json_object
from tallymark.limits import Limits
from tallymark.schemas.jobs import Job, Kind
from tallymark.schemas.parsing import TextOptions


def read_body(
    kind: Kind, body: bytes | bytearray | memoryview, headers: Mapping[str, str], query: TextOptions, limits: Limits
) -> Job:
    """`headers` has lower-case names. `body` is as it came over the wire."""
    return read_json_object(kind, body, query, limits)
