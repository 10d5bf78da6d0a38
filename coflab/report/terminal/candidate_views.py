"""Terminal views of candidates: one in full, one prediction, and the ranking."""

import shlex
from pathlib import Path

from coflab.chem.linking.linkages import UNIT
from coflab.loop.outputs.model_outputs import Predicted, Screened, Shown
from coflab.loop.outputs.record_outputs import Advice
from coflab.loop.outputs.setup_outputs import Assessment
from coflab.pool.candidates import Making
from coflab.pool.encoding import Chemistry
from coflab.report.phrases import RULES_ORIGIN, answers
from coflab.report.terminal import printing
from coflab.report.terminal.record_views import details

NO_NET = {"chain": "a chain, not a framework", "unknown": "net unknown"}


def shown(data: Shown) -> None:
    printing.heading(f"{data.candidate}: {data.state}", simulated=data.scale.simulated)
    availability = ("availability", f"{data.availability:.2f}")
    printing.facts([*_structure(data), *_assessment(data.assessment), availability, *_making(data.making)])
    if data.assessment and data.assessment.objections:
        printing.say(f"{RULES_ORIGIN} `lab rules --off RULE` drops one.", "dim")
    if proposal := data.proposal:
        said, expected = "no prediction", proposal.prediction
        if expected.predicted is not None:
            said = f"predicted {printing.estimate(expected.predicted)} (80% interval {printing.interval(expected)})"
        printing.say(f"\nProposed in round {proposal.round}, {said}: {proposal.reason}.")
    if data.records:
        printing.say()
        rows = [
            [r.record, r.recorded[:10], r.finding, "; ".join(filter(None, details(r)))] for r in data.records
        ]
        printing.table(["record", "date", data.scale.unit or "value", "details"], rows)
    if isinstance(data.chemistry, Chemistry):
        _bands(data.chemistry)
    printing.notes(data.notes)
    id = data.candidate.id
    onward = f"lab record {id} VALUE" if data.state == "pending" else f"lab predict {id}"
    printing.next_step(onward if id else "lab add, with the same words")


def _assessment(assessment: Assessment | None) -> list[tuple[str, object]]:
    lines: list[tuple[str, object]] = []
    for answer in answers(assessment) if assessment else []:
        lines.append((answer.question, answer.verdict))
        lines += [("", f"{objection.reason} (rule {objection.rule})") for objection in answer.objections]
    return lines


def _making(making: Making | None) -> list[tuple[str, object]]:
    if not making:
        return []
    published = [("published as", str(one)) for one in making.published]
    if not (isinstance(making, Advice) and making.recipe):
        return [*published]
    source = "; ".join(filter(None, [f"{making.recipe_source}, not a prediction", making.recipe_evidence]))
    return [*published, ("recipe", making.recipe), ("", source)]


def predicted(data: Predicted) -> None:
    id = data.candidate.id
    printing.heading(
        str(data.candidate) if id else "A structure outside the library", simulated=data.scale.simulated
    )
    printing.facts([*_structure(data), ("conditions", data.conditions)])
    if data.estimate.predicted is not None:
        value = printing.in_unit(printing.estimate(data.estimate.predicted), data.scale)
        printing.say(f"Predicted {value}, 80% interval {printing.interval(data.estimate)}.", "bold")
    else:
        printing.say("No predicted value: see the note below.", "bold")
    printing.further(data.objectives)
    if data.chemistry:
        _bands(data.chemistry)
    printing.notes(data.notes)
    printing.next_step(f"lab pick {id} to make it" if id else "lab add MONOMER MONOMER to give it an id")


