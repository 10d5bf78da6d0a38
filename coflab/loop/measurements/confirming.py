"""Asking about values that look like slips, and noting that someone has confirmed them."""

from collections.abc import Sequence

from coflab.arguments import Id
from coflab.db.records import Measurement, Record
from coflab.db.rows import Confirmation
from coflab.db.store import Store
from coflab.errors import LabError, Unconfirmed
from coflab.loop import listing
from coflab.loop.desk import Desk
from coflab.loop.measurements import remarks
from coflab.loop.notebook import Notebook
from coflab.loop.results.records import Confirmed
from coflab.wording import counted

LISTED = 10


def confirm(
    desk: Desk,
    id: Id | None = None,
    *,
    record: int | None = None,
    all: bool = False,
    reason: str = "",
    version: int | None = None,
) -> Confirmed:
    """Say that values which look like slips are right: those of a candidate, one `record`, or `all`."""
    if id is None and record is None and not all:
        raise LabError(
            "Nothing says which value.", "Give its id, or its number from `lab status` with $record, or $all."
        )
    with desk.write() as (notebook, store):
        notebook.check_version(record, version)
        records = list(notebook.slips)
        if id is not None:
            number = notebook.pool.find(id)
            records = [doubted for doubted in records if doubted.sample.candidate == number]
        if record is not None:
            records = [doubted for doubted in records if doubted.number == record]
        if not records:
            raise LabError("No such value waits to be confirmed.", "`lab status` lists those that do.")
        if len(records) > 1 and not all:
            listed = "; ".join(remarks.cited(notebook, doubted) for doubted in records[:LISTED])
            raise LabError(
                f"{len(records)} values wait to be confirmed: {listed}.",
                "Say which with $record, or add $all.",
            )
        _store_confirmations(desk, notebook, store, records, reason)
        after = Notebook(store, notebook.pool)
    # A value that is now believed is a yardstick too, and may put another in doubt.
    notes = remarks.on_slips(after, [doubted for doubted in after.slips if doubted not in notebook.slips])
    return Confirmed([listing.entry(after, confirmed) for confirmed in records], after.best(), notes)


def settle(
    desk: Desk, notebook: Notebook, store: Store | None, new: Sequence[Record], confirm: bool
) -> list[str]:
    """Deal with any likely slips among the `new` records, inside `Desk.write`, and return the warnings.

    They are confirmed if the user says so. Otherwise a desk with someone to ask raises `Unconfirmed`, which
    undoes the write, and any other leaves them stored and in doubt. A dry run gives no `store`.
    """
    after, numbers = notebook.including(new), {record.number for record in new}
    if confirm and (confirmed := [record for record in after.slips if record.number in numbers]):
        if store:
            _store_confirmations(desk, after, store, confirmed)
        after = after.including([], confirmed)
    if not after.slips:
        return []
    # A correction of something else, such as the note, does not ask about the value again.
    known = {(record.number, record.value) for record in notebook.slips}
    fresh = {record.number for record in after.slips if (record.number, record.value) not in known}
    asked = [record for record in after.slips if record.number in fresh and record.number in numbers]
    if asked and store and desk.asks:
        raise _question(after, asked)
    touched = {record.sample.candidate for record in new} - {None}
    doubted = [
        record for record in after.slips if record.number in fresh or record.sample.candidate in touched
    ]
    return remarks.on_slips(after, doubted, is_stored=store is not None)


def _store_confirmations(
    desk: Desk, notebook: Notebook, store: Store, records: Sequence[Measurement], reason: str = ""
) -> None:
    what = ", ".join(remarks.cited(notebook, record) for record in records[:LISTED])
    if len(records) > LISTED:
        what += f" and {len(records) - LISTED:,} more"
    change = desk.log(store, "confirm", what, reason)
    store.append([Confirmation(record.number, record.value, change) for record in records])


def _question(notebook: Notebook, records: Sequence[Measurement]) -> Unconfirmed:
    causes = [remarks.suspicion(notebook, record, is_stored=False) for record in records[:LISTED]]
    if len(records) > LISTED:
        causes.append(f"The same goes for {counted(len(records) - LISTED, 'more value')}.")
    return Unconfirmed("\n".join(causes), "Correct it, or use $confirm if it is right as it stands.")
