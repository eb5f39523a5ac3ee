"""Which of a table's columns a name means."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from tallymark.core.columns import LABEL_ROLES, SCORE_ROLES, LabelLists, Labels
from tallymark.core.labels import canonical
from tallymark.errors import Fault, InputError, listing, quote, suggestion
from tallymark.limits import Limits
from tallymark.schemas.jobs import Request

# The column by which a tally says that its scores were rounded.
ROUNDED = "scores_rounded"
_IGNORED = re.compile(r"[\s_\-\ufeff\u200b]+")

_MEMBER = re.compile(r"([^\[]+)\[(.+)\]\s*", re.DOTALL)
_ONE_OF = (("y_pred", "y_score"), ("baseline_pred", "baseline_score"))
# A role, and the name of the slice or else the role again.
Key = tuple[str, str]


def folded(name: str) -> str:
    return _IGNORED.sub("", unicodedata.normalize("NFC", name[:2000]).casefold())


def says_rounded(column: Labels | LabelLists) -> bool:
    return len(column.where(lambda text: canonical(text) in ("1", "true"))) > 0


def check_columns(count: int, limits: Limits) -> None:
    """A table needs at most a column per class, and its limit is that of classes, but never a tight one."""
    if count > 1000:
        limits.check("max_classes", count, "columns", "Send only the columns that are needed")


@dataclass(frozen=True)
class Want:
    """Columns to read for one role or one slice. Of the `choices`, the first whose names are all there is taken."""

    role: str
    choices: Sequence[Sequence[str]]
    required: bool = False
    # Whether a table must have this or the other half of the same model: its predictions or its scores.
    or_partner: bool = False

    @property
    def key(self) -> Key:
        return self.role, self.choices[0][0] if self.role == "slices" else self.role


def want(request: Request, role: str) -> Want:
    """An option names the columns, and then they must be there. An empty name says that there is no such column."""
    named = getattr(request.names, role)
    if named is None:
        needed = ("y_pred", "y_score", *(_ONE_OF[1] if request.kind.name == "compare" else ()))
        return Want(role, [[role]], required=role == "y_true", or_partner=role in needed)
    names = [named] if isinstance(named, str) else named
    return Want(role, [names or [""]], required=True) if any(names) or role == "y_true" else Want(role, [])


def wants_of(request: Request) -> list[Want]:
    """What to read from a table that holds everything."""
    slices = request.slice_names if "slices" in request.roles else []
    return [
        *(want(request, role) for role in request.roles if role != "slices"),
        *(Want("slices", [[name]], required=True) for name in slices),
        Want(ROUNDED, [[ROUNDED]]),
    ]


class Header:
    def __init__(self, names: Sequence[str], *, looks_like_data: bool = False) -> None:
        self.names = names
        self._looks_like_data = looks_like_data
        self._by_folded: dict[str, list[int]] = defaultdict(list)
        for place, name in enumerate(names):
            self._by_folded[folded(name)].append(place)

    def place_of(self, name: str) -> int | None:
        alike = self._by_folded.get(folded(name), [])
        places = (
            [place for place in alike if self.names[place] == name]
            or [place for place in alike if self.names[place].strip() == name.strip()]
            or (alike if folded(name) else [])
        )
        if len(places) > 1:
            found = listing([self.names[place] for place in places])
            message = f"{quote(name)} could be any of the columns {found}."
            raise InputError("ambiguous_column", f"{message} Give each column its own name.", [Fault(message, name)])
        return places[0] if places else None

    def find(self, want: Want) -> dict[str, int] | None:
        """The place of each column, by the name that it was asked for."""
        for names in want.choices:
            if len(set(names)) < len(names):
                raise InputError("invalid_option", f"The option {want.role} names a column twice. Name each once.")
            places = {name: place for name in names if (place := self.place_of(name)) is not None}
            if len(places) == len(names):
                return places
            if len(names) == 1 and want.role in (*LABEL_ROLES, *SCORE_ROLES) and (family := self._family(names[0])):
                return family
        if want.required:
            raise self.lacks([want])
        return None

    def _family(self, name: str) -> dict[str, int] | None:
        """Columns such as y_score[cat] and y_score[dog], which stand together for y_score."""
        members = [
            (found[2], place)
            for place, each in enumerate(self.names)
            if (found := _MEMBER.fullmatch(each)) and folded(found[1]) == folded(name)
        ]
        if len(dict(members)) < len(members):
            raise InputError("ambiguous_column", f"Two columns of {quote(name)} are for one class. Remove one.")
        return dict(members) if len(members) > 1 else None

    def find_all(self, wants: Sequence[Want]) -> dict[Key, dict[str, int]]:
        found = {want.key: places for want in wants if (places := self.find(want))}
        for roles in _ONE_OF:
            group = [want for want in wants if want.role in roles]
            if any(want.or_partner for want in group) and not any(want.key in found for want in group):
                raise self.lacks([want for want in group if want.choices])
        return found

    def lacks(self, wants: Sequence[Want]) -> InputError:
        """The error for a table that has none of `wants`."""
        absent = [next(name for name in want.choices[0] if self.place_of(name) is None) for want in wants]
        if self._looks_like_data:
            return InputError(
                "missing_column",
                f"There is no header: the first row, {listing(self.names)}, looks like data. "
                "Add a line of column names above it, such as y_true,y_pred.",
            )
        present = [name.strip() for name in self.names if name.strip()]
        options = " or ".join(f"{want.role}=NAME" for want in wants)
        flags = " or ".join(f"--{want.role.replace('_', '-')}" for want in wants)
        message = f"There is no column {' or '.join(map(quote, absent))}."
        near = "" if absent[0] == wants[0].role else suggestion(absent[0], present)
        return InputError(
            "missing_column",
            f"{message} The columns are {listing(present, 30)}.{near} "
            f"Say which to use with the option {options} ({flags} on the command line).",
            [Fault(message, absent[0])],
        )
