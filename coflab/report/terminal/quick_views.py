"""Terminal views of quick tests: their tiers, their plates, and results that come back."""

from coflab.loop.outputs.quick_outputs import Tiers, TierSummary
from coflab.report.terminal import printing
from coflab.wording import counted


def tiers(data: Tiers) -> None:
    """Print each tier with its counts and its agreement, and whether it is worth doing."""
    printing.heading(f"{counted(len(data.tiers), 'tier')} of quick tests", simulated=data.scale.simulated)
    if data.tiers:
        rows = [
            [
                tier.name,
                f"{tier.cost:g}",
                tier.unit or "–",
                tier.tested,
                tier.pending,
                tier.pairs,
                _agreement(tier),
            ]
            for tier in data.tiers
        ]
        printing.table(["name", "cost>", "unit", "tested>", "pending>", "also in full>", "agreement>"], rows)
    for tier in data.tiers:
        printing.say(printing.text(f"{tier.name}: ", "bold") + printing.text(tier.verdict))
    printing.notes(data.notes)
    if not data.tiers:
        printing.next_step("lab tiers add plate --cost 0.1")
    elif any(tier.pending for tier in data.tiers):
        printing.next_step("lab plate, or lab record ID VALUE --tier NAME")
    else:
        printing.next_step("lab propose --effort 8")


def _agreement(tier: TierSummary) -> str:
    if tier.agreement is None:
        return "–"
    if tier.low is None or tier.high is None:
        return f"{tier.agreement:.2f}"
    return f"{tier.agreement:.2f} ({tier.low:.2f} to {tier.high:.2f})"
