"""Binary coefficients on 3,000 x 3,000 rows of 2,048 bits."""

from concurrent.futures import ThreadPoolExecutor

import numkong
import numpy as np
from scipy.spatial import distance

import nearkin as nk
from benchmarks.harness import Case, close, sample_rows

pool = ThreadPoolExecutor(2)


def cases():
    x, y = np.random.default_rng(0).random((2, 3000, 2048)) < 0.3
    x_bytes, y_bytes = np.packbits(x, axis=1), np.packbits(y, axis=1)
    packed = nk.Bits(x_bytes), nk.Bits(y_bytes)

    def numkong_jaccard():
        panels, out = numkong.hammings_pack(y_bytes), numkong.empty((3000, 3000), dtype="float32")
        halves = [{"start_row": start, "end_row": start + 1500} for start in (0, 1500)]
        list(pool.map(lambda half: numkong.jaccards_packed(x_bytes, panels, out=out, **half), halves))
        return np.asarray(out)

    # NumKong gives float32; float64 is twice the memory to fault in and write.
    yield Case(
        "jaccard, packed, float32",
        lambda: nk.cdist(*packed, "jaccard", dtype="float32"),
        {"NumKong": numkong_jaccard},
        close,
    )
    yield Case(
        "jaccard, packed, float64", lambda: nk.cdist(*packed, "jaccard"), {"NumKong": numkong_jaccard}, close
    )
    peers = {"SciPy (60 rows)": lambda: distance.cdist(x[:60], y, "jaccard")}
    yield Case(
        "jaccard, boolean arrays", lambda: nk.cdist(x, y, "jaccard"), peers, sample_rows(close), 200, 50
    )
    for measure in nk.measures():
        if measure.family == "binary" and measure.name != "jaccard":
            yield Case(
                f"{measure.name}, packed",
                lambda measure=measure: nk.pairwise_similarities(*packed, measure),
                {"our jaccard": lambda: nk.pairwise_similarities(*packed, "jaccard")},
                target=1 / 1.6,
            )
