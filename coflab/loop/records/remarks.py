"""The notes and warnings that come with a new record, and confirming a value that looks like a slip."""

import shlex
from collections.abc import Sequence

from coflab.arguments import Id
from coflab.db.rows import Confirmation
from coflab.db.store import Store
from coflab.domain.records import Measurement, Record
from coflab.errors import LabError, Unconfirmed
from coflab.loop.outputs.record_outputs import Confirmed
from coflab.loop.records.entries import entry_of
from coflab.loop.state import likely_slips
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.wording import counted, rounded, shown

# The most slips that are explained, and then named. A whole sheet in the wrong unit would bury all else.
EXPLAINED_SLIPS = 4
NAMED_SLIPS = 40
LISTED = 10  # The most values that a question, a refusal or a line of the log names.


def on_record(snapshot: Snapshot, after: Snapshot, record: Record) -> list[str]:
    """Return notes on a new record, such as why it does not count. `after` has it, `snapshot` not yet."""
    pool = snapshot.pool
    number = record.sample.candidate or 0
    if not isinstance(record, Measurement):
        return pool.remarks(number)
    notes = pool.remarks(number, record.value)
    waiting = ""
    if number in snapshot.pending:
        waiting = " Its proposal stays pending."
    if control := snapshot.control(record):
        return [*notes, f"Kept as a control ({control}): it trains nothing and is never best.{waiting}"]
    if said := _control_in_name(snapshot, record.sample.name):
        option = "--gas N2"
        if said == "dark":
            option = "--light dark"
        notes.append(
            f"Warning: this reads like a control ({said}), but counts as a result. Correct it with "
            f"`lab amend --record {record.number} {option}`."
        )
    if record.cycle > 1:
        notes.append("A recycling run is kept apart: it counts neither for the model nor for best so far.")
    elif not after.counts(record):
        notes.append(
            f"These are not the standard conditions ({snapshot.standard}), so the value informs the model "
            f"but does not count for best so far.{waiting} Change the standard with `lab conditions`."
        )
    return notes


def _control_in_name(snapshot: Snapshot, name: str) -> str:
    """Return the kind of control that a sample's name reads like, such as "dark", or else ""."""
    if len(name) <= 2:
        return ""
    from coflab.sheets.values.free_text import phrase_or_none

    if conditions := phrase_or_none(name):
        return snapshot.problem.reaction.control(conditions)
    return ""


def on_powder(snapshot: Snapshot, number: int) -> list[str]:
    """Return a reminder to assay a candidate's crystalline sample, if one is waiting."""
    if not (powder := snapshot.unassayed(number)):
        return []
    command = ["lab", "record", snapshot.pool.label(number), "VALUE"]
    if powder.name:
        command += ["--sample", powder.name]
    waiting = f"{powder.name or 'A sample'} is crystalline, and has no rate yet."
    return [f"{waiting} Enter it with `{shlex.join(command)}`."]


def on_slips(snapshot: Snapshot, records: Sequence[Measurement], *, is_stored: bool = True) -> list[str]:
    """Return warnings that say why each likely slip is doubted, what follows, and how to settle it."""
    records = sorted(records, key=lambda record: not snapshot.slips[record].is_held)
    warnings = []
    for record in records[:EXPLAINED_SLIPS]:
        if snapshot.slips[record].is_held:
            effect = "It is left out of the best so far and of the model until it is confirmed."
        else:
            effect = "It counts as it stands."
        warning = f"Warning: {suspicion(snapshot, record, is_stored=is_stored)} {effect}"
        if is_stored:
            warning += f" {_remedy(snapshot, record)}"
        warnings.append(warning)
    if more := records[EXPLAINED_SLIPS:]:
        named = ", ".join(cited(snapshot, record, is_stored=is_stored) for record in more[:NAMED_SLIPS])
        if len(more) > NAMED_SLIPS:
            named += f" and {len(more) - NAMED_SLIPS:,} more"
        warnings.append(f"Warning: these look like slips too: {named}. `lab status` lists them.")
    return warnings


def cited(snapshot: Snapshot, record: Measurement, *, is_stored: bool = True) -> str:
    """Name a value in a message, as in "1500 for COF-7 in cycle 2 (record 12)"."""
    words = f"{shown(record.value)} for {snapshot.pool.subject(record.sample).label}"
    if record.cycle > 1:
        words += f" in cycle {record.cycle}"
    if record.sample.source:
        words += f" from {record.sample.source}"
    if is_stored:
        return f"{words} (record {record.number})"
    return words


