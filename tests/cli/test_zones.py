"""A time without a zone is never compared with one that has a zone."""

import datetime as dt
from pathlib import Path

import polars as pl
import pytest

import nearkin as nk

HOURS = (4, 9, 14)
NO_ZONE, A_ZONE = "has no time zone, so it cannot be", "has a time zone, so it cannot be"


def in_new_york(*hours):
    return pl.DataFrame({"t": pl.Series([dt.datetime(2024, 1, 1, hour) for hour in hours])}).with_columns(
        pl.col("t").dt.replace_time_zone("America/New_York")
    )


def write(name, *cells):
    Path(name).write_text("\n".join(["t", *cells]) + "\n")
    return name


@pytest.fixture(params=["zoned.parquet", "offsets.csv", "utc.csv", "command.nearkin", "python.nearkin"])
def zoned(request, nearkin):
    """4, 9 and 14 o'clock in New York, so that 9:00 taken as UTC would find the first row."""
    in_new_york(*HOURS).write_parquet("zoned.parquet")
    write("offsets.csv", *(f"2024-01-01 {hour}:00-05:00" for hour in HOURS))
    write("utc.csv", *(f"2024-01-01T{hour + 5:02}:00:00Z" for hour in HOURS))
    if request.param == "command.nearkin":
        nearkin("index offsets.csv -o command.nearkin")
    elif request.param == "python.nearkin":
        nk.Index(in_new_york(*HOURS)).save("python.nearkin")
    return request.param


def test_a_query_without_a_zone_is_refused(nearkin, zoned):
    in_new_york(9).with_columns(pl.col("t").dt.replace_time_zone(None)).write_parquet("plain.parquet")
    files = ["plain.parquet", write("plain.csv", "2024-01-01 09:00:00"), write("day.csv", "2024-01-01")]
    for query in (
        *(f"--queries {name}" for name in files),
        "--like t=2024-01-01T09:00",
        "--where t=2024-01-01T09:00",
    ):
        run = nearkin(f"nearest {zoned} {query}")
        assert (run.status, NO_ZONE in run.err) == (2, True), query


def test_a_query_in_any_zone_finds_its_instant(nearkin, zoned):
    in_new_york(9).with_columns(pl.col("t").dt.convert_time_zone("Asia/Tokyo")).write_parquet("tokyo.parquet")
    files = [
        "tokyo.parquet",
        write("paris.csv", "2024-01-01 15:00+01:00"),
        write("z.csv", "2024-01-01T14:00:00Z"),
    ]
    for query in (*(f"--queries {name}" for name in files), "--like t=2024-01-01T09:00-05:00"):
        assert nearkin(f"nearest {zoned} {query} -k 1").table.select("neighbor_row", "distance").row(0) == (
            2,
            0,
        )
    assert nearkin(f"nearest {zoned} --where t=2024-01-01T14:00Z -k 1").table["query_row"].to_list() == [2]


@pytest.mark.parametrize("day", ["2024-01-01T", ""])
def test_each_sort_of_time_is_refused_against_the_other(nearkin, day):
    plain, with_zone = ([f"{day}{hour:02}:00:00{zone}" for hour in HOURS] for zone in ("", "+01:00"))
    for reference, query, problem in ((plain, with_zone[0], A_ZONE), (with_zone, plain[0], NO_ZONE)):
        assert problem in nearkin(f"nearest {write('table.csv', *reference)} --like t={query}").err
        with pytest.raises(nk.Fault, match=problem):
            nk.Index({"t": reference}).nearest({"t": query}, k=1)


@pytest.mark.parametrize("day", ["2024-01-01T", ""])
@pytest.mark.parametrize("zones", [("Z", "", "Z"), ("", "", "+02:00")])
def test_a_column_of_both_sorts_is_refused_in_files_and_dataframes(nearkin, day, zones):
    cells = [f"{day}{hour:02}:00:00{zone}" for hour, zone in zip(HOURS, zones, strict=True)]
    for read in (lambda: nk.read_table(write("mixed.csv", *cells)), lambda: nk.Index({"t": cells})):
        with pytest.raises(nk.Fault, match=NO_ZONE) as refusal:
            read()
        assert (refusal.value.column, refusal.value.row) == ("t", zones.index(""))
    assert nearkin("nearest mixed.csv --kind t=nominal").status == 0


def test_times_of_day_keep_their_zones():
    times = [dt.time(12, tzinfo=dt.timezone(dt.timedelta(hours=hours))) for hours in (0, 1, 4)]
    index = nk.Index({"t": times})
    assert index.distances({"t": "13:00+01:00"}).tolist() == [[0, 0.25, 1]]
    with pytest.raises(nk.Fault, match=NO_ZONE):
        index.nearest({"t": dt.time(12)}, k=1)


@pytest.mark.parametrize("extension", ["csv", "parquet", "json", "xlsx"])
def test_a_zoned_column_that_passes_through_keeps_its_instants(nearkin, extension):
    write("offsets.csv", *(f"2024-01-01 {hour}:00-05:00" for hour in HOURS))
    assert nearkin(f"cluster offsets.csv -k 2 -o out.{extension}").status == 0
    found = nearkin(f"nearest out.{extension} --like t=2024-01-01T14:00Z -k 1").table
    assert found.select("neighbor_row", "distance").row(0) == (2, 0)
