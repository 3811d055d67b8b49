"""The commands. Their modules import what is heavy only when they run."""

from typing import Annotated

import typer

import nearkin
from nearkin.cli.classify import classify
from nearkin.cli.cluster import cluster
from nearkin.cli.demo import demo
from nearkin.cli.explain import explain
from nearkin.cli.index import index
from nearkin.cli.matrix import matrix
from nearkin.cli.measures import measures
from nearkin.cli.nearest import nearest
from nearkin.cli.prepare import prepare
from nearkin.cli.running import command
from nearkin.cli.schema import schema

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        print(f"nearkin {nearkin.__version__}")
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"]})
def root(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """Which rows of a table are alike, and why? Start with: nearkin demo"""


for function in (demo, nearest, index, explain, matrix, schema, prepare, classify, cluster, measures):
    app.command()(command(function))
