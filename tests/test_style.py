"""A rule of plain code that ruff has no check for."""

import ast
from pathlib import Path

import coflab


def nested_conditionals(source):
    expressions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.IfExp)]
    return [
        outer.lineno
        for outer in expressions
        if any(isinstance(inner, ast.IfExp) and inner is not outer for inner in ast.walk(outer))
    ]


def test_no_conditional_expression_holds_another():
    assert nested_conditionals("x = 1 if a else (2 if b else 3)") == [1]
    files = sorted(Path(coflab.__file__).parent.rglob("*.py"))
    found = {path.name: nested_conditionals(path.read_text(encoding="utf-8")) for path in files}
    assert {name: lines for name, lines in found.items() if lines} == {}
