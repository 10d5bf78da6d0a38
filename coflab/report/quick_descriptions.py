"""The description of the chart of quick against full values, which the report and the pages both show."""

from dataclasses import dataclass

from coflab.loop.outputs.common import Scale
from coflab.loop.outputs.quick_outputs import TierSummary
from coflab.report import quick_phrases, words
from coflab.report.descriptions import MEASURED, Description, Spot
from coflab.wording import counted


@dataclass(frozen=True, kw_only=True)
class QuickAgainstFull(Description):
    """Each candidate that has both values of one tier, and what follows from them."""

    caption: str


def quick_against_full(scale: Scale, tier: TierSummary) -> QuickAgainstFull:
    """Describe the chart of one tier. Its caption starts with the verdict on whether it is worth doing."""
    name = words.clipped(tier.name)
    caption = f"{tier.verdict} So far it has tested {counted(tier.tested, 'candidate')}"
    if tier.no_solid:
        caption += f", of which {tier.no_solid:,} gave no solid"
    caption += "."
    if tier.points:
        caption += " Each point is a candidate that also has a full value."
    if scale.simulated:
        caption += f" {quick_phrases.ASSUMED}"
    spots = []
    for pair in tier.points:
        remark = f"{name}: {words.estimate(pair.quick)} {tier.unit}".rstrip()
        spots.append(Spot(pair.quick, pair.full, pair.number, remark))
    return QuickAgainstFull(
        title=f"Quick against full: {name}",
        x_label=words.annotated(f"{name} test", words.clipped(tier.unit)),
        y_label=words.axis_label(scale, "measured"),
        series={MEASURED: spots},
        caption=caption,
    )
