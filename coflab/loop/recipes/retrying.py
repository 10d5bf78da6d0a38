"""Giving a COF that failed another go."""

from coflab.arguments import Id
from coflab.db.rows import Retry
from coflab.errors import LabError
from coflab.loop.desk import Desk
from coflab.loop.notebook import Notebook
from coflab.loop.results.recipes import Retried


def retry(desk: Desk, id: Id, *, reason: str = "") -> Retried:
    """Let a candidate that failed be proposed again."""
    with desk.write() as (notebook, store):
        pool = notebook.pool
        number = pool.find(id)
        if number not in notebook.failed:
            raise LabError(
                f"{pool.label(number)} has no chemical failure to retry: it is {notebook.state(number)}.",
                "Check the id.",
            )
        store.append([Retry(number, desk.log(store, "retry", pool.label(number), reason))])
        return Retried(pool.candidate(number), Notebook(store, pool).state(number))
