"""Rules of plain code that ruff has no check for."""

import ast
from pathlib import Path

import pytest

import coflab

LONGEST_CONDITIONAL = 45  # Characters. Anything longer reads better as an `if` statement.


@pytest.fixture(scope="module")
def sources():
    package = Path(coflab.__file__).parent
    return {str(path.relative_to(package)): path.read_text("utf-8") for path in package.rglob("*.py")}


def packed_conditionals(source):
    """The lines of conditional expressions that are long, or inside another or an f-string."""
    lines = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.IfExp) and len(ast.unparse(node)) > LONGEST_CONDITIONAL:
            lines.add(node.lineno)
        if isinstance(node, ast.IfExp | ast.JoinedStr):
            inside = [part for part in ast.walk(node) if part is not node]
            if any(isinstance(part, ast.IfExp) for part in inside):
                lines.add(node.lineno)
    return sorted(lines)


def test_conditional_expressions_are_short_and_stand_alone(sources):
    example = ["x = 1 if a else (2 if b else 3)", "x = 1 if a else 2", "f'{1 if a else 2}'"]
    assert packed_conditionals("\n".join([*example, f"{'x' * 40} if a else 2"])) == [1, 3, 4]
    found = {name: packed_conditionals(source) for name, source in sources.items()}
    assert {name: lines for name, lines in found.items() if lines} == {}


def test_marked_fields_have_annotations_that_are_evaluated(sources):
    # As text, the marks would go unseen, and the JSON would change its shape.
    marked = [name for name, source in sources.items() if "Inline[" in source or "Hidden[" in source]
    assert marked
    assert [name for name in marked if "from __future__ import annotations" in sources[name]] == []
