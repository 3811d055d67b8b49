"""Pictures and pages, drawn from plain arrays. The callers choose what to show.

Figures are made without pyplot, so they need no display. Importing this package needs the `plot` extra,
so import it only once a picture has been asked for.
"""

from importlib.util import find_spec


def require_plot_extra(module: str) -> None:
    if find_spec(module) is None:
        raise ImportError(f'pictures need {module}; install it with: pip install "nearkin[plot]"')


require_plot_extra("matplotlib")
