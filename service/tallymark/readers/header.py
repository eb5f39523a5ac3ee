"""Which of a table's columns a name means."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from tallymark.errors import Fault, InputError, listing, quote
from tallymark.limits import Limits

_IGNORED = re.compile(r"[\s_\-\ufeff\u200b]+")

_MEMBER = re.compile(r"([^\[]+)\[(.+)\]\s*", re.DOTALL)


def folded(name: str) -> str:
    return _IGNORED.sub("", unicodedata.normalize("NFC", name[:2000]).casefold())


def check_columns(count: int, limits: Limits) -> None:
    """A table needs at most a column per class, and its limit is that of classes, but never a tight one."""
    if count > 1000:
        limits.check("max_classes", count, "columns", "Send only the columns that are needed")


class Header:
    def __init__(self, names: Sequence[str], *, looks_like_data: bool = False) -> None:
        self.names = names
        self.looks_like_data = looks_like_data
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

    def matching(self, pattern: str) -> dict[str, int]:
        """The columns that a name with one * stands for, each under what the * matched."""
        before, star, after = pattern.strip().partition("*")
        shape = re.compile(f"{re.escape(before)}(.+){re.escape(after)}", re.DOTALL)
        members = [
            (found[1], at) for at, name in enumerate(self.names) if star and (found := shape.fullmatch(name.strip()))
        ]
        if len(dict(members)) < len(members):
            raise InputError("ambiguous_column", f"Two columns of {quote(pattern)} have one name. Rename one.")
        return dict(members)

    def family(self, name: str) -> dict[str, int] | None:
        """Columns such as y_score[cat] and y_score[dog], which stand together for y_score."""
        members = [
            (found[2], place)
            for place, each in enumerate(self.names)
            if (found := _MEMBER.fullmatch(each)) and folded(found[1]) == folded(name)
        ]
        if len(dict(members)) < len(members):
            raise InputError("ambiguous_column", f"Two columns of {quote(name)} are for one class. Remove one.")
        return dict(members) if len(members) > 1 else None
