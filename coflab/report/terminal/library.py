"""Terminal views of the library's names and linkages."""

from coflab.loop.results.inventory import Linkages, Names
from coflab.report.terminal import printing as out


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
