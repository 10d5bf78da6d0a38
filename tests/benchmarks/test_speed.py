"""The speed benchmark has a row for everything, and reports its gaps. Nothing is timed here."""

import inspect
import shlex
from urllib.parse import urlsplit

import pytest
from typer.main import get_command

from benchmarks.claims.speed import __main__ as speed
from benchmarks.claims.speed.campaigns import RATES
from benchmarks.claims.speed.jobs import Serving
from benchmarks.claims.speed.rows import COMMANDS, GROUPS, METHODS, PAGES, command
from benchmarks.shared.timing import Timing
from coflab import Campaign, cli
from coflab.web.server import create_app
from coflab.web.site import Site


def commands_under(group, words=()):
    """Yield each command with its words. A group counts too if it does something by itself."""
    for name, entry in group.commands.items():
        is_group = hasattr(entry, "commands")
        if not is_group or entry.invoke_without_command:
            yield (*words, name), entry
        if is_group:
            yield from commands_under(entry, (*words, name))


def test_every_command_has_a_row_whose_options_exist():
    commands = dict(commands_under(get_command(cli.build_app())))
    timed = set()
    for row in COMMANDS:
        words = ["serve"] if isinstance(row.job, Serving) else shlex.split(row.job.lines[0])
        if words != ["--help"]:
            name = tuple(words[:2]) if tuple(words[:2]) in commands else tuple(words[:1])
            options = {option for parameter in commands[name].params for option in parameter.opts}
            assert {word for word in words if word.startswith("--")} <= options, row.title
            timed.add(name)
    assert timed == set(commands)


def test_every_method_has_a_row_whose_arguments_fit():
    public = {name for name, _ in inspect.getmembers(Campaign, callable) if not name.startswith("_")}
    assert {row.job.name for row in METHODS} == public
    unopened = object.__new__(Campaign)
    for row in METHODS:
        inspect.signature(getattr(unopened, row.job.name)).bind(*row.job.arguments, **row.job.options)


def test_every_page_and_form_has_a_row(tmp_path):
    site = Site(tmp_path / "lab.db")
    with site.scratch:
        routes = create_app(site, "token", ["localhost"]).url_map
    match = routes.bind("localhost").match
    timed = {
        str(match(urlsplit(row.job.address).path, row.job.verb, True)[0]) + row.job.verb for row in PAGES
    }
    verbs = {"GET", "POST", "PUT", "PATCH", "DELETE"}
    assert timed == {str(rule) + verb for rule in routes.iter_rules() for verb in rule.methods & verbs}


def test_no_two_rows_share_a_title():
    titles = [row.title for rows in GROUPS.values() for row in rows]
    assert len(set(titles)) == len(titles)


def test_gaps_are_listed_last_and_the_worst_first():
    rows = [command("a", RATES, {30: 1, 3000: 2}), command("b", RATES, 1), command("c", RATES)]
    results = speed.Results()
    results.imports = [1.0, 2.0, 2.0]
    results.add(rows[0], 30, Timing(2, 100))
    for timing in (Timing(4, 100), Timing(6, 1400), Timing(50, 100)):
        results.add(rows[0], 3000, timing)
    results.add(rows[1], 30, Timing(8, 100))
    results.imports += [2.0, 4.0, 4.0]  # The machine slows down.
    results.add(rows[2], 30, Timing(40, 100))
    paragraphs = list(speed.summary({"commands": rows}, [30, 3000], results))
    assert "| `lab a` (rates) | 1.00 | 3.00 | 1400 | 1 with 30; 2 with 3,000; 700 MB |" in paragraphs[1]
    assert "| `lab b` (rates) | 4.00 | failed | 100 | 1; 700 MB |" in paragraphs[1]
    assert paragraphs[-2].endswith("\n\n- 10.00: `lab c` (rates), 30 values")
    assert paragraphs[-1].splitlines()[2:] == [
        "- 4.00 times the target: `lab b` (rates), 30 values: 4.00 against 1",
        "- 2.00 times the target: `lab a` (rates), 3,000 values: 1400 MB against 700",
        "- 1.50 times the target: `lab a` (rates), 3,000 values: 3.00 against 2",
    ]


def test_rows_are_chosen_by_group_title_and_target():
    options = speed.parse(["--groups", "commands", "import", "--rows", "lab import", "--targets"])
    (row,) = speed.chosen(options).pop("import")
    assert row.setup.values == 100_000
    assert list(speed.chosen(options)) == ["import"]
    with pytest.raises(SystemExit):
        speed.parse(["--rows", "no such row"])
