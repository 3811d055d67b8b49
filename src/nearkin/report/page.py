"""The report of a clustering: one HTML page that needs no other file and runs no script."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from nearkin.base.atomic import PathLike, atomic_path, check_output
from nearkin.base.wording import printable
from nearkin.report.figures import PALETTE, colour, png_bytes, require_plot_extra
from nearkin.tables.schema import Schema

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def check_page(path: PathLike, *, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before the long work, a page that could not be written."""
    require_plot_extra("matplotlib", "jinja2")
    if not str(path).lower().endswith((".html", ".htm")):
        raise ValueError(f'a report is a web page, so end the name "{path}" in .html')
    check_output(path, inputs=inputs)


def write_page(
    path: PathLike,
    title: str,
    description: Any,
    figures: Sequence[tuple["Figure", str]],
    schema: Schema | None,
    *,
    inputs: Iterable[PathLike] = (),
) -> None:
    """`description` has `summary`, `clusters`, `largest` and `notes`; each figure comes with its caption."""
    check_page(path)
    from jinja2 import Environment, StrictUndefined

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, finalize=printable, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string((files(__package__) / "page.html").read_text(encoding="utf-8"))
    pictures = [
        (b64encode(png_bytes(figure, dpi=170)).decode(), figure.axes[0].get_title("left"), caption)
        for figure, caption in figures
    ]
    page = template.render(
        title=title,
        description=description,
        pictures=pictures,
        schema=schema,
        colour=colour,
        colours=len(PALETTE),
    )
    with atomic_path(path, inputs=inputs) as temporary:
        temporary.write_text(page, encoding="utf-8")
