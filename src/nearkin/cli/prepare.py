"""nearkin prepare"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nearkin.cli.options import Output, Reading, Table, option, pairs, require_column
from nearkin.cli.terminal import check_output, console, count, emit, grid, report_written, spell, text

if TYPE_CHECKING:
    import polars as pl
    from rich.console import RenderableType

    from nearkin import BinaryEncoder, Discretizer, Scaler

MOST_LINES = 40
WIDEST_CODE = 64


def prepare(
    table: Table,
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
    from nearkin.preprocessing.recipe import Recipe, parse_binning, parse_code, parse_scaling

    source = reading.open(fit or table, as_text=[target] if target else [])
    known = source.frame
    rows = reading.open(table, source, as_text=[target] if target else []).frame if fit else known
    if target is not None:
        require_column("--target", target, known)
    recipe = Recipe(
        _steps("--bin", bins, "COL=STRATEGY", parse_binning, known),
        _steps("--scale", scale, "COL=METHOD", parse_scaling, known),
        _steps("--encode", encode, "COL=CODE", parse_code, known),
        target,
    )
    for encoder in recipe.codes.values():
        encoder.handle_unknown = "ignore" if allow_unseen else "error"
    check_output(output, reading.inputs)
    with _naming(fit or table):
        recipe.fit(known, reading.kinds(known))
    with _naming(table):
        prepared = recipe.apply(rows, labels=labels)
    if plot:
        _draw(recipe.bins, known, target, plot, [*reading.inputs, *filter(None, [output])])
    # The choices stay out of a pipe's CSV.
    screen = console(stderr=output is None or str(output) == "-")
    for steps, report in ((recipe.bins, _on_bins), (recipe.scales, _on_scale), (recipe.codes, _on_codes)):
        for name, step in steps.items():
            for part in report(spell(name), step):
                screen.print(part, width=None if screen.is_terminal else 1000, crop=False)
    emit(prepared, output, reading.inputs)


def _steps(
    flag: str, texts: list[str] | None, form: str, parse: Callable[[str], Any], frame: "pl.DataFrame"
) -> dict[str, Any]:
    from nearkin.preprocessing.recipe import EVERY

    steps = {}
    for name, how in pairs(flag, texts, form).items():
        if name != EVERY:
            require_column(flag, name, frame)
        try:
            steps[name] = parse(how)
        except ValueError as error:
            raise ValueError(f"{flag} {name}: {error}") from None
    return steps


@contextmanager
def _naming(path: str) -> Iterator[None]:
    """The transformers call their table X."""
    try:
        yield
    except ValueError as error:
        if not str(error).startswith(("X,", "X ")):
            raise
        raise ValueError(f"{'standard input' if path == '-' else path}{str(error)[1:]}") from None


def _draw(
    bins: dict[str, "Discretizer"],
    frame: "pl.DataFrame",
    target: str | None,
    path: Path,
    keep: list[str | Path],
) -> None:
    from nearkin.report.bins import plot_bins
    from nearkin.report.figures import save_figure

    if not bins:
        raise ValueError("--plot has nothing to draw, because no column was left to bin")
    columns = [step.cut_columns(frame.get_column(name).to_frame())[0] for name, step in bins.items()]
    save_figure(plot_bins(columns, frame.get_column(target) if target else None), path, inputs=keep)
    report_written(path)


def _listed(headers: list[str], rows: list[Any], total: int, right: set[int]) -> Iterator["RenderableType"]:
    yield grid(headers, rows, right=right)
    if total > len(rows):
        yield text(f"and {total - len(rows):,} more", "dim")
    yield ""


def _on_bins(name: str, step: "Discretizer") -> Iterator["RenderableType"]:
    how = "the given edges" if step.edges else step.strategy
    yield text(f"{name}: {count(int(step.n_bins_[0]), 'bin')} by {how}", "bold")
    table = step.bin_table().drop("column")
    headers = ["bin", "values", "rows", *(step.classes_ or ())]
    yield from _listed(headers, table.head(MOST_LINES).rows(), table.height, {0, *range(2, table.width)})


def _on_scale(name: str, step: "Scaler") -> Iterator["RenderableType"]:
    yield text(f"{name}: {step.method}, {step.formulas_[0]}")


def _on_codes(name: str, step: "BinaryEncoder") -> Iterator["RenderableType"]:
    levels, width = len(step.categories_[0]), len(step.get_feature_names_out())
    yield text(f"{name}: {count(levels, 'level')} as {count(width, 'bit')} by {step.code}", "bold")
    if width <= WIDEST_CODE:
        yield from _listed(
            ["level", "bits"], step.code_table(MOST_LINES).drop("column").rows(), levels, set()
        )
