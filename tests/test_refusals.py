"""A refusal names inputs as `$name`, so that a terminal and a page can each word them their own way."""

import ast
import re
from functools import cache
from pathlib import Path

from typer.main import get_command

from coflab.cli import build_app
from coflab.errors import as_flag

PACKAGE = Path(__file__).parents[1] / "coflab"
TERMINAL = ("commands/", "cli.py")
REFUSALS = ("LabError", "BadRow", "FileExists")


@cache
def parsed(path):
    return ast.parse(path.read_text("utf-8"))


def modules(skipped):
    for path in sorted(PACKAGE.rglob("*.py")):
        if not (name := path.relative_to(PACKAGE).as_posix()).startswith(skipped):
            yield name, parsed(path)


@cache
def assignments(tree):
    return [node for node in ast.walk(tree) if isinstance(node, ast.Assign | ast.AugAssign)]


def refusals(tree):
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return [call for call in calls if getattr(call.func, "id", "") in REFUSALS]


def texts(tree, expression):
    """The strings in an expression, and in whatever the module assigns to the names that it uses."""
    names = {node.id for node in ast.walk(expression) if isinstance(node, ast.Name)}
    parts = [expression]
    for node in assignments(tree):
        targets = ast.walk(node.targets[0] if isinstance(node, ast.Assign) else node.target)
        parts += [node.value] * any(getattr(target, "id", "") in names for target in targets)
    constants = (node for part in parts for node in ast.walk(part) if isinstance(node, ast.Constant))
    return [node.value for node in constants if isinstance(node.value, str)]


def flags(command):
    own = {flag for option in command.params for flag in option.opts + option.secondary_opts}
    return own.union(*map(flags, getattr(command, "commands", {}).values()))


def test_no_refusal_spells_out_a_flag():
    spelt = [
        f"{name}:{call.lineno}"
        for name, tree in modules(TERMINAL)
        for call in refusals(tree)
        if any(re.search(r"--[a-z]", text) for text in texts(tree, call))
    ]
    assert spelt == []


def test_every_refusal_has_a_fix_apart_from_its_cause():
    bare = [
        f"{name}:{call.lineno}"
        for name, tree in modules(TERMINAL)
        for call in refusals(tree)
        if len(call.args) + len(call.keywords) < 2 and not isinstance(call.args[0], ast.Starred)
    ]
    assert bare == []


def test_every_input_that_is_named_is_an_option():
    named = {
        as_flag(field)
        for name, tree in modules(("errors.py",))
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        for field in re.findall(r"(?:^|[ (])\$([a-z][a-z0-9_]*)", node.value)
    }
    only_on_pages = {"--who", "--lower", "--values"}
    assert "--map" in named and named - flags(get_command(build_app())) == only_on_pages
