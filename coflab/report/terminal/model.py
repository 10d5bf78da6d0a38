"""Terminal views of the model: its validation and its explanations."""

from coflab.loop.explain.explain import some_of
from coflab.loop.outputs.common import Scale
from coflab.loop.outputs.model_outputs import Explained, Explanation, Feature, Overall, Validated
from coflab.report import features
from coflab.report.terminal import printing as out
from coflab.wording import rounded

LISTED = 8
BAR = 8


def validated(data: Validated) -> None:
    if data.scores:
        out.heading(f"Grouped cross-validation on {data.scores[0].count} values", data.scale.simulated)
        rows = [
            [
                one.name,
                out.estimate(one.rmse),
                _shown(one.rank_correlation, ".2f"),
                _shown(one.coverage, ".0%"),
            ]
            for one in data.scores
        ]
        out.table(["model", "RMSE>", "rank correlation>", "80% held>"], rows)
        if data.scale.unit:
            out.say(f"RMSE is in {data.scale.unit}.", "dim")
    out.say(data.verdict, "bold")
    out.next_step("lab screen" if data.trusted else "lab propose, to gather more data")


def explained(data: Explained) -> None:
    if isinstance(data.account, Explanation):
        _one(data.account, data.scale)
    else:
        _overall(data.account, data.scale)
    out.say(
        f"Contributions are in {data.scale.unit or 'your own units'}, and describe the model, not causes. "
        "The evidence (clear, likely, possible or none) is that of the measured values.",
        "dim",
    )
    out.further(data.objectives)
    out.notes(data.notes)
    if data.written:
        out.say(f"Wrote {data.written}")
    elif data.scale.problem.roles:
        label = data.account.candidate.id if isinstance(data.account, Explanation) else "ID"
        out.next_step(f"lab explain {label} --svg why.svg colours the structure")


def _one(why: Explanation, scale: Scale) -> None:
    predicted = out.in_unit(rounded(why.predicted), scale)
    out.heading(f"Why {why.candidate} is predicted at {predicted}", scale.simulated)
    listed = features.itemised(why, LISTED)
    largest = max(abs(one.contribution) for one in listed) or 1.0
    rows = [
        [
            features.stated(one),
            features.signed(one.contribution),
            ("+" if one.contribution > 0 else "−") * round(BAR * abs(one.contribution) / largest),
            *_support(one.feature),
        ]
        for one in listed
    ]
    rows.append(["a typical prediction (baseline)", rounded(why.baseline, 4), "", "", ""])
    rows.append(["predicted", rounded(why.predicted, 4), "", "", ""])
    out.table(["feature", "adds>", "", "evidence", "held by>"], rows)
    _twins([one.feature for one in listed])


def _overall(overall: Overall, scale: Scale) -> None:
    out.heading(f"What moves the predictions, over {overall.explained} candidates", scale.simulated)
    rows = [
        [one.feature, one.direction, rounded(one.importance), *_support(one.feature)]
        for one in features.leading(overall, LISTED)
    ]
    out.table(["feature", "more of it", "mean |SHAP|>", "evidence", "held by>"], rows)
    for finding in overall.findings:
        out.say(finding)


def _support(feature: Feature) -> list[str]:
    holders = feature.support.holders
    return [
        feature.support.evidence or "",
        "" if holders is None else f"{holders} of {feature.support.materials}",
    ]


def _twins(listed: list[Feature]) -> None:
    for feature in listed:
        if feature.support.alike and feature.support.evidence != "none":
            out.say(f"So far {feature.label} cannot be told from {some_of(feature.support.alike)}.")


def _shown(value: float | None, form: str) -> str:
    return "–" if value is None else format(value, form)
