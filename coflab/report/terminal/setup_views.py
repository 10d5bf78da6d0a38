"""Terminal views of what a campaign works with: its library, monomers, stock and rules."""

from collections.abc import Sequence

from coflab.chem.chemical_rules import CRYSTALLISE, WORK
from coflab.loop.outputs import setup_outputs
from coflab.loop.outputs.model_outputs import Suggested
from coflab.loop.outputs.round_outputs import Status
from coflab.loop.outputs.setup_outputs import Linkages, Names, Rules
from coflab.pool.candidates import Molecule
from coflab.report.phrases import RULES_ORIGIN
from coflab.report.terminal import printing
from coflab.wording import counted

LIBRARIES = {"built-in": "the built-in library", "own": "your monomers", "pool": "your pool"}


def started(status: Status, path: str, notes: list[str]) -> None:
    about, size = status.about, counted(status.candidates, "candidate")
    counts = {role: count for role, count in about.molecules.items() if count}
    main = [
        f"{counts.pop(role)} {about.problem.named(role, count)}"
        for role, count in [*counts.items()]
        if role in about.problem.roles
    ]
    others = [counted(sum(counts.values()), "monomer") + " of other linkages"] * bool(counts)
    molecules = ", and ".join(filter(None, [" × ".join(main), *others]))
    problem = about.problem
    if problem.ranges:
        size = "any point in the ranges" + ", with each row" * (len(problem.inputs) > len(problem.ranges))
    spans = {one.name: f"{one.name} {one.low:g} to {one.high:g}" for one in problem.ranges}
    settings = [spans.get(name, name) for name in [*problem.categorical, *problem.numeric]]
    inputs = "; ".join(filter(None, [molecules, ", ".join(settings)]))
    printing.say(f"Created {path} from {LIBRARIES[about.library]}: {size} ({inputs}).")
    if about.library == "pool":
        goals = (f"{'highest' if one.maximize else 'lowest'} {one.name}" for one in problem.objectives)
        printing.say(f"The goal is the {' and the '.join(goals)}.")
    if about.conditions:
        printing.say(
            f"The goal is {about.problem.reaction.product}, in {about.conditions}. `lab conditions` changes "
            "that."
        )
    printing.notes(notes)
    printing.next_step("lab propose --n 8")


def names(data: Names) -> None:
    if data.names:
        printing.table(["name", "id", "which is"], [[one.name, one.id, one.means] for one in data.names])
    else:
        printing.say("Nothing has a name of your own yet.")
    printing.notes(data.notes)
    printing.next_step("lab name WHAT NAME, and then use the name wherever an id or a monomer goes")


def linkages(data: Linkages) -> None:
    rows = [
        [
            one.linkage,
            printing.stacked(f"{' + '.join(one.groups)}, losing {one.leaves}", one.recipe),
            f"{one.frameworks:,}",
            one.measured or "untested",
            "yes" if one.searched else "",
        ]
        for one in data.linkages
    ]
    printing.table(["linkage", "groups, and a usual recipe", "COFs>", "measured>", "proposed>"], rows)
    printing.say(
        "Recipes are usual practice, not predictions. A linkage gets its ids when first asked for.", "dim"
    )
    printing.notes(data.notes)
    printing.next_step("lab propose --linkage NAME for one batch, or lab linkages --add NAME for all")


def rules(data: Rules) -> None:
    printing.heading(
        f"The chemical rules keep {data.ruled_out:,} of {data.searched:,} COFs out of batches",
        simulated=False,
    )
    for question, title in ((CRYSTALLISE, "will it crystallise?"), (WORK, "can it work?")):
        rows = [
            [
                rule.name,
                printing.stacked(rule.reason, "" if rule.when == "always" else f"applies {rule.when}"),
                f"{rule.cofs:,}",
                printing.stacked(rule.effect, f"chance {rule.chance:.0%}"),
            ]
            for rule in data.rules
            if rule.question == question
        ]
        printing.say()
        printing.table(["rule", title, "COFs>", "here"], rows)
    printing.say(RULES_ORIGIN, "dim")
    printing.next_step("lab rules --off RULE, or lab show ID for what they say of one COF")


