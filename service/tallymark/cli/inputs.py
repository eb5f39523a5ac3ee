"""The rows of the files that a command names."""

import sys
from collections.abc import Sequence
from pathlib import Path

from tallymark.core.columns import Columns
from tallymark.errors import InputError, quote
from tallymark.formats.tables import Source, read_tables
from tallymark.limits import Limits
from tallymark.schemas.jobs import Request


def read_columns(
    request: Request, files: Sequence[str], truth: Sequence[str], baseline: Sequence[str], limits: Limits
) -> Columns:
    """`-` is standard input."""
    given = {"predictions": files, "truth": truth, "baseline": baseline}
    return read_tables(
        request, {part: [_source(name) for name in names] for part, names in given.items() if names}, limits
    )


def _source(name: str) -> Source:
    if name == "-":
        return Source("standard input", sys.stdin.buffer.read())
    if not Path(name).is_file():
        raise InputError("unreadable", f"There is no file {quote(name, 200)}. Check the path.")
    return Source(name, Path(name))
