"""Which of a table's columns fill which roles."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tallymark.columns.models import repeated_model
from tallymark.core.buckets import split_name
from tallymark.core.columns import LabelLists, Labels
from tallymark.core.labels import canonical
from tallymark.errors import Fault, InputError, listing, quote, suggestion
from tallymark.readers.header import Header
from tallymark.schemas.jobs import Spec
from tallymark.schemas.options import LeaderboardOptions
from tallymark.schemas.roles import CANDIDATE, MAX_MERGED, MODEL_COLUMNS, ROLES, ROUNDED, Role, roles_of_model

# A role's name, and the name of the slice or else the role's again.
Key = tuple[str, str]


@dataclass(frozen=True)
class Want:
    """Columns to read for one role or one slice. Of the `choices`, the first whose names are all there is taken."""

    role: Role
    choices: Sequence[Sequence[str]]
    required: bool = False
    # Whether a table must have this or the other half of the same model: its predictions or its scores.
    or_partner: bool = False

    @property
    def key(self) -> Key:
        return self.role.name, self.choices[0][0] if self.role.holds == "slices" else self.role.name


def want(spec: Spec, role: Role) -> Want:
    """An option names the columns, and then they must be there. An empty name says that there is no such column."""
    names, is_truth = spec.names.get(role.name), role.name == "y_true"
    if names is None:
        needed = role.model == CANDIDATE or (role.model is not None and spec.kind.name == "compare")
        usual = (role.name,) if role.found_as is None else role.found_as
        usual = usual if role.task in (None, spec.options.task) else ()
        return Want(role, [[name] for name in usual], required=is_truth, or_partner=needed)
    return Want(role, [names or [""]], required=True) if any(names) or is_truth else Want(role, [])


def wants_of(spec: Spec) -> list[Want]:
    """What to read from a table that holds everything."""
    ranks = isinstance(spec.options, LeaderboardOptions)
    return [
        *(
            want(spec, role)
            for role in spec.roles.values()
            if role.holds not in ("slices", "ids", "models") and not (ranks and role.model)
        ),
        *_model_columns(spec),
        *(_ids(spec) if spec.reads_ids and "id" in spec.roles else ()),
        *(_slice(name) for name in spec.slice_names),
        *(Want(role, [[role.name]]) for role in (ROUNDED, MAX_MERGED)),
    ]


def _slice(name: str) -> Want:
    """A column called when:week wins over the weeks of the column when."""
    return Want(ROLES["slices"], [[each] for each in dict.fromkeys((name, split_name(name)[0]))], required=True)


def _model_columns(spec: Spec) -> list[Want]:
    return [
        Want(role, [[name]], required=True) for role in MODEL_COLUMNS for name in getattr(spec.options, role.name, ())
    ]


def _one_for_each_model(found: Sequence[tuple[Want, dict[str, int]]]) -> list[tuple[Want, dict[str, int]]]:
    """Every column that model_pred or model_score found gets the role of the model that it is named after."""
    split = [(each, places) for each, places in found if each.role not in MODEL_COLUMNS]
    for each, places in found:
        for name, place in places.items() if each.role in MODEL_COLUMNS else ():
            role = roles_of_model(name)[MODEL_COLUMNS.index(each.role)]
            if any(other.role == role for other, _ in split):
                raise repeated_model(name)
            split.append((Want(role, [[name]]), {name: place}))
    return split


def _ids(spec: Spec) -> list[Want]:
    """Ids that would only be checked for repeats may be absent, as they are from a tally."""
    ids = want(spec, ROLES["id"])
    return [replace(ids, required=ids.required and spec.options.lists_rows)]


def says_rounded(column: Labels | LabelLists) -> bool:
    return len(column.where(lambda text: canonical(text) in ("1", "true"))) > 0


def find_all(header: Header, wants: Sequence[Want]) -> list[tuple[Want, dict[str, int]]]:
    """The wants that the table meets, each with the place of its columns by the names that they were asked for."""
    found = [(each, places) for each in wants if (places := _find(header, each))]
    needed = dict.fromkeys(each.role.model for each in wants if each.or_partner)
    for model in needed:
        if not any(each.role.model == model for each, _ in found):
            raise lacking(header, [each for each in wants if each.role.model == model and each.choices])
    return _one_for_each_model(found)


def _find(header: Header, wanted: Want) -> dict[str, int] | None:
    for names in wanted.choices:
        if len(set(names)) < len(names):
            raise InputError("invalid_option", f"The option {wanted.role.name} names a column twice. Name each once.")
        places = {name: place for name in names if (place := header.place_of(name)) is not None}
        if len(places) == len(names):
            return places
        if len(names) == 1 and wanted.role.holds in ("labels", "scores") and (family := header.family(names[0])):
            return family
        if wanted.role in MODEL_COLUMNS and (matched := header.matching(names[0])):
            return matched
    if wanted.required:
        raise lacking(header, [wanted])
    return None


def lacking(header: Header, wants: Sequence[Want]) -> InputError:
    """The error for a table that has none of `wants`."""
    if header.looks_like_data:
        return InputError(
            "missing_column",
            f"There is no header: the first row, {listing(header.names)}, looks like data. "
            "Add a line of column names above it, such as y_true,y_pred.",
        )
    absent = [
        next(name for name in each.choices[-(each.role.holds == "slices")] if header.place_of(name) is None)
        for each in wants
    ]
    present = [name.strip() for name in header.names if name.strip()]
    # The role of a leaderboard's model ends in the name of its option.
    options = [each.role.name.rpartition(".")[2] for each in wants]
    message = f"There is no column {' or '.join(map(quote, absent))}."
    near = "" if absent[0] == options[0] else suggestion(absent[0], present)
    return InputError(
        "missing_column",
        f"{message} The columns are {listing(present, 30)}.{near} "
        f"Say which to use with the option {' or '.join(f'{option}=NAME' for option in options)}.",
        [Fault(message, absent[0])],
        options=options,
    )
