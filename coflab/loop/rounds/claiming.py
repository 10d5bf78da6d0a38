"""Who is working on what."""

from coflab.arguments import Id
from coflab.db.rows import Claim
from coflab.errors import Conflict, LabError
from coflab.loop.desk import Desk
from coflab.loop.results.rounds import Claimed


def claim(desk: Desk, *ids: Id, release: bool = False, force: bool = False) -> list[Claimed]:
    """Put your name on pending candidates, or `release` them. Another's claim yields only to `force`."""
    with desk.write() as (notebook, store):
        pool = notebook.pool
        if not (numbers := list(dict.fromkeys(map(pool.find, ids)))):
            raise LabError("Nothing is named.", "Give the id of something that is pending.")
        waiting = {*notebook.pending, *(task.candidate for task in notebook.pending_tasks)}
        for number in numbers:
            if number not in waiting:
                raise LabError(f"{pool.label(number)} is not pending.", "`lab status` lists what is.")
            if not force and (owner := notebook.owner(number)) and owner.casefold() != desk.user.casefold():
                raise Conflict(f"{owner} has claimed {pool.label(number)}.", "To overrule that, use $force.")
        labels = ", ".join(map(pool.label, numbers))
        change = desk.log(store, "claim", f"{labels}: {'released' if release else desk.user}")
        store.append([Claim(number, "" if release else desk.user, change) for number in numbers])
    return [Claimed(pool.candidate(number), None if release else desk.user) for number in numbers]