def suggested(data: Suggested) -> None:
    title = f"{counted(len(data.suggestions), 'untested idea')}: no route to any has been checked"
    printing.heading(title, simulated=data.scale.simulated)
    for place, one in enumerate(data.suggestions, 1):
        printing.say(
            f"\n{place}. {one.parent.abbreviation or one.parent.name or one.parent.id}, with {one.change}",
            "bold",
        )
        value = printing.in_unit(printing.estimate(one.estimate.predicted), data.scale)
        relative = f"{one.nearest.name} (similarity {one.nearest.similarity:.2f})"
        printing.facts(
            [
                (one.role, one.smiles),
                ("best partner", f"{one.partner_name or 'itself'} ({one.linkage})"),
                ("predicted", f"{value}, 80% interval {printing.interval(one.estimate)}"),
                ("synthesis", f"{one.sa_score:.1f}, from 1 (easy) to 10"),
                ("nearest known", relative),
                ("to adopt it", one.adopt),
            ]
        )
    printing.say("\nPartners are those on your shelf, or that you have used.", "dim")
    printing.notes(data.notes)
    printing.next_step("adopt one, and then lab pick its id")


LISTED = 30


def monomers(entries: Sequence[Molecule]) -> None:
    rows = [
        [one.id, one.abbreviation, one.groups or "", printing.stacked(*filter(None, [one.name, one.smiles]))]
        for one in entries
    ]
    printing.table(["id", "short", "groups>", "name and SMILES"], rows)
    printing.next_step("lab stock set ID --status shelf, or lab monomers add SMILES")


def added(data: setup_outputs.MonomersAdded) -> None:
    printing.say(f"Added {counted(len(data.added), 'monomer')}. No earlier id has moved.", "bold")
    printing.facts((one.id, f"{one.role} with {one.groups} groups: {one.smiles}") for one in data.added)
    if data.added:
        printing.say(f"The new COFs are {data.first_id} to {data.last_id}.")
    if data.known:
        printing.say(f"Already in the library: {len(data.known):,}.")
        printing.facts((one.id, one) for one in data.known)
    if data.ignored:
        printing.ignored(data.ignored)
    printing.notes(data.notes)
    printing.next_step(f"lab screen --monomer {(data.added or data.known)[0].id}")


def grown(data: setup_outputs.CandidatesAdded) -> None:
    printing.say(f"Added {counted(len(data.added), 'candidate')}, which makes {data.candidates:,}.", "bold")
    printing.show(data.reading)
    lists = {"added": data.added, "known": data.known}
    printing.facts(
        (name, ", ".join(ids[:LISTED]) + ", …" * (len(ids) > LISTED)) for name, ids in lists.items()
    )
    printing.ignored(data.ignored)
    printing.notes(data.notes)
    printing.next_step("lab propose")


def stock(entries: Sequence[setup_outputs.StockEntry]) -> None:
    if not entries:
        printing.say("No stock is listed, so availability is estimated from the structures.")
        printing.next_step("lab stock set MONOMER --status shelf, or lab stock import FILE")
        return
    _stock_table(entries)
    printing.next_step("lab propose --in-stock-only, or --max-new-monomers N, or --budget X")


def stocked(data: setup_outputs.Stocked) -> None:
    verb = "Dry run: would update" if data.dry_run else "Updated"
    printing.say(f"{verb} the stock of {counted(data.changed, 'monomer')}.", "bold")
    if data.reading:
        printing.show(data.reading)
    _stock_table(data.stock)
    if data.ignored:
        printing.ignored(data.ignored)
    printing.notes(data.notes)
    printing.next_step("lab propose")


def _stock_table(entries: Sequence[setup_outputs.StockEntry]) -> None:
    rows = [
        [
            one.molecule.id,
            printing.stacked(one.molecule, one.note),
            one.status,
            "" if one.price is None else f"{one.price:,.2f}",
            "" if one.lead_days is None else f"{one.lead_days:.3g} days",
        ]
        for one in entries
    ]
    printing.table(["id", "monomer", "status", "price>", "lead time>"], rows)


def exclusions(data: setup_outputs.Bans) -> None:
    printing.notes(data.notes)
    if not data.exclusions:
        printing.say("Nothing is excluded.")
    else:
        printing.say(f"Excluded: {counted(data.excluded, 'candidate')} in all", "bold")
        rows = [[ban.when[:10], printing.stacked(ban.what, ban.why), ban.who] for ban in data.exclusions]
        printing.table(["since", "what, and why", "who"], rows)
    printing.next_step("lab propose")
