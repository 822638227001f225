"""The examples in README.md and docs/ run, each page from top to bottom in a folder of its own.

Python blocks share their names, and those with `>>>` are checked against their output. In shell blocks, every
`formicary` line but a synopsis must parse. All but the experiments also run, given their files.
A block right after `<!-- not run: reason -->` is only parsed.
"""

import doctest
import re
import shlex
from pathlib import Path

import matplotlib
import pytest
import typer

import formicary
from formicary._cli.app import app, run

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^(<!-- not run.*?-->\s*)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^(?:\$ )?(?:\.venv/bin/)?formicary ([a-z-].*)", re.MULTILINE)
COMMANDS = typer.main.get_command(app).commands


def run_python(code, names, page):
    if ">>>" not in code:
        exec(compile(code, page.name, "exec"), names)
        return
    example = doctest.DocTestParser().get_doctest(code, names, page.name, str(page), 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(example, clear_globs=False).failed
    names.update(example.globs)


def run_command(line, wanted, page):
    name, *arguments = shlex.split(re.split(r" [|>] ", line)[0], comments=True)
    if (
        name.startswith("-")
        or "--help" in arguments
        or any(word.startswith(("[", "{")) for word in arguments)
    ):
        return
    given = COMMANDS[name].make_context(name, list(arguments)).params
    has_files = all(
        Path(given[key]).exists() for key in ("file", "model", "folder", "like") if given.get(key)
    )
    assert has_files or page.name != "tutorial.md"
    if (
        wanted
        and has_files
        and name in ("cluster", "edit", "predict", "export")
        and not given.get("scheduler")
    ):
        with pytest.raises(SystemExit) as ended:
            run([name, *arguments])
        assert ended.value.code == 0, line


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```" in page.read_text("utf-8")], ids=lambda p: p.name
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for skipped, language, code in BLOCK.findall(page.read_text("utf-8")):
        if language in ("python", "pycon") and not skipped:
            run_python(code, names, page)
        elif language == "python":
            compile(code, page.name, "exec")
        elif language in ("", "sh", "bash", "shell", "console"):
            for line in COMMAND.findall(code.replace("\\\n", " ")):
                run_command(line, not skipped, page)


def test_the_command_reference_has_every_option():
    text = (ROOT / "docs" / "cli.md").read_text("utf-8")
    options = {flag for each in COMMANDS.values() for option in each.params for flag in option.opts}
    assert not {flag for flag in options if flag.startswith("--") and not re.search(rf"`{flag}[ `]", text)}


def test_the_api_reference_has_every_public_name():
    text = (ROOT / "docs" / "api.md").read_text("utf-8")
    names = [
        *formicary.__all__,
        *(n for name in formicary.__all__ for n in getattr(getattr(formicary, name), "__all__", ())),
    ]
    assert not [name for name in names if not re.search(rf"[`.]{name}\b", text)]
