"""What may vary in an assay: lists or ranges of each condition."""

import re
from dataclasses import replace
from itertools import product
from math import prod

import numpy as np

from coflab.arguments import Typed, checked_text
from coflab.db.rows import Variation
from coflab.domain.conditions import NO_AGENT, NO_COCATALYST, Conditions
from coflab.domain.spelling import as_text, keyword, quoted
from coflab.errors import LabError
from coflab.loop.assays.levels import levels, spelt_out
from coflab.loop.desk import Desk
from coflab.loop.notebook import Notebook
from coflab.loop.results.assays import Variations, Varied
from coflab.sheets.values.conditions import CONDITIONS, parse_conditions

USUAL_FRACTION = 0.1  # Of an agent in water, in most papers.
MOST_SETTINGS = 2000  # Past this many combinations, a seeded sample of them is considered.
_OTHER_NAMES = {"amount": "agent_fraction", "agent_amount": "agent_fraction", "fraction": "agent_fraction"}


def vary(
    desk: Desk, name: str | None = None, *values: Typed, fix: bool = False, reason: str = ""
) -> Variations:
    """Let a condition take these values, or a range such as "3..9". `fix` holds it at the standard again."""
    words = [word for one in values if (word := checked_text(as_text(one), "value"))]
    if name is not None and bool(words) == fix:
        raise LabError("A condition is given its values, or is fixed.", "Give some values, or $fix.")
    with desk.write(dry_run=name is None) as (notebook, store):
        notebook.problem.need_conditions()
        if name is not None:
            key = _condition(name)
            if fix and not notebook.variations.get(key):
                raise LabError(f"The {key} does not vary.", "`lab conditions vary` lists what does.")
            for word in spelt_out(key, words):
                tried = parse_conditions(**{key: word})
                control, usual = map(notebook.problem.reaction.control, (tried, notebook.standard))
                if key in ("gas", "light") and control not in ("", usual):
                    raise LabError(
                        f"{quoted(word)} is a control ({control}), not a way to do better.", "Leave it out."
                    )
            change = desk.log(store, "vary", f"{key}: {', '.join(words) or 'fixed'}", reason)
            store.append([Variation(key, words, change)])
            notebook.variations[key] = words
    return variations(notebook)


def variations(notebook: Notebook) -> Variations:
    varied = [Varied(key, spelt_out(key, words)) for key, words in notebook.variations.items() if words]
    found, notes = _options(notebook), []
    agents = {one.agent for one in found.get("agent", [notebook.standard])} - {NO_AGENT}
    if "agent_fraction" in found and not agents:
        notes.append("An amount needs an agent: name some with `lab conditions vary agent NAME`.")
    if "agent_fraction" not in found and any(_lacks_amount(one) for one in found.get("agent", [])):
        amount = _with_amount(Conditions("agent"), notebook.standard).liquid or ""
        notes.append(
            f"An agent with no amount is tried at {amount.removesuffix(' agent')}. `lab conditions vary "
            "amount` sets others."
        )
    for key in ("light", "loading"):
        if key in found and getattr(notebook.standard, key) is None:
            notes.append(
                f"The standard sets no {key}. Give yours with `lab conditions --{key}`, to compare with it."
            )
    return Variations(varied, notes)


def settings(notebook: Notebook, seed: int) -> list[Conditions]:
    """The combinations of what may vary, each filled in from the standard."""
    options, standard = _options(notebook), notebook.standard
    lists = list(options.values())
    combinations = list(product(*lists)) if prod(map(len, lists)) <= MOST_SETTINGS else []
    random = np.random.default_rng(seed)
    combinations = combinations or [
        tuple(some[random.integers(len(some))] for some in lists) for _ in range(MOST_SETTINGS)
    ]
    found = []
    for parts in combinations:
        chosen = dict(zip(options, parts, strict=True))
        agent, amount = chosen.pop("agent", None), chosen.pop("agent_fraction", standard)
        setting = standard
        if agent is None and amount is not standard and standard.agent != NO_AGENT:
            setting = amount.over(standard)
        elif agent:
            setting = (_with_amount(agent, amount) if _lacks_amount(agent) else agent).over(standard)
        for part in chosen.values():
            setting = part.over(setting)
        setting = setting.beside(standard)
        is_bare = setting.cocatalyst == NO_COCATALYST and not standard.cocatalyst
        found.append(replace(setting, cocatalyst=None) if is_bare else setting)
    return list(dict.fromkeys(found))


def as_words(conditions: Conditions) -> dict[str, str | float]:
    """As `lab record` takes them."""
    molarity = conditions.agent_molarity
    amount = f"{molarity:g} M" if molarity else conditions.agent_fraction
    values = conditions.agent, amount, conditions.gas, conditions.ph, conditions.light, conditions.loading
    said = zip(CONDITIONS, (*values, conditions.promoter, conditions.water, conditions.other), strict=True)
    return {name: value for name, value in said if value is not None}


def differences(conditions: Conditions, standard: Conditions) -> str:
    usual = str(standard).split(", ")
    parts = [part for part in str(conditions).split(", ") if part not in usual]
    return ", ".join(parts + ["no cocatalyst"] * bool(standard.cocatalyst and not conditions.cocatalyst))


def _options(notebook: Notebook) -> dict[str, list[Conditions]]:
    return {key: levels(key, words) for key, words in notebook.variations.items() if words}


def _lacks_amount(agent: Conditions) -> bool:
    return agent.agent_fraction is None and agent.agent_molarity is None


def _with_amount(agent: Conditions, amount: Conditions) -> Conditions:
    if amount.agent == NO_AGENT and amount.o2_fraction is not None:  # Pure water, as the standard.
        return replace(agent, agent_fraction=USUAL_FRACTION)
    return replace(agent, agent_fraction=amount.agent_fraction, agent_molarity=amount.agent_molarity)


def _condition(name: str) -> str:
    key = re.sub(r"[ -]", "_", keyword(name))
    if (key := _OTHER_NAMES.get(key, key)) not in CONDITIONS:
        names = ", ".join(CONDITIONS).replace("agent_fraction", "amount")
        raise LabError(f"{quoted(name)} is not a condition of an assay.", f"Choose from {names}.")
    return key
