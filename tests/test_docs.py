"""The manual is run, and must name everything that the command offers."""

import json
import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

from coflab import Campaign
from coflab.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", (ROOT / "docs" / page).read_text("utf-8"), re.M | re.S)


def commands(command=None, name="lab"):
    command = command or get_command(app)
    options = [
        flag for one in command.params for flag in one.opts + one.secondary_opts if flag.startswith("-")
    ]
    found = {name: options}
    for word, child in getattr(command, "commands", {}).items():
        found |= commands(child, f"{name} {word}")
    return found


def test_the_tutorial(empty):
    for kind, name, body in blocks("tutorial.md"):
        if kind == "csv":
            Path(name).write_text(body, encoding="utf-8")
            continue
        for step in body.split("$ lab ")[1:]:
            command, *shown = step.splitlines()
            printed = empty(*shlex.split(command))
            for line in shown:
                assert line in printed, command
    status = empty.json("status")
    assert (status["rounds"], status["measurements"], status["pending"]) == (3, 11, 5)
    assert status["front"] == ["COF-10"]


def test_the_python_examples(empty):
    exec(
        "\n".join(body for kind, _, body in blocks("commands.md") + blocks("pools.md") if kind == "python"),
        {},
    )
    assert Campaign.open("cofs.db").status()["pending"] == 7


def test_every_command_option_and_method_is_documented(empty):
    manual = "".join((ROOT / "docs" / page).read_text("utf-8") for page in ("commands.md", "choosing.md"))
    for name, options in commands().items():
        assert f"`{name}" in manual
        assert [
            flag for flag in options if f"`{flag}" not in manual and flag not in ("-n", "--version")
        ] == []
        assert "Usage:" in empty(*name.split()[1:], "--help")
    methods = [name for name in vars(Campaign) if not name.startswith("_") and name not in ("open", "path")]
    assert [name for name in methods if f"`{name}` |" not in manual] == []


def test_no_released_command_or_option_has_gone():
    released = json.loads((ROOT / "tests" / "fixtures" / "commands.json").read_text())
    now = commands()
    assert {
        name: [flag for flag in flags if flag in now[name]] for name, flags in released.items()
    } == released


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
