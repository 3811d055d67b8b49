"""nearkin measures"""

from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nearkin.cli.options import Output
from nearkin.cli.output import emit, is_for_screen
from nearkin.cli.terminal import console, grid, hint, text

if TYPE_CHECKING:
    from nearkin.catalogue.measure import Measure


def measures(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="A measure to describe in full.")] = None,
    output: Output = None,
) -> None:
    """List the measures that --metric takes, or describe one."""
    from nearkin.catalogue import registry

    chosen = [registry.measure(name)] if name else list(registry.measures())
    if not is_for_screen(output):
        import polars as pl

        emit(pl.DataFrame([_facts(measure) for measure in chosen]), output, ())
    elif name:
        facts = [(text(key, "dim"), value) for key, value in _facts(chosen[0]).items() if value != ""]
        console().print(grid([text(""), text(chosen[0].name, "bold cyan")], facts[1:]))
    else:
        _show_families(chosen)


def _facts(measure: "Measure") -> dict[str, str | bool]:
    low, high = measure.bounds
    return {
        "name": measure.name,
        "summary": measure.summary,
        "formula": measure.formula,
        "gives": "a similarity" if measure.is_similarity else "a distance",
        "bounds": f"[{low:g}, {high:g}]",
        "symmetric": measure.is_symmetric,
        "metric": measure.is_metric,
        "parameters": ", ".join(measure.parameters),
        "aliases": ", ".join(measure.aliases),
        "family": measure.family,
        "reference": measure.reference or "",
    }


def _show_families(chosen: "list[Measure]") -> None:
    rows: list[tuple[Any, ...]] = []
    for family, members in groupby(chosen, lambda measure: measure.family):
        rows += [()] * bool(rows) + [(text(family, "bold"),)]
        for measure in members:
            gives = "similarity" if measure.is_similarity else "distance"
            rows.append((text(f"  {measure.name}", "cyan"), text(gives, "dim"), measure.formula))
    console().print(grid(["name", "defined as", "formula"], rows))
    console().print()
    hint("For aliases, parameters and properties: nearkin measures NAME")
