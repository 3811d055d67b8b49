"""Where a result goes: to the -o file, as CSV into a pipe, or readably to a terminal."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeGuard

from nearkin.cli.terminal import ROWS_SHOWN, console, show_frame, shows_progress, tell, text

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure


def is_terminal() -> bool:
    """Whether a person, and not a pipe, is reading standard output."""
    return sys.stdout.isatty()


def is_file(output: Path | None) -> TypeGuard[Path]:
    """Whether -o names something other than standard output."""
    return output is not None and str(output) != "-"


def is_for_screen(output: Path | None) -> bool:
    """Whether a result should be shown as a readable table."""
    return not is_file(output) and is_terminal()


def check_destination(
    output: Path | None, inputs: Iterable[str | Path], extensions: Sequence[str] | None = None
) -> None:
    """Refuse a bad -o before the long work."""
    from nearkin.base import atomic
    from nearkin.files import write

    if is_file(output):
        write.output_extension(output, extensions or write.TABLE_EXTENSIONS)
        atomic.check_output(output, inputs=inputs)


def report_written(output: Path | None) -> None:
    if is_file(output) and shows_progress():
        tell(f"Wrote {output}")


def emit(
    frames: "pl.DataFrame | Iterable[pl.DataFrame]",
    output: Path | None,
    inputs: Iterable[str | Path],
    *,
    rows: int | None = None,
) -> None:
    """Deliver a table or its blocks: to the -o file, as CSV to a pipe, or readably to a terminal."""
    import polars as pl

    from nearkin.files.write import write_table

    if not is_for_screen(output):
        write_table(frames, output, inputs=inputs, rows=rows)
        report_written(output)
        return
    blocks = iter([frames] if isinstance(frames, pl.DataFrame) else frames)
    taken, is_whole = [], True
    for block in blocks:
        taken.append(block)
        if sum(map(len, taken)) > ROWS_SHOWN and not isinstance(frames, pl.DataFrame):
            is_whole = False
            break
    getattr(blocks, "close", lambda: None)()  # takes down its progress bar
    show_frame(pl.concat(taken) if taken else pl.DataFrame(), rows=rows, is_whole=is_whole)


def narrate(message: str, output: Path | None, *, bold: tuple[str, ...] = ()) -> None:
    """Print the words that go with a table, but never into its CSV. Lines that start with `bold` are so."""
    if not is_file(output) and not is_terminal():
        tell(message)
        return
    for line in message.split("\n"):
        console().print(text(line, "bold" if line.startswith(bold) else ""), soft_wrap=True)


def check_plot(path: Path | None, inputs: Iterable[str | Path]) -> None:
    """Refuse a bad --plot before the long work."""
    if path is not None:
        from nearkin.report.figures import check_figure

        check_figure(path, inputs=inputs)


def emit_figure(figure: "Figure", path: Path, inputs: Iterable[str | Path]) -> None:
    from nearkin.report.figures import save_figure

    save_figure(figure, path, inputs=inputs)
    report_written(path)
