"""The notice on a flattened range, and its remedies."""

import re
import shlex
import warnings
from functools import reduce

import numpy as np
import pandas as pd
import pytest
from gower_calls import gower_to

import nearkin as nk
from nearkin.cli import main
from nearkin.tables.inference import schema_from_profile
from nearkin.tables.table_profile import TableProfile, profile_table

AGES = np.arange(300) % 73 + 18
SKEWED = np.random.default_rng(0).lognormal(8, 2, 500)
HOURS = AGES.astype("m8[h]").astype("m8[us]")
START = np.datetime64("2024-01-01T00:00:00", "us")
FLATTENED = {
    "two codes": ([*AGES, 777, 777, 999], "values 777, 999 flatten.* from 18 to 90"),
    "codes at both ends": ([*AGES, -999, 997, 998, 999], "values -999, 997, 998, 999 flatten"),
    "codes of two sizes": ([*AGES % 5, 88, 99, 9999], "values 88, 99, 9999 flatten.* from 0 to 4"),
    "a code near the values": ([*range(101), 50, 999], "value 999 flattens.* from 0 to 100"),
    "codes in a long column": ([*np.tile(AGES, 20), 777, 999], "values 777, 999 flatten.* from 18 to 90"),
    "a tail": (SKEWED, "long tail.*ratio:log"),
    "a tail in a long column": (np.tile(SKEWED, 10), "long tail.*ratio:log"),
    "a tail from zero": ([0, *SKEWED], "long tail.*ratio:0,"),
    "a tail below": (-SKEWED, "long tail.*interval:-"),
    "a tail and a code": ([*SKEWED, 9999999999], "value 9999999999 flattens.*90% of the others"),
    "close values": ([*1e6 + AGES / 1000, 0], "value 0 flattens"),
    "dates": (np.append(START + HOURS, np.datetime64("1900-01-01")), "value 1900-01-01 flattens"),
    "a tail of dates": (START - SKEWED.astype("m8[s]"), "long tail"),
    "durations": (np.append(HOURS, np.timedelta64(9999, "h")), "flattens.*ratio:64800s,324000s"),
}


def notices(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call()
    return [str(notice.message) for notice in caught]


@pytest.mark.parametrize("case", FLATTENED)
def test_the_remedy_cures_the_flattening_and_silences_the_notice(case):
    cells, words = FLATTENED[case]
    table = {"x": np.array(cells)}
    (notice,) = notices(lambda: nk.infer_schema(table))
    assert re.search(words, notice)
    remedy = {"x": re.search("pass schema={'x': '(.*)'}", notice)[1]}
    assert not notices(lambda: nk.Index(table, schema=remedy))
    first, last = np.argsort(table["x"])[[len(cells) // 10, -len(cells) // 10]]
    assert gower_to(table, {"x": table["x"][[first]]}, remedy)[0, last] > 0.25


@pytest.mark.parametrize("case", ["two codes", "a tail", "a tail below", "dates", "durations"])
def test_the_remedy_works_on_the_command_line(tmp_path, capsys, case):
    def run(*words):
        with pytest.raises(SystemExit, match="0"):
            main(["schema", str(tmp_path / "table.parquet"), *words])
        return capsys.readouterr().err

    pd.DataFrame({"the value": np.array(FLATTENED[case][0])}).to_parquet(tmp_path / "table.parquet")
    assert "flatten" not in run(*shlex.split(re.search("flatten.*pass (--kind .*)", run())[1]))


def test_zoned_dates_and_times_of_day_get_a_remedy_that_parses():
    moments = pd.Series([*START + AGES.astype("m8[s]"), START + np.timedelta64(20, "h")])
    for cells in (moments.dt.tz_localize("Asia/Tokyo"), moments.dt.time):
        (notice,) = notices(lambda cells=cells: nk.infer_schema({"x": cells}))
        remedy = {"x": re.search("pass schema={'x': '(.*)'}", notice)[1]}
        assert gower_to({"x": cells}, {"x": cells[:1]}, remedy)[0, 72] == 1


@pytest.mark.parametrize("case", ["two codes", "codes in a long column", "a tail in a long column"])
def test_partitions_show_it_too(case):
    cells, words = FLATTENED[case]
    parts = [profile_table({"x": part}) for part in np.array_split(np.sort(cells), 7)]
    (notice,) = notices(lambda: schema_from_profile(reduce(TableProfile.merge, parts)))
    assert re.search(words, notice)


@pytest.mark.parametrize(
    "cells",
    [
        np.random.default_rng(0).normal(size=50_000),
        np.random.default_rng(0).exponential(size=50_000),
        [0, 1, 2, 50, 100, 150, 200] * 20,
        [0] * 500 + list(range(100, 3000, 100)),
    ],
)
def test_ordinary_columns_get_no_notice(cells):
    assert not notices(lambda: nk.infer_schema({"x": cells}))


def test_a_constant_column_changes_no_order():
    table = {"same": [5.0] * 3, "x": [0.0, 4.0, 1.0]}
    assert gower_to(table, {"same": 5.0001, "x": 0.0}).tolist() == [[0.5, 1, 0.625]]
    assert gower_to(table, {"same": 6.0, "x": 0.0}, {"same": "ratio:0,4"}).tolist() == [[0.125, 0.625, 0.25]]
