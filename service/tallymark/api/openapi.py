"""The OpenAPI document, made from the table of jobs. `python -m tallymark.api.openapi` prints it."""

import json
from collections.abc import Iterator
from http import HTTPStatus
from importlib.metadata import metadata
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from tallymark.api.examples import EXAMPLES
from tallymark.api.negotiation import forms_of
from tallymark.core.metrics import NAMES
from tallymark.render import MEDIA_TYPES
from tallymark.schemas import problems
from tallymark.schemas.jobs import KINDS, Kind
from tallymark.schemas.options import LABEL_SCHEMA, ColumnNames
from tallymark.schemas.results import Catalog, Gate

Json = dict[str, Any]

_TABLE_TYPES = (
    "text/csv",
    "text/tab-separated-values",
    "application/x-ndjson",
    "application/vnd.apache.parquet",
    "application/vnd.apache.arrow.stream",
    "application/vnd.apache.arrow.file",
)
_REFUSALS = {
    400: "The body cannot be read.",
    401: "The service has a token, and the request lacks it.",
    406: "There is no such output.",
    408: "The upload stalled.",
    413: "The request is over a limit. The detail names its setting.",
    415: "The body's format is unknown.",
    422: "The body is readable but wrong.",
    503: "The service is busy or shutting down.",
}
_FILE = {"type": "string", "format": "binary"}


