"""Terminal views of the objectives and their front, and of conditions and assays."""

import shlex
from collections.abc import Sequence

from coflab.errors import as_flag
from coflab.loop.outputs.common import Scale
from coflab.loop.outputs.round_outputs import Assays, Planned, Tried, Variations
from coflab.loop.outputs.setup_outputs import Front, Goal, Goals, Standard
from coflab.report.terminal import printing as out
from coflab.wording import counted, rounded

LISTED = 12


def objectives(data: Goals) -> None:
    rows = [[one.name, one.unit, one.goal, "known" if one.known else one.measured] for one in data.objectives]
    out.table(["objective", "unit", "goal", "values>"], rows)
    if data.others:
        out.say(f"Also measured: {', '.join(data.others)}.")
    out.notes(data.notes)
    out.next_step(
        "lab status for the front, or lab propose" if data.objectives[1:] else "lab objectives add retention"
    )


def front(data: Front) -> None:
    """Nothing, with one objective."""
    if not data.objectives[1:]:
        return
    out.say()
    if data.members:
        out.say("The trade-off front: none of these is beaten in every goal.", "bold")
        rows = [
            [
                one.candidate.id,
                one.candidate.title,
                *(rounded(value or 0, 4) for value in one.values.values()),
            ]
            for one in data.members[: 2 * LISTED]
        ]
        out.table(["id", "monomers", *(f"{_heading(one)}>" for one in data.objectives)], rows)
        if more := data.members[2 * LISTED :]:
            out.say(f"and {len(more):,} more, which --json lists.")
    else:
        out.say(
            "The trade-off front is empty: nothing has a value of every objective and meets the thresholds."
        )
    if data.contenders:
        lacking = dict.fromkeys(
            name for one in data.contenders for name, value in one.values.items() if value is None
        )
        named = ", ".join(one.candidate.label for one in data.contenders[:5]) + ", …" * (
            len(data.contenders) > 5
        )
        out.say(f"Could be on it, but with no value of {' or '.join(lacking)} yet: {named}")


def _heading(goal: Goal) -> str:
    return "\n".join(filter(None, [goal.name, goal.unit, goal.goal]))


def conditions(data: Standard) -> None:
    out.say(f"Standard conditions{' are now' * data.changed}: {data.conditions}", "bold")
    light = data.setting.light or "not set, so any light counts"
    loading = f"{data.setting.loading:.3g} g/L" if data.setting.loading else "not set, so any loading counts"
    counts = f"{data.standard_measurements} under these, {data.other_measurements} under others"
    out.facts([("light", light), ("loading", loading), ("measurements", counts)])
    out.say("Proposals and best so far refer to the standard conditions.")
    out.next_step("lab propose")


def variations(data: Variations) -> None:
    out.say("An assay may vary:" if data.vary else "Nothing may vary yet.", "bold")
    out.facts((one.name.replace("agent_fraction", "amount"), ", ".join(one.values)) for one in data.vary)
    out.notes(data.notes)
    out.next_step("lab propose --assays 4" if data.vary else "lab conditions vary agent none ethanol")


def assays(data: Assays) -> None:
    title = f"{counted(len(data.assays), 'assay')} of powders that you have"
    out.heading(title + " (dry run: nothing was stored)" * data.dry_run, data.scale.simulated)
    modelled = any(one.prediction.predicted is not None for one in data.assays)
    rows = [
        [
            one.candidate.id,
            out.stacked(_powder(one), one.reason),
            *[out.estimate(one.prediction.predicted), out.interval(one.prediction)] * modelled,
        ]
        for one in data.assays
    ]
    out.table(["id", "powder, and why", *["predicted>", "80% interval>"] * modelled], rows)
    out.say(f"{out.units(data.scale) * modelled} Whatever is not named is as standard.".lstrip(), "dim")
    out.notes(data.notes)
    again = "run it again without --dry-run"
    out.next_step(again if data.dry_run else f"lab sheet for the bench, then {recording(data.assays[0])}")


def pending(assays: Sequence[Planned]) -> None:
    if assays:
        out.say()
        rows = [[one.candidate.id, _powder(one), one.changes or one.kind] for one in assays]
        out.table(["to assay", "powder", "what"], rows)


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
    out.say()
    out.say(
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
    out.table(["conditions", "effect>", "COFs>", "highest>", f"{scale.unit}>"], rows)
