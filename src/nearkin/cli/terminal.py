"""Output for people. Users' text always goes through `text`, so no markup or control code in it acts."""

import math
import sys
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from nearkin.base.wording import counted, printable

if TYPE_CHECKING:
    import polars as pl
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

ROWS_SHOWN = 40
MOST_COLUMNS = 100
WIDEST_CELL = 28
GAP = "·"
GUTTER = 2
FOR_EVERYTHING = "For everything, add -o FILE or use a pipe."
_TONES = {"note": "cyan", "warning": "yellow", "error": "bold red"}


def shows_progress() -> bool:
    """The `progress=` for a long call."""
    return sys.stderr.isatty()


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    stream = sys.stderr if stderr else sys.stdout
    if hasattr(stream, "reconfigure"):
        stream.reconfigure(errors="backslashreplace")  # for a terminal whose encoding lacks a letter
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def hint(message: str) -> None:
    """Print a dim line, such as advice under a table."""
    console().print(text(message, "dim"))


def tell(message: str, label: str | None = None) -> None:
    """Write a line to standard error. `label` is "note", "warning" or "error"."""
    message = "\n".join(map(printable, message.split("\n")))
    if not sys.stderr.isatty():
        print(f"{label}: {message}" if label else message, file=sys.stderr)
        return
    from rich.text import Text

    line = Text.assemble((f"{label}: ", _TONES[label]), message) if label else Text(message, "dim")
    console(stderr=True).print(line)


def spell(value: Any) -> str:
    """A cell as a person would write it."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return GAP
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e15 else f"{value:.{_digits(value)}g}"
    return printable(value)


def _is_typed_in(value: float) -> bool:
    """Whether a number is short enough to show whole, unlike a computed one."""
    return float(f"{value:.8g}") == value


def _digits(value: float) -> int:
    return 8 if _is_typed_in(value) and abs(value) < 1e8 else max(4, min(15, len(f"{abs(value):.0f}")))


def text(value: Any, style: str = "", *, width: int | None = None) -> "Text":
    """A value as inert text, cut to `width`."""
    from rich.text import Text

    cell = Text(spell(value), style)
    if width:
        cell.truncate(width, overflow="ellipsis")
    return cell


def grid(
    headers: Sequence[Any],
    rows: Iterable[Sequence[Any]],
    *,
    right: Collection[int] = (),
    gutter: int = GUTTER,
) -> "Table":
    """A light table. Cells are values or `text`; the columns at the positions `right` are right-aligned."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    def inert(cell: Any) -> Text:
        return cell if isinstance(cell, Text) else text(cell)

    # The box's blank divider is part of the gutter.
    padding = (0, gutter - 1, 0, 0)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=padding, border_style="dim")
    for position, header in enumerate(headers):
        table.add_column(inert(header), justify="right" if position in right else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(inert, row))
    return table


def grid_width(lines: Sequence[Sequence["Text"]], *, gutter: int = GUTTER) -> int:
    """The width of a grid of these lines, the headers among them, if no cell is to wrap."""
    columns = zip(*lines, strict=True)
    widths = [max(part.cell_len for cell in column for part in cell.split()) for column in columns]
    return sum(widths) + gutter * (len(widths) - 1)


def show_table(
    headers: Sequence[Any],
    body: Sequence[Sequence[Any]],
    *,
    right: Collection[int],
    rows: int | None,
    columns: int,
) -> None:
    """Print the columns that fit, and say what is left of a table of `rows` (None: many) by `columns`."""
    screen = console()
    lines = [[text(value, width=WIDEST_CELL) for value in line] for line in (headers, *body)]
    ends = accumulate(max(cell.cell_len for cell in column) + GUTTER for column in zip(*lines, strict=True))
    shown = max(1, sum(end - GUTTER <= screen.width for end in ends))
    screen.print(grid(lines[0][:shown], [line[:shown] for line in lines[1:]], right=right))
    omitted = ["more rows"] if rows is None else [counted(rows - len(body), "more row")] * (rows > len(body))
    omitted += [counted(columns - shown, "more column")] * (columns > shown)
    if omitted:
        hint(f"… {' and '.join(omitted)}. {FOR_EVERYTHING}")


def show_frame(frame: "pl.DataFrame", *, rows: int | None = None, is_whole: bool = True) -> None:
    """Print as much of a frame as fits. For the start of a table, give the whole's `rows` if known."""
    start = frame[:ROWS_SHOWN, :MOST_COLUMNS]
    body = list(zip(*map(_spell_column, start.iter_columns()), strict=True))
    right = [at for at, dtype in enumerate(start.dtypes) if dtype.is_numeric()]
    rows = rows or (frame.height if is_whole else None)
    show_table(start.columns, body, right=right, rows=rows, columns=frame.width)


def _spell_column(series: "pl.Series") -> list[Any]:
    """Give a column's floats the same number of decimals, so that their points line up."""
    values: list[Any] = series.to_list()
    spelled = [spell(value) for value in values] if series.dtype.is_float() else []
    sizes = (abs(value or 0) for value in values)
    if not spelled or any(0 < size < 1e-4 or 1e15 <= size < math.inf for size in sizes):
        return values
    decimals = max(len(word.partition(".")[2]) for word in spelled)
    if any(not _is_typed_in(value) for value, word in zip(values, spelled, strict=True) if word != GAP):
        decimals = min(decimals, 4)
    return [GAP if spell(value) == GAP else f"{value:.{decimals}f}" for value in values]