def _ref(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def _array(items: Json, **more: Any) -> Json:
    return {"type": "array", "items": items, **more}


def _without(schema: Json, keyword: str) -> Json:
    return {key: value for key, value in schema.items() if key != keyword}


_NUMBER = {"type": "number", "format": "double"}
_LABEL = [{"type": "string"}, _NUMBER, {"type": "boolean"}]
_SHARED = {
    "Label": {"anyOf": _LABEL, "description": "A class. 1, 1.0 and the string 1 are the same one."},
    "RowLabel": {
        "anyOf": [*_LABEL, _array(_ref("Label"))],
        "description": "A label. For a multilabel task, a list of labels or a row of 0 and 1.",
    },
    "RowScore": {"anyOf": [_NUMBER, _array(_NUMBER)], "description": "The score of pos_label, or one for each class."},
    "MetricName": {"type": "string", "enum": list(NAMES), "description": "GET /catalog explains each."},
    "ZeroDivision": {
        "anyOf": [{"type": "integer", "minimum": 0, "maximum": 1}, {"type": "string", "pattern": "^null$"}],
        "description": "0, 1 or the string null.",
    },
    "Status": {"type": "object", "properties": {"status": {"type": "string"}}, "required": ["status"]},
}
_COLUMNS = {
    "y_true": _array(_ref("RowLabel"), description="The true label of each row."),
    "y_pred": _array(_ref("RowLabel"), description="The predicted label of each row."),
    "y_score": _array(_ref("RowScore"), description="The model's score for each row."),
    "baseline_pred": _array(_ref("RowLabel"), description="The labels predicted by the model to compare against."),
    "baseline_score": _array(_ref("RowScore"), description="The scores of the model to compare against."),
    "sample_weight": _array({**_NUMBER, "minimum": 0}, description="The weight of each row."),
    "sample_count": _array(
        {"type": "integer", "format": "int64", "minimum": 0}, description="How many identical rows each row stands for."
    ),
    "group": _array(_ref("Label"), description="Which rows belong together, such as those of one patient."),
    "id": _array(_ref("Label"), description="Names rows in worst."),
    "slices": {
        "type": "object",
        "additionalProperties": _array(_ref("Label")),
        "description": "Columns to repeat the result by, each under its name.",
    },
}


class _PlainSchemas(GenerateJsonSchema):
    """Schemas in the forms that client generators understand."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def float_schema(self, schema: core_schema.FloatSchema) -> JsonSchemaValue:
        return super().float_schema(schema) | _NUMBER

    def int_schema(self, schema: core_schema.IntSchema) -> JsonSchemaValue:
        return super().int_schema(schema) | {"format": "int64"}

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        inner = self.generate_inner(schema["schema"])
        return inner | {"type": [inner["type"], "null"]} if "type" in inner else {"anyOf": [inner, {"type": "null"}]}

    def model_field_schema(self, schema: core_schema.ModelField) -> JsonSchemaValue:
        field = super().model_field_schema(schema)
        if field.get("default", ...) is None:
            del field["default"]
        return _never_null(field) if schema.get("serialization_exclude_if") else field


def _never_null(schema: Json) -> Json:
    if isinstance(schema.get("type"), list):
        return schema | {"type": schema["type"][0]}
    if {"type": "null"} in schema.get("anyOf", ()):
        return {**_without(schema, "anyOf"), **schema["anyOf"][0]}
    return schema


def _tidy(schema: Any) -> Any:
    """Shapes that recur get a name, so that a generated client has one type for each."""
    if isinstance(schema, list):
        return [_tidy(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    if schema.get("anyOf") == LABEL_SCHEMA["anyOf"]:
        return _without(schema, "anyOf") | _ref("Label")
    if schema.get("enum") == list(NAMES):
        return _ref("MetricName")
    if schema.get("enum") == [0, 1, "null"]:
        # An enum of two types has no counterpart in a typed language.
        return _without(schema, "enum") | _ref("ZeroDivision")
    # Without a format, generators take a number for single precision, which would round thresholds.
    precise = _NUMBER if schema.get("type") == "number" else {}
    return {key: _tidy(value) for key, value in schema.items()} | precise


def _schemas(*models: type[BaseModel]) -> Json:
    _, found = models_json_schema(
        [(model, "validation") for model in models],
        ref_template="#/components/schemas/{model}",
        schema_generator=_PlainSchemas,
    )
    tidy: Json = _tidy(found["$defs"])
    return tidy


def _options(*models: type[BaseModel]) -> Iterator[tuple[str, Json]]:
    for model in models:
        for name, schema in _schemas(model)[model.__name__]["properties"].items():
            yield name, _never_null(schema)


def _request_name(kind: Kind) -> str:
    return f"{kind.name.title()}Request"


def _request(kind: Kind) -> Json:
    options = dict(_options(kind.options, kind.output))
    options["format"]["enum"] = list(forms_of(kind))
    # Generated clients would send each default, which then conflicts with another value in the query string.
    for schema in options.values():
        if (default := schema.pop("default", [])) != []:
            schema["description"] += f" Default: {json.dumps(default)}."
    return {
        "type": "object",
        "description": "Columns, each with one entry per row, and options.",
        "properties": {name: _COLUMNS[name] for name in kind.column_keys} | options,
        "required": ["y_true", *(name for name, field in kind.options.model_fields.items() if field.is_required())],
        "additionalProperties": False,
    }


def _parameters(kind: Kind, request: Json) -> Iterator[Json]:
    """Every option may go in the query string, where the name of a column says where a table keeps it."""
    names = {name: schema for name, schema in _options(ColumnNames) if name in kind.column_keys}
    for name, schema in (request["properties"] | names).items():
        plain = _without(schema, "description")
        if plain == _ref("Label"):
            plain = {"type": "string"}
        elif plain == _ref("ZeroDivision"):
            plain = {"type": "string", "enum": ["0", "1", "null"]}
        elif plain.get("items") == _ref("Label"):
            plain["items"] = {"type": "string"}
        description = f"For a table. {schema['description']}" if name in names else schema["description"]
        yield {"name": name, "in": "query", "description": description, "schema": plain}


def _body(kind: Kind) -> Json:
    parts = dict.fromkeys(("predictions", "truth", "baseline"), _FILE)
    options = {"type": "string", "description": "A JSON object of options."}
    form = {"type": "object", "properties": parts | {"options": options}, "required": ["predictions"]}
    return {
        "required": True,
        "description": "A JSON object of columns and options, or a table. A JSON array of row objects is a table too.",
        "content": {
            "application/json": {"schema": _ref(_request_name(kind)), "example": EXAMPLES[kind.name]},
            **{media_type: {"schema": _FILE} for media_type in _TABLE_TYPES},
            "multipart/form-data": {"schema": form},
        },
    }


def _refusal(status: int) -> Json:
    retry = {"Retry-After": {"description": "Seconds to wait before trying again.", "schema": {"type": "integer"}}}
    content = {problems.MEDIA_TYPE: {"schema": _ref("Problem")}}
    return {"description": _REFUSALS[status], "content": content} | ({"headers": retry} if status == 503 else {})


def _refusals(*statuses: int) -> Json:
    return {str(status): {"$ref": f"#/components/responses/Refusal{status}"} for status in statuses}


def _computing(kind: Kind, request: Json) -> Json:
    content: Json = {MEDIA_TYPES[form]: {} for form in forms_of(kind)}
    content["application/json"] = {"schema": _ref(kind.result.__name__)}
    responses = {"200": {"description": "The result, in the form that format or Accept asks for.", "content": content}}
    if kind.result is Gate:
        responses["409"] = {"description": "With fail_http, a result whose verdict is not pass.", "content": content}
    operation = {
        "operationId": kind.name,
        "tags": ["evaluation"],
        "summary": kind.question,
        "security": [{"token": []}, {}],
        "parameters": list(_parameters(kind, request)),
        "requestBody": _body(kind),
        "responses": responses | _refusals(*_REFUSALS),
    }
    return {"post": operation}


def _get(name: str, tag: str, summary: str, content: Json, *refusals: int) -> Json:
    responses = {"200": {"description": HTTPStatus.OK.phrase, "content": content}} | _refusals(*refusals)
    return {"get": {"operationId": name, "tags": [tag], "summary": summary, "responses": responses}}


def document() -> Json:
    package = metadata("tallymark")
    requests = {name: _request(kind) for name, kind in KINDS.items()}
    results = _schemas(*(kind.result for kind in KINDS.values()), Catalog, problems.Problem)
    status, catalog = ({"application/json": {"schema": _ref(name)}} for name in ("Status", "Catalog"))
    return {
        "openapi": "3.1.0",
        "info": {"title": "tallymark", "version": package["Version"], "description": package["Summary"]},
        "paths": {
            **{f"/{name}": _computing(kind, requests[name]) for name, kind in KINDS.items()},
            "/catalog": _get("catalog", "evaluation", "Every metric, with its formula and range", catalog),
            "/healthz": _get("health", "service", "Is the process alive?", status),
            "/readyz": _get("readiness", "service", "Does it take requests?", status, 503),
            "/metrics": _get(
                "metrics", "service", "Prometheus metrics", {"text/plain": {"schema": {"type": "string"}}}
            ),
        },
        "components": {
            "schemas": {_request_name(KINDS[name]): schema for name, schema in requests.items()} | _SHARED | results,
            "responses": {f"Refusal{status}": _refusal(status) for status in _REFUSALS},
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer", "description": "Needed if TALLYMARK_TOKEN is set."}
            },
        },
    }


if __name__ == "__main__":
    print(json.dumps(document(), indent=2))
