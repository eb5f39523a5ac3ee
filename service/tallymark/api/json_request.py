"""A JSON object of columns and options."""

import re
from functools import cache
from itertools import islice
from typing import Any

import msgspec
import numpy as np

from tallymark.columns.builders import Budget, builder_for
from tallymark.columns.from_json import read_array
from tallymark.core.columns import ROLES, Columns
from tallymark.errors import InputError, quote
from tallymark.limits import Limits
from tallymark.readers.json.text import Text, decode, refuse_repeated_keys, unreadable, with_constants_replaced
from tallymark.schemas.jobs import Job, Kind
from tallymark.schemas.parsing import TextOptions, refuse_unknown

_UNKNOWN_FIELD = re.compile(r"Object contains unknown field `(.*)`", re.DOTALL)
_MEMBERS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_NULL = msgspec.Raw(b"null")


def read_json_object(kind: Kind, text: Text, query: TextOptions, limits: Limits) -> Job:
    try:
        try:
            members = _members(kind, text)
        except msgspec.DecodeError:
            members = _members(kind, with_constants_replaced(text, members_are_options=True))
        return _job(kind, {key: raw for key, raw in members.items() if raw != _NULL}, query, limits)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise unreadable(error) from None


@cache
def _splitter(keys: tuple[str, ...]) -> msgspec.json.Decoder[Any]:
    # A Struct stops at the first unknown key, where a dict would first build every one of them.
    fields = [(key, msgspec.Raw, msgspec.Raw()) for key in keys]
    return msgspec.json.Decoder(msgspec.defstruct("Body", fields, forbid_unknown_fields=True))


def _members(kind: Kind, text: Text) -> dict[str, msgspec.Raw]:
    try:
        body = _splitter(kind.keys).decode(text)
    except msgspec.ValidationError as error:
        if unknown := _UNKNOWN_FIELD.match(str(error)):
            refuse_unknown([unknown[1]], kind.keys, kind.name)
        raise InputError(
            "invalid_body", "The JSON must be an object of columns and options, or an array of rows."
        ) from None
    members = {key: raw for key, raw in msgspec.structs.asdict(body).items() if len(raw)}
    refuse_repeated_keys(text, members)
    return members


def _job(kind: Kind, members: dict[str, msgspec.Raw], query: TextOptions, limits: Limits) -> Job:
    options = {key: raw for key, raw in members.items() if key not in ROLES}
    limits.check("max_value_bytes", sum(map(len, options.values())), "bytes of options")
    if named := [role for role in ROLES if role in query]:
        raise InputError(
            "conflicting_option",
            f"In the query string, {named[0]} names a column of a table, but the body is a JSON object. Leave it out.",
        )
    request = kind.parse({key: decode(raw) for key, raw in options.items()}, query)
    if "y_true" not in members:
        raise InputError("missing_column", "There is no y_true. Send the true label of each row.")
    budget = Budget(limits)
    found = {
        role: _column(members[role], role, role, budget)
        for role in request.roles
        if role in members and role != "slices"
    }
    if "slices" in members:
        found["slices"] = {
            name: _column(raw, "slices", name, budget) for name, raw in _slices(members["slices"], limits).items()
        }
    return Job(request, Columns(**found))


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


def _column(raw: msgspec.Raw, role: str, name: str, budget: Budget) -> Any:
    if memoryview(raw)[0] != ord("["):
        raise InputError("invalid_value", f"{quote(name)} must be an array with one entry per row.")
    builder = builder_for(role, budget, name)
    read_array(memoryview(raw), builder)
    return builder.finish()
