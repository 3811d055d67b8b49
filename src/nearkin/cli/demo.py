"""nearkin demo"""

from nearkin.cli.nearest import show_search
from nearkin.cli.options import Comparing
from nearkin.cli.terminal import console, grid, text

_NEXT_STEPS = (
    ("nearkin nearest FILE --row 1", "the same, for your own table"),
    ("nearkin schema FILE", "how each column is compared"),
    ("nearkin explain FILE 1 2", "why two rows are as far apart as they are"),
    ("nearkin --help", "everything else"),
)


def demo() -> None:
    """Find and explain the nearest rows of a bundled table of penguins."""
    from nearkin.cli.searched import SearchedTable
    from nearkin.files.read import TableFile
    from nearkin.files.samples import load_penguins

    penguins = SearchedTable(TableFile(load_penguins()), Comparing())
    index, screen = penguins.index, console()
    screen.print(text(f"Which of {len(index)} penguins are most like the first?", "bold"), end="\n\n")
    show_search(penguins, None, [0], list(index.neighbor_tables(rows=[0])))
    screen.print()
    screen.print(grid(["Next", ""], [(text(line, "cyan"), purpose) for line, purpose in _NEXT_STEPS]))
