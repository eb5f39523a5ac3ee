"""A JSON object of columns and options."""

import re
from functools import cache
from typing import Any

import msgspec

from tallymark.errors import InputError
from tallymark.limits import Limits
from tallymark.readers.json.text import Text, decode, refuse_repeated_keys, unreadable, with_constants_replaced
from tallymark.schemas.jobs import Kind
from tallymark.schemas.parsing import TextOptions, refuse_unknown
from tallymark.schemas.requests import Request, build_request
from tallymark.schemas.roles import ROLES

_UNKNOWN_FIELD = re.compile(r"Object contains unknown field `(.*)`", re.DOTALL)
_NULL = msgspec.Raw(b"null")


def read_json_object(kind: Kind, text: Text, query: TextOptions, limits: Limits) -> Request:
    try:
        try:
            members = _members(kind, text)
        except msgspec.DecodeError:
            members = _members(kind, with_constants_replaced(text, members_are_options=True))
        return _request(kind, {key: raw for key, raw in members.items() if raw != _NULL}, query, limits)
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


def _request(kind: Kind, members: dict[str, msgspec.Raw], query: TextOptions, limits: Limits) -> Request:
    options = {key: raw for key, raw in members.items() if key not in ROLES}
    limits.check("max_value_bytes", sum(map(len, options.values())), "bytes of options")
    if named := [role for role in ROLES if role in query]:
        raise InputError(
            "conflicting_option",
            f"In the query string, {named[0]} names a column of a table, but the body is a JSON object. Leave it out.",
        )
    spec = kind.parse({key: decode(raw) for key, raw in options.items()}, query)
    return build_request(spec, limits, values=members)
