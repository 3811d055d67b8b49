"""The command line: a file for each command, around the shared options, output and wording.

Commands import the library only when they run, so that `nearkin --help` is quick.
"""

from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> None:
    """Run `nearkin`, and exit with its status."""
    try:
        from nearkin.cli.app import app

        app(arguments, prog_name="nearkin")
    except KeyboardInterrupt:
        raise SystemExit(130) from None
