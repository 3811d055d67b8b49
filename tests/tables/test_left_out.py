"""Identifiers, codes, prose, links and lists, and the columns that only look like them."""

import numpy as np
import pytest
from gower_calls import gower

import nearkin as nk

pytestmark = pytest.mark.filterwarnings("ignore::nearkin.Notice")
REPEATED = [1000 + n * 7 % 40 for n in range(200)]
DISTINCT = np.random.default_rng(0).permutation(900)[:60].tolist()
CODES = """storeID StoreId STORE_ID store.id storeid schoolid2 id_store flight_number PlantNo classNR sku
region_code
RegionCode statecode diag_code_1 county_fips measure_cd"""
AMOUNTS = """num_rooms paid acid valid humid lipid opioid medicaid bid carotid orchid lines_of_code
number num NumBeds no_of_children n_id id_count zip_code_population code_size baseline_cd4 pid7 item_01
SSBNum votes_no week_number partyid body_mass_index LinesOfCode"""


def kind_of(name, cells):
    return nk.infer_schema({name: cells})[name]


@pytest.mark.parametrize("name", [*CODES.split(), "store id"])
def test_ids_and_codes_are_categories_if_they_repeat_and_else_left_out(name):
    assert kind_of(name, REPEATED) == nk.Nominal()
    assert gower({name: [10, 11, 50, 10]})[0].tolist() == [0, 1, 1, 0]
    assert kind_of(name, DISTINCT) == nk.Ignore()


@pytest.mark.parametrize(
    "name", ["patient_id", "host_id", "userId", "CUSTOMERID", "order_no", "ID", "Subject"]
)
@pytest.mark.parametrize("spell", [int, float, str, "P{}".format, "{:,}".format])
def test_the_id_of_a_person_or_event_is_left_out_though_it_repeats(name, spell):
    with pytest.warns(nk.Notice, match=f"left out.*repeats.*'{name}': 'nominal'"):
        schema = nk.infer_schema({name: list(map(spell, REPEATED))})
    assert (schema[name], schema.id_column) == (nk.Ignore(), None)


def test_a_short_table_is_labelled_by_its_id():
    schema = nk.infer_schema({"id": [7, 2, 9], "mass": [1.5, 2.5, 4.0]})
    assert (schema["id"], schema.id_column) == (nk.Ignore(), "id")


@pytest.mark.parametrize("name", AMOUNTS.split())
def test_amounts_keep_their_kind(name):
    assert kind_of(name, REPEATED) == kind_of(name, DISTINCT) == nk.Ratio()


def test_the_values_decide_under_a_name_that_amounts_have_too():
    assert kind_of("consignment_no", [40_000_000 + 9973 * n for n in DISTINCT]) == nk.Ignore()
    assert kind_of("case", [n for n in range(60) if n % 7]) == nk.Ignore()
    assert kind_of("region", [1, 2, 3, 4] * 10) == nk.Nominal()
    assert kind_of("industry", DISTINCT) == nk.Ratio()
    assert kind_of("state", ["$1,200", "$300", "$50"] * 10) == nk.Ratio()
    assert kind_of("subject", ["maths", "art", "music"] * 10) == nk.Nominal(fold_case=True)
    assert kind_of("has_id", [0, 1] * 10) == kind_of("student", [1, 2] * 10) == nk.Binary()
    assert kind_of("yearID", [1990, 1991, 1995] * 10) == nk.Interval()


@pytest.mark.parametrize("name", ["store_id", "region"])
def test_codes_stored_as_text_are_compared_as_codes(name):
    assert gower({name: ["10", "11", "50"] * 5})[0, :4].tolist() == [0, 1, 1, 0]


def test_a_file_s_ids_may_have_letters_and_a_share_by_zip_code_is_a_number(as_file):
    table = nk.read_table(as_file({"ID": [*range(1, 30), "15A"], "poverty_in_zip": np.arange(30) / 64}))
    assert nk.infer_schema(table) == {"ID": nk.Ignore(), "poverty_in_zip": nk.Ratio()}


