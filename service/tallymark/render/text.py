"""Plain text for a terminal, laid out like scikit-learn's classification_report."""

from collections.abc import Iterator, Sequence
from textwrap import wrap

from rich.cells import cell_len

from tallymark.render.cells import Cell, Figure, Table, visible
from tallymark.render.tables import first_line, subtitle, tables
from tallymark.schemas.results import Result

# Fixed, so that the text is the same in every terminal and over HTTP.
_WIDTH = 100
_GAP = "  "
# A longer label overflows its column, so that it does not widen every other row.
_WIDEST_COLUMN = 60


def write(result: Result) -> str:
    blocks = [[first_line(result), visible(subtitle(result))], *(list(_table(table)) for table in tables(result))]
    blocks += [_wrapped(f"Warning ({notice.code}): {notice.message}") for notice in result.warnings]
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def _table(table: Table) -> Iterator[str]:
    yield table.title
    if table.rows:
        yield from _grid(table)
    yield from _wrapped(table.note)


def _grid(table: Table) -> Iterator[str]:
    size = len(table.header) - table.prose
    numeric = [table.is_numeric(column) for column in range(size)]
    rows = [table.header, *table.rows, *table.footer]
    # Intervals go beside their values where there is room, else under them.
    for stacked in (False, True):
        lines = _lines([row[:size] for row in rows], stacked=stacked)
        widths = [
            min(_WIDEST_COLUMN, max(map(cell_len, column)))
            for column in zip(*(line for group in lines for line in group), strict=True)
        ]
        blocks = _blocks(widths, table.stub)
        if len(blocks) == 1:
            break
    for block in blocks:
        if block is not blocks[0]:
            yield ""
        for at, (row, group) in enumerate(zip(rows, lines, strict=True)):
            if at == 1 + len(table.rows):
                yield ""
            for line in group:
                if text := "".join(_GAP + _padded(line[each], widths[each], numeric[each]) for each in block).rstrip():
                    yield text
            if table.prose and at and block is blocks[-1]:
                yield from _wrapped(str(row[-1]), indent=_GAP * 3)


def _lines(rows: Sequence[Sequence[Cell]], *, stacked: bool) -> list[list[list[str]]]:
    """For each row, its one or two lines of cells."""
    texts = [[cell.text if isinstance(cell, Figure) else visible(cell) for cell in row] for row in rows]
    spans = [[cell.span if isinstance(cell, Figure) else "" for cell in row] for row in rows]
    if stacked:
        return [[text, span] if any(span) else [text] for text, span in zip(texts, spans, strict=True)]
    room = [max(map(len, column)) for column in zip(*spans, strict=True)]
    return [
        [[f"{text} {span:{width}}" if width else text for text, span, width in zip(*row, room, strict=True)]]
        for row in zip(texts, spans, strict=True)
    ]


def _blocks(widths: Sequence[int], stub: int) -> list[list[int]]:
    """The columns in groups that fit the width. Each group repeats those that name the rows."""
    blocks = [list(range(stub))]
    for column in range(stub, len(widths)):
        if len(blocks[-1]) > stub and sum(len(_GAP) + widths[each] for each in (*blocks[-1], column)) > _WIDTH:
            blocks.append(list(range(stub)))
        blocks[-1].append(column)
    return blocks


def _padded(text: str, width: int, right: bool) -> str:
    padding = " " * (width - cell_len(text))
    return padding + text if right else text + padding


def _wrapped(text: str, indent: str = "") -> list[str]:
    return wrap(visible(text), _WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)
