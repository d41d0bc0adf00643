"""Files of field counts: `read_counts`, and `ecosim capacity FILE.csv`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sweep_helpers import invoke

from ecosim.analysis import carrying_capacity, read_counts
from ecosim.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")
VOLES = {1998: 950, 1999: 1200, 2001: 1040}


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text, name="counts.csv"):
    Path(name).write_bytes(text.encode())
    return name


def read(text, **options):
    return {name: x.to_dict() for name, x in read_counts(saved(text), **options).items()}


@pytest.mark.parametrize(
    "text",
    [
        "year,voles\n1998,950\n1999,1200\n2001,1040\nTotal,3190\n",
        "\ufeffCensus,\r\nYEAR,voles\r\n1998,950\r\n1999,1200\r\n2000,N/A\r\n2001,1040\r\n,\r\n",
        "Saved,2024-01-01\nyear,voles\n(AD),(n)\n2001,1040\n\n1998,950\n1999,1200\nSource: us\n",
        "sep=;\nYear;voles\n1998;950,0\n1999;1.200,0\n2001;1.040,0",
        "year\tvoles\tnotes\n1998\t950\twet, cold\n1999\t1 200\n2001\t1'040\tdry\n",
        "# a comment\nyear   voles\n1998   950\n1999  1200\n2001  1040\n",
        '"",voles,year\n1,950.0,1998.0\n2,"1,200.0",1999.0\n3,1.04e3,2001.0\n',
        "ID,Survey year,voles\n1,1998,950\n2,1999,1200\n3,2001,1040\n",
        "winter,voles,rain\n1998/99,950,0.5\n1999/00,1200,1.25\n2001/02,1040,NA yet\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    assert read(text) == {"voles": VOLES}


@pytest.mark.parametrize(
    "dates",
    [
        ("2024-02-01", "2024-02-13"),
        ("01/02/2024", "13/02/2024"),
        ("2/1/2024", "2/13/2024"),
        ("1.2.2024", "13.2.2024"),
        ("1 Feb 2024", "13 February 2024"),
        ("20240201", "20240213"),
    ],
)
def test_dates(dates):
    expected = {pd.Timestamp(2024, 2, 1): 5, pd.Timestamp(2024, 2, 13): 6}
    assert read("Date;n\n{};5\n{};6\n".format(*dates)) == {"n": expected}


def test_year_and_month_make_a_date():
    found = read("year,month,n\n2023,12,5\n2024,1,6\n")
    assert found == {"n": {pd.Timestamp(2023, 12, 1): 5, pd.Timestamp(2024, 1, 1): 6}}


def test_each_species_and_each_column_is_a_population():
    long = "species,day,n\nA,0,1\nB,0,2\na.,1,3\nB,1,\n"
    assert read(long) == {"A": {0: 1, 1: 3}, "B": {0: 2}}
    assert read(long.replace("species", "jar")) == read(long)
    wide = "year,wolves,Moose\n1959,2.0E+01,538\n1960,,564\n"
    assert read(wide) == {"wolves": {1959: 20}, "Moose": {1959: 538, 1960: 564}}
    assert list(read(wide, column="moose")) == ["Moose"]


def test_options_settle_what_is_ambiguous():
    text = "n;visit\n1.500;1\n900;2\n"
    assert read(text, time="Visit", decimal=",") == {"n": {1: 1500, 2: 900}}
    assert read(text, time="visit", decimal=".") == {"n": {1: 1.5, 2: 900}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "year,n\n1,900\n2,1.500\n",
            r"line 3, column 'n': '1.500' may mean 1.5 or 1500.*--decimal",
        ),
        ('year,n\n1,"1,500"\n', "line 2.*'1,500' may mean"),
        ("year,n\n1,900\n2,1,500\n", "line 3: 3 values stand under 2 names"),
        ("year;n\n1;0,5\n2;0.5\n", "line 3.*decimal mark"),
        ("date,n\n01/02/2024,5\n01/03/2024,6\n", "line 2.*'01/02/2024'.*year-month-day"),
        ("date,n\n13/02/59,5\n14/02/59,6\n", "line 2.*year in full"),
        ("year,n\n1,9\n2,-999\n", "line 3.*'-999' looks like a code"),
        ("year,n\n1,9\n2,9999\n", "line 3.*'9999' looks like a code"),
        ("year,n\n1,9\n2,8\n3,l2\n", "line 4.*'l2' is not a number"),
        ("year,n\n1,9\n2,8\n1 or 2,17\n", "line 4.*'1 or 2' is not a time"),
        ("year,n\n1,9\n2,8\n1,7\n", "lines 2 and 4, have the same time"),
        ("species,day,n\nA,0,1\n,1,2\n", "line 3, column 'species' is empty"),
        ("a,b\n5,1\n3,2\n", "--time"),
        ("year,n\n", "no column of counts"),
        ("\n\n", "is empty"),
    ],
)
def test_what_cannot_be_read_is_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*'019,;.-/"\n\n\t ', "year", "NA", "n", "2020", "site"])))
def test_any_text_is_read_or_refused(pieces):
    try:
        for counts in read_counts(saved("".join(pieces))).values():
            carrying_capacity(counts)
    except InputError as error:
        assert "counts.csv" in str(error)


@pytest.fixture
def census():
    steady = np.random.default_rng(0).poisson(400, 40)
    table = pd.DataFrame(
        {"Year": np.arange(1980, 2020), "hare": steady, "lynx": np.arange(50, 10, -1)}
    )
    table.to_csv("Census.CSV", index=False)
    return "Census.CSV"


def test_the_command_judges_each_population_and_draws_them(census):
    result = json.loads(invoke("capacity", census, "--json").stdout)
    hare, lynx = result["findings"]
    assert hare["capacity_low"] < 400 < hare["capacity_high"] < 500
    assert (lynx["verdict"], lynx["capacity"]) == ("drifting", None) and lynx["trend_high"] < 0
    assert Path(result["figure"]).read_bytes().startswith(b"\x89PNG")
    invoke("run", "meadow", "--steps", 50, "--seed", 1, "--out", "run")
    (of_run,) = json.loads(invoke("capacity", "run", "--json").stdout)["findings"]
    assert of_run.keys() <= hare.keys()


def test_the_command_replaces_nothing_unasked(census):
    mine, before = Path(saved("mine", "Census-capacity.png")), Path(census).read_bytes()
    assert "Census-capacity-2.png" in invoke("capacity", census, "--column", "HARE").stdout
    assert invoke("capacity", census, "--figure", mine).exit_code == 2
    assert invoke("capacity", census, "--csv", census, "--force").exit_code == 2
    assert mine.read_text() == "mine" and Path(census).read_bytes() == before


@pytest.mark.parametrize("years", [["98", "99", "00", "01"], ["01", "00", "99", "98"]])
def test_years_of_two_digits_are_not_sorted_into_the_wrong_order(years):
    with pytest.raises(InputError, match=r"line 4: the time jumps .* four digits"):
        read("year,voles\n" + "".join(f"{year},5\n" for year in years))


def test_a_density_is_a_count_and_the_number_of_observers_is_not():
    text = "year,density,observers,rain\n2001,1.5,3,0.4\n2002,2.5,4,0.7\n"
    assert list(read_counts(saved(text))) == ["density"]


def test_a_last_count_of_zero_keeps_the_trend():
    found = carrying_capacity(pd.Series([4, 5, 3, 4, 2, 1, 0], pd.RangeIndex(7, name="year")))
    assert "unless the counts of 0" in found.sentence and "The trend over" in found.sentence