def test_other_measures_leave_codes_out():
    with pytest.warns(nk.Notice, match='left out column "region_code"'):
        index = nk.Index({"region_code": [10, 90, 10], "mass": [1.0, 2.0, 5.0]}, "euclidean")
    assert index.distances({"mass": 1.0}).tolist() == [[0, 1, 4]]


@pytest.mark.parametrize("dtype", ["i1", "u2", ">i4", "i8", "u8", "f4", "f8"])
def test_a_running_number_is_found_in_any_order(dtype):
    shuffled = np.random.default_rng(0).permutation(100) + 5
    assert kind_of("x", shuffled.astype(dtype)) == nk.Ignore()
    # These have the same ends, count and sum.
    shuffled[shuffled == 20], shuffled[shuffled == 30] = 21, 29
    assert kind_of("x", shuffled.astype(dtype)) == nk.Ratio()


def test_a_long_running_number_is_found_far_from_zero():
    assert kind_of("x", np.random.default_rng(0).permutation(10_000) + 2**62) == nk.Ignore()


def test_short_runs_and_rankings_are_quantities():
    table = {"dose": list(range(1, 13)), "y": [0.5] * 12}
    assert nk.pairwise_distances(table)[0].tolist() == list(range(12))
    assert kind_of("rank", list(range(1, 101))) == kind_of("score", list(range(101))) == nk.Ratio()
    rng = np.random.default_rng(0)
    rankings = {name: rng.permutation(50) + 1 for name in ("wealth", "crime", "literacy")}
    assert set(nk.infer_schema(rankings).values()) == {nk.Ratio()}


TAGS = ["TV", "Wifi", "Kitchen", "Heating", "Washer", "Iron", "Lift"]
COMBINATIONS = [[tag for bit, tag in enumerate(TAGS) if n >> bit & 1] for n in range(3, 128, 5)]


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        (
            "x",
            [f"A quiet flat with {n} windows, close to the station and the shops" for n in range(20)],
            "prose",
        ),
        ("x", [f"I have been a host since {1990 + n}." for n in range(20)], "prose"),
        ("x", [f"这是一套安静的公寓，有{n}扇窗户，靠近车站和商店，非常方便" for n in range(20)], "prose"),
        ("host_about", [f"We are a family of {n} who love to travel and to cook" for n in range(5)], "prose"),
        ("x", [f"https://example.org/users/{n}" for n in range(5)], "links"),
        ("x", [f"www.example.org/{n}.jpg" for n in range(5)], "links"),
        ("x", list(map(str, COMBINATIONS[:4])), "lists"),
        ("x", ["{" + ",".join(tags) + "}" for tags in COMBINATIONS], "lists"),
        *(("x", list(map(separator.join, COMBINATIONS)), "lists") for separator in ("|", ";", ", ")),
    ],
)
def test_prose_links_and_lists_are_left_out_though_they_repeat(as_file, name, cells, reason):
    table = {name: cells * 6, "other": ["a"] * len(cells) * 6}
    for read in (table, nk.read_table(as_file(table))):
        with pytest.warns(nk.Notice, match=f'left out column "{name}" .{reason}'):
            schema = nk.infer_schema(read)
        assert (schema[name], schema.id_column) == (nk.Ignore(), None)


@pytest.mark.parametrize(
    "cells",
    [
        [f"I would rather that the council {verb} the taxes on those who own two homes." for verb in "abcde"],
        [f"Manufacture of other products of kind {letter}" for letter in "abcdefghijklmnopqrst"],
        [f"Town {letter}, {state}" for letter in "abcdef" for state in ("Texas", "Ohio")],
        ["Theft"] * 30 + ["Loss"] * 30 + list(map(", ".join, COMBINATIONS)),
        ["[none]", "red", "blue"],
    ],
)
def test_long_answers_and_names_with_commas_are_categories(cells):
    assert kind_of("x", cells * 6) == nk.Nominal(fold_case=True)
