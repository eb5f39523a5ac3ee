"""The templates of HTML, which escape everything that they are given."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tallymark.render.cells import visible

# Words in Hebrew, Arabic and the other scripts that run from right to left.
_LETTERS = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RIGHT_TO_LEFT = re.compile(f"([{_LETTERS}](?:[{_LETTERS}\\d \u200c\u200d-]*[{_LETTERS}])?)")


def _isolated(text: str) -> Markup:
    """Right-to-left words would otherwise pull the numbers and signs beside them into their own order."""
    pieces = _RIGHT_TO_LEFT.split(visible(text))
    return Markup().join(Markup("<bdi>{}</bdi>").format(each) if at % 2 else each for at, each in enumerate(pieces))


def _shown(value: object) -> object:
    """Applied to everything that a template writes, before it is escaped."""
    return visible(value) if type(value) is str else value


TEMPLATES = Environment(
    loader=PackageLoader("tallymark.render"),
    autoescape=True,
    finalize=_shown,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters["isolated"] = _isolated