def _structure(data: Shown | Predicted) -> list[tuple[str, object]]:
    known = {one.smiles: one for one in data.made_of}
    lines: list[tuple[str, object]] = []
    for role, value in data.candidate.components:
        if not isinstance(value, str) or role == UNIT:
            continue
        if one := known.get(value):
            lines += [(role, f"{one.id} {one.name}".strip()), ("", one.smiles)]
        else:
            lines.append((role, value))
    if not isinstance(data.chemistry, Chemistry):
        return lines
    made, roles = data.chemistry.stoichiometry, [role for role, _ in data.candidate.components]
    ratio = " + ".join(f"{n} {role}" for n, role in zip(made.ratio, roles, strict=False))
    return [
        *lines,
        ("linkage", f"{made.linkage}, {NO_NET.get(made.net, f'likely {made.net} net')}"),
        ("formula", made.formula + f" ({ratio})" * bool(ratio)),
        ("repeat unit", data.chemistry.repeat_unit),
    ]


def _bands(chemistry: Chemistry) -> None:
    bands, levels, ph = chemistry.bands, chemistry.levels, f"pH {chemistry.bands.ph:g}"
    scale = "on the DFT scale, not a measured one" if bands.scale == "DFT" else "on the measured scale"
    printing.say(f"\nBands ({scale})", "bold")
    for_each = (
        ("CB", f"{levels.cb:+.2f} V vs NHE", bands.origin["cb"], bands.error.cb),
        ("VB", f"{levels.vb:+.2f} V vs NHE", bands.origin["vb"], bands.error.vb),
        ("gap", f"{levels.gap:.2f} eV", bands.origin["gap"], bands.error.gap),
    )
    printing.facts(
        (name, f"{level}, {origin}" + f" ± {error:.2f}" * (origin == "estimated"))
        for name, level, origin, error in for_each
    )
    if "estimated" in bands.origin.values():
        printing.say(f"Estimates: {bands.method}.", "dim")
    if why := bands.outside_training:
        printing.notes(
            [f"The band estimates are outside their training data, and may be further off: {'; '.join(why)}."]
        )
    rows = [[one.name, f"{one.potential:+.2f}", one.band, one.verdict] for one in bands.couples]
    printing.table([f"couple at {ph}", "V vs NHE>", "band", "verdict"], rows)
    if bands.scale == "measured" and bands.ph_assumed:
        printing.say(
            f"The measured edges came with no pH, so {ph} is assumed. `lab bands` takes it as --ph.", "dim"
        )
    elif bands.scale == "measured":
        own = "measured" in (bands.origin["cb"], bands.origin["vb"])
        printing.say(f"Judged at {ph}, at which {'its' if own else 'most'} edges were measured.", "dim")


def ranking(data: Screened, top: int, csv: Path | None) -> None:
    leaders, about, total = data.first(top), data.about, data.screened
    modelled = leaders[0].estimate.predicted is not None
    order = "" if modelled else ", in the order of a first batch's preferences"
    printing.heading(f"The top {len(leaders)} of {total:,}{order}", simulated=about.simulated)
    rows = [
        [
            one.candidate.id,
            printing.stacked(one.candidate.title, one.state * (one.state != "open")),
            printing.estimate(one.estimate.predicted),
            printing.estimate(one.estimate.deviation),
            printing.interval(one.estimate),
            f"{one.availability:.2f}",
        ]
        for one in leaders
    ]
    printing.table(["id", "monomers", "predicted>", "deviation>", "80% interval>", "avail.>"], rows)
    for role, best in data.top_monomers.items():
        if best:
            title = f"\nTop {about.problem.named(role, 2)}, by the mean over these candidates"
            printing.say(title + " (simulated)" * about.simulated, "bold")
            means = ((one.molecule, printing.estimate(one.predicted)) for one in best)
            rows = [[one.id, one.abbreviation, one.name or one.smiles, mean] for one, mean in means]
            printing.table(["id", "short", "name", "mean>"], rows)
    if modelled and about.unit:
        printing.say(printing.units(about, about.conditions), "dim")
    printing.notes(data.notes)
    if csv:
        printing.say(f"Wrote all {total:,} to {csv}")
    # A point of a range has no id until it is proposed.
    words = ["lab", "explain", *[leaders[0].candidate.label] * (not about.problem.ranges)]
    printing.next_step(shlex.join(words) if modelled else "lab propose --n 8")
