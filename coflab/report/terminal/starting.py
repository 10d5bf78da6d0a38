"""The terminal view of a new campaign."""

from coflab.loop.outputs.round_outputs import Status
from coflab.report.terminal import printing as out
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
    out.say(f"Created {path} from {LIBRARIES[about.library]}: {size} ({inputs}).")
    if about.library == "pool":
        goals = (f"{'highest' if one.maximize else 'lowest'} {one.name}" for one in problem.objectives)
        out.say(f"The goal is the {' and the '.join(goals)}.")
    if about.conditions:
        out.say(
            f"The goal is {about.problem.reaction.product}, in {about.conditions}. `lab conditions` changes "
            "that."
        )
    out.notes(notes)
    out.next_step("lab propose --n 8")
