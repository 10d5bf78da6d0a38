"""The manual's examples are run, and it must name everything that the command offers."""

import json
import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

from coflab import Campaign
from coflab.cli import build_app

ROOT = Path(__file__).parents[1]
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]


def blocks(page):
    """Return the language, file name and text of each fenced block on a page of the manual."""
    text = (ROOT / "docs" / page).read_text("utf-8")
    return re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", text, re.M | re.S)


def shell_examples(page):
    """Return the words of each `lab` command in a page's shell blocks."""
    lines = [line for kind, _, body in blocks(page) if kind == "sh" for line in body.splitlines()]
    return [shlex.split(line, comments=True) for line in lines if line.startswith("lab ")]


def commands(command=None, name="lab"):
    """Return the options of every command, by its full name."""
    command = command or get_command(build_app())
    flags = [flag for parameter in command.params for flag in parameter.opts + parameter.secondary_opts]
    found = {name: [flag for flag in flags if flag.startswith("-")]}
    for word, child in getattr(command, "commands", {}).items():
        found |= commands(child, f"{name} {word}")
    return found


def test_the_tutorial(empty):
    """Each command prints the lines that the tutorial shows under it."""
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
    """Each Python block runs by itself, with its own assertions."""
    for page in MANUAL:
        for kind, _, body in blocks(page.name):
            if kind == "python":
                exec(body, {})
    assert Campaign.open("cofs.db").status()["pending"] == 7


def test_the_example_sheets_are_read_as_the_manual_says(empty):
    """The sheets of results, raw readings and bottles give the stated records."""
    results, raw_assay, inventory = [body for kind, _, body in blocks("files.md") if kind == "csv"]
    for name, body in {"results.csv": results, "raw.csv": raw_assay, "bottles.csv": inventory}.items():
        Path(name).write_text(body, encoding="utf-8")
    empty("import", "results.csv")
    empty("import", "raw.csv")
    assert sorted(row["value"] for row in empty.json("history")) == pytest.approx([50, 2500, 6940])
    empty("stock", "import", "bottles.csv")
    assert sorted(row["status"] for row in empty.json("stock")) == ["buy", "shelf"]


def test_the_shell_examples_use_real_commands_and_options():
    """Most shell examples need files of their own, so they are checked and not run."""
    options = commands()
    for page in MANUAL:
        for words in shell_examples(page.name):
            name = " ".join(words[:3])
            if name not in options:
                name = " ".join(words[:2])
            assert {word for word in words if word.startswith("--")} <= set(options[name]), words


def test_the_source_files_that_the_manual_names_exist():
    """A path may start from the repository, the package or the benchmarks."""
    missing = [
        (page.name, path)
        for page in MANUAL
        for path in re.findall(r"(?<=[` ])\w+/[\w/]+\.py\b", page.read_text("utf-8"))
        if not any((folder / path).exists() for folder in (ROOT, ROOT / "coflab", ROOT / "benchmarks"))
    ]
    assert missing == []


def test_every_command_option_and_method_is_documented(empty):
    """The reference lists the whole public surface."""
    manual = (ROOT / "docs" / "commands.md").read_text("utf-8")
    for name, options in commands().items():
        assert f"`{name}" in manual
        assert [
            flag for flag in options if f"`{flag}" not in manual and flag not in ("-n", "--version")
        ] == []
        assert "Usage:" in empty(*name.split()[1:], "--help")
    public = [name for name in vars(Campaign) if not name.startswith("_") and not name.endswith("_typed")]
    methods = [name for name in public if name not in ("open", "path", "transactions")]
    assert [name for name in methods if f"`{name}` |" not in manual] == []


def test_no_released_command_or_option_has_gone():
    """Scripts that use a released option keep working."""
    released = json.loads((ROOT / "tests" / "fixtures" / "commands.json").read_text())
    now = commands()
    assert {
        name: [flag for flag in flags if flag in now[name]] for name, flags in released.items()
    } == released


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    """Every relative link, picture and anchor exists."""
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]


def test_every_page_and_picture_can_be_found():
    """The README links to each page, and some page shows each picture."""
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in MANUAL if f"(docs/{page.name})" not in readme] == []
    manual = "".join(page.read_text("utf-8") for page in MANUAL)
    pictures = [picture.name for picture in (ROOT / "docs").glob("*.png")]
    assert [name for name in pictures if f"]({name})" not in manual] == []
