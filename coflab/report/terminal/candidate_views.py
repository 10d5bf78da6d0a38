"""Terminal views of candidates: one in full, one prediction, and the ranking."""

import shlex
from pathlib import Path

from coflab.chem.linkages import UNIT
from coflab.loop.outputs.batch_outputs import Advice
from coflab.loop.outputs.common import Assessment
from coflab.loop.outputs.model_outputs import Predicted, Ranked, Screened, Shown, TopMonomer
from coflab.pool.candidates import SynthesisNotes
from coflab.pool.encoding import Chemistry
from coflab.report.explanation_phrases import RULES_ORIGIN, answers
from coflab.report.terminal import printing
from coflab.report.terminal.record_views import details

NOTABLE_MISFIT = 5  # Degrees. Any link takes up less than this.
NO_NET = {"chain": "a chain, not a framework", "unknown": "net unknown"}


def shown(data: Shown) -> None:
    """Print all that is known about one candidate: its structure, recipe, records and bands."""
    printing.heading(f"{data.candidate}: {data.state}", simulated=data.scale.simulated)
    availability = ("availability", f"{data.availability:.2f}")
    printing.facts(
        [
            *_structure(data),
            *_geometry(data),
            *_assessment(data.assessment),
            availability,
            *_synthesis_facts(data.synthesis_notes),
        ]
    )
    if data.assessment and data.assessment.objections:
        printing.say(f"{RULES_ORIGIN} `lab rules --off RULE` drops one.", "dim")
    if proposal := data.proposal:
        expected = proposal.prediction
        said = "no prediction"
        if expected.predicted is not None:
            said = f"predicted {printing.estimate(expected.predicted)}"
            said += f" (80% interval {printing.interval(expected)})"
        printing.say(f"\nProposed in round {proposal.round}, {said}: {proposal.reason}.")
    if data.records:
        printing.say()
        rows = [
            [entry.record, entry.recorded[:10], entry.finding, "; ".join(details(entry))]
            for entry in data.records
        ]
        printing.table(["record", "date", data.scale.unit or "value", "details"], rows)
    if isinstance(data.chemistry, Chemistry):
        _bands(data.chemistry)
    printing.notes(data.notes)
    id = data.candidate.id
    if not id:
        printing.next_step("lab add, with the same words")
    elif data.state == "pending":
        printing.next_step(f"lab record {id} VALUE")
    else:
        printing.next_step(f"lab predict {id}")


def _geometry(data: Shown) -> list[tuple[str, object]]:
    lines: list[tuple[str, object]] = []
    if data.pore_nm is not None:
        lines.append(
            ("pore", f"about {data.pore_nm:.1f} nm, from the monomers' sizes; `lab structure` builds it")
        )
    if data.misfit and data.misfit >= NOTABLE_MISFIT:
        lines.append(("misfit", f"each link is {data.misfit:.0f}° off what a flat net needs"))
    return lines


def _assessment(assessment: Assessment | None) -> list[tuple[str, object]]:
    if not assessment:
        return []
    lines: list[tuple[str, object]] = []
    for answer in answers(assessment):
        lines.append((answer.question, answer.verdict))
        lines += [("", f"{objection.reason} (rule {objection.rule})") for objection in answer.objections]
    return lines


def _synthesis_facts(notes: SynthesisNotes | None) -> list[tuple[str, object]]:
    if not notes:
        return []
    published = [("published as", str(paper)) for paper in notes.published]
    if not (isinstance(notes, Advice) and notes.recipe):
        return [*published]
    source = printing.joined([f"{notes.recipe_source}, not a prediction", notes.recipe_evidence], "; ")
    return [*published, ("recipe", notes.recipe), ("", source)]


def predicted(data: Predicted) -> None:
    """Print the prediction for one candidate, with its structure and bands."""
    id = data.candidate.id
    if id:
        title = str(data.candidate)
        onward = f"lab pick {id} to make it"
    else:
        title = "A structure outside the library"
        onward = "lab add MONOMER MONOMER to give it an id"
    printing.heading(title, simulated=data.scale.simulated)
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
    printing.next_step(onward)


