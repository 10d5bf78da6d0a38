"""Terminal views of what a campaign works with: its library, monomers, stock and rules."""

import shlex
from collections.abc import Sequence

from coflab.chem.chemical_rules import CRYSTALLISE, WORK
from coflab.loop.outputs import setup_outputs
from coflab.loop.outputs.common import About
from coflab.loop.outputs.model_outputs import Suggested
from coflab.loop.outputs.round_outputs import Status
from coflab.loop.outputs.setup_outputs import Linkages, Names, Restored, Rules, StandardChange
from coflab.pool.candidates import Molecule
from coflab.report.explanation_phrases import RULES_ORIGIN
from coflab.report.terminal import printing, record_views
from coflab.wording import counted, to_the_minute

LIBRARIES = {"built-in": "the built-in library", "own": "your monomers", "pool": "your pool"}
LISTED = 30  # Ids on one line.


def started(status: Status, path: str, notes: list[str]) -> None:
    """Print what a new campaign holds, and what it aims for."""
    about = status.about
    problem = about.problem
    size = counted(status.candidates, "candidate")
    if problem.ranges:
        size = "any point in the ranges"
        if len(problem.inputs) > len(problem.ranges):
            size += ", with each row"
    spans = {span.name: f"{span.name} {span.low:g} to {span.high:g}" for span in problem.ranges}
    settings = [spans.get(name, name) for name in [*problem.categorical, *problem.numeric]]
    inputs = printing.joined([_molecule_counts(about), ", ".join(settings)], "; ")
    printing.say(f"Created {path} from {LIBRARIES[about.library]}: {size} ({inputs}).")
    if about.library == "pool":
        goals = []
        for goal in problem.objectives:
            direction = "highest" if goal.maximize else "lowest"
            goals.append(f"{direction} {goal.name}")
        printing.say(f"The goal is the {' and the '.join(goals)}.")
    if about.conditions:
        printing.say(
            f"The goal is {about.problem.reaction.product}, in {about.conditions}. `lab conditions` changes "
            "that."
        )
    printing.notes(notes)
    printing.next_step("lab propose --n 8")


def _molecule_counts(about: About) -> str:
    """Return a phrase such as "5 amines × 6 aldehydes, and 3 monomers of other linkages"."""
    main = []
    others = 0
    for role, count in about.molecules.items():
        if role not in about.problem.roles:
            others += count
        elif count:
            main.append(f"{count} {about.problem.named(role, count)}")
    phrases = [" × ".join(main)]
    if others:
        phrases.append(f"{counted(others, 'monomer')} of other linkages")
    return printing.joined(phrases, ", and ")


def restored(data: Restored) -> None:
    """Print what a backup holds, what it lacks, and where the campaign as it was is kept."""
    if data.dry_run:
        verb = "Dry run: would restore"
    else:
        verb = "Restored"
    printing.heading(f"{verb} {data.path.name} from {data.backup.name}", simulated=data.simulated)
    printing.notes(data.notes)
    if data.lacking:
        latest = data.lacking[-LISTED:]
        rows = [[to_the_minute(change.when), change.who, change.what[:200]] for change in latest]
        printing.table(["when (UTC)", "who", "the latest that the backup lacks"], rows)
    if data.kept:
        printing.say(f"The file as it was is kept as {data.kept}", "bold", wrap=False)
    if data.kept and data.lacking:
        kept = shlex.quote(str(data.kept))
        printing.say(f"To undo this: lab restore {kept}", wrap=False)
        printing.say(f"To bring its results in: lab export merge.xlsx --db {kept}", wrap=False)
        printing.say("and then: lab import merge.xlsx")
    if data.dry_run:
        printing.next_step("the same without --dry-run")
    else:
        printing.next_step("lab status")


