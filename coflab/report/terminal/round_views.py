"""Terminal views of the loop: a batch, the status, and the report round by round."""

from collections import Counter
from collections.abc import Sequence

from coflab.loop.outputs.common import About, Prediction, Proposed, Scale
from coflab.loop.outputs.round_outputs import (
    Awaited,
    Batch,
    Chosen,
    Claimed,
    Demo,
    Order,
    Outcome,
    Picked,
    Report,
    RoundReport,
    Schedule,
    SheetWritten,
    Status,
)
from coflab.report.phrases import in_one_line
from coflab.report.terminal import objective_views, printing, record_views
from coflab.wording import counted

LISTED_PENDING = 24
ORDERING = "Worth ordering or making now, for a later round:"


def batch(data: Batch) -> None:
    title = f"Round {data.round}: {len(data.batch)} to make next"
    printing.heading(title + " (dry run: nothing was stored)" * data.dry_run, simulated=data.scale.simulated)
    _proposals(data.batch, data.scale)
    printing.notes(data.notes)
    if data.worth_ordering:
        printing.say()
        printing.say(ORDERING, "bold")
        for order in data.worth_ordering:
            printing.say(f"  {_order(order)}")
    if data.dry_run:
        printing.next_step("run it again without --dry-run to open the round")
    else:
        printing.next_step(f"lab sheet for the bench, then lab record {data.batch[0].candidate.id} VALUE")


def batch_notes(data: Batch) -> list[str]:
    """All that a list of the picks leaves out."""
    return [*data.notes, *(f"{ORDERING} {_order(order)}" for order in data.worth_ordering)]


def _order(order: Order) -> str:
    terms = [order.id, "has to be made"] if order.has_to_be_made else [order.id]
    terms += [f"price {order.price:,.2f}"] if order.price is not None else []
    terms += [f"lead time {order.lead_days:g} days"] if order.lead_days else []
    expected = Prediction(order.predicted, order.low, order.high)
    return (
        f"{order.name} ({', '.join(terms)}), for {order.candidate} ({order.monomers}): "
        f"predicted {printing.estimate(expected.predicted)} ({printing.interval(expected)})."
    )


def picked(data: Picked) -> None:
    printing.heading(f"Added to round {data.proposed.round}", simulated=data.scale.simulated)
    _proposals([data.proposed], data.scale)
    printing.notes(data.notes)
    printing.next_step(f"lab record {data.proposed.candidate.id} VALUE")


def _proposals(entries: Sequence[Proposed], scale: Scale) -> None:
    modelled = entries[0].prediction.predicted is not None
    headings = ["id", "monomers, and why", *["predicted>", "80% interval>"] * modelled, "avail.>"]
    rows = [
        [
            one.candidate.id,
            printing.stacked(one.candidate.title, _expected(one), one.reason, _assessed(one)),
            *[printing.estimate(one.prediction.predicted), printing.interval(one.prediction)] * modelled,
            f"{one.availability:.2f}",
        ]
        for one in entries
    ]
    printing.table(headings, rows)
    printing.say(
        f"{printing.units(scale) * modelled} Availability runs from 0 to 1 (easiest).".lstrip(), "dim"
    )


def _assessed(entry: Proposed) -> str:
    if isinstance(entry, Chosen) and entry.aim.assessment:
        return in_one_line(entry.aim.assessment)
    return ""


def _expected(entry: Proposed) -> str:
    """Of the objectives after the first."""
    others = [*(entry.aim.objectives or {}).items()][1:] if isinstance(entry, Chosen) else []
    return "; ".join(
        f"{name} {printing.estimate(one.predicted)}" + f" ({printing.interval(one)})" * (one.low != one.high)
        for name, one in others
        if one.predicted is not None
    )


def plan(data: Schedule) -> None:
    printing.say(f"Planned: {_planned(data)}." if data.planned else "No number of experiments is planned.")
    printing.next_step("lab propose --n 8" if data.left else "lab plan N")


def _planned(data: Schedule) -> str | None:
    return f"{data.planned:,}, with {data.started:,} started and {data.left:,} left" if data.planned else None


def claimed(entries: Sequence[Claimed]) -> None:
    for one in entries:
        printing.say(f"{one.candidate} is {f'claimed by {one.owner}' if one.owner else 'free to claim'}.")
    printing.next_step("lab status")


def cancelled(entries: Sequence[Awaited]) -> None:
    nouns = {"synthesis": "proposal", "recipe": "screen sample"}
    counts = Counter(nouns.get(one.kind, "assay") for one in entries)
    what = " and ".join(counted(count, noun) for noun, count in counts.items())
    printing.heading(f"Cancelled {what}, which can be proposed again", simulated=entries[0].simulated)
    rows = [
        [
            one.candidate.id,
            printing.stacked(one.candidate.title, one.details),
            printing.stacked(one.kind, one.sample),
            one.round,
        ]
        for one in entries
    ]
    printing.table(["id", "monomers", "what", "round>"], rows)
    printing.next_step("lab propose")


