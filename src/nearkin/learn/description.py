"""A clustering in plain words."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from nearkin.base.wording import Argument, RowNumbers, Words, counted, printable, quote
from nearkin.learn.features import features_of
from nearkin.learn.scores import ScoredClusters
from nearkin.learn.statements import Statement, find_statements, percent, restated_columns, show

MOST_CLUSTERS_IN_TEXT = 20  # larger leaves fewer clusters out, but takes longer to read
LEAST_LEAD_OVER_SHUFFLED = 0.1  # larger warns of more chance clusterings, but of more real ones too
# Kaufman and Rousseeuw's reading of the mean silhouette.
VERDICTS = (
    (0.7, "the clusters are well apart"),
    (0.5, "the clusters are reasonably distinct"),
    (0.25, "the clusters are weak, and may be artificial"),
    (-np.inf, "the rows have no substantial structure under this method"),
)


class ClusterSummary(NamedTuple):
    """One cluster. `medoid` is a position, and `medoid_name` how the text names that row."""

    number: int
    size: int
    share: str
    silhouette: float | None
    medoid: int
    medoid_name: str
    traits: list[Statement]  # what sets the cluster apart

    def __str__(self) -> str:
        score = "" if self.silhouette is None else f", silhouette {self.silhouette:z.2f}"
        title = f"Cluster {self.number}: {counted(self.size, 'row')} ({self.share}){score}"
        lines = list(map(str, self.traits)) or ["no single column sets it apart"]
        return "\n  ".join([f"{title}, medoid {self.medoid_name}", *lines])


class Description(str):
    """The text that describes a clustering, with its parts as attributes. Its repr is the text itself."""

    summary: list[str]
    clusters: list[ClusterSummary]
    largest: list[ClusterSummary]  # those that the text lists
    notes: list[str]
    restated: tuple[Any, ...]  # the categorical columns that the clusters merely restate, if any

    def __repr__(self) -> str:
        return str(self)


def headline(result: ScoredClusters) -> str:
    dbscan = f"DBSCAN (radius {result.eps or 0:.4g})"
    names = {"medoids": "k-medoids", "ward": "Ward's method", "dbscan": dbscan}
    return (
        f"{counted(result.n_clusters, 'cluster')} in {counted(len(result.labels), 'row')}, "
        f"by {names.get(result.method, f'{result.method} linkage')} on {printable(result.metric)} distances"
    )


def describe(result: ScoredClusters) -> Description:
    features, wording = features_of(result.index, result.labels), result.wording
    restated, accuracy = restated_columns(features, result.labels)
    summary = [f"{headline(result)}.", *_on_silhouette(result), *map(wording.say, _on_choice(result))]
    if restated:
        verb, pronoun = ("decides", "it") if len(restated) == 1 else ("together decide", "them")
        names = printable(" and ".join(map(quote, restated)))
        summary.append(
            f"The clusters merely restate {names}, which {verb} the cluster of "
            f"{percent(accuracy)} of rows. To see what else groups the rows, ignore {pronoun}."
        )
    clusters = list(_summaries(result, find_statements(features, result.labels, restated)))
    notes = list(map(wording.say, [*result.groups.notes, *_on_rows(result)]))

    shown = sorted(sorted(clusters, key=lambda cluster: -cluster.size)[:MOST_CLUSTERS_IN_TEXT])
    rest = f"… and {counted(len(clusters) - len(shown), 'smaller cluster')}." if shown != clusters else ""
    paragraphs = ["\n".join(summary), *map(str, shown), rest, "\n".join(notes)]
    text = Description("\n\n".join(filter(None, paragraphs)))
    text.summary, text.notes, text.restated = summary, notes, restated
    text.clusters, text.largest = clusters, shown
    return text


def _summaries(result: ScoredClusters, statements: list[list[Statement]]) -> Iterator[ClusterSummary]:
    is_scored = ~np.isnan(result.silhouettes)
    labels, scores = result.labels[is_scored], result.silhouettes[is_scored]
    totals, counts = (np.bincount(labels, weights, result.n_clusters) for weights in (scores, None))
    for number, (size, medoid) in enumerate(zip(result.sizes.tolist(), result.medoids.tolist(), strict=True)):
        score = float(totals[number] / counts[number]) if counts[number] else None
        name = result.wording.say(RowNumbers([medoid]))
        if (known_as := result.id_of(medoid)) is not None:
            name += f" ({show(str(known_as))})"
        share = percent(size / len(result.labels))
        yield ClusterSummary(number, size, share, score, medoid, name, statements[number])


def _on_silhouette(result: ScoredClusters) -> Iterator[str]:
    if result.n_clusters < 2:
        return
    scored = np.count_nonzero(~np.isnan(result.silhouettes))
    sample = f", estimated from a sample of {scored:,} rows" if result.is_silhouette_sampled else ""
    verdict = next(words for least, words in VERDICTS if round(result.silhouette, 2) >= least)
    if result.sizes.max() >= 0.95 * result.sizes.sum():
        verdict = "one cluster holds nearly every row, so the others are outliers more than groups"
    yield f"Mean silhouette {result.silhouette:z.2f}{sample}: {verdict}."


def _on_choice(result: ScoredClusters) -> Iterator[Words]:
    if (choice := result.choice) is None or np.isnan(choice.silhouettes).all():
        return
    first, last = choice.counts[[0, -1]]
    sentence = f"k = {choice.k} has the best silhouette from {first} to {last}"
    if choice.rows < len(result.labels) - len(result.set_aside):
        sentence += f" on a sample of {choice.rows:,} rows"
    is_at_the_end = bool(first < choice.k == last < choice.rows - 1)
    yield sentence, ("; a larger ", Argument("max_k"), " may score higher") * is_at_the_end, "."
    if not np.isnan(baseline := choice.shuffled[choice.k - first]):
        is_clear = choice.silhouettes[choice.k - first] - baseline >= LEAST_LEAD_OVER_SHUFFLED
        ending = "." if is_clear else ", so the clusters owe little to how the columns go together."
        yield f"With each column shuffled, the same k scores {baseline:z.2f}{ending}"


def _on_rows(result: ScoredClusters) -> Iterator[Words]:
    if result.sample_size:
        yield f"The medoids come from samples of {result.sample_size:,} rows; every row was then assigned."
    elif result.is_silhouette_sampled and result.method != "medoids":
        yield "The medoids of large clusters come from a sample of their rows."
    if len(result.set_aside):
        yield "Nearly empty, so set aside while the groups formed: ", RowNumbers(result.set_aside), "."
    unassigned = np.flatnonzero(result.labels < 0)
    if len(unassigned) and result.method == "dbscan":
        share = percent(len(unassigned) / len(result.labels))
        yield f"Noise, with the label -1: {counted(len(unassigned), 'row')} ({share})."
    elif len(unassigned):
        yield "Comparable with no cluster, and given the label -1: ", RowNumbers(unassigned), "."
