import shlex

import pytest
import typer

from formicary._cli.app import app
from formicary._cli.wording import as_flag


@pytest.mark.parametrize(
    ("name", "value", "parsed"),
    [
        ("types", {"it's $x": "number"}, {"types": ["it's $x=number"]}),
        ("orders", {"size": ["S", "M"]}, {"orders": ["size=S,M"]}),
        ("columns", ["a b", "-c"], {"columns": ["a b", "-c"]}),
        ("missing", ["-999"], {"missing": ["-999"]}),
        ("n_clusters", (3, 8), {"clusters": "3-8"}),
        ("header_row", 0, {"header_row": 0}),
        ("scale", False, {"scale": False}),
        ("flag_outliers", False, {"no_outliers": True}),
    ],
)
def test_what_a_message_advises_can_be_pasted_into_a_shell(name, value, parsed):
    command = typer.main.get_command(app).commands["cluster"]
    assert parsed.items() <= command.make_context("cluster", shlex.split(as_flag(name, value))).params.items()