def sheet(data: SheetWritten) -> None:
    rows = [counted(len(data.ids), "synthesis", "syntheses")] * bool(data.ids)
    rows += [counted(data.assays, "assay")] * bool(data.assays)
    what = f"{data.path}: round {data.round}, {' and '.join(rows)}. {data.scale * bool(data.ids)}".rstrip()
    printing.notes(data.notes)
    printing.wrote([what], f"fill it in, then lab import {data.path}")


def status(data: Status) -> None:
    printing.heading(
        f"Round {data.rounds}" if data.rounds else "No round yet", simulated=data.about.simulated
    )
    printing.facts(
        [
            ("candidates", f"{data.candidates:,}"),
            ("measurements", f"{data.measurements:,}"),
            ("pending", data.pending),
            ("planned", _planned(data.plan)),
            ("failed", data.failed or None),
            ("exclusions", data.exclusions or None),
            ("outside rows", data.literature or None),
            ("controls", data.controls or None),
            ("conditions", data.about.conditions),
            ("goal", None if data.about.maximize else "the lowest value"),
        ]
    )
    printing.say(printing.best_so_far(data.best, data.about))
    record_views.unconfirmed(data.unconfirmed)
    objective_views.front(data.trade_off)
    objective_views.pending(data.assays)
    if data.screens:
        printing.say()
        samples = [[one.candidate.id, one.sample, one.details] for one in data.screens]
        printing.table(["to screen", "sample", "recipe"], samples)
    if waiting := data.waiting:
        printing.say()
        rows = [
            [
                one.candidate.id,
                printing.stacked(one.candidate.title, data.owners.get(one.candidate.label)),
                one.round,
                printing.estimate(one.prediction.predicted),
            ]
            for one in waiting[:LISTED_PENDING]
        ]
        printing.table(["pending", "monomers", "round>", "predicted>"], rows)
        if len(waiting) > LISTED_PENDING:
            printing.say(f"and {len(waiting) - LISTED_PENDING} more, which `lab report` lists.")
    onward = objective_views.recording(data.assays[0]) if data.assays else "lab propose --n 8"
    printing.next_step(f"lab record {waiting[0].candidate.id} VALUE" if waiting else onward)


def report(data: Report) -> None:
    if data.written:
        printing.heading(printing.best_so_far(data.best, data.about), simulated=data.about.simulated)
        printing.wrote(data.written, f"open {data.written[0]}")
        return
    if not data.rounds:
        printing.say("Nothing has been proposed or measured yet.")
    for one in data.rounds:
        _round(one, data.about)
        printing.say()
    if any(one.entries for one in data.rounds) and (
        units := printing.units(data.about, data.about.conditions)
    ):
        printing.say(f"{units} Predictions date from the proposal.", "dim")
    if data.intervals.checked:
        printing.say(f"The 80% intervals held for {data.intervals.held} of {data.intervals.checked}.")
    objective_views.front(data.trade_off)
    objective_views.conditions_tried(data.conditions_tried, data.about)
    printing.next_step("lab record ID VALUE as results come in" if data.pending else "lab propose --n 8")


def demo(data: Demo) -> None:
    printing.heading("A campaign against a simulated lab", simulated=True)
    rows = [
        [
            one.round,
            one.measured,
            one.failed,
            one.pending,
            printing.mean(b.value, b.bound, b.count) if b else "–",
        ]
        for one, b in ((one, one.best) for one in data.report.rounds)
    ]
    printing.table(["round>", "measured>", "failed>", "pending>", "best so far (simulated)>"], rows)
    printing.say(printing.best_so_far(data.report.best, data.report.about))
    objective_views.front(data.report.trade_off)
    printing.wrote(data.report.written, f"open {data.report.written[0]}")


def _round(one: RoundReport, about: About) -> None:
    counts = {
        "proposed": one.proposed,
        "measured": one.measured,
        "failed": one.failed,
        "pending": one.pending,
    }
    counted_up = ", ".join(f"{count} {name}" for name, count in counts.items() if count)
    when = one.opening.opened[:10] if one.opening.opened else "before the first proposal"
    printing.heading(f"Round {one.round} ({when}): {counted_up or 'nothing'}", simulated=about.simulated)
    if one.entries:
        printing.table(["id", "monomers", "predicted>", "80% interval>", "measured>"], map(_row, one.entries))
    printing.say(printing.best_so_far(one.best, about))


def _row(entry: Outcome) -> list[object]:
    candidate, expected = entry.proposed.candidate, entry.proposed.prediction
    outcome = printing.text(entry.outcome, "dim")
    if entry.outcome == "measured" and entry.value is not None:
        mark = "" if entry.held is not False else " ↑" if entry.value > (expected.high or 0) else " ↓"
        value = printing.mean(entry.value, entry.bound, entry.count)
        outcome = printing.stacked(value + mark, f"mean of {entry.count}" * (entry.count > 1))
    monomers = printing.stacked(candidate.title, "own pick" * entry.own, entry.failure)
    return [
        candidate.id,
        monomers,
        printing.estimate(expected.predicted),
        printing.interval(expected),
        outcome,
    ]
