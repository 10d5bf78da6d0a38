"""Terminal views of the objectives and their front, and of conditions, assays and recipes."""

import shlex
from collections.abc import Sequence

from coflab.errors import as_flag
from coflab.loop.outputs.common import Scale
from coflab.loop.outputs.record_outputs import Recipes, Retried, Trial
from coflab.loop.outputs.round_outputs import Assays, Planned, Tried, Variations
from coflab.loop.outputs.setup_outputs import Front, Goal, Goals, Standard
from coflab.report.terminal import printing
from coflab.wording import counted, rounded

LISTED = 12


def objectives(data: Goals) -> None:
    rows = [[one.name, one.unit, one.goal, "known" if one.known else one.measured] for one in data.objectives]
    printing.table(["objective", "unit", "goal", "values>"], rows)
    if data.others:
        printing.say(f"Also measured: {', '.join(data.others)}.")
    printing.notes(data.notes)
    printing.next_step(
        "lab status for the front, or lab propose" if data.objectives[1:] else "lab objectives add retention"
    )


def front(data: Front) -> None:
    """Nothing, with one objective."""
    if not data.objectives[1:]:
        return
    printing.say()
    if data.members:
        printing.say("The trade-off front: none of these is beaten in every goal.", "bold")
        rows = [
            [
                one.candidate.id,
                one.candidate.title,
                *(rounded(value or 0, 4) for value in one.values.values()),
            ]
            for one in data.members[: 2 * LISTED]
        ]
        printing.table(["id", "monomers", *(f"{_heading(one)}>" for one in data.objectives)], rows)
        if more := data.members[2 * LISTED :]:
            printing.say(f"and {len(more):,} more, which --json lists.")
    else:
        printing.say(
            "The trade-off front is empty: nothing has a value of every objective and meets the thresholds."
        )
    if data.contenders:
        lacking = dict.fromkeys(
            name for one in data.contenders for name, value in one.values.items() if value is None
        )
        named = ", ".join(one.candidate.label for one in data.contenders[:5]) + ", …" * (
            len(data.contenders) > 5
        )
        printing.say(f"Could be on it, but with no value of {' or '.join(lacking)} yet: {named}")


def _heading(goal: Goal) -> str:
    return "\n".join(filter(None, [goal.name, goal.unit, goal.goal]))


def conditions(data: Standard) -> None:
    printing.say(f"Standard conditions{' are now' * data.changed}: {data.conditions}", "bold")
    light = data.setting.light or "not set, so any light counts"
    loading = f"{data.setting.loading:.3g} g/L" if data.setting.loading else "not set, so any loading counts"
    counts = f"{data.standard_measurements} under these, {data.other_measurements} under others"
    printing.facts([("light", light), ("loading", loading), ("measurements", counts)])
    printing.say("Proposals and best so far refer to the standard conditions.")
    printing.next_step("lab propose")


def variations(data: Variations) -> None:
    printing.say("An assay may vary:" if data.vary else "Nothing may vary yet.", "bold")
    printing.facts((one.name.replace("agent_fraction", "amount"), ", ".join(one.values)) for one in data.vary)
    printing.notes(data.notes)
    printing.next_step("lab propose --assays 4" if data.vary else "lab conditions vary agent none ethanol")


def assays(data: Assays) -> None:
    title = f"{counted(len(data.assays), 'assay')} of powders that you have"
    printing.heading(title + " (dry run: nothing was stored)" * data.dry_run, simulated=data.scale.simulated)
    modelled = any(one.prediction.predicted is not None for one in data.assays)
    rows = [
        [
            one.candidate.id,
            printing.stacked(_powder(one), one.reason),
            *[printing.estimate(one.prediction.predicted), printing.interval(one.prediction)] * modelled,
        ]
        for one in data.assays
    ]
    printing.table(["id", "powder, and why", *["predicted>", "80% interval>"] * modelled], rows)
    printing.say(
        f"{printing.units(data.scale) * modelled} Whatever is not named is as standard.".lstrip(), "dim"
    )
    printing.notes(data.notes)
    again = "run it again without --dry-run"
    printing.next_step(
        again if data.dry_run else f"lab sheet for the bench, then {recording(data.assays[0])}"
    )


def pending(assays: Sequence[Planned]) -> None:
    if assays:
        printing.say()
        rows = [[one.candidate.id, _powder(one), one.changes or one.kind] for one in assays]
        printing.table(["to assay", "powder", "what"], rows)


def recording(assay: Planned) -> str:
    """The command that enters its result."""
    options: dict[str, object] = {"sample": assay.sample} if assay.sample else {}
    options |= {"cycle": "N"} if assay.kind == "cycling" else assay.departures
    return shlex.join(
        [
            "lab",
            "record",
            assay.candidate.label,
            "VALUE",
            *(word for name, value in options.items() for word in (as_flag(name), str(value))),
        ]
    )


def _powder(assay: Planned) -> str:
    return assay.candidate.title + f", sample {assay.sample}" * bool(assay.sample)


def conditions_tried(tried: Sequence[Tried], scale: Scale) -> None:
    if not tried:
        return
    printing.say()
    printing.say(
        "Other conditions, against the same COFs under the standard. They do not count for the best COF.",
        "bold",
    )
    rows = [
        [
            one.conditions,
            "–" if one.factor is None else f"{rounded(one.factor, 2)}×",
            one.compared,
            one.best.label,
            rounded(one.value, 4),
        ]
        for one in tried[:LISTED]
    ]
    printing.table(["conditions", "effect>", "COFs>", "highest>", f"{scale.unit}>"], rows)


def recipes(data: Recipes) -> None:
    is_tried = any(one.tally.tried for one in data.recipes)
    rows = [
        [
            one.linkage * one.starting,
            one.name * bool(one.recipe),
            printing.stacked(one.recipe, one.source) if one.recipe else "none",
            *[one.tally if one.tally.tried else "–"] * is_tried,
        ]
        for one in data.recipes
    ]
    printing.table(["linkage", "name", "recipe", *["crystalline>"] * is_tried], rows)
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
    id, plan = data.candidate.id, data.plan
    if not data.stored:
        printing.say(f"Dry run for {data.candidate}: nothing was stored.", "bold")
    elif data.reopened:
        held_back = f"no longer counts as failed, but is {data.state}"
        printing.say(
            f"{data.candidate} {'can be proposed again' if data.state == 'open' else held_back}.", "bold"
        )
    else:
        printing.say(f"{data.candidate} has not come out crystalline yet.", "bold")
    if plan:
        printing.say(plan.promise)
        _screen(plan.screen)
        printing.notes(plan.notes)
    if not data.stored:
        printing.next_step("run it again without --dry-run")
    elif plan and plan.screen:
        sample = plan.screen[0].sample
        printing.next_step(f"lab sheet for the bench, then lab record {id} --sample {sample} --pxrd WORDS")
    else:
        printing.next_step(f"lab pick {id} to put it in this round, or lab propose")


def _screen(trials: list[Trial]) -> None:
    if not trials:
        return
    modelled = any(one.chance is not None for one in trials)
    rows = [
        [
            one.sample,
            printing.stacked(one.recipe, one.reason),
            *["–" if one.chance is None else f"{one.chance:.1f}"] * modelled,
        ]
        for one in trials
    ]
    printing.table(["sample", "recipe, and why", *["chance>"] * modelled], rows)
    if modelled:
        printing.say(
            "The chance of a crystalline sample is rough: trust the order more than the size.", "dim"
        )
