"""Terminal views of the objectives and their front, and of conditions, assays and recipes."""

import shlex
from collections.abc import Sequence

from coflab.errors import as_flag
from coflab.loop.outputs.batch_outputs import Recipes
from coflab.loop.outputs.common import Front, Goal, Headline, Leader, Placed, Scale
from coflab.loop.outputs.record_outputs import Retried, Trial
from coflab.loop.outputs.round_outputs import Assays, Planned, Tried, Variations
from coflab.loop.outputs.setup_outputs import Goals
from coflab.report import round_phrases
from coflab.report.terminal import printing
from coflab.report.terminal.batch_views import accepting
from coflab.wording import counted, rounded

LISTED = 12


def objectives(data: Goals) -> None:
    """Print the objectives, with how many candidates have a value of each."""
    rows = []
    for goal in data.objectives:
        values = "known" if goal.known else goal.measured
        rows.append([goal.name, goal.unit, goal.goal, values])
    printing.table(["objective", "unit", "goal", "values>"], rows)
    if data.others:
        printing.say(f"Also measured: {', '.join(data.others)}.")
    printing.notes(data.notes)
    if len(data.objectives) > 1:
        printing.next_step("lab status for the front, or lab propose")
    else:
        printing.next_step("lab objectives add retention")


def headline(data: Headline, scale: Scale) -> None:
    """Print the candidate that leads, and the best in the first objective if that is another."""
    title = round_phrases.headline_title(data, scale.problem)
    if data.lead:
        said = _leader(data, data.lead, scale)
        printing.say(f"{title}: {said}. {round_phrases.headline_grounds(data)}".rstrip())
    else:
        printing.say(f"{title}: {round_phrases.WAITING[data.basis]}.")
    if data.highest:
        printing.say(f"{round_phrases.highest_title(scale.problem)}: {_leader(data, data.highest, scale)}.")


def _leader(data: Headline, leader: Leader, scale: Scale) -> str:
    further = round_phrases.further_objectives(data, leader)
    return printing.leader(leader.mean, scale, further, round_phrases.decay(leader))


def front(data: Front) -> None:
    """Print the trade-off front, and the candidates that could be on it.

    With one objective, print nothing.
    """
    if len(data.objectives) < 2:
        return
    printing.say()
    if data.members:
        printing.say("The trade-off front: none of these is beaten in every goal.", "bold")
        rows = [
            [
                placed.candidate.id,
                placed.candidate.full_title,
                *(_value(placed, name) for name in placed.values),
            ]
            for placed in data.members[: 2 * LISTED]
        ]
        printing.table(["id", "monomers", *(f"{_heading(goal)}>" for goal in data.objectives)], rows)
        if more := data.members[2 * LISTED :]:
            printing.say(f"and {len(more):,} more, which --json lists.")
    else:
        printing.say(
            "The trade-off front is empty: nothing has a value of every objective and meets the thresholds."
        )
    if data.contenders:
        lacking = dict.fromkeys(name for placed in data.contenders for name in _lacking(placed))
        named = printing.first_few([placed.candidate.label for placed in data.contenders], 5)
        printing.say(f"Could be on it, but with no value of {' or '.join(lacking)} yet: {named}")


def _lacking(placed: Placed) -> list[str]:
    """Return the objectives of which a candidate has no value, or only an upper limit."""
    return [name for name, value in placed.values.items() if value is None or name in placed.upper_limits]


def _value(placed: Placed, name: str) -> str:
    value = rounded(placed.values[name] or 0, 4)
    if name in placed.upper_limits:
        return f"<{value}"
    return value


def _heading(goal: Goal) -> str:
    return printing.joined([goal.name, goal.unit, goal.goal], "\n")


def variations(data: Variations) -> None:
    """Print the conditions that a proposed assay may vary."""
    if data.vary:
        title = "An assay may vary:"
        onward = "lab propose --assays 4"
    else:
        title = "Nothing may vary yet."
        onward = "lab conditions vary agent none ethanol"
    printing.say(title, "bold")
    printing.facts(
        (varied.name.replace("agent_fraction", "amount"), ", ".join(varied.values)) for varied in data.vary
    )
    printing.notes(data.notes)
    printing.next_step(onward)


def assays(data: Assays) -> None:
    """Print the proposed assays of powders that have already been made."""
    title = f"{counted(len(data.assays), 'assay')} of powders that you have"
    printing.heading(title, simulated=data.scale.simulated, dry_run=data.dry_run)
    modelled = any(assay.prediction.predicted is not None for assay in data.assays)
    headings = ["id", "powder, and why"]
    if modelled:
        headings += ["predicted>", "80% interval>"]
    rows = []
    for assay in data.assays:
        row = [assay.candidate.id, printing.stacked(_powder(assay), assay.reason)]
        if modelled:
            row += [printing.estimate(assay.prediction.predicted), printing.interval(assay.prediction)]
        rows.append(row)
    printing.table(headings, rows)
    footnote = "Whatever is not named is as standard."
    if modelled:
        footnote = printing.joined([printing.units(data.scale), footnote], " ")
    printing.say(footnote, "dim")
    printing.notes(data.notes)
    if data.dry_run:
        printing.next_step(accepting(data.draft))
    else:
        printing.next_step(f"lab sheet for the bench, then {recording(data.assays[0])}")


