"""Terminal views of the loop: the plan, the status, and the report round by round."""

from collections import Counter
from collections.abc import Collection, Sequence

from coflab.loop.outputs.batch_outputs import Awaited, PlanProgress
from coflab.loop.outputs.common import About
from coflab.loop.outputs.round_outputs import (
    Claimed,
    Demo,
    Outcome,
    Recycling,
    Report,
    RoundReport,
    Run,
    SheetWritten,
    Status,
)
from coflab.report import round_phrases
from coflab.report.terminal import objective_views, printing, record_views
from coflab.wording import counted, exact, rounded

LISTED_PENDING = 24


def _propose_command(tiers: Collection[str]) -> str:
    """Return the command that opens the next round of a campaign with these tiers."""
    if tiers:
        return "lab propose --effort 8"
    return "lab propose --n 8"


def plan(data: PlanProgress) -> None:
    """Print how many experiments are planned, started and left."""
    if data.planned:
        printing.say(f"Planned: {_planned(data)}.")
    else:
        printing.say("No number of experiments is planned.")
    if data.left:
        printing.next_step(_propose_command(data.tiers))
    else:
        printing.next_step("lab plan N")


def _planned(data: PlanProgress) -> str | None:
    if not data.planned:
        return None
    started = f"{data.started:,} started"
    if data.in_tests:
        started += f" ({data.in_tests:,} as quick tests, at their cost)"
    return f"{data.planned:,}, with {started} and {data.left:,} left"


def claimed(entries: Sequence[Claimed]) -> None:
    """Print who has claimed each candidate."""
    for entry in entries:
        if entry.owner:
            printing.say(f"{entry.candidate} is claimed by {entry.owner}.")
        else:
            printing.say(f"{entry.candidate} is free to claim.")
    printing.next_step("lab status")


def cancelled(entries: Sequence[Awaited]) -> None:
    """Print the pending work that was cancelled."""
    nouns = {"synthesis": "proposal", "recipe": "screen sample", "quick test": "quick test"}
    counts = Counter(nouns.get(work.kind, "assay") for work in entries)
    what = " and ".join(counted(count, noun) for noun, count in counts.items())
    printing.heading(f"Cancelled {what}, which can be proposed again", simulated=entries[0].simulated)
    rows = [
        [
            work.candidate.id,
            printing.stacked(work.candidate.full_title, work.details),
            printing.stacked(work.kind, work.sample),
            work.round,
        ]
        for work in entries
    ]
    printing.table(["id", "monomers", "what", "round>"], rows)
    printing.next_step("lab propose")


def sheet(data: SheetWritten) -> None:
    """Print where the bench sheet was written, and what it lists."""
    contents = []
    if data.ids:
        contents.append(counted(len(data.ids), "synthesis", "syntheses"))
    if data.assays:
        contents.append(counted(data.assays, "assay"))
    what = f"{data.path}: round {data.round}, {' and '.join(contents)}."
    if data.ids:
        what += f" {data.scale}"
    printing.notes(data.notes)
    printing.wrote([what.rstrip()], f"fill it in, then lab import {data.path}")


def status(data: Status) -> None:
    """Print the campaign's counts, its best candidate, and all that is pending."""
    title = "No round yet"
    if data.rounds:
        title = f"Round {data.rounds}"
    printing.heading(title, simulated=data.about.simulated)
    goal = None
    if not data.about.maximize:
        goal = "the lowest value"
    printing.facts(
        [
            ("candidates", f"{data.candidates:,}"),
            ("measurements", f"{data.measurements:,}"),
            ("pending", data.pending),
            *((f"{tier} tests", f"{count:,} pending") for tier, count in data.pending_tests.items()),
            ("planned", _planned(data.plan)),
            ("failed", data.failed or None),
            ("exclusions", data.exclusions or None),
            ("outside rows", data.literature or None),
            ("controls", data.controls or None),
            ("conditions", data.about.conditions),
            ("goal", goal),
        ]
    )
    objective_views.headline(data.headline, data.about)
    record_views.unconfirmed(data.unconfirmed)
    objective_views.front(data.trade_off)
    objective_views.pending(data.assays)
    if data.screens:
        printing.say()
        samples = [[trial.candidate.id, trial.sample, trial.details] for trial in data.screens]
        printing.table(["to screen", "sample", "recipe"], samples)
    if waiting := data.waiting:
        printing.say()
        rows = [
            [
                proposal.candidate.id,
                printing.stacked(proposal.candidate.full_title, data.owners.get(proposal.candidate.label)),
                proposal.round,
                printing.estimate(proposal.prediction.predicted),
            ]
            for proposal in waiting[:LISTED_PENDING]
        ]
        printing.table(["pending", "monomers", "round>", "predicted>"], rows)
        if len(waiting) > LISTED_PENDING:
            printing.say(f"and {len(waiting) - LISTED_PENDING} more, which `lab report` lists.")
    printing.next_step(_step_after_status(data))


def _step_after_status(data: Status) -> str:
    """Return what to do next: pending syntheses and tests come first, then assays, then a new round."""
    steps = []
    if data.waiting:
        steps.append(f"lab record {data.waiting[0].candidate.id} VALUE")
    if any(data.pending_tests.values()):
        steps.append("lab plate for the quick tests")
    if steps:
        return ", and ".join(steps)
    if data.assays:
        return objective_views.recording(data.assays[0])
    return _propose_command(data.pending_tests)


