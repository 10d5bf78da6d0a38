"""The problem and the first rows of a campaign on a user's table, on ranges, or on both."""

import shlex
from contextlib import suppress
from dataclasses import replace
from os import PathLike, fspath

from coflab import limits
from coflab.db.rows import Objective, Parameter, Setup
from coflab.domain.spelling import quoted
from coflab.errors import LabError
from coflab.pool.base import Growth
from coflab.pool.candidates import RESERVED
from coflab.pool.declaration import Plan, check_columns, read_goals
from coflab.pool.problem import CATEGORY, KNOWN, MOLECULE, NUMBER, WORDS, Problem
from coflab.pool.table.adding_rows import checked_pool, read_candidates
from coflab.pool.table.column_survey import Cells, Survey
from coflab.pool.table.table_pool import TablePool, as_bases, without_ranges
from coflab.sheets.pool_file import CandidateRow, Columns, heads
from coflab.sheets.table.questions import ReadingOptions
from coflab.sheets.table.read_table import Table


def read_first_table(
    source: object, asked: ReadingOptions, plan: Plan
) -> tuple[Table[CandidateRow], Problem, list[str]]:
    """Read a new pool's table, and return its rows, its problem, and notes on what was worked out."""
    results: list[str] = []
    is_named = False

    def settle(named: Columns, cells: Cells) -> Columns:
        nonlocal is_named
        survey = Survey(plan, named, cells)
        settled = survey.settled()
        results.extend(survey.results)
        is_named = bool(named.named)
        return settled

    table, columns = read_candidates(source, asked, plan.columns, settle)
    if table.rows and not columns.inputs:
        fix = "Name its numbers with $numeric, or its molecules with $smiles, or its labels with $categorical"
        if plan.ranges:
            fix += ", or leave out $pool"
        raise LabError(f"No column of {table.name} could be taken as an input.", f"{fix}.")
    notes = list(columns.notes)
    if len(results) == 1 and not (plan.objectives or is_named) and results[0] not in RESERVED:
        with suppress(LabError):  # Not every heading will do as a name.
            plan = replace(plan, objectives=read_goals({results[0]: ""}, maximize=plan.maximize))
            notes.append(f"As no objective was named, it is {results[0]}.")
    if results and not (plan.objectives or plan.columns.results) and isinstance(source, str | PathLike):
        notes.append(
            _advice_on_results(fspath(source), results, is_plain=not (plan.columns.named or plan.ranges))
        )
    return table, problem_of(plan, columns), notes


def _advice_on_results(file: str, results: list[str], *, is_plain: bool) -> str:
    """Say how to go on with a table that holds results, none of which is the objective."""
    goals = [word for column in results[: limits.GOALS] for word in ("--objective", column)]
    if is_plain:
        again = shlex.join(["lab", "init", "--pool", file, *goals])
    else:
        again = shlex.join(goals)
    entering = shlex.join(["lab", "import", file, "--column", results[0]])
    return (
        f"No objective was named. Enter that column as the value with `{entering}`. To optimise "
        f"{' and '.join(goals[1::2])} by name, with numeric settings as inputs, delete the new campaign file "
        f"and start again with `{again}`, adding :min where less is better."
    )


def problem_of(plan: Plan, columns: Columns) -> Problem:
    """Return the problem for these columns, or refuse one that is both an input and an objective."""
    check_columns(columns, plan.ranges)
    objectives = plan.objectives or (Objective("value", "", plan.maximize),)
    if objectives[0].name in RESERVED - {"value"}:
        raise LabError(
            f"The first objective cannot be called '{objectives[0].name}'.", "Give it a fuller name."
        )
    for objective in plan.objectives:
        given = [*columns.smiles, *columns.categorical]
        if objective == objectives[0]:
            given += [*columns.numeric, *columns.known, *(span.name for span in plan.ranges)]
        if clash := next((name for name in given if heads(name, objective.name)), None):
            raise LabError(
                f"{quoted(clash)} is named both as given and as a result to be measured.",
                "Name it once. An objective that is known beforehand must be a number, and not the first.",
            )
    parameters = [Parameter(column, MOLECULE) for column in columns.smiles]
    for column in columns.categorical:
        if column in columns.optional:
            parameters.append(Parameter(column, WORDS))
        else:
            parameters.append(Parameter(column, CATEGORY))
    parameters += [Parameter(column, NUMBER) for column in columns.numeric]
    parameters += plan.ranges
    parameters += [Parameter(column, KNOWN) for column in columns.known]
    return Problem(objectives, tuple(parameters))


def first_rows(table: Table[CandidateRow], problem: Problem) -> Growth:
    """Return the rows of a new pool. They are bases if the problem has ranges."""
    setup = Setup(identity="", library="pool", simulated=False)
    growth = checked_pool(table, TablePool(setup, without_ranges(problem), monomers=[], rows=[]))
    if problem.ranges:
        return as_bases(growth)
    return growth


def notes_on_known(problem: Problem) -> list[str]:
    """Say which objectives are known beforehand, and which known columns are not objectives yet."""
    given = [*problem.numeric, *problem.known]
    goals = [objective.name for objective in problem.objectives[1:]]
    notes = []
    if known := [goal for goal in goals if any(heads(column, goal) for column in given)]:
        notes.append(f"Known beforehand, and so not modelled: {', '.join(known)}.")
    if idle := [column for column in problem.known if not any(heads(column, goal) for goal in known)]:
        notes.append(f"Kept for `lab objectives add`, as known beforehand: {', '.join(idle)}.")
    return notes
