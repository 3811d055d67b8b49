"""A whole command on a small file, beside merely importing the usual libraries."""

import subprocess
import sys
from collections.abc import Iterator
from importlib.resources import files

from benchmarks.harness import Case


def _python(*arguments: str) -> None:
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)


def cases() -> Iterator[Case]:
    penguins = str(files("nearkin.files") / "data" / "penguins.csv")
    peers = {"importing pandas and scikit-learn": lambda: _python("-c", "import pandas, sklearn.neighbors")}
    yield Case("nearkin nearest on 344 rows", lambda: _python("-m", "nearkin", "nearest", penguins), peers)