def standard(data: StandardChange) -> None:
    """Print the standard conditions, and what changing them does to the values that count."""
    if not data.changed:
        title = "Standard conditions"
    elif data.dry_run:
        title = "Dry run: the standard conditions would be"
    else:
        title = "Standard conditions are now"
    printing.say(f"{title}: {data.conditions}", "bold")
    light = data.setting.light or "not set, so any light counts"
    if data.setting.loading:
        loading = f"{data.setting.loading:.3g} g/L"
    else:
        loading = "not set, so any loading counts"
    counts = f"{data.standard_measurements} under these, {data.other_measurements} under others"
    printing.facts([("light", light), ("loading", loading), ("measurements", counts)])
    printing.say("Proposals and best so far refer to the standard conditions.")
    printing.notes(data.notes)
    if data.dry_run and data.changed:
        printing.next_step("the same without --dry-run")
    else:
        printing.next_step("lab propose")


def names(data: Names) -> None:
    """Print the names that the group has given to COFs and monomers."""
    if data.names:
        printing.table(
            ["name", "id", "which is"], [[given.name, given.id, given.means] for given in data.names]
        )
    else:
        printing.say("Nothing has a name of your own yet.")
    printing.notes(data.notes)
    printing.next_step("lab name WHAT NAME, and then use the name wherever an id or a monomer goes")


def linkages(data: Linkages) -> None:
    """Print each linkage, with its usual recipe and how far the campaign has used it."""
    rows = [
        [
            entry.linkage,
            printing.stacked(f"{' + '.join(entry.groups)}, losing {entry.leaves}", entry.recipe),
            f"{entry.frameworks:,}",
            entry.measured or "untested",
            "yes" if entry.searched else "",
        ]
        for entry in data.linkages
    ]
    printing.table(["linkage", "groups, and a usual recipe", "COFs>", "measured>", "proposed>"], rows)
    printing.say(
        "Recipes are usual practice, not predictions. A linkage gets its ids when first asked for.", "dim"
    )
    printing.notes(data.notes)
    printing.next_step("lab propose --linkage NAME for one batch, or lab linkages --add NAME for all")


