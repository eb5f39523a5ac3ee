"""A request in, a result out."""

from collections.abc import Callable, Mapping
from typing import Any

from tallymark.columns import Columns
from tallymark.columns.stray_rows import blamed_on_stray_row
from tallymark.errors import InputError
from tallymark.limits import Limits
from tallymark.operations.compare import compare
from tallymark.operations.confusion import confusion
from tallymark.operations.gate import gate
from tallymark.operations.leaderboard import leaderboard
from tallymark.operations.report import report
from tallymark.operations.sweep import sweep
from tallymark.schemas.requests import Request
from tallymark.schemas.results import Result
from tallymark.schemas.results.common import METRIC_SETTINGS

_BY_NAME: Mapping[str, Callable[[Columns, Any, Limits], Result]] = {
    each.__name__: each for each in (confusion, report, sweep, compare, leaderboard, gate)
}


def run(request: Request, limits: Limits) -> Result:
    try:
        result = _BY_NAME[request.kind.name](request.columns, request, limits)
    except InputError as error:
        if "suspicious_row" in request.columns.notes:
            raise blamed_on_stray_row(error, request.columns.notes) from None
        raise
    given = {name: value for name in METRIC_SETTINGS if (value := getattr(request, name, None)) is not None}
    return result.model_copy(update=given) if given else result
