"""Whole commands, beside the scripts that they replace. Other suites check the answers."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from importlib.resources import files

from benchmarks.data import mixed_table
from benchmarks.harness import Case

READING = "import numpy as np, pandas as pd; from benchmarks.data import one_hot; t = pd.read_csv('{table}')"
# Each has the rows, the command's arguments, and the peer's script.
JOBS = [
    (
        50_000,
        "nearest {table} -o {out}.csv",
        "from scipy.spatial import cKDTree; x = one_hot(t); d, i = cKDTree(x).query(x, 6, p=1, workers=2); "
        "pd.DataFrame(dict(row=i[:, 1:].ravel(), distance=d[:, 1:].ravel())).to_csv('{out}.csv')",
    ),
    (
        5000,
        "matrix {table} -o {out}.npy",
        "from sklearn.metrics import pairwise_distances as p; "
        "np.save('{out}.npy', p(one_hot(t), metric='cityblock', n_jobs=2))",
    ),
    (
        8000,
        "cluster {table} -k 5 -o {out}.csv",
        "import kmedoids; from sklearn.metrics import pairwise_distances as p; "
        "m = p(one_hot(t), metric='cityblock', n_jobs=2); found = kmedoids.fasterpam(m, 5).labels; "
        "kmedoids.silhouette(m, found); t.assign(cluster=found).to_csv('{out}.csv')",
    ),
    (
        20_000,
        "classify {table} --target category1",
        "from sklearn.model_selection import cross_val_predict; "
        "from sklearn.neighbors import KNeighborsClassifier as C; y = t.pop('category1'); "
        "cross_val_predict(C(metric='cityblock', n_jobs=2), one_hot(t), y)",
    ),
    (
        200_000,
        "prepare {table} --bin *=quantile:10 -o {out}.csv",
        "from sklearn.preprocessing import KBinsDiscretizer as K; c = t.columns[:8]; "
        "t[c] = K(10, encode='ordinal', subsample=None).fit_transform(t[c]).astype(int); "
        "t.to_csv('{out}.csv')",
    ),
]


def _python(*arguments: str) -> None:
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def cases() -> Iterator[Case]:
    penguins = str(files("nearkin.files") / "data" / "penguins.csv")
    peers = {"importing pandas and scikit-learn": lambda: _python("-c", "import pandas, sklearn.neighbors")}
    yield Case("nearkin nearest on 344 rows", lambda: _python("-m", "nearkin", "nearest", penguins), peers)
    with tempfile.TemporaryDirectory() as folder:
        paths = {"table": f"{folder}/table.csv", "out": f"{folder}/out"}
        for rows, command, script in JOBS:
            mixed_table(rows).to_csv(paths["table"], index=False)
            words = [word.format(**paths) for word in command.split()]
            yield Case(
                f"nearkin {words[0]} on {rows:,} mixed rows",
                partial(_python, "-m", "nearkin", *words),
                {"a script": partial(_python, "-c", f"{READING}; {script}".format(**paths))},
            )