def assay_notes(data: Assays) -> list[str]:
    """Return the notes, which a bare list of the assays leaves out."""
    if data.dry_run:
        return [*data.notes, f"Next: {accepting(data.draft)}."]
    return data.notes


def pending(assays: Sequence[Planned]) -> None:
    """Print a table of the pending assays, if there are any."""
    if assays:
        printing.say()
        rows = [[assay.candidate.id, _powder(assay), assay.changes or assay.kind] for assay in assays]
        printing.table(["to assay", "powder", "what"], rows)


def recording(assay: Planned) -> str:
    """Return the command that records this assay's result."""
    options: dict[str, object] = {}
    if assay.sample:
        options["sample"] = assay.sample
    if assay.kind == "cycling":
        options["cycle"] = "N"
    else:
        options |= assay.departures
    words = ["lab", "record", assay.candidate.label, "VALUE"]
    for name, value in options.items():
        words += [as_flag(name), str(value)]
    return shlex.join(words)


def _powder(assay: Planned) -> str:
    if assay.sample:
        return f"{assay.candidate.full_title}, sample {assay.sample}"
    return assay.candidate.full_title


def conditions_tried(tried: Sequence[Tried], scale: Scale) -> None:
    """Print the effect of each set of other conditions that was tried, if there are any."""
    if not tried:
        return
    printing.say()
    printing.say(
        "Other conditions, against the same COFs under the standard. They do not count for the best COF.",
        "bold",
    )
    rows = [
        [
            other.conditions,
            _effect(other),
            other.compared,
            other.best.label,
            (other.bound or "") + rounded(other.value, 4),
        ]
        for other in tried[:LISTED]
    ]
    printing.table(["conditions", "effect>", "COFs>", "highest>", f"{scale.unit}>"], rows)


def _effect(tried: Tried) -> str:
    if tried.factor is None:
        return "–"
    return f"{tried.factor_bound or ''}{rounded(tried.factor, 2)}×"


def recipes(data: Recipes) -> None:
    """Print each linkage's recipes, with how often each gave a crystalline sample."""
    is_tried = any(listed.tally.tried for listed in data.recipes)
    headings = ["linkage", "name", "recipe"]
    if is_tried:
        headings.append("crystalline>")
    rows = []
    for listed in data.recipes:
        linkage = listed.linkage if listed.starting else ""
        row: list[object] = [linkage]
        if listed.recipe:
            row += [listed.name, printing.stacked(listed.recipe, listed.source)]
        else:
            row += ["", "none"]
        if listed.tally.tried:
            row.append(listed.tally)
        elif is_tried:
            row.append("–")
        rows.append(row)
    printing.table(headings, rows)
    printing.say(
        "Syntheses start from a linkage's first recipe, until another has done better here. Usual "
        "practice is model-labelled, and no prediction.",
        "dim",
    )
    printing.notes(data.notes)
    printing.next_step(
        'lab record ID VALUE --recipe NAME --pxrd sharp, or lab recipes --linkage L --set "WORDS"'
    )


def retried(data: Retried) -> None:
    """Print a retried candidate's state, and the recipe screen that is planned for it."""
    id, plan = data.candidate.id, data.plan
    if not data.stored:
        printing.say(f"Dry run for {data.candidate}: nothing was stored.", "bold")
    elif data.reopened and data.state == "open":
        printing.say(f"{data.candidate} can be proposed again.", "bold")
    elif data.reopened:
        printing.say(f"{data.candidate} no longer counts as failed, but is {data.state}.", "bold")
    else:
        printing.say(f"{data.candidate} has not come out crystalline yet.", "bold")
    if plan:
        printing.say(plan.promise)
        _recipe_screen(plan.screen)
        printing.notes(plan.notes)
    if not data.stored:
        printing.next_step("run it again without --dry-run")
    elif plan and plan.screen:
        sample = plan.screen[0].sample
        printing.next_step(f"lab sheet for the bench, then lab record {id} --sample {sample} --pxrd WORDS")
    else:
        printing.next_step(f"lab pick {id} to put it in this round, or lab propose")


def _recipe_screen(trials: list[Trial]) -> None:
    if not trials:
        return
    modelled = any(trial.chance is not None for trial in trials)
    headings = ["sample", "recipe, and why"]
    if modelled:
        headings.append("chance>")
    rows = []
    for trial in trials:
        row = [trial.sample, printing.stacked(trial.recipe, trial.reason)]
        if modelled:
            row.append(printing.number(trial.chance, ".1f"))
        rows.append(row)
    printing.table(headings, rows)
    if modelled:
        printing.say(
            "The chance of a crystalline sample is rough: trust the order more than the size.", "dim"
        )
