"""Terminal views of the library's names and linkages, and of ideas for it."""

from coflab.chem.chemical_rules import CRYSTALLISE, WORK
from coflab.loop.outputs.model_outputs import Suggested
from coflab.loop.outputs.setup_outputs import Linkages, Names, Rules
from coflab.report.assessment import RULES_ORIGIN
from coflab.report.terminal import printing as out
from coflab.wording import counted


def names(data: Names) -> None:
    if data.names:
        out.table(["name", "id", "which is"], [[one.name, one.id, one.means] for one in data.names])
    else:
        out.say("Nothing has a name of your own yet.")
    out.notes(data.notes)
    out.next_step("lab name WHAT NAME, and then use the name wherever an id or a monomer goes")


def linkages(data: Linkages) -> None:
    rows = [
        [
            one.linkage,
            out.stacked(f"{' + '.join(one.groups)}, losing {one.leaves}", one.recipe),
            f"{one.frameworks:,}",
            one.measured or "untested",
            "yes" if one.searched else "",
        ]
        for one in data.linkages
    ]
    out.table(["linkage", "groups, and a usual recipe", "COFs>", "measured>", "proposed>"], rows)
    out.say(
        "Recipes are usual practice, not predictions. A linkage gets its ids when first asked for.", "dim"
    )
    out.notes(data.notes)
    out.next_step("lab propose --linkage NAME for one batch, or lab linkages --add NAME for all")


def rules(data: Rules) -> None:
    out.heading(f"The chemical rules keep {data.ruled_out:,} of {data.searched:,} COFs out of batches", False)
    for question, title in ((CRYSTALLISE, "will it crystallise?"), (WORK, "can it work?")):
        rows = [
            [
                rule.name,
                out.stacked(rule.reason, "" if rule.when == "always" else f"applies {rule.when}"),
                f"{rule.cofs:,}",
                out.stacked(rule.effect, f"chance {rule.chance:.0%}"),
            ]
            for rule in data.rules
            if rule.question == question
        ]
        out.say()
        out.table(["rule", title, "COFs>", "here"], rows)
    out.say(RULES_ORIGIN, "dim")
    out.next_step("lab rules --off RULE, or lab show ID for what they say of one COF")


def suggested(data: Suggested) -> None:
    title = f"{counted(len(data.suggestions), 'untested idea')}: no route to any has been checked"
    out.heading(title, data.scale.simulated)
    for place, one in enumerate(data.suggestions, 1):
        out.say(
            f"\n{place}. {one.parent.abbreviation or one.parent.name or one.parent.id}, with {one.change}",
            "bold",
        )
        value = out.in_unit(out.estimate(one.estimate.predicted), data.scale)
        relative = f"{one.nearest.name} (similarity {one.nearest.similarity:.2f})"
        out.facts(
            [
                (one.role, one.smiles),
                ("best partner", f"{one.partner_name or 'itself'} ({one.linkage})"),
                ("predicted", f"{value}, 80% interval {out.interval(one.estimate)}"),
                ("synthesis", f"{one.sa_score:.1f}, from 1 (easy) to 10"),
                ("nearest known", relative),
                ("to adopt it", one.adopt),
            ]
        )
    out.say("\nPartners are those on your shelf, or that you have used.", "dim")
    out.notes(data.notes)
    out.next_step("adopt one, and then lab pick its id")
