"""Why the model predicts what it does for some candidates, by named feature."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from coflab.db.records import Sample
from coflab.loop.predictions.findings import findings
from coflab.loop.predictions.forecast import Forecast
from coflab.loop.predictions.suspects import NO_EVIDENCE, Suspect, suspects
from coflab.loop.predictions.terms import CATEGORY, CURVE, DESCRIPTOR, GROUP, Terms
from coflab.loop.results.predictions import Coloured, Contribution, Explanation, Feature, Importance, Overall
from coflab.surrogate.attribution import Account, weigh
from coflab.surrogate.data.training import telling_rows

MOST_MEASURED = 600  # Training rows weighed.
DRAWN = 200  # From the pool, so that the account also holds for what has not been made.
NEGLIGIBLE = 1e-9  # Of the predictions: such a contribution is rounding.
STEADY = 0.5  # The correlation of an amount with its contributions, from which it has a direction.
TURN = 0.25  # A setting has none if its effect turns back by this share of its whole swing.
REST = Feature(DESCRIPTOR, "everything else", "everything else", "")


class Reasons:
    """For the candidates `numbers`. The rows are the measured ones, then those drawn, and then these."""

    def __init__(self, forecast: Forecast, numbers: list[int]) -> None:
        model, pool, data = forecast.model, forecast.pool, forecast.data
        self._pool = pool
        training = model.data[telling_rows(model.data.target, model.data.source, MOST_MEASURED, best_share=0)]
        sample_of = dict(zip(data.observations.candidate, (one.sample for one in data.believed), strict=True))
        drawn = np.random.default_rng(forecast.seed).permutation(forecast.numbers)[:DRAWN].tolist()
        others = forecast.encoding.rows(np.array([*drawn, *numbers], int))
        # What another lab left unsaid is allowed for already, so its value is taken as if measured here.
        stated = np.where(np.isnan(training.rows.conditions), others.conditions[0], training.rows.conditions)
        rows = replace(training.rows, conditions=stated) + others
        samples = [*(sample_of[code] for code in training.candidate), *map(Sample, [*drawn, *numbers])]
        measured, asked = len(training), len(samples) - len(numbers)
        self._terms = terms = Terms(forecast, samples, rows, measured)
        self._row = {number: row for row, number in enumerate(numbers, asked)}

        values = model.real(training.target, stated)
        evidence = weigh(
            terms.amounts[:measured], terms.odds, values, terms.molecules[:measured], training.source
        )
        materials = np.unique(training.candidate, return_index=True)[1]
        self._materials = materials
        self._suspects, squares = suspects(terms, evidence, materials)
        shown = np.isin(np.arange(len(squares)), [column for one in self._suspects for column in one.columns])

        self._predicted = predicted = model.predict(rows).predicted
        usual = np.append((training.source == 0) | training.source.all(), np.zeros(len(drawn), bool))
        fitted = terms.amounts[:asked], terms.molecules[:asked], predicted[:asked]
        account = Account(evidence, squares * shown, terms.odds * shown, *fitted, usual)
        self._usual = terms.amounts[:asked][usual].mean(axis=0)
        self._shares = account.share_out(terms.amounts, terms.molecules, predicted)
        self._effects = account.usual_effects(terms.amounts[:asked])
        self._least = NEGLIGIBLE * float(np.abs(predicted).max())

    def of(self, number: int) -> Explanation:
        row = self._row[number]
        parts = [
            Contribution(
                self._feature(one, [row]),
                float(self._terms.amounts[row, one.amount]),
                share,
                float(self._usual[one.amount]),
            )
            for one in self._suspects
            if abs(share := self._share(one, [row]).item()) > self._least
        ]
        parts.sort(key=lambda part: -abs(part.contribution))
        parts += [Contribution(feature, None, share.item()) for feature, share in self._rest([row])]
        totals = self._shares.baseline, float(self._predicted[row])
        return Explanation(self._pool.candidate(number), *totals, parts, self._coloured(number))

    def overall(self, numbers: list[int]) -> Overall:
        rows, features = [self._row[number] for number in numbers], []
        for one in self._suspects:
            shares, values = self._share(one, rows), self._terms.amounts[rows, one.amount].tolist()
            if (importance := float(np.abs(shares).mean())) > self._least:
                feature = self._feature(one, rows)
                features.append(
                    Importance(feature, importance, self._direction(one), values, shares.tolist())
                )
        features.sort(key=lambda one: (one.feature.support.evidence == NO_EVIDENCE, -one.importance))
        found = findings(features, self._untested(), len(self._materials), self._pool)
        for feature, shares in self._rest(rows):
            features.append(
                Importance(feature, float(np.abs(shares).mean()), None, [None] * len(rows), shares.tolist())
            )
        return Overall(len(rows), features, found)

    def _share(self, suspect: Suspect, rows: list[int]) -> np.ndarray:
        return self._shares.terms[np.ix_(rows, suspect.columns)].sum(axis=1)

    def _direction(self, suspect: Suspect) -> str | None:
        """Over the rows that the account was fitted to, where the conditions vary too."""
        effects = self._effects[:, suspect.columns].sum(axis=1)
        amounts = self._terms.amounts[: len(effects), suspect.amount]
        if not np.ptp(amounts) or not np.ptp(effects):
            return None
        if any(self._terms.terms[column].way == CURVE for column in suspect.columns):
            ends = effects[[amounts.argmin(), amounts.argmax()]]
            if np.ptp(ends) < (1 - TURN) * np.ptp(effects):
                return None
        steadiness = np.corrcoef(amounts / np.ptp(amounts), effects / np.ptp(effects))[0, 1]
        return None if abs(steadiness) < STEADY else "raises" if steadiness > 0 else "lowers"

    def _untested(self) -> list[str]:
        """The groups of the pool that nothing measured holds, the likeliest and commonest first."""
        held = {one.term.name for one in self._suspects if one.support.holders}
        merit = {
            one.term.name: self._terms.odds[one.amount] * (self._terms.amounts[:, one.amount] > 0).sum()
            for one in self._suspects
            if one.term.kind == GROUP and one.term.name not in held
        }
        return sorted(merit, key=lambda name: -merit[name])

    def _feature(self, suspect: Suspect, rows: list[int]) -> Feature:
        term, place = suspect.term, suspect.term.place
        if term.kind == GROUP and not place:
            roles = {part.role for row in rows for part, _ in self._terms.holding(term, row)}
            place = roles.pop() if len(roles) == 1 else ""
        where, support = self._worded(place) * (term.kind == GROUP), suspect.support
        if term.kind == CATEGORY:
            support = replace(
                support, holders=int(self._terms.amounts[self._materials, suspect.amount].sum())
            )
        return Feature(term.kind, term.name, term.name, place, term.smarts, support, term.picture, where)

    def _worded(self, role: str) -> str:
        """A column headed "ligand_smiles" holds the ligand. A pool's only column needs no name."""
        return re.sub(r"(?i)(?<=.)[ _-]smiles$", "", role) if len(self._pool.problem.roles) > 1 else ""

    def _rest(self, rows: list[int]) -> list[tuple[Feature, np.ndarray]]:
        own, found = self._shares.molecules[rows], []
        for role in dict.fromkeys(part.role for row in rows for part in self._terms.parts[row]):
            name = f"the rest of the {self._worded(role) or 'molecule'}"
            found.append((Feature(DESCRIPTOR, name, name, role), own @ (self._terms.roles == role)))
        return [*found, (REST, self._shares.rest[rows])]

    def _coloured(self, number: int) -> list[Coloured]:
        row = self._row[number]
        sums: dict[tuple[str, str], dict[int, float]] = defaultdict(lambda: defaultdict(float))
        for one in self._suspects:
            for part, atoms in self._terms.holding(one.term, row):
                for atom in atoms:
                    sums[part[:2]][atom] += self._share(one, [row]).item()
        # Against the largest of all contributions, so that a group which hardly matters stays pale.
        largest = max((abs(self._share(one, [row]).item()) for one in self._suspects), default=0.0)
        largest = max([largest, *(abs(total) for some in sums.values() for total in some.values())]) or 1.0
        return [
            Coloured(one, {atom: total / largest for atom, total in sums[one.role, one.smiles].items()})
            for one in dict.fromkeys(map(self._pool.molecule, self._pool.made_of(number)))
        ]
