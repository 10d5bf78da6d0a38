"""A message on a page names a control that is on that page, or links to one. It never names a flag."""

import ast
import re
from pathlib import Path

import pytest
from flask import Response
from lxml import html

from coflab.errors import LabError
from coflab.web import messages
from coflab.web.server import create_app
from coflab.web.site import Site

PACKAGE = Path(messages.__file__).parents[1]
NEVER_ON_A_PAGE = ("commands/", "cli.py", "report/terminal/", "simulation/", "web/server.py")
# No page has a control for these, so a page leaves out the advice to give one. Before adding to them, make
# sure that no one is left at a dead end by that.
TERMINAL_INPUTS = {
    *("acquisition", "all", "area", "categorical", "cif", "clear", "cost", "db", "dry_run", "electrons"),
    *("fix", "force", "intensity", "intercept", "keep", "minimize", "monomers", "net", "off", "on", "plot"),
    *("pool", "power", "range", "record", "remove", "restore", "scheduler", "slope", "smiles", "stacking"),
    *("figures", "svg", "tier", "version", "without"),
}
FORM = """<form><label for="u">Unit <span>(any)</span></label><input id="u" name="unit">
<label><input type="checkbox" name="amend"> Corrections</label><input type="hidden" name="source">
<fieldset name="map" id="columns"><legend>Columns</legend><label for="c">T</label>
<select id="c" name="column:T"><option value="rate">the yield</option></select></fieldset>{}</form>"""


def spelt_out(node):
    """A string's text, with a word in place of whatever is filled in."""
    if isinstance(node, ast.JoinedStr):
        return "".join(part.value if isinstance(part, ast.Constant) else "X" for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def messages_with_remedies():
    """Yields every sentence in the source that names an input or a command, with where it stands."""
    for path in sorted(PACKAGE.rglob("*.py")):
        name = path.relative_to(PACKAGE).as_posix()
        if name.startswith((*NEVER_ON_A_PAGE, "loop/round_settings.py", "report/figures/")):
            continue
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        passed_over = {node.value for node in nodes if isinstance(node, ast.Expr)}  # Docstrings.
        passed_over |= {part for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
        refusals = [node for node in nodes if isinstance(node, ast.Call) and node.args[1:]]
        fixes = {node.args[1] for node in refusals}
        assignments = [node for node in nodes if isinstance(node, ast.Assign)]
        fixes |= {node.value for node in assignments if ast.unparse(node.targets[0]) == "fix"}
        for node in nodes:
            text = "" if node in passed_over else spelt_out(node)
            if text.endswith((".", ":")) and re.search(r"`lab |(?<![^\s(`])(--|\$)[a-z]", text):
                # A fix follows its cause, and so does a sentence that is added to another.
                follows = node in fixes or "$" in text or text.startswith((" ", "X `"))
                yield (
                    f"{name}:{node.lineno}",
                    f"It is so. {text.removeprefix('X ').strip()}" if follows else text,
                )


@pytest.fixture(scope="module")
def written():
    return list(messages_with_remedies())


@pytest.fixture
def on_page(lab):
    """Words some marked text as it would come out inside a page of the campaign's server."""
    site = Site(Path("lab.db").absolute())
    app = create_app(site, "token", ["localhost"])

    def worded(marked, page=FORM):
        response = messages.word_page(Response(page.format(f"<p id='said'>{marked}</p>")))
        return html.fromstring(response.get_data(as_text=True)).get_element_by_id("said")

    with site.scratch, app.test_request_context():
        yield worded


def test_every_input_that_a_message_names_has_a_control_or_is_known_to_have_none(written):
    templates = " ".join(path.read_text("utf-8") for path in (PACKAGE / "web/templates").rglob("*.html"))
    controls = set(re.findall(r'\b(?:field|tick)\((?:[^,()]+, )??"(\w+)", "[A-Z]', templates))
    controls |= set(re.findall(r'\b(?:field|tick|items)\([^,()]+, "(\w+)"', templates))
    controls |= set(re.findall(r'<(?:input(?! type="hidden")|fieldset)[^>]* name="(\w+)"', templates))
    known = controls | messages.CONTROL_OF.keys() | TERMINAL_INPUTS
    named = [(where, part) for where, text in written for part in messages.split_remedies(text)]
    inputs = [(where, part.name) for where, part in named if isinstance(part, messages.Input)]
    assert len(inputs) > 100
    unknown = [f"{where} names ${name}" for where, name in inputs if name not in known]
    assert not unknown, "\n".join(unknown)


def test_every_command_that_a_message_names_has_a_page_or_is_known_to_have_none(written):
    named = [(where, part) for where, text in written for part in messages.split_remedies(text)]
    commands = [(where, part.words[0]) for where, part in named if isinstance(part, messages.Command)]
    assert len(commands) > 50
    assert [(where, name) for where, name in commands if name not in messages.PLACES] == []


def test_every_link_leads_to_a_page(on_page, ana):
    links = {
        on_page(messages.linked(f"See `lab {name}`.")).xpath("string(a/@href)") for name in messages.PLACES
    }
    slow = {"", "/batch", "/explore", "/progress"}  # They fit a model, and other tests open them.
    assert [link for link in links - slow if ana.open(link).status != 200] == []


def test_no_message_comes_out_with_a_flag_or_a_command(written, on_page):
    left = []
    for where, text in written:
        said = " ".join(on_page(messages.linked(text)).xpath(".//text()[not(ancestor::code)]"))
        if re.search(r"`|--[a-z]|\$[a-z]", said):
            left.append(f"{where}: {said}")
    assert not left, "\n".join(left)


def test_no_template_speaks_of_the_terminal():
    pattern = re.compile(r"[`>]lab [a-z]+| --[a-z]")
    templates = (PACKAGE / "web/templates").rglob("*.html")
    assert [path.name for path in templates if pattern.search(path.read_text("utf-8"))] == []


def test_a_fix_is_put_into_the_words_of_the_page(on_page):
    expected = {
        "Pass $amend if so.": "Tick “Corrections” if so.",
        "Leave out $amend. Or leave out $unit.": "Untick “Corrections”. Or clear “Unit”.",
        'If so, pass $map "T=rate".': "If so, choose “the yield” for the column “T”.",
        "Name it with $map HEADING=id.": "Name it by choosing “id” under “Columns”.",
        "Say, with $unit a/b or $unit c/d.": "Say, by entering “a/b” or “c/d” under “Unit”.",
        "Give $unit (or $slope), or name it with $source NAME.": "Give “Unit”.",
        "Name it with $encoding, or save it again.": "Save it again.",
        "If it is real, pass $force, or wait. Check it.": "Check it.",
        "Enter one with `lab record`.": "Enter one in the form for a result.",
        "If so, run `lab confirm --record 5`.": "If so, confirm it on the page of record 5.",
        "Check it. Extend it with `lab pool add FILE`.": "Check it.",
    }
    assert {fix: on_page(messages.explained("", fix)).text_content().strip() for fix in expected} == expected
    assert on_page(messages.linked("See `lab retry COF-3`.")).xpath("a/@href") == ["/cof?id=COF-3"]


def test_a_users_text_stays_text_whatever_it_looks_like(on_page):
    cause = """Unknown id '--amend <b>', in "a --unit `lab name`" of --x <i>.csv."""
    said = on_page(messages.refusal(LabError(cause, 'Pass $map "<u>=<s>".')))
    assert said.text_content() == f"{cause} Choose “<s>” for “<u>” under “Columns”."
    assert [child.tag for child in said] == ["a"]
