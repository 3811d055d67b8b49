"""The command line: arguments in, tables out."""

from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> None:
    """Run `nearkin`, and exit with its status."""
    try:
        from nearkin.cli.app import app

        app(arguments, prog_name="nearkin")
    except KeyboardInterrupt:
        raise SystemExit(130) from None
