import errno
import os
import shutil
from pathlib import Path

import pytest

from formicary import cluster_table
from formicary._pipeline import outputs

MODEL = Path(__file__).parents[1] / "pipeline" / "fixtures" / "v1.formicary"


def test_the_input_is_never_overwritten_under_any_of_its_names(formicary):
    Path("points.csv").rename("labels.csv")
    os.symlink("labels.csv", "link.csv")
    shutil.copy(MODEL, "kept")
    before = Path("labels.csv").read_bytes()
    for line in (
        "cluster labels.csv --out .",
        "cluster link.csv --out .",
        "predict kept link.csv --out labels.csv",
        "predict kept labels.csv --out kept",
    ):
        status, _, err = formicary(line)
        assert (status, "overwrite the input" in err) == (2, True)
    with pytest.raises(ValueError, match="overwrite the input"):
        cluster_table("labels.csv").save(".")
    assert Path("labels.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("mishap", "status"), [(OSError(errno.ENOSPC, "No space left on device"), 1), (KeyboardInterrupt(), 130)]
)
def test_a_run_that_fails_at_its_last_file_leaves_the_earlier_outputs(formicary, monkeypatch, mishap, status):
    def fail(model, path):
        path.write_text("half")
        raise mishap

    Path("out").mkdir()
    Path("out/labels.csv").write_text("earlier")
    monkeypatch.setattr(outputs, "write_model", fail)
    assert formicary("cluster points.csv --out out --overwrite").status == status
    assert {path.name: path.read_text() for path in Path("out").iterdir()} == {"labels.csv": "earlier"}


def test_a_refused_prediction_leaves_the_earlier_one(formicary):
    Path("new.csv").write_text("earlier")
    assert formicary(f"predict {MODEL} points.csv --out new.csv").status == 2
    assert (sorted(os.listdir()), Path("new.csv").read_text()) == (["new.csv", "points.csv"], "earlier")