def report(data: Report) -> None:
    """Print the campaign round by round, or only the paths if the report was written to files."""
    if data.written:
        _written_report(data)
        return
    if not data.rounds:
        printing.say("Nothing has been proposed or measured yet.")
    for past in data.rounds:
        _round(past, data.about)
        printing.say()
    units = printing.units(data.about, data.about.conditions)
    if units and any(past.entries for past in data.rounds):
        printing.say(f"{units} Predictions date from the proposal.", "dim")
    if data.intervals.checked:
        printing.say(f"The 80% intervals held for {data.intervals.held} of {data.intervals.checked}.")
    if data.headline.objectives:  # With one objective, the last round has said it.
        objective_views.headline(data.headline, data.about)
    objective_views.front(data.trade_off)
    objective_views.conditions_tried(data.conditions_tried, data.about)
    steps = []
    if data.pending:
        steps.append("lab record ID VALUE as results come in")
    if any(tests.pending for past in data.rounds for tests in past.tests):
        steps.append("lab plate for the quick tests")
    printing.next_step(", and ".join(steps) or _propose_command(data.tiers))


def _written_report(data: Report) -> None:
    """Print the headline of a report that went to files, and their paths."""
    printing.heading("Report", simulated=data.about.simulated)
    objective_views.headline(data.headline, data.about)
    if data.paper and data.paper.cofs:
        printing.say(
            f"For the paper, see paper.html among the figures: {', '.join(map(str, data.paper.cofs))}."
        )
        for line in data.paper.left_out + data.paper.notes:
            printing.say(line, "dim")
    printing.wrote(data.written, f"open {data.written[0]}")


def demo(data: Demo) -> None:
    """Print how each round of the demo went, and where its files are."""
    printing.heading("A campaign against a simulated lab", simulated=True)
    rows = [
        [past.round, past.measured, past.failed, past.pending, _best_value(past)]
        for past in data.report.rounds
    ]
    best = f"{data.report.about.problem.top} so far (simulated)>"
    headings = ["round>", "measured>", "failed>", "pending>", best]
    if data.verdicts:
        headings.insert(1, "quick tests>")
        for row, past in zip(rows, data.report.rounds, strict=True):
            row.insert(1, sum(tests.proposed for tests in past.tests))
    printing.table(headings, rows)
    for verdict in data.verdicts:
        printing.say(f"{verdict} {round_phrases.ASSUMED}")
    objective_views.headline(data.report.headline, data.report.about)
    objective_views.front(data.report.trade_off)
    printing.wrote(data.report.written, f"open {data.report.written[0]}")


def _best_value(summary: RoundReport) -> str:
    if not summary.best:
        return "–"
    return printing.mean(summary.best.value, summary.best.bound, summary.best.count)


def _round(summary: RoundReport, about: About) -> None:
    counts = {
        "proposed": summary.proposed,
        "measured": summary.measured,
        "failed": summary.failed,
        "pending": summary.pending,
    }
    counted_up = ", ".join(f"{count} {name}" for name, count in counts.items() if count)
    if summary.tests and not counted_up:
        counted_up = "quick tests only"
    if summary.provenance.opened:
        when = summary.provenance.opened[:10]
    else:
        when = "before the first proposal"
    printing.heading(f"Round {summary.round} ({when}): {counted_up or 'nothing'}", simulated=about.simulated)
    if summary.entries:
        printing.table(
            ["id", "monomers", "predicted>", "80% interval>", "measured>"], map(_row, summary.entries)
        )
    for tests in summary.tests:
        printing.say(round_phrases.quick_test_tally(tests))
    printing.say(printing.best_so_far(summary.best, about))


def _row(entry: Outcome) -> list[object]:
    candidate, expected = entry.proposed.candidate, entry.proposed.prediction
    details = [entry.failure, *map(_recycling, entry.recycling), *map(_unranked, entry.unranked)]
    if entry.own:
        details.insert(0, "own pick")
    monomers = printing.stacked(candidate.full_title, *details)
    return [
        candidate.id,
        monomers,
        printing.estimate(expected.predicted),
        printing.interval(expected),
        _outcome_cell(entry),
    ]


def _outcome_cell(entry: Outcome) -> object:
    """Return the measured value, with an arrow if it fell outside its interval, or else what happened."""
    if entry.outcome != "measured" or entry.value is None:
        return printing.text(entry.outcome, "dim")
    value = printing.mean(entry.value, entry.bound, entry.count)
    if entry.held is False:
        is_above = entry.value > (entry.proposed.prediction.high or 0)
        value += " ↑" if is_above else " ↓"
    if entry.count > 1:
        return printing.stacked(value, f"mean of {entry.count}")
    return value


def _recycling(series: Recycling) -> str:
    said = "cycles"
    if series.sample:
        said += f" of {series.sample}"
    if series.conditions:
        said += f" in {series.conditions}"
    said += " " + ", ".join(f"{run.cycle}: {exact(run.value, run.bound)}" for run in series.cycles)
    if series.retention is not None:
        said += f" ({series.bound or ''}{rounded(series.retention)}% retained)"
    return said


def _unranked(run: Run) -> str:
    said = exact(run.value, run.bound)
    if run.conditions:
        said += f" in {run.conditions}"
    if run.unconfirmed:
        return f"{said} (unconfirmed)"
    return said
