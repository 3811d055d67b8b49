"""The report of a clustering: one HTML page that needs no other file and runs no script."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from importlib.resources import files
from typing import Any

from matplotlib.figure import Figure

from nearkin.base.atomic import PathLike, atomic_path, check_output
from nearkin.base.wording import printable
from nearkin.report import require_plot_extra
from nearkin.report.figures import PALETTE, colour, png_bytes
from nearkin.tables.schema import Schema


def check_page(path: PathLike, *, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse a path that a page could not be written to. Call this before any long computation."""
    require_plot_extra("jinja2")
    if not str(path).lower().endswith((".html", ".htm")):
        raise ValueError(f'a report is a web page, so end the name "{path}" in .html')
    check_output(path, inputs=inputs)


def write_page(
    path: PathLike,
    title: str,
    description: Any,
    figures: Sequence[tuple[Figure, str]],
    schema: Schema | None,
    *,
    inputs: Iterable[PathLike] = (),
) -> None:
    """Write the page, from a clustering's `Description` and pairs of a figure and its caption."""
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
    template.globals.update(colour=colour, colours=len(PALETTE))
    page = template.render(title=title, description=description, pictures=pictures, schema=schema)
    with atomic_path(path, inputs=inputs) as temporary:
        temporary.write_text(page, encoding="utf-8")