def suspicion(snapshot: Snapshot, record: Measurement, *, is_stored: bool = True) -> str:
    """Say why a value looks like a slip, and ask whether it is one."""
    slip = snapshot.slips[record]
    is_larger = abs(record.value) > abs(slip.beside)
    if is_larger:
        ratio = abs(record.value / slip.beside)
        meant = record.value / likely_slips.SLIP
        level, size = "high", "larger"
    else:
        ratio = abs(slip.beside / record.value)
        meant = record.value * likely_slips.SLIP
        level, size = "low", "smaller"
    if slip.against == likely_slips.USUAL:
        low, high = snapshot.problem.quantity.usual or (0, 0)
        cause = f"is very {level}, as most rates lie between {low:g} and {high:g}"
    else:
        cause = f"is {rounded(ratio, 2)} times {size} than {slip.against}, {rounded(slip.beside, 4)}"
    # A later cycle that is only a few times its first is more likely a digit too many.
    may_be_unit = slip.against != likely_slips.FIRST_CYCLE or ratio > likely_slips.BETWEEN_REPEATS
    if snapshot.problem.quantity.has_units and may_be_unit:
        question = f"Is it a factor-of-1000 slip (mmol and µmol, or mg and g) for {shown(meant)}?"
    else:
        question = "Is it a slip of unit or decimal point?"
    return f"{cited(snapshot, record, is_stored=is_stored)} {cause}. {question}"


def _remedy(snapshot: Snapshot, record: Measurement) -> str:
    confirm = f"`lab confirm --record {record.number}`"
    if record.sample.source:
        correct = f"run `lab retract --record {record.number}` and import the right value"
    else:
        label = shlex.quote(snapshot.pool.subject(record.sample).label)
        correct = f"correct it with `lab amend {label} VALUE --record {record.number}`"
        if snapshot.slips[record].is_held:
            return f"If it is a slip, {correct}. If it is real, repeat the assay, or run {confirm}."
    return f"If it is a slip, {correct}. If it is real, run {confirm}."


def confirm(
    transactions: Transactions,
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
    with transactions.write() as (snapshot, store):
        snapshot.check_version(record, version)
        records = list(snapshot.slips)
        if id is not None:
            number = snapshot.pool.find(id)
            records = [doubted for doubted in records if doubted.sample.candidate == number]
        if record is not None:
            records = [doubted for doubted in records if doubted.number == record]
        if not records:
            raise LabError("No such value waits to be confirmed.", "`lab status` lists the likely slips.")
        if len(records) > 1 and not all:
            listed = "; ".join(cited(snapshot, doubted) for doubted in records[:LISTED])
            raise LabError(
                f"{len(records)} values wait to be confirmed: {listed}.",
                "Say which with $record, or add $all.",
            )
        _store_confirmations(transactions, snapshot, store, records, reason)
        after = Snapshot(store, snapshot.pool)
    # A value that is now believed is a yardstick too, and may put another in doubt.
    notes = on_slips(after, [doubted for doubted in after.slips if doubted not in snapshot.slips])
    return Confirmed([entry_of(after, confirmed) for confirmed in records], after.best(), notes)


def settle(
    transactions: Transactions,
    snapshot: Snapshot,
    after: Snapshot,
    store: Store | None,
    new: Sequence[Record],
    *,
    confirm: bool,
) -> tuple[Snapshot, list[str]]:
    """Deal with likely slips among the `new` records, which `after` has and `snapshot` lacks.

    Call this inside a transaction. It returns `after` with any confirmations, and the warnings.

    With `confirm` they are confirmed. Otherwise, if someone is there to ask, this raises `Unconfirmed`, which
    undoes the write. If no one is, they stay stored and in doubt. A dry run gives no `store`.
    """
    numbers = {record.number for record in new}
    if confirm and (confirmed := [record for record in after.slips if record.number in numbers]):
        if store:
            _store_confirmations(transactions, after, store, confirmed)
        after = after.including([], confirmed)
    if not after.slips:
        return after, []
    # A correction of something else, such as the note, does not ask about the value again.
    known = {(record.number, record.value) for record in snapshot.slips}
    fresh = {record.number for record in after.slips if (record.number, record.value) not in known}
    asked = [record for record in after.slips if record.number in fresh and record.number in numbers]
    if asked and store and transactions.asks:
        raise _question(after, asked)
    touched = {record.sample.candidate for record in new} - {None}
    doubted = [
        record for record in after.slips if record.number in fresh or record.sample.candidate in touched
    ]
    return after, on_slips(after, doubted, is_stored=store is not None)


def _store_confirmations(
    transactions: Transactions,
    snapshot: Snapshot,
    store: Store,
    records: Sequence[Measurement],
    reason: str = "",
) -> None:
    what = ", ".join(cited(snapshot, record) for record in records[:LISTED])
    if len(records) > LISTED:
        what += f" and {len(records) - LISTED:,} more"
    change = transactions.log(store, "confirm", what, reason)
    store.append([Confirmation(record.number, record.value, change) for record in records])


def _question(snapshot: Snapshot, records: Sequence[Measurement]) -> Unconfirmed:
    causes = [suspicion(snapshot, record, is_stored=False) for record in records[:LISTED]]
    if len(records) > LISTED:
        causes.append(f"The same goes for {counted(len(records) - LISTED, 'more value')}.")
    return Unconfirmed("\n".join(causes), "Correct it, or use $confirm if it is right as it stands.")
