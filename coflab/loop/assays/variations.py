"""Which conditions may vary in an assay, which assays are pending, and which conditions have done best."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import product
from math import prod
from statistics import fmean, geometric_mean

import numpy as np

from coflab.arguments import Typed, checked_text
from coflab.db.rows import Task, Variation
from coflab.domain.conditions import NO_AGENT, NO_COCATALYST, Conditions
from coflab.domain.spelling import as_text, quoted
from coflab.errors import LabError
from coflab.loop.outputs.common import Prediction
from coflab.loop.outputs.round_outputs import Planned, Tried, Variations, Varied
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.tasks import RECIPE, levels, listed_values, spelt_out
from coflab.loop.state.transactions import Transactions
from coflab.sheets.values.assay_conditions import CONDITIONS, condition_key, parse_conditions

USUAL_FRACTION = 0.1  # Of an agent in water, in most papers.
MOST_SETTINGS = 2000  # Past this many combinations, a seeded sample of them is considered.
MOST_TRIED = 200  # Each is compared with the others, and a log of loadings may hold thousands.


def vary(
    transactions: Transactions, name: str | None = None, *values: Typed, fix: bool = False, reason: str = ""
) -> Variations:
    """Let a condition take these values, or a range such as "3..9". `fix` holds it at the standard again."""
    words = [word for value in values if (word := checked_text(as_text(value), "value"))]
    if name is not None and bool(words) == fix:
        raise LabError("A condition is given its values, or is fixed.", "Give some values, or $fix.")
    with transactions.write(dry_run=name is None) as (snapshot, store):
        snapshot.problem.need_conditions()
        if name is not None:
            key = condition_key(name)
            words = listed_values(key, words)
            refuse_unclear_comma(words)
            if fix and not snapshot.variations.get(key):
                raise LabError(f"The {key} does not vary.", "`lab conditions vary` lists what does.")
            for word in spelt_out(key, words):
                tried = parse_conditions(**{key: word})
                control, usual = map(snapshot.problem.reaction.control, (tried, snapshot.standard))
                if key in ("gas", "light") and control not in ("", usual):
                    raise LabError(
                        f"{quoted(word)} is a control ({control}), not a way to do better.", "Leave it out."
                    )
            change = transactions.log(store, "vary", f"{key}: {', '.join(words) or 'fixed'}", reason)
            store.append([Variation(key, words, change)])
            snapshot.variations[key] = words
    return variations(snapshot)


def refuse_unclear_comma(words: list[str]) -> None:
    """Refuse a lone "3,7", which could be one value or two."""
    if len(words) == 1 and (pair := re.fullmatch(r"([1-9][0-9]*),([1-9][0-9]*)", words[0])):
        raise LabError(
            f"{quoted(words[0])} could be one value or two.",
            f'Write {pair[1]}.{pair[2]} for one, or "{pair[1]}, {pair[2]}" for two.',
        )


def variations(snapshot: Snapshot) -> Variations:
    """Return the conditions that may vary with their values, and notes on what is still lacking."""
    varied = [Varied(key, spelt_out(key, words)) for key, words in snapshot.variations.items() if words]
    found = _options(snapshot)
    notes = []
    agents = {option.agent for option in found.get("agent", [snapshot.standard])} - {NO_AGENT}
    if "agent_fraction" in found and not agents:
        notes.append("An amount needs an agent: name some with `lab conditions vary agent NAME`.")
    if "agent_fraction" not in found and any(_lacks_amount(option) for option in found.get("agent", [])):
        amount = _with_amount(Conditions("agent"), snapshot.standard).liquid or ""
        notes.append(
            f"An agent with no amount is tried at {amount.removesuffix(' agent')}. Set others with "
            "`lab conditions vary amount`."
        )
    for key in ("light", "loading"):
        if key in found and getattr(snapshot.standard, key) is None:
            notes.append(
                f"The standard sets no {key}. Give yours with `lab conditions --{key}`, to compare with it."
            )
    return Variations(varied, notes)


def settings(snapshot: Snapshot, seed: int) -> list[Conditions]:
    """Return the combinations of the conditions that may vary, each filled in from the standard."""
    options = _options(snapshot)
    lists = list(options.values())
    if prod(map(len, lists)) <= MOST_SETTINGS:
        combinations = list(product(*lists))
    else:
        random = np.random.default_rng(seed)
        combinations = [
            tuple(values[random.integers(len(values))] for values in lists) for _ in range(MOST_SETTINGS)
        ]
    found = [_combined(dict(zip(options, parts, strict=True)), snapshot.standard) for parts in combinations]
    return list(dict.fromkeys(found))


def _combined(chosen: dict[str, Conditions], standard: Conditions) -> Conditions:
    """Return the standard with the `chosen` value of each condition that varies."""
    agent = chosen.get("agent")
    amount = chosen.get("agent_fraction", standard)
    setting = standard
    if agent:
        if _lacks_amount(agent):
            agent = _with_amount(agent, amount)
        setting = agent.over(standard)
    elif "agent_fraction" in chosen and standard.agent != NO_AGENT:
        setting = amount.over(standard)
    for name, part in chosen.items():
        if name not in ("agent", "agent_fraction"):
            setting = part.over(setting)
    setting = setting.beside(standard)
    if setting.cocatalyst == NO_COCATALYST and not standard.cocatalyst:
        return replace(setting, cocatalyst=None)
    return setting


def as_words(conditions: Conditions) -> dict[str, str | float]:
    """Return the conditions by the names and in the form that `lab record` takes them."""
    amount: str | float | None = conditions.agent_fraction
    if conditions.agent_molarity:
        amount = f"{conditions.agent_molarity:g} M"
    values = conditions.agent, amount, conditions.gas, conditions.ph, conditions.light, conditions.loading
    said = zip(CONDITIONS, (*values, conditions.promoter, conditions.water, conditions.other), strict=True)
    return {name: value for name, value in said if value is not None}


def differences(conditions: Conditions, standard: Conditions) -> str:
    """Return in words how these conditions differ from the standard."""
    usual = str(standard).split(", ")
    parts = [part for part in str(conditions).split(", ") if part not in usual]
    if standard.cocatalyst and not conditions.cocatalyst:
        parts.append("no cocatalyst")
    return ", ".join(parts)


def _options(snapshot: Snapshot) -> dict[str, list[Conditions]]:
    return {key: found for key, words in snapshot.variations.items() if (found := levels(key, words))}


def _lacks_amount(agent: Conditions) -> bool:
    return agent.agent_fraction is None and agent.agent_molarity is None


def _with_amount(agent: Conditions, amount: Conditions) -> Conditions:
    if amount.agent == NO_AGENT and amount.o2_fraction is not None:  # Pure water, as the standard.
        return replace(agent, agent_fraction=USUAL_FRACTION)
    return replace(agent, agent_fraction=amount.agent_fraction, agent_molarity=amount.agent_molarity)


def planned(snapshot: Snapshot, task: Task) -> Planned:
    """Return a stored assay as it is shown to the chemist."""
    pool = snapshot.pool
    conditions = task.conditions or snapshot.standard
    words = as_words(conditions)
    usual = as_words(snapshot.standard)

    def departs(name: str, value: str | float) -> bool:
        if value != usual.get(name):
            return True
        # Another agent needs its amount stated, even if that is the standard's amount.
        return name == "agent_fraction" and bool(value) and words["agent"] != usual["agent"]

    return Planned(
        candidate=pool.candidate(task.candidate),
        sample=task.sample,
        kind=task.kind,
        conditions=words,
        under=str(conditions),
        changes=differences(conditions, snapshot.standard),
        departures={name: value for name, value in words.items() if departs(name, value)},
        prediction=Prediction(task.predicted, task.low, task.high),
        reason=task.reason,
        round=task.round,
        simulated=pool.setup.simulated,
    )


def pending_assays(snapshot: Snapshot) -> list[Planned]:
    """Return the proposed assays that have no result yet."""
    return [planned(snapshot, task) for task in snapshot.pending_tasks if task.kind != RECIPE]


def conditions_tried(snapshot: Snapshot) -> list[Tried]:
    """Return how each other set of conditions has done against the standard, the best first.

    Each COF is compared with its own rate under the standard, so that conditions get no credit for having
    been tried on the best COFs.
    """
    others = [
        record
        for record in snapshot.instructive
        if not (record.sample.source or snapshot.is_standard(record.conditions))
    ]
    settings: dict[Conditions, Conditions] = {}
    for conditions in [*dict.fromkeys(record.conditions for record in others)][:MOST_TRIED]:
        alike = (
            seen
            for seen in settings.values()
            if seen.answered_by(conditions) and conditions.answered_by(seen)
        )
        settings[conditions] = next(alike, conditions)
    values: dict[Conditions, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    limited: dict[Conditions, set[int]] = defaultdict(set)
    for record in others:
        if record.conditions in settings:
            values[settings[record.conditions]][record.sample.candidate or 0].append(record.value)
            if record.bound:
                limited[settings[record.conditions]].add(record.sample.candidate or 0)
    if not values:
        return []
    standard = {mean.number: mean.value for mean in snapshot.ranking()}
    tried = []
    for conditions, by_candidate in values.items():
        means = {number: fmean(some) for number, some in by_candidate.items()}
        ratios = [mean / standard[number] for number, mean in means.items() if standard.get(number)]
        best = max(means, key=means.__getitem__)
        bound = "<" if best in limited[conditions] else None
        compares_a_limit = any(standard.get(number) for number in limited[conditions])
        factor_bound = "<" if compares_a_limit else None
        tried.append(
            Tried(
                conditions=str(conditions),
                factor=_mean_ratio(ratios),
                compared=len(ratios),
                best=snapshot.pool.candidate(best),
                value=means[best],
                bound=bound,
                factor_bound=factor_bound,
            )
        )
    return sorted(tried, key=lambda row: (row.factor is None, -(row.factor or 0), -row.value))


def _mean_ratio(ratios: list[float]) -> float | None:
    """Return the geometric mean, which is 0 if any ratio is, or None if there are no ratios."""
    if not ratios:
        return None
    if min(ratios) > 0:
        return geometric_mean(ratios)
    return 0.0
