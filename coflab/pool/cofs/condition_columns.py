"""Assay conditions as columns for the model."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from coflab.domain.conditions import NO_AGENT, NO_COCATALYST, Conditions

NAMED = 12  # The commonest agents and cocatalysts get a column each; the rest share one.
OTHER_AGENT = "another agent"
OTHER_COCATALYST = "another cocatalyst"
HEAVY_LOADING = 10.0  # wt%. Like the other columns, that of the cocatalyst then runs from 0 to about 1.


class ConditionColumns:
    """The agent (one-hot), its fraction and the O2 fraction, with NaN where another lab did not say.

    A molarity, CO2 and a cocatalyst have columns only where some conditions have them.
    """

    def __init__(self, expected: Iterable[Conditions], seen: Iterable[Conditions]) -> None:
        expected = list(expected)
        counts = Counter(seen)
        every = [*expected, *counts]
        self._agents = _named("agent", expected, counts, OTHER_AGENT)
        self._cocatalysts = _named("cocatalyst", expected, counts, OTHER_COCATALYST)
        # Where the standard has a cocatalyst, silence is another lab's, and may well hide one.
        self._silence = None if expected and expected[0].cocatalyst in self._cocatalysts else NO_COCATALYST
        later = {
            "agent molarity": any(conditions.agent_molarity for conditions in every),
            "CO2 fraction": any(conditions.co2_fraction for conditions in every),
            "cocatalyst loading": any(conditions.cocatalyst_wt for conditions in every),
        }
        self._later = [name for name, is_used in later.items() if is_used]
        promoters = (f"{name} cocatalyst" if name != OTHER_COCATALYST else name for name in self._cocatalysts)
        self.names = (*self._agents, "agent fraction", "O2 fraction", *promoters, *self._later)
        self._row = cache(self._encode)

    def __call__(self, conditions: Sequence[Conditions]) -> np.ndarray:
        """Return the (n, len(names)) columns for these conditions."""
        return np.array([self._row(setting) for setting in conditions], dtype=float).reshape(
            -1, len(self.names)
        )

    def _encode(self, conditions: Conditions) -> list[float | None]:
        cocatalyst = conditions.cocatalyst or self._silence
        weight = conditions.cocatalyst_wt
        fraction = conditions.agent_fraction
        molarity = conditions.agent_molarity
        later = {
            "agent molarity": molarity if fraction is None else 0.0,
            "CO2 fraction": (conditions.co2_fraction or 0.0) if conditions.gas else None,
            "cocatalyst loading": 0.0 if cocatalyst == NO_COCATALYST else weight and weight / HEAVY_LOADING,
        }
        return [
            *_one_hot(conditions.agent, self._agents, OTHER_AGENT),
            0.0 if molarity else fraction,
            conditions.o2_fraction,
            *_one_hot(cocatalyst, self._cocatalysts, OTHER_COCATALYST),
            *(later[name] for name in self._later),
        ]


def _named(kind: str, expected: list[Conditions], seen: Counter[Conditions], other: str) -> list[str]:
    counts: Counter[str | None] = Counter()
    for conditions, count in seen.items():
        counts[getattr(conditions, kind)] += count
    by_use = [getattr(setting, kind) for setting in expected] + [name for name, _ in counts.most_common()]
    names = [name for name in dict.fromkeys(by_use) if name and name not in (NO_AGENT, NO_COCATALYST)]
    if len(names) > NAMED:
        return [*sorted(names[:NAMED]), other]
    return sorted(names)


def _one_hot(name: str | None, columns: list[str], other: str) -> list[float | None]:
    name = name if name in (None, NO_AGENT, NO_COCATALYST, *columns) else other
    return [None if name is None else float(name == column) for column in columns]
