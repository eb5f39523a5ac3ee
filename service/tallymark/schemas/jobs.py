"""The five kinds of job. Routes, commands and Python calls are all made from this table."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import Any

from tallymark.core.columns import Columns
from tallymark.errors import InputError
from tallymark.schemas import options as o
from tallymark.schemas import results as r
from tallymark.schemas.checks import parse_check
from tallymark.schemas.parsing import TextOptions, parse_options, refuse_unknown


@dataclass(frozen=True)
class Kind:
    name: str
    question: str
    options: type[o.Options]
    result: type[r.Result]
    # The columns that it reads. Any other is left undecoded.
    roles: tuple[str, ...]
    output: type[o.Output] = o.Output

    @cached_property
    def column_keys(self) -> tuple[str, ...]:
        """Unused columns are accepted, so that one body serves several routes. Slices would go unanswered."""
        return tuple(key for key in o.ColumnNames.model_fields if key != "slices" or key in self.roles)

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return (*self.column_keys, *self.options.model_fields, *self.output.model_fields)

    def parse(self, typed: Mapping[str, Any], text: TextOptions) -> "Request":
        """Sort options into their three groups. Here a key such as `y_true` names a column of a table."""
        refuse_unknown([*typed, *text], self.keys, self.name)
        options = parse_options(self.options, typed, text)
        output = parse_options(self.output, typed, text)
        if output.format == "junit" and self.result is not r.Gate:
            raise InputError("unknown_output", "Only the gate has a junit form. Choose another format.")
        return Request(self, options, parse_options(o.ColumnNames, typed, text), output)


@dataclass(frozen=True)
class Request:
    """All of a job but its rows."""

    kind: Kind
    options: o.Options
    names: o.ColumnNames
    output: o.Output

    @property
    def roles(self) -> tuple[str, ...]:
        """The columns to read. Ids are costly, so they are read only to be shown; a join reads its own."""
        lists_rows = isinstance(self.options, o.ReportOptions) and self.options.worst > 0
        return (*self.kind.roles, "id") if lists_rows else self.kind.roles

    @property
    def slice_names(self) -> list[str]:
        """The columns of a table to slice by: those named, and those after `by` in a check."""
        checks = self.options.checks if isinstance(self.options, o.GateOptions) else []
        by = [check.by for check in map(parse_check, checks) if check.by is not None]
        return list(dict.fromkeys([*(self.names.slices or ()), *by]))


@dataclass(frozen=True)
class Job:
    request: Request
    columns: Columns


_SCORES = ("y_true", "y_score", "sample_weight", "sample_count")
_MODEL = (*_SCORES, "y_pred")
_PAIR = (*_MODEL, "baseline_pred", "baseline_score", "slices")

KINDS: Mapping[str, Kind] = MappingProxyType(
    {
        kind.name: kind
        for kind in (
            Kind("confusion", "What is mistaken for what?", o.ConfusionOptions, r.Confusion, _MODEL),
            Kind(
                "report",
                "How good is the model, overall, by class and by slice?",
                o.ReportOptions,
                r.Report,
                (*_MODEL, "slices"),
            ),
            Kind("sweep", "Which threshold should I use?", o.SweepOptions, r.Sweep, _SCORES),
            Kind("compare", "Is the candidate better than the baseline?", o.CompareOptions, r.Comparison, _PAIR),
            Kind("gate", "May the model ship?", o.GateOptions, r.Gate, _PAIR, o.GateOutput),
        )
    }
)