def _structure(data: Shown | Predicted) -> list[tuple[str, object]]:
    known = {molecule.smiles: molecule for molecule in data.made_of}
    lines: list[tuple[str, object]] = []
    for role, value in data.candidate.components:
        if not isinstance(value, str) or role == UNIT:
            continue
        if molecule := known.get(value):
            lines += [(role, f"{molecule.id} {molecule.name}".strip()), ("", molecule.smiles)]
        else:
            lines.append((role, value))
    if not isinstance(data.chemistry, Chemistry):
        return lines
    made = data.chemistry.stoichiometry
    roles = [role for role, _ in data.candidate.components]
    ratio = " + ".join(f"{n} {role}" for n, role in zip(made.ratio, roles, strict=False))
    formula = made.formula
    if ratio:
        formula += f" ({ratio})"
    net = NO_NET.get(made.net, f"likely {made.net} net")
    return [
        *lines,
        ("linkage", f"{made.linkage}, {net}"),
        ("formula", formula),
        ("repeat unit", data.chemistry.repeat_unit),
    ]


def _bands(chemistry: Chemistry) -> None:
    bands, levels = chemistry.bands, chemistry.levels
    ph = f"pH {bands.ph:g}"
    if bands.scale == "DFT":
        scale = "on the DFT scale, not a measured one"
    else:
        scale = "on the measured scale"
    printing.say(f"\nBands ({scale})", "bold")
    printing.facts(
        [
            ("CB", _band_level(f"{levels.cb:+.2f} V vs NHE", bands.origin["cb"], bands.error.cb)),
            ("VB", _band_level(f"{levels.vb:+.2f} V vs NHE", bands.origin["vb"], bands.error.vb)),
            ("gap", _band_level(f"{levels.gap:.2f} eV", bands.origin["gap"], bands.error.gap)),
        ]
    )
    if "estimated" in bands.origin.values():
        printing.say(f"Estimates: {bands.method}.", "dim")
    if why := bands.outside_training:
        printing.notes(
            [f"The band estimates are outside their training data, and may be further off: {'; '.join(why)}."]
        )
    if bands.scale != "measured":  # No couple has a verdict.
        return
    rows = [
        [couple.name, f"{couple.potential:+.2f}", couple.band, couple.verdict] for couple in bands.couples
    ]
    printing.table([f"couple at {ph}", "V vs NHE>", "band", "verdict"], rows)
    if bands.ph_assumed:
        printing.say(
            f"The measured edges came with no pH, so {ph} is assumed. `lab bands` takes it as --ph.", "dim"
        )
    elif "measured" in (bands.origin["cb"], bands.origin["vb"]):
        printing.say(f"Judged at {ph}, at which its edges were measured.", "dim")
    else:
        printing.say(f"Judged at {ph}, at which most edges were measured.", "dim")


def _band_level(level: str, origin: str, error: float) -> str:
    if origin == "estimated":
        return f"{level}, {origin} ± {error:.2f}"
    return f"{level}, {origin}"


def ranking(data: Screened, top: int, csv: Path | None) -> None:
    """Print the `top` candidates and the best monomers. `csv` is where the whole ranking was written."""
    leaders = data.first(top)
    about, total = data.about, data.screened
    modelled = leaders[0].estimate.predicted is not None
    title = f"The top {len(leaders)} of {total:,}"
    if not modelled:
        title += ", in the order of a first batch's preferences"
    printing.heading(title, simulated=about.simulated)
    rows = map(_ranked_row, leaders)
    printing.table(["id", "monomers", "predicted>", "deviation>", "80% interval>", "avail.>"], rows)
    for role, best in data.top_monomers.items():
        if best:
            title = f"\nTop {about.problem.named(role, 2)}, by the mean over these candidates"
            if about.simulated:
                title += " (simulated)"
            printing.say(title, "bold")
            printing.table(["id", "short", "name", "mean>"], map(_monomer_row, best))
    if modelled and about.unit:
        printing.say(printing.units(about, about.conditions), "dim")
    printing.notes(data.notes)
    if csv:
        printing.say(f"Wrote all {total:,} to {csv}")
    if not modelled:
        printing.next_step("lab propose --n 8")
    elif about.problem.ranges:  # A point of a range has no id until it is proposed.
        printing.next_step("lab explain")
    else:
        printing.next_step(shlex.join(["lab", "explain", leaders[0].candidate.label]))


def _ranked_row(ranked: Ranked) -> list[object]:
    state = ranked.state
    if state == "open":
        state = ""
    return [
        ranked.candidate.id,
        printing.stacked(ranked.candidate.full_title, state),
        printing.estimate(ranked.estimate.predicted),
        printing.estimate(ranked.estimate.deviation),
        printing.interval(ranked.estimate),
        f"{ranked.availability:.2f}",
    ]


def _monomer_row(top: TopMonomer) -> list[str]:
    molecule = top.molecule
    return [
        molecule.id,
        molecule.abbreviation,
        molecule.name or molecule.smiles,
        printing.estimate(top.predicted),
    ]
