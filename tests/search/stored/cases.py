"""Small indexes whose files are kept here, so that every release is tested on them.

`python cases.py pickle`, run with nearkin 0.1.0, wrote the pickles and answers.json.
`python cases.py save` wrote the files of format version 1. Neither is to be written again.
"""

import datetime as dt
import json
import math
import operator
import pickle
import sys
from pathlib import Path

import numpy as np
from scipy import sparse

import nearkin as nk

FOLDER = Path(__file__).parent
NUMBERS = (np.arange(60).reshape(12, 5) * 7 % 11 + np.arange(12)[:, None] % 5) / 4 + 0.25
GAPPY = np.where(np.arange(60).reshape(12, 5) % 7 == 3, np.nan, NUMBERS)
TABLE = {
    "id": [f"case {n}" for n in range(12)],
    "mass": [None if n == 4 else 1.5 + n * n % 7 for n in range(12)],
    "price": [3, 170, 12, 40, 7, 7, 99, 23, 5, 61, 12, 8],
    "speck": [n * 3 % 7 * 1e-200 for n in range(12)],
    "seen": [dt.date(2024, 1 + n % 5, 1 + n) for n in range(12)],
    "town": ["Paris", "NA", "Oslo", None] * 3,
    "size": ["S", "L", "M", "S", "S", "XL"] * 2,
    "risk": ["low", "high", "medium"] * 4,
    "rash": ["no", "no", "yes"] * 4,
    "wild": [True, False, None, True] * 3,
    "same": [7] * 12,
}
KINDS = {
    "price": nk.Ratio(log=True, weight=0.3),
    "size": nk.Ordinal(["S", "M", "L", "XL"], scoring="podani"),
    "rash": nk.Asymmetric("yes", 2.5),
}
QUERIES = {
    "mass": [2.0, None],
    "town": ["paris", "NA"],
    "size": ["M", "S"],
    "speck": [0.0, 5e-200],
    "rash": ["yes", "no"],
}
SOME = {"id": TABLE["id"], "price": TABLE["price"], "rash": TABLE["rash"]}
PRODUCT = nk.Measure("product", term=np.multiply, finish=np.sqrt)

# The reference, the queries, the measure, and the index's other arguments.
CASES = {
    "gower": (TABLE, QUERIES, "gower", {"schema": KINDS, "missing": "skip", "min_overlap": 0.6}),
    "gower on float32": (NUMBERS.astype("f4"), NUMBERS[:2].astype("f4") + 1, "gower", {"missing": "skip"}),
    "table of numbers": (
        SOME,
        {"price": [9], "rash": ["yes"]},
        "cityblock",
        {"schema": {"price": "ratio:log"}},
    ),
    "weights and gaps": (
        GAPPY,
        GAPPY[:2] + 0.1,
        "minkowski",
        {"p": 3, "w": [1, 0, 2, 0.3, 1], "missing": "skip"},
    ),
    "seuclidean": (NUMBERS, NUMBERS[:2] + 0.1, "seuclidean", {}),
    "mahalanobis": (NUMBERS, NUMBERS[:2] + 0.1, "mahalanobis", {}),
    "rbf": (NUMBERS, NUMBERS[:2] + 0.1, "rbf", {}),
    "bits": (nk.Bits(np.packbits(NUMBERS > 2, axis=1), 5), NUMBERS[:2] > 1, "jaccard", {}),
    "sparse": (sparse.csr_array(NUMBERS * (NUMBERS > 2)), NUMBERS[:2], "cosine", {}),
    "own measure": (NUMBERS, NUMBERS[:2] + 0.1, PRODUCT, {}),
    "function": (NUMBERS, NUMBERS[:2] + 0.1, math.dist, {}),
    "function of texts": (["pear", "plum", "fig", "date", "fig"], ["fig"], operator.ne, {}),
}


def file_of(name, extension):
    return FOLDER / f"{name.replace(' ', '-')}{extension}"


def answers(index, queries):
    own, asked = index.nearest(k=3), index.nearest(queries, k=3)
    return {
        "distances": [*own.distances.tolist(), *asked.distances.tolist()],
        "indices": [*own.indices.tolist(), *asked.indices.tolist()],
        "explanation": repr(index.explain(0, 2)),
        "listing": index.neighbor_table(k=1).drop("distance").write_csv(),
    }


if __name__ == "__main__":
    found = {}
    for number, (name, (reference, queries, metric, options)) in enumerate(CASES.items()):
        if sys.argv[1] == "save":
            nk.Index.load(file_of(name, ".pickle"), allow_pickle=True).save(file_of(name, ".nearkin"))
            continue
        index = nk.Index(reference, metric, **options)
        file_of(name, ".pickle").write_bytes(pickle.dumps(index, (4, 5, 2, 0)[number % 4]))
        found[name] = answers(index, queries)
        (FOLDER / "answers.json").write_text(json.dumps(found) + "\n")
