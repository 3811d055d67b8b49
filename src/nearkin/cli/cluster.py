"""nearkin cluster"""

from itertools import count
from pathlib import Path
from typing import Annotated, Any

from nearkin.base.faults import announce
from nearkin.cli.options import Comparing, Output, TablePath, option
from nearkin.cli.output import check_destination, emit, is_for_screen, narrate, report_written
from nearkin.cli.terminal import console, show_frame, shows_progress
from nearkin.cli.wording import CommandLineWording

_METHOD = "Method"
_SET_ASIDE = "Set aside rows with less of a typical row's values."
ROWS_SHOWN = 5


def cluster(
    table: TablePath,
    comparing: Comparing,
    k: Annotated[
        int | None, option("-k", "K", "The number of clusters (default: the best by silhouette).")
    ] = None,
    method: Annotated[
        str, option("--method", "NAME", "medoids, single, complete, average, ward or dbscan.")
    ] = "medoids",
    output: Output = None,
    report: Annotated[Path | None, option("--report", "FILE.html", "Write a page with pictures.")] = None,
    max_k: Annotated[int, option("--max-k", "K", "The most clusters to try without -k.", _METHOD)] = 10,
    eps: Annotated[
        float | None, option("--eps", "R", "The radius for dbscan (default: from the data).", _METHOD)
    ] = None,
    min_samples: Annotated[
        int | None, option("--min-samples", "N", "Rows within the radius of a core row (default 5).", _METHOD)
    ] = None,
    min_overlap: Annotated[float, option("--min-overlap", "SHARE", _SET_ASIDE, _METHOD, min=0, max=1)] = 0.5,
    fill_distance: Annotated[
        float | None,
        option("--fill-distance", "D", "The distance to assume for a pair that has none.", _METHOD),
    ] = None,
    seed: Annotated[int, option("--seed", "N", "The seed for starts and samples.", _METHOD, min=0)] = 0,
) -> None:
    """Find groups of rows, describe them, and add a cluster column."""
    import polars as pl

    from nearkin.files.passing import as_written
    from nearkin.learn.clustering import cluster as find_clusters

    source = comparing.open(table)
    frame = source.frame
    check_destination(output, comparing.inputs)
    if report is not None:
        from nearkin.report.page import check_page

        check_page(report, inputs=comparing.inputs)
    options: dict[str, Any] = {"method": method, "max_k": max_k, "eps": eps, "min_samples": min_samples}
    options |= {"min_overlap": min_overlap, "fill_distance": fill_distance, "random_state": seed}
    result = find_clusters(frame, k, progress=shows_progress(), **comparing.arguments(frame) | options)
    result.wording = CommandLineWording(comparing.files)
    description = result.describe()

    names = ("cluster" if number == 1 else f"cluster_{number}" for number in count(1))
    labels = pl.Series(next(name for name in names if name not in frame.columns), result.labels)
    if labels.name != "cluster":
        announce(f'the table already has a column "cluster", so the new one is "{labels.name}"')
    if is_for_screen(output):
        show_frame(frame.select(labels, pl.all()).head(ROWS_SHOWN), rows=len(frame))
        console().print()
    else:
        emit(as_written(frame, source, output).with_columns(labels), output, comparing.inputs)
    narrate(description, output, bold=("Cluster ",))
    if report is not None:
        title = "Clusters" if table == "-" else f"Clusters of {Path(table).name}"
        result.report(report, title=title, inputs=comparing.inputs)
        report_written(report)
