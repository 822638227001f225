import numpy as np
import pytest

from formicary import cluster_table
from formicary._columns.kinds.date import Date
from formicary._columns.kinds.number import Number
from formicary._columns.words import shortened

NUMBER, DATE = Number("x", np.empty(0)), Date("when", np.empty(0))


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ((1999, 2024), ["1999", "2024"]),
        ((12345.678, 98765.4), ["12,346", "98,765"]),
        ((0.99012, 0.99941), ["0.9901", "0.9994"]),
        ((-0.0, 1 / 3), ["0", "0.333"]),
        ((1.5e-9, 2.5e-9), ["1.5e-09", "2.5e-09"]),
        ((-1.7e308, 1.7e308), ["-1.7e+308", "1.7e+308"]),
    ],
)
def test_numbers_get_just_enough_digits(values, words):
    assert NUMBER.spoken(*values) == words


def test_times_show_only_when_they_tell_dates_apart():
    assert DATE.spoken(-86_400, 90_000) == ["1969-12-31", "1970-01-02"]
    assert DATE.spoken(0, 3_660) == ["1970-01-01 00:00", "1970-01-01 01:01"]


@pytest.mark.parametrize("seed", range(5))
def test_different_numbers_read_differently_and_in_order(seed):
    rng = np.random.default_rng(seed)
    for _ in range(200):
        size = 10.0 ** rng.integers(-20, 20)
        values = np.sort(size * (rng.normal() + rng.normal(size=3) * 10.0 ** -rng.integers(9)))
        read = [float(word.replace(",", "")) for word in NUMBER.spoken(*values)]
        assert read[0] < read[1] < read[2]
        np.testing.assert_allclose(read, values, rtol=0.006)


def test_text_is_put_on_one_line_without_control_characters():
    assert shortened("a\n\x1b[31m\u202eb") == "a [31m b"
    assert shortened("x" * 1000, 5) == "xxxx\N{HORIZONTAL ELLIPSIS}"


def test_no_groups_is_not_said_of_a_text_that_was_set_aside():
    rng = np.random.default_rng(0)
    table = {
        "stars": rng.normal(size=200),
        "review": [f"the parcel number {n} came very late" for n in range(200)],
    }
    with pytest.warns(UserWarning, match="was not used"):
        facts = cluster_table(table, n_jobs=1).to_dict()
    assert facts["verdict_text"].startswith("There are no natural groups in the columns that were used")
    assert "leaves out the text in 'review'" in facts["verdict_text"]
