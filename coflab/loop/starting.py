"""Creating a campaign file."""

import uuid
from pathlib import Path

from coflab.db.file import CampaignFile
from coflab.db.rows import Setup
from coflab.db.store import Store
from coflab.domain.conditions import Conditions
from coflab.loop.desk import acting_user
from coflab.pool.base import SIMULATED
from coflab.pool.drafts import Draft


def start(path: Path, draft: Draft, user: str | None, simulated: bool = False) -> CampaignFile:
    library, problem, contents = draft
    ignored = [f"Ignored columns: {', '.join(contents.ignored)}."] * bool(contents.ignored)

    def fill(store: Store) -> None:
        what = "own pool" if library == "pool" else f"{library} library"
        change = store.log(acting_user(user), "init", what, "\n".join(ignored + contents.notes))
        store.append(
            [Setup((SIMULATED if simulated else "campaign-") + uuid.uuid4().hex[:12], library, simulated)]
        )
        store.set_standard(problem.reaction.standard if problem.conditions else Conditions(), change)
        problem.save(store)
        contents.save(store)

    return CampaignFile.create(path, fill)
