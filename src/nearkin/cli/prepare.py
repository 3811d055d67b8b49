"""nearkin prepare"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nearkin.base.wording import counted, quote
from nearkin.cli.options import Output, Reading, TablePath, option, pairs, require_column
from nearkin.cli.output import check_destination, check_plot, emit, emit_figure, is_file, is_for_screen
from nearkin.cli.terminal import console, grid, spell, text

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure
    from rich.console import RenderableType

    from nearkin import BinaryEncoder, Discretizer, Scaler

MOST_LINES = 40
WIDEST_CODE = 64


def prepare(
    table: TablePath,
    reading: Reading,
    bins: Annotated[
        list[str] | None,
        option(
            "--bin",
            "COL=HOW",
            "uniform, quantile, kmeans, entropy or gini, with :N for the number of bins; mdlp; or edges:A,B.",
        ),
    ] = None,
    encode: Annotated[
        list[str] | None, option("--encode", "COL=CODE", "onehot, binary or thermometer.")
    ] = None,
    scale: Annotated[
        list[str] | None,
        option(
            "--scale",
            "COL=METHOD",
            "zscore, minmax, robust, squash, log or power; or such as minmax:-1,1, log:10 or power:2.",
        ),
    ] = None,
    target: Annotated[
        str | None, option("--target", "COL", "The classes to bin by, count and colour.")
    ] = None,
    fit: Annotated[
        str | None, option("--fit", "FILE", "Learn edges, codes and scales from this table instead.")
    ] = None,
    labels: Annotated[bool, typer.Option("--labels", help="Write each bin's label, not its number.")] = False,
    allow_unseen: Annotated[
        bool, typer.Option("--allow-unseen", help="Accept categories that the --fit table lacks.")
    ] = False,
    plot: Annotated[
        Path | None, option("--plot", "FILE", "Draw each binned column with its cuts: .png, .svg or .pdf.")
    ] = None,
    output: Output = None,
) -> None:
    """Bin, scale and encode columns. COL may be '*', for all that suit; the others pass through."""
    if not (bins or encode or scale):
        raise ValueError("say what to do with --bin, --encode or --scale, such as: --scale '*=zscore'")
    if plot and not bins:
        raise ValueError("--plot draws the binned columns, so it needs --bin")
    from nearkin.files.passing import as_written
    from nearkin.preprocessing.recipe import Recipe, parse_binning, parse_code, parse_scaling

    source = reading.open(fit or table, as_text=[target] if target else [])
    known = source.frame
    main = reading.open(table, source, as_text=[target] if target else []) if fit else source
    if target is not None:
        target = require_column("--target", target, known)
    recipe = Recipe(
        _steps("--bin", bins, "COL=STRATEGY", parse_binning, known),
        _steps("--scale", scale, "COL=METHOD", parse_scaling, known),
        _steps("--encode", encode, "COL=CODE", parse_code, known),
        target,
    )
    for encoder in recipe.codes.values():
        encoder.handle_unknown = "ignore" if allow_unseen else "error"
    check_destination(output, reading.inputs)
    check_plot(plot, [*reading.inputs, *filter(None, [output])])
    # The transformers call their table X.
    reading.files["X"] = source.cells.source
    recipe.fit(known, reading.kinds(known))
    reading.files["X"] = main.cells.source
    prepared = recipe.apply(main.frame, labels=labels)
    if plot:
        emit_figure(_figure(recipe.bins, known, target), plot, reading.inputs)
    # The report goes to standard error unless -o names a file, so that it does not mix with the CSV.
    screen = console(stderr=not is_file(output))
    for steps, report in ((recipe.bins, _on_bins), (recipe.scales, _on_scale), (recipe.codes, _on_codes)):
        for name, step in steps.items():
            for part in report(spell(name), step):
                screen.print(part, width=None if screen.is_terminal else 1000, crop=False)
    if not is_for_screen(output):
        prepared = as_written(prepared, main, output, changed={*recipe.bins, *recipe.scales, *recipe.codes})
    emit(prepared, output, reading.inputs)


def _steps(
    flag: str, texts: list[str] | None, form: str, parse: Callable[[str], Any], frame: "pl.DataFrame"
) -> dict[str, Any]:
    from nearkin.preprocessing.recipe import EVERY

    steps = {}
    for name, how in pairs(flag, texts, form).items():
        column = name if name == EVERY else require_column(flag, name, frame)
        if column in steps:
            raise ValueError(f"{flag} is given twice for {quote(column)}; keep one")
        try:
            steps[column] = parse(how)
        except ValueError as error:
            raise ValueError(f"{flag} {name}: {error}") from None
    return steps


def _figure(bins: dict[str, "Discretizer"], frame: "pl.DataFrame", target: str | None) -> "Figure":
    from nearkin.report.bins import plot_bins

    if not bins:
        raise ValueError("--plot has nothing to draw, because no column was left to bin")
    columns = [step.cut_columns(frame.get_column(name).to_frame())[0] for name, step in bins.items()]
    return plot_bins(columns, frame.get_column(target) if target else None)


def _listed(headers: list[str], rows: list[Any], total: int, right: set[int]) -> Iterator["RenderableType"]:
    yield grid(headers, rows, right=right)
    if total > len(rows):
        yield text(f"and {total - len(rows):,} more", "dim")
    yield ""


def _on_bins(name: str, step: "Discretizer") -> Iterator["RenderableType"]:
    how = "the given edges" if step.edges else step.strategy
    yield text(f"{name}: {counted(int(step.n_bins_[0]), 'bin')} by {how}", "bold")
    table = step.bin_table().drop("column")
    headers = ["bin", "values", "rows", *(step.classes_ or ())]
    yield from _listed(headers, table.head(MOST_LINES).rows(), table.height, {0, *range(2, table.width)})


def _on_scale(name: str, step: "Scaler") -> Iterator["RenderableType"]:
    yield text(f"{name}: {step.method}, {step.formulas_[0]}")


def _on_codes(name: str, step: "BinaryEncoder") -> Iterator["RenderableType"]:
    levels, width = len(step.categories_[0]), len(step.get_feature_names_out())
    yield text(f"{name}: {counted(levels, 'level')} as {counted(width, 'bit')} by {step.code}", "bold")
    if width <= WIDEST_CODE:
        rows = step.code_table(MOST_LINES).drop("column").rows()
        yield from _listed(["level", "bits"], rows, levels, set())
