"""The first call of a fresh process."""

import os
import subprocess
import sys
import tempfile

from benchmarks.harness import Case

ROWS = "import numpy as np; x = np.random.default_rng(0).random((100, 8)); "


def python(program, **environment):
    subprocess.run(
        [sys.executable, "-c", program], check=True, env=os.environ | environment, capture_output=True
    )


def first_run(program):
    with tempfile.TemporaryDirectory() as empty:
        python(program, NUMBA_CACHE_DIR=empty)


def cases():
    peers = {"SciPy": lambda: python(ROWS + "from scipy.spatial.distance import cdist; cdist(x, x)")}
    yield Case("import and first cdist", lambda: python(ROWS + "import nearkin; nearkin.cdist(x, x)"), peers)
    for name, call in {
        "nearest": "nk.nearest(x)",
        "cluster": "nk.cluster(x)",
        "mdlp binning": "nk.Discretizer('mdlp').fit(x, x[:, 0] > 0.5)",
    }.items():
        program = f"{ROWS}import nearkin as nk; {call}"
        yield Case(f"first run after installing: {name}", lambda program=program: first_run(program))
