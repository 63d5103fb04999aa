import csv
import io
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nm_envs import tables
from nm_envs.errors import UsageError
from nm_envs.numerals import read_number
from nm_envs.tables import read_table

CLEAN = "name,mass,depth\nwren,1200.5,3\nkite,7.25,-4\nrook,9,5\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace("1200.5", '"1,200.5"').replace("-", "\N{MINUS SIGN}"),
        CLEAN.replace("\n", ",,\n,,,,\n"),
        CLEAN.replace("name,mass,depth", " Name , MASS,Depth"),
        "Birds of the marsh,,\nCounted on,Monday\n\n" + CLEAN,
        "# birds, by mass, in grams\n" + CLEAN,
        CLEAN + "Total,1216.75,4\n",
        "sep=,\n" + CLEAN + "\nSource: a survey\n",
        CLEAN.replace("rook", "name,mass,depth\nrook"),
    ],
)
def test_a_table_reads_alike_however_it_was_saved(read, text):
    table = read(text)
    assert len(table.names) == 3
    assert table.text("name") == ["wren", "kite", "rook"]
    assert table.numbers("mass").tolist() == [1200.5, 7.25, 9]
    assert table.numbers("depth").tolist() == [3, -4, 5]


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("ant,1,0\nbee,0,1\ncat,1,1\n", ["1", "2", "3"], 3),
        ("ant,yes,no\nbee,no,no\ncat,yes,no\ndog,no,no\nelk,no,no\n", ["1", "2", "3"], 5),
        ("ant,#REF!,0,0\nbee,0,1,1\ncat,1,1,0\n", ["1", "2", "3", "4"], 3),
        ("kind,hours\ntotal,1\npartial,2\ntotal,3\n", ["kind", "hours"], 3),
        ("name,flies\nant,no\nbee,yes\ncat,no\ndog,no\n", ["name", "flies"], 4),
        (",x,y\n0,1,2\n1,3,4\n", ["1", "x", "y"], 2),
        ("0,1,2\n5.1,3.5,1\n4.9,3.0,0\n", ["0", "1", "2"], 2),
        ("1,2,\n3,4,a\n5,6,b\n7,8,a\n", ["1", "2", "3"], 4),
        ("name\nbig cat\nsmall dog\n", ["name"], 2),
    ],
)
def test_a_header_is_told_from_a_row(read, text, names, rows):
    table = read(text)
    assert (table.names, len(table)) == (names, rows)


def test_incomplete_rows_can_be_left_out_and_keep_their_lines(read):
    table = read("x,y,kind\n1,NA,a\n\n2,3,B\n4,5\n6,7,b\n")
    assert math.isnan(table.numbers("y")[0])
    assert table.complete(["y", "kind"]).lines == [4, 6]
    values, codes = table.categories("kind")
    assert (values, codes.tolist()) == (["a", "B"], [0, 1, -1, 1])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("x,y\n", "no rows"),
        ("x,x\n1,2\n", "two columns are named 'x'"),
        ("x,y\n1,2\n3,4,5\n6,7\n", "line 3 has 3 cells"),
        ('x,y\n1,"2\n3,4\n', "line 2 has a stray quote"),
        ("x,y\n1,2\n3kg,4\n5,6\n", "line 3: '3kg' in column 'x' is not a number"),
        ("x,y\n1e999,2\n", "too large"),
        ("x;y\n1,234;2\n5,678;3\n", "thousands or decimals"),
        ("xs,y\n1,2\n", "did you mean 'xs'"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(UsageError, match=cause):
        read(content).numbers("x")


def test_another_column_settles_what_a_separator_means(read):
    assert read("x;y\n1.234;2,5\n").numbers("x").tolist() == [1234]
    assert read("x;y\n1.234;2.5\n").numbers("x").tolist() == [1.234]


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(tables, "LARGEST_FILE", 10)
    with pytest.raises(UsageError, match="larger than"):
        read(CLEAN)


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_number_survives_either_decimal_mark(value):
    assert read_number(repr(value), ".") == read_number(repr(value).replace(".", ","), ",") == value


@given(
    st.lists(st.tuples(st.text('ab ,;"\n'), st.integers(-999, 999)), min_size=1, max_size=8),
    st.sampled_from(",;\t|"),
)
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, rows, separator):
    text = io.StringIO()
    rows = [(f"a{words}z", number) for words, number in rows]
    csv.writer(text, delimiter=separator).writerows([("words", "number"), *rows])
    path = tmp_path_factory.mktemp("table") / "table.csv"
    path.write_bytes(text.getvalue().encode())
    table = read_table(path)
    assert list(zip(table.text("words"), table.numbers("number"), strict=True)) == rows
