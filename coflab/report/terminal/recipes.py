"""Terminal views of recipes."""

from coflab.loop.outputs.record_outputs import Recipes, Retried, Trial
from coflab.report.terminal import printing as out


def recipes(data: Recipes) -> None:
    is_tried = any(one.tally.tried for one in data.recipes)
    rows = [
        [
            one.linkage * one.starting,
            one.name * bool(one.recipe),
            out.stacked(one.recipe, one.source) if one.recipe else "none",
            *[one.tally if one.tally.tried else "–"] * is_tried,
        ]
        for one in data.recipes
    ]
    out.table(["linkage", "name", "recipe", *["crystalline>"] * is_tried], rows)
    out.say(
        "Syntheses start from a linkage's first recipe, until another has done better here. Usual "
        "practice is model-labelled, and no prediction.",
        "dim",
    )
    out.notes(data.notes)
    out.next_step('lab record ID VALUE --recipe NAME --pxrd sharp, or lab recipes --linkage L --set "WORDS"')


def retried(data: Retried) -> None:
    id, plan = data.candidate.id, data.plan
    if not data.stored:
        out.say(f"Dry run for {data.candidate}: nothing was stored.", "bold")
    elif data.reopened:
        held_back = f"no longer counts as failed, but is {data.state}"
        out.say(f"{data.candidate} {'can be proposed again' if data.state == 'open' else held_back}.", "bold")
    else:
        out.say(f"{data.candidate} has not come out crystalline yet.", "bold")
    if plan:
        out.say(plan.promise)
        _screen(plan.screen)
        out.notes(plan.notes)
    if not data.stored:
        out.next_step("run it again without --dry-run")
    elif plan and plan.screen:
        sample = plan.screen[0].sample
        out.next_step(f"lab sheet for the bench, then lab record {id} --sample {sample} --pxrd WORDS")
    else:
        out.next_step(f"lab pick {id} to put it in this round, or lab propose")


def _screen(trials: list[Trial]) -> None:
    if not trials:
        return
    modelled = any(one.chance is not None for one in trials)
    rows = [
        [
            one.sample,
            out.stacked(one.recipe, one.reason),
            *["–" if one.chance is None else f"{one.chance:.1f}"] * modelled,
        ]
        for one in trials
    ]
    out.table(["sample", "recipe, and why", *["chance>"] * modelled], rows)
    if modelled:
        out.say("The chance of a crystalline sample is rough: trust the order more than the size.", "dim")