def rules(data: Rules) -> None:
    """Print the chemical rules, in one table for each of the two questions that they answer."""
    printing.heading(
        f"The chemical rules keep {data.ruled_out:,} of {data.searched:,} COFs out of batches",
        simulated=False,
    )
    for question, title in ((CRYSTALLISE, "will it crystallise?"), (WORK, "can it work?")):
        rows = [
            [
                rule.name,
                printing.stacked(rule.reason, _applies(rule.when)),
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


def _applies(when: str) -> str:
    if when == "always":
        return ""
    return f"applies {when}"


def suggested(data: Suggested) -> None:
    """Print each idea for a new monomer, with its best partner and how to adopt it."""
    title = f"{counted(len(data.suggestions), 'untested idea')}: no route to any has been checked"
    printing.heading(title, simulated=data.scale.simulated)
    for place, idea in enumerate(data.suggestions, 1):
        parent = idea.parent.abbreviation or idea.parent.name or idea.parent.id
        printing.say(f"\n{place}. {parent}, with {idea.change}", "bold")
        value = printing.in_unit(printing.estimate(idea.estimate.predicted), data.scale)
        relative = f"{idea.nearest.name} (similarity {idea.nearest.similarity:.2f})"
        printing.facts(
            [
                (idea.role, idea.smiles),
                ("best partner", f"{idea.partner_name or 'itself'} ({idea.linkage})"),
                ("predicted", f"{value}, 80% interval {printing.interval(idea.estimate)}"),
                ("synthesis", f"{idea.sa_score:.1f}, from 1 (easy) to 10"),
                ("nearest known", relative),
                ("to adopt it", idea.adopt),
            ]
        )
    printing.say("\nPartners are those on your shelf, or that you have used.", "dim")
    printing.notes(data.notes)
    printing.next_step("adopt one, and then lab pick its id")


def monomers(entries: Sequence[Molecule]) -> None:
    """Print a table of monomers."""
    rows = [
        [
            monomer.id,
            monomer.abbreviation,
            monomer.groups or "",
            printing.stacked(*(line for line in (monomer.name, monomer.smiles) if line)),
        ]
        for monomer in entries
    ]
    printing.table(["id", "short", "groups>", "name and SMILES"], rows)
    printing.next_step("lab stock set ID --status shelf, or lab monomers add SMILES")


def added(data: setup_outputs.MonomersAdded) -> None:
    """Print the monomers that were added to a library, and the ids of their new COFs."""
    printing.say(f"Added {counted(len(data.added), 'monomer')}. No earlier id has moved.", "bold")
    printing.facts(
        (monomer.id, f"{monomer.role} with {monomer.groups} groups: {monomer.smiles}")
        for monomer in data.added
    )
    if data.added:
        printing.say(f"The new COFs are {data.first_id} to {data.last_id}.")
    if data.known:
        printing.say(f"Already in the library: {len(data.known):,}.")
        printing.facts((monomer.id, monomer) for monomer in data.known)
    if data.ignored:
        printing.ignored(data.ignored)
    printing.notes(data.notes)
    printing.next_step(f"lab screen --monomer {(data.added or data.known)[0].id}")


def grown(data: setup_outputs.CandidatesAdded) -> None:
    """Print the rows that were added to a user's pool, and how their file was read."""
    printing.say(f"Added {counted(len(data.added), 'candidate')}, which makes {data.candidates:,}.", "bold")
    record_views.show_reading(data.reading)
    lists = {"added": data.added, "known": data.known}
    printing.facts((name, printing.first_few(ids, LISTED)) for name, ids in lists.items())
    printing.ignored(data.ignored)
    printing.notes(data.notes)
    printing.next_step("lab propose")


def stock(entries: Sequence[setup_outputs.StockEntry]) -> None:
    """Print the stock list."""
    if not entries:
        printing.say("No stock is listed, so availability is estimated from the structures.")
        printing.next_step("lab stock set MONOMER --status shelf, or lab stock import FILE")
        return
    _stock_table(entries)
    printing.next_step("lab propose --in-stock-only, or --max-new-monomers N, or --budget X")


def stocked(data: setup_outputs.Stocked) -> None:
    """Print the stock entries that were set or imported."""
    if data.dry_run:
        verb = "Dry run: would update"
    else:
        verb = "Updated"
    printing.say(f"{verb} the stock of {counted(data.changed, 'monomer')}.", "bold")
    if data.reading:
        record_views.show_reading(data.reading)
    _stock_table(data.stock)
    if data.ignored:
        printing.ignored(data.ignored)
    printing.notes(data.notes)
    printing.next_step("lab propose")


def unstocked(data: setup_outputs.Stocked) -> None:
    """Print the entries that were taken off the stock list."""
    printing.say(f"Took {counted(data.changed, 'monomer')} off the stock list, which had:", "bold")
    _stock_table(data.stock)
    printing.notes(data.notes)
    printing.next_step("lab stock")


def _stock_table(entries: Sequence[setup_outputs.StockEntry]) -> None:
    rows = []
    for entry in entries:
        monomer = printing.stacked(entry.molecule, entry.note)
        price = printing.number(entry.price, ",.2f", missing="")
        lead_time = ""
        if entry.lead_days is not None:
            lead_time = f"{entry.lead_days:.3g} days"
        rows.append([entry.molecule.id, monomer, entry.status, price, lead_time])
    printing.table(["id", "monomer", "status", "price>", "lead time>"], rows)


def exclusions(data: setup_outputs.Bans) -> None:
    """Print the exclusions that are in force."""
    printing.notes(data.notes)
    if not data.exclusions:
        printing.say("Nothing is excluded.")
    else:
        printing.say(f"Excluded: {counted(data.excluded, 'candidate')} in all", "bold")
        rows = [[ban.when[:10], printing.stacked(ban.what, ban.why), ban.who] for ban in data.exclusions]
        printing.table(["since", "what, and why", "who"], rows)
    printing.next_step("lab propose")
