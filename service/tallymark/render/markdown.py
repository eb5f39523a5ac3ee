"""GitHub-flavoured Markdown that suits a pull request: the verdict first, then the failures."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tallymark.render.cells import Cell, Figure, Table, visible
from tallymark.render.tables import first_line, subtitle, tables
from tallymark.schemas.results import Gate, Result

# What Markdown, HTML or a forge would act on: markup, mathematics, mentions, references, emoji and bare links.
_ACTIVE = re.compile(r"[\\`*\[\]<>|~$@#&!{]|(?<![^\W_])_|_(?![^\W_])|:\S|www\.|GH-\d", re.IGNORECASE)
# A comment on a pull request holds 65,536 characters.
_CHECKS_SHOWN = 50


def write(result: Result) -> str:
    shown = tables(result)
    folded: list[Table] = []
    if isinstance(result, Gate):
        shown = [_shortened(table) for table in shown]
        if result.verdict != "pass":
            folded = [table for table in shown if table.key == "pass"]
    blocks = [f"## {first_line(result)}", _sentence(subtitle(result))]
    for table in shown:
        if table not in folded:
            blocks += [f"### {table.title}", *_body(table)]
    if result.warnings:
        notices = (f"- `{notice.code}`: {_sentence(notice.message)}" for notice in result.warnings)
        blocks += ["### Warnings", "\n".join(notices)]
    for table in folded:
        blocks += [f"<details><summary>{table.title}</summary>", *_body(table), "</details>"]
    return "\n\n".join(blocks) + "\n"


def _shortened(table: Table) -> Table:
    if (more := len(table.rows) - _CHECKS_SHOWN) <= 0:
        return table
    return replace(table, rows=table.rows[:_CHECKS_SHOWN], note=f"And {more:,} more. The other formats list them all.")


def _body(table: Table) -> Iterator[str]:
    if table.rows:
        rule = ["---:" if table.is_numeric(column) else "---" for column in range(len(table.header))]
        rows = [_cells(row, table.prose) for row in table.rows]
        footer = [[f"**{row[0]}**", *_cells(row[1:])] for row in table.footer]
        yield "\n".join(f"| {' | '.join(row)} |" for row in (_cells(table.header), rule, *rows, *footer))
    if table.note:
        yield table.note


def _cells(row: Sequence[Cell], prose: bool = False) -> list[str]:
    texts = [*map(_cell, row[:-1]), _sentence(str(row[-1])) if prose else _cell(row[-1])]
    return [text.replace("|", r"\|") for text in texts]


def _cell(cell: Cell) -> str:
    return f"{cell.text} {cell.span}".rstrip() if isinstance(cell, Figure) else _inert(visible(cell))


def _sentence(text: str) -> str:
    return " ".join(map(_inert, visible(text).split(" ")))


def _inert(text: str) -> str:
    """Active text goes in a code span. A backslash is not enough: `\\@name` still notifies someone."""
    if not _ACTIVE.search(text):
        return text
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if text.strip("` ") != text else ""
    return f"{fence}{padding}{text}{padding}{fence}"
