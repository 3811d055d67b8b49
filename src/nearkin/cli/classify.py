"""nearkin classify"""

from typing import TYPE_CHECKING, Annotated

from nearkin.base.wording import counted, printable
from nearkin.cli.options import Comparing, MinOverlap, Output, TablePath, option, require_column
from nearkin.cli.output import check_destination, emit, is_for_screen, narrate
from nearkin.cli.terminal import console, shows_progress, spell

if TYPE_CHECKING:
    import polars as pl

    from nearkin.learn.classification import Evaluation

MOST_CLASSES_ACROSS = 1000


def classify(
    table: TablePath,
    comparing: Comparing,
    target: Annotated[str, option("--target", "COL", "The column to predict. It is never compared.")],
    queries: Annotated[
        str | None, option("--queries", "FILE", "Rows to classify. Without it, the table is cross-validated.")
    ] = None,
    k: Annotated[int, option("-k", "K", "The number of neighbours that vote.")] = 5,
    vote: Annotated[
        str, option("--vote", "HOW", "uniform, or distance to give nearer rows more say.")
    ] = "uniform",
    folds: Annotated[int, option("--folds", "N", "Folds for cross-validation.", min=2)] = 5,
    seed: Annotated[int, option("--seed", "N", "The seed that deals rows into folds.", min=0)] = 0,
    min_overlap: MinOverlap = None,
    output: Output = None,
) -> None:
    """Predict a column from the nearest rows, or measure how well that works."""
    import numpy as np

    from nearkin.learn.classification import ColumnClassifier

    if vote not in ("uniform", "distance"):
        raise ValueError(f'--vote takes uniform or distance, not "{vote}"')
    source = comparing.open(table, as_text=[target])
    target = require_column("--target", target, source.frame)
    unknown = None if queries is None else comparing.open(queries, source, as_text=[target]).frame
    check_destination(output, comparing.inputs)
    options = comparing.arguments(source.frame, min_overlap)
    classifier = ColumnClassifier(source.frame, target, k, vote, **options)
    if unknown is not None:
        predictions = classifier.predict(unknown, progress=shows_progress())
        emit(_in_brief(predictions, k) if is_for_screen(output) else predictions, output, comparing.inputs)
        return
    evaluation = classifier.cross_validate(folds, np.random.default_rng(seed))
    heading = f"Predicting {target} from {counted(k, 'neighbour')} by {classifier.index.metric} distance"
    narrate(_scores(evaluation, heading), output)
    if is_for_screen(output):
        console().print()
    emit(_confusion(evaluation), output, comparing.inputs)


def _in_brief(predictions: "pl.DataFrame", k: int) -> "pl.DataFrame":
    """One narrow column for each neighbour that voted."""
    import polars as pl

    voters = {
        f"neighbour {rank}": pl.format("row {}: {}", f"neighbor{rank}_row", f"neighbor{rank}_class")
        for rank in range(1, k + 1)
    }
    return predictions.select(pl.exclude("^neighbor.*$"), **voters)


def _scores(evaluation: "Evaluation", heading: str) -> str:
    classes = evaluation.classes
    commonest = spell(classes[evaluation.sizes.argmax()])
    rows = counted(len(evaluation.actual), "row")
    lines = [
        f"{printable(heading)}: {evaluation.folds}-fold cross-validation on {rows}",
        f"accuracy           {evaluation.accuracy:.3f}",
        f"balanced accuracy  {evaluation.balanced_accuracy:.3f}",
        f"majority baseline  {evaluation.baseline:.3f} (always answering {commonest})",
    ]
    if len(classes) > MOST_CLASSES_ACROSS:
        lines.append(f"With {len(classes):,} classes, the table gives only the recall of each.")
    return "\n".join(lines)


def _confusion(evaluation: "Evaluation") -> "pl.DataFrame":
    import polars as pl

    actual = pl.Series(evaluation.classes, strict=False)
    table = pl.DataFrame({"actual": actual, "rows": evaluation.sizes, "recall": evaluation.recalls})
    if len(actual) > MOST_CLASSES_ACROSS:
        return table
    headers = [f"as {name}" for name in evaluation.classes]
    return table.hstack(pl.DataFrame(evaluation.confusion(), headers, orient="row"))
