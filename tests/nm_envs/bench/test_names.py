import pytest
from hypothesis import given
from hypothesis import strategies as st

from nm_envs.bench.names import parse_name, write_name
from nm_envs.errors import UsageError

words = st.text("ab1.e- ,[]=\\'", max_size=8) | st.text('ab1 ,[]"', max_size=8)
atoms = st.none() | st.booleans() | st.integers(-(10**20), 10**20) | st.floats(-1e30, 1e30) | words
options = st.dictionaries(st.sampled_from(["a", "b_2"]), atoms | st.lists(atoms, max_size=3))


@given(options)
def test_what_is_written_reads_back(chosen):
    assert parse_name(write_name("Env-v0", chosen)) == ("Env-v0", chosen)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"catalogue=C:\data\new zoo.csv", {"catalogue": r"C:\data\new zoo.csv"}),
        (" hidden = [64, 64] , Fast=TRUE,", {"hidden": [64, 64], "Fast": True}),
        ("hidden=[64,]", {"hidden": [64]}),
        ("max-steps=1e6,rate=1e-3,map=4x4", {"max_steps": 10**6, "rate": 0.001, "map": "4x4"}),
        ("file='a,b.csv',year=\"2024\"", {"file": "a,b.csv", "year": "2024"}),
    ],
)
def test_options_are_read_as_people_type_them(text, expected):
    assert parse_name(f"name,{text}") == ("name", expected)


@pytest.mark.parametrize("text", ["a,b", "a,b=1,b=2", "a,b=1,2", "a," + "b" * 20_000])
def test_what_is_unclear_is_refused(text):
    with pytest.raises(UsageError):
        parse_name(text)
