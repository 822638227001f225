import inspect

import numpy as np
import pytest
from sklearn.datasets import fetch_openml

from formicary._core.errors import InputError
from formicary._experiments import uci
from formicary._experiments.uci import load_uci

HEADER = ",".join([*"abcdefghijklmnop", "label"])
LINES = [",".join([str(row)] * 16 + [("fish", "bird")[row % 2]]) for row in range(101)]


def zoo_from(folder, lines, ending="\n", encoding="utf-8"):
    (folder / "zoo.csv").write_bytes(ending.join(lines).encode(encoding))
    return load_uci(["Zoo"], folder)[0]["Zoo"]


@pytest.mark.parametrize("gap", ["", "?"])
def test_a_file_from_a_spreadsheet_is_read_and_a_gap_takes_the_median(tmp_path, gap):
    X, y = zoo_from(tmp_path, [HEADER, gap + LINES[0][1:], *LINES[1:], "," * 16, ""], "\r\n", "utf-8-sig")
    assert X[:2, 0].tolist() == [50.5, 1]
    assert y[:3].tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    "lines",
    [
        LINES,
        [HEADER, *(line.replace(",", ";") for line in LINES)],
        [HEADER, *(f"aardvark,{line}" for line in LINES)],
        [HEADER, "inf" + LINES[0][1:], *LINES[1:]],
        [HEADER, LINES[0].removesuffix("fish"), *LINES[1:]],
    ],
    ids=["no header", "semicolons", "names", "infinite", "no class"],
)
def test_another_layout_is_refused_with_the_right_one(tmp_path, lines):
    with pytest.raises(InputError, match=r"zoo\.csv.*a header, then 101 rows of 16 numbers"):
        zoo_from(tmp_path, lines)


def test_a_missing_file_is_left_out_and_a_missing_folder_is_an_error(tmp_path):
    sets, left_out = load_uci(["Wine", "Zoo"], tmp_path)
    assert list(sets) == ["Wine"]
    assert "there is no file" in left_out["Zoo"]
    with pytest.raises(InputError, match="no folder"):
        load_uci(["Zoo"], tmp_path / "typo")


def test_without_a_folder_openml_is_asked(monkeypatch):
    def mock(**arguments):
        inspect.signature(fetch_openml).bind(**arguments)
        assert arguments["data_id"] in (15, 62)
        X = np.ones((699, 9))
        X[0, 0] = np.nan
        return X, np.array(["benign", "malignant", "benign"] * 233, dtype=object)

    monkeypatch.setattr(uci, "fetch_openml", mock)
    sets, left_out = load_uci(["Wisconsin", "Zoo"])
    assert (sets["Wisconsin"].X == 1).all()
    assert np.bincount(sets["Wisconsin"].y).tolist() == [466, 233]
    assert "shape (699, 9), not (101, 16)" in left_out["Zoo"]


def test_offline_the_reason_says_what_to_do():
    assert "put zoo.csv in a folder and give it with data" in load_uci(["Zoo"])[1]["Zoo"]
