"""Terminal views of recipes."""

from coflab.loop.results.recipes import Retried, Starting
from coflab.report.terminal import printing as out


def recipes(entries: list[Starting]) -> None:
    out.table(["linkage", "recipe"], ([one.linkage, one.recipe] for one in entries))


def retried(data: Retried) -> None:
    held_back = f"no longer counts as failed, but is {data.state}"
    out.say(f"{data.candidate} {'can be proposed again' if data.state == 'open' else held_back}.", "bold")
    out.next_step(f"lab pick {data.candidate.id} to put it in this round, or lab propose")
