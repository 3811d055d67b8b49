"""What the pictures share: making and saving a figure, colours, and labels."""

import io
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from nearkin.base.atomic import PathLike, atomic_path, check_output

GREY = "#9a9a9a"
# The first six are Okabe and Ito's, which colour-blind readers can tell apart.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#6a3d9a", "#8c8c1c", "#7f4f24", "#1b2a49"),
)
LONGEST_LABEL = 28  # larger cuts fewer labels short, but leaves less room for the plot


def new_figure(width: float, height: float) -> Figure:
    """A figure that pyplot does not know of, so that it needs no display and no closing."""
    figure = Figure(figsize=(width, height), layout="constrained")
    # Without pyplot, a notebook would show only the figure's repr.
    vars(figure)["_repr_png_"] = partial(png_bytes, figure)
    return figure


def prepare_axes(axes: Axes | None, title: str, size: tuple[float, float] = (6.4, 4.6)) -> Axes:
    """The given axes, or those of a new figure, titled and with a light frame."""
    axes = axes or new_figure(*size).add_subplot()
    axes.set_title(title, loc="left", fontsize=11)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def figure_of(axes: Axes) -> Figure:
    return axes.figure.figure  # the whole figure, even if the axes are in a subfigure


def colour(cluster: int) -> str:
    """The colour that a cluster has in every picture; grey for rows in none."""
    return GREY if cluster < 0 else PALETTE[cluster % len(PALETTE)]


def plain(value: object) -> str:
    """A user's value as a short one-line label, in which dollar signs do not start a formula."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(value))
    if len(text) > LONGEST_LABEL:
        # Long names often differ only at the end.
        text = f"{text[: LONGEST_LABEL - 9]}…{text[-8:]}"
    return text.replace("$", r"\$")


def png_bytes(figure: Figure, dpi: int = 100) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=dpi)
    return buffer.getvalue()


def check_figure(path: PathLike, *, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse a path that a picture could not be written to. Call this before any long computation."""
    if _format_of(path) not in FigureCanvasBase.get_supported_filetypes():
        raise ValueError(f'cannot draw into "{path}": end the name in .png, .svg or .pdf')
    check_output(path, inputs=inputs)


def _format_of(path: PathLike) -> str:
    return Path(path).suffix.lower().removeprefix(".")


def save_figure(figure: Figure, path: PathLike, *, inputs: Iterable[PathLike] = ()) -> None:
    """Write a figure in the format that the extension names, never over one of `inputs`."""
    check_figure(path)
    with atomic_path(path, inputs=inputs) as temporary:
        figure.savefig(temporary, format=_format_of(path), dpi=150)
