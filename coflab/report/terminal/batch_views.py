"""Terminal views of a new batch: its picks with their reasons, its quick tests, and what to order."""

import math
import shlex
import shutil
from collections.abc import Sequence

from coflab.loop.outputs.batch_outputs import Batch, Chosen, Order, Picked
from coflab.loop.outputs.common import Prediction, Proposed, Scale
from coflab.report import round_phrases
from coflab.report.explanation_phrases import in_one_line
from coflab.report.terminal import printing
from coflab.wording import counted

LISTED = 96  # Tests of one tier for one purpose: a plate's worth.
NAMED = 12  # Tests that one caution names.
ORDERING = "Worth ordering or making now, for a later round:"


def batch(data: Batch) -> None:
    """Print a batch with its quick tests, and any monomers that are worth ordering for a later one."""
    title = f"Round {data.round}: {round_phrases.round_contents(data)}"
    if not data.tests:
        title += " next"
    printing.heading(title, simulated=data.scale.simulated, dry_run=data.dry_run)
    if data.effort is not None:
        printing.say(round_phrases.effort_spent(data))
    if data.experiments:
        _proposals(data.experiments, data.scale)
    _quick_tests(data)
    printing.notes([*data.notes, *_notes_on_effort(data)])
    if data.worth_ordering:
        printing.say()
        printing.say(ORDERING, "bold")
        for order in data.worth_ordering:
            printing.say(f"  {_order(order)}")
    if data.dry_run:
        printing.next_step(accepting(data.draft))
    elif data.tests:
        onward = f"{_laying_out(data)} for the quick tests"
        if data.experiments:
            onward = f"lab sheet for the full experiments, and {onward}"
        printing.next_step(onward)
    else:
        printing.next_step(f"lab sheet for the bench, then lab record {data.batch[0].candidate.id} VALUE")


def _notes_on_effort(data: Batch) -> list[str]:
    """Return a note on the bottles that only tests need, or on tiers that the round was not asked to use."""
    if data.costs and data.effort is None:
        return [
            f"These are all full experiments. For quick tests too, give --effort {len(data.batch)} instead."
        ]
    if bottles := round_phrases.bottles_for_tests(data):
        return [bottles]
    return []


def batch_notes(data: Batch) -> list[str]:
    """Return the notes and the advice on ordering, which a bare list of the proposals leaves out."""
    notes = [*data.notes, *_notes_on_effort(data)]
    if spending := round_phrases.effort_spent(data):
        notes.insert(0, spending)
    notes += [f"{ORDERING} {_order(order)}" for order in data.worth_ordering]
    if data.dry_run:
        return [*notes, f"Next: {accepting(data.draft)}."]
    return notes


def _order(order: Order) -> str:
    terms = [order.id]
    if order.has_to_be_made:
        terms.append("has to be made")
    if order.price is not None:
        terms.append(f"price {order.price:,.2f}")
    if order.lead_days:
        terms.append(f"lead time {order.lead_days:g} days")
    expected = Prediction(order.predicted, order.low, order.high)
    return (
        f"{order.name} ({', '.join(terms)}), for {order.candidate} ({order.title}): "
        f"predicted {printing.estimate(expected.predicted)} ({printing.interval(expected)})."
    )


def picked(data: Picked) -> None:
    """Print a candidate that the chemist added to the round."""
    printing.heading(f"Added to round {data.proposed.round}", simulated=data.scale.simulated)
    _proposals([data.proposed], data.scale)
    printing.notes(data.notes)
    printing.next_step(f"lab record {data.proposed.candidate.id} VALUE")


def _proposals(entries: Sequence[Proposed], scale: Scale) -> None:
    modelled = entries[0].prediction.predicted is not None
    headings = ["id", "monomers, and why"]
    footnote = "Availability runs from 0 to 1 (easiest)."
    if modelled:
        headings += ["predicted>", "80% interval>"]
        footnote = printing.joined([printing.units(scale), footnote], " ")
    rows = []
    for entry in entries:
        why = printing.stacked(entry.candidate.full_title, _expected(entry), entry.reason, _assessed(entry))
        row = [entry.candidate.id, why]
        if modelled:
            row += [printing.estimate(entry.prediction.predicted), printing.interval(entry.prediction)]
        rows.append([*row, f"{entry.availability:.2f}"])
    printing.table([*headings, "avail.>"], rows)
    printing.say(footnote, "dim")


def _assessed(entry: Proposed) -> str:
    if isinstance(entry, Chosen) and entry.details.assessment:
        return in_one_line(entry.details.assessment)
    return ""


def _expected(entry: Proposed) -> str:
    """Return the predictions of the objectives after the first, on one line."""
    if not isinstance(entry, Chosen):
        return ""
    phrases = []
    for name, expected in list((entry.details.objectives or {}).items())[1:]:
        if expected.predicted is None:
            continue
        phrase = f"{name} {printing.estimate(expected.predicted)}"
        if expected.low != expected.high:
            phrase += f" ({printing.interval(expected)})"
        phrases.append(phrase)
    return "; ".join(phrases)


def _quick_tests(data: Batch) -> None:
    """Print a round's quick tests, several to a line, by their tier and purpose."""
    for tier, tests in data.tests.items():
        for purpose, group in round_phrases.by_purpose(tests).items():
            printing.say()
            printing.say(f"{counted(len(group), f'{tier} test')}, {purpose}:", "bold")
            _in_columns(group[:LISTED])
            if len(group) > LISTED:
                printing.say(f"  and {len(group) - LISTED:,} more, which --json lists.")
        for caution, group in round_phrases.cautions_of_tests(tests).items():
            named = printing.first_few([test.candidate.label for test in group], NAMED)
            printing.say(f"Caution for {named}: {caution}.", "dim")
    if data.tests:
        printing.say()


def _in_columns(tests: list[Chosen]) -> None:
    """Print each test's id and monomers, down as many columns as the screen has room for."""
    longest_id = max(len(test.candidate.label) for test in tests)
    entries = [f"{test.candidate.label:<{longest_id}} {test.candidate.full_title}" for test in tests]
    width = max(map(len, entries)) + 2
    abreast = max(shutil.get_terminal_size().columns // width, 1)
    lines = math.ceil(len(entries) / abreast)
    for line in range(lines):
        printing.say(
            "".join(f"  {entry}".ljust(width) for entry in entries[line::lines]).rstrip(), wrap=False
        )


def _laying_out(data: Batch) -> str:
    """Return the commands that lay a round's tests out. Each tier has plates of its own."""
    if len(data.costs) == 1:
        return "lab plate"
    return " and ".join(f"lab plate --tier {shlex.quote(tier)}" for tier in data.tests)


def accepting(draft: str) -> str:
    """Say how to store the dry run with this code."""
    return f"to store exactly these, run it again with --accept {draft} in place of --dry-run"
