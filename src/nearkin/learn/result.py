"""The result of `cluster`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from nearkin.base.atomic import PathLike
from nearkin.base.caching import cached_property
from nearkin.learn.description import Description, describe, headline
from nearkin.learn.scores import ScoredClusters

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Clustering(ScoredClusters):
    """Groups of rows, which can be scored, described and drawn. Scores are computed on first use.

    Attributes
    ----------
    labels : array
        Each row's cluster, from 0; -1 for DBSCAN's noise, and for a row that no cluster can be compared with.
    sizes : array
        The number of rows in each of the `n_clusters` clusters.
    set_aside : array
        The nearly empty rows, which were assigned only after the groups had formed.
    sample_size : int or None
        The rows in each sample, if k-medoids chose its medoids from samples.
    choice : Choice or None
        The silhouette curves, if k was chosen by them.
    eps : float or None
        DBSCAN's radius.
    method, metric, schema, index
        The method, the measure's name, the column kinds, and the `Index` of the rows.
    """

    def __repr__(self) -> str:
        return f"<Clustering: {headline(self)}>"

    def describe(self) -> Description:
        """Each cluster's size, medoid and distinguishing values, in plain words."""
        return self._description

    @cached_property
    def _description(self) -> Description:
        return describe(self)

    def plot(self, kind: str = "map", *, axes: Any = None) -> "Figure":
        """Draw "map", "silhouettes", "matrix", "dendrogram" or "choice"; needs the `plot` extra.

        The result is a Matplotlib figure: save it with `savefig`, or pass `axes` to draw into your own.
        """
        from nearkin.learn.pictures import Pictures

        return Pictures(self).draw(kind, axes)

    def report(self, path: PathLike, *, title: str = "Clusters", inputs: Iterable[PathLike] = ()) -> None:
        """Write one self-contained HTML page, never over one of `inputs`; needs the `plot` extra."""
        from nearkin.learn.pictures import Pictures
        from nearkin.report.page import write_page

        pictures = Pictures(self)
        figures = [(pictures.draw(kind), caption) for kind, caption in pictures.captions.items()]
        write_page(path, title, self.describe(), figures, self.schema, inputs=inputs)
