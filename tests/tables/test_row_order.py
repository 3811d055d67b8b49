"""What is learned from a table depends neither on the order of its rows nor on how it is partitioned."""

from functools import reduce
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import nearkin as nk
from nearkin.tables.inference import schema_from_profile
from nearkin.tables.kind import fit_column
from nearkin.tables.table_profile import TableProfile, profile_table

pytestmark = pytest.mark.filterwarnings("ignore::nearkin.Notice")


def random_table(rng, rows):
    def drawn(*cells):
        return rng.choice(cells, rows).tolist()

    def in_turn(*cells):  # equally common, so that ties must be broken
        return [cells[row % len(cells)] for row in range(rows)]

    return pd.DataFrame(
        {
            "running": np.arange(rows) + rng.integers(3),
            "running as text": list(map(str, range(rows))),
            "dose": np.arange(rows) + 1.0,
            "nearly running": [0, 2, 2, *range(3, rows)],
            "patient_id": rng.integers(1000, 1000 + rows, rows),
            "storeID": rng.integers(rng.choice([3, rows, 5 * rows]), size=rows),
            "case": rng.choice(2 * rows, rows, replace=False),
            "flag": np.arange(rows) == 0,
            "mass": np.where(rng.random(rows) < 0.3, np.nan, rng.lognormal(0, 2, rows)),
            "price": ["$7", *map(str, rng.integers(10**6, size=rows - 1))],
            "stamp": [f"202401{day:02}" for day in [*range(1, 11), *[11] * (rows - 10)]],
            "town": in_turn("Oslo", "oslo", "ROME", "Rome", "Paris ", "Paris"),
            "answer": in_turn("yes", "Yes", "TRUE", "no", "No", "NA"),
            "risk": in_turn("Very_High", "very high", "LOW", "low", "Medium", "Don't know"),
            "band": in_turn("20-29", "20 to 29", "70+", "under 20", "Refused", "30-39"),
            "stage": drawn("I", "i", "IIa", "IIb", "IV", None),
            "market": drawn("NA", "EMEA", "APAC", "LATAM"),
            "mixed": in_turn("a", *map(str, range(rng.integers(1, 4)))),
            "many": [f"place {n}" for n in rng.integers(rows // 2, size=rows)],
            "tags": [",".join(rng.permutation(list("abcdefg"))[: rng.integers(1, 4)]) for _ in range(rows)],
        }
    )


def learned(*partitions):
    schema, profiles = schema_from_profile(reduce(TableProfile.merge, map(profile_table, partitions)))
    fitted = {name: fit_column(name, kind, profiles[name]) for name, kind in schema.items() if kind.weight}
    levels = {name: getattr(column, "levels", ()) for name, column in fitted.items()}
    # Over a thousand categories keep the order in which they came, which changes no distance.
    levels = {name: set(each) if len(each) > 1000 else each for name, each in levels.items()}
    return dict(schema), schema.reasons, schema.observed, schema.gaps, schema.id_column, levels


@pytest.mark.parametrize(("seed", "rows"), list(enumerate([12, 12, 24, 24, 60, 60, 300, 300, 4200])))
def test_shuffled_and_partitioned(seed, rows):
    rng = np.random.default_rng(seed)
    table = random_table(rng, rows)
    expected = learned(table)
    for reordered in (table[::-1], table.sample(frac=1, random_state=seed), table.sort_values("town")):
        assert learned(reordered) == expected
        cuts = [0, *sorted(rng.integers(rows, size=4)), rows]
        assert learned(*(reordered[start:stop] for start, stop in pairwise(cuts))) == expected


@pytest.mark.parametrize("rows", [24, 600])
def test_shuffled_files(tmp_path, rows):
    table, found = random_table(np.random.default_rng(rows), rows), []
    for reordered in (table, table[::-1], table.sample(frac=1, random_state=0)):
        reordered.to_csv(tmp_path / "table.csv", index=False)
        found.append(learned(nk.read_table(tmp_path / "table.csv")))
    assert found[0] == found[1] == found[2]
