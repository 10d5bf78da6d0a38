"""Whether to trust the model, and why it predicts what it does."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from coflab.arguments import Id
from coflab.domain.records import Sample
from coflab.errors import LabError
from coflab.loop import build_outputs
from coflab.loop.explain.features import (
    CATEGORY,
    CURVE,
    DESCRIPTOR,
    GROUP,
    NO_EVIDENCE,
    NamedFeature,
    Term,
    Terms,
    named_features,
)
from coflab.loop.outputs.model_outputs import (
    Coloured,
    Contribution,
    Explained,
    Explanation,
    Feature,
    Importance,
    Overall,
    Validated,
)
from coflab.loop.predict.show import further_objectives
from coflab.loop.records import remarks
from coflab.loop.round_settings import Settings
from coflab.loop.state.transactions import Transactions
from coflab.loop.training.forecast import Forecast
from coflab.pool.base import Pool
from coflab.surrogate.attribution import LinearExplainer, weigh
from coflab.surrogate.training_rows import subsample_rows
from coflab.wording import counted

MOST_FINDINGS, MOST_NAMED = 4, 5

MOST_MEASURED = 600  # Training rows weighed.
DRAWN = 200  # From the pool, so that the linear model also holds for what has not been made.
NEGLIGIBLE = 1e-9  # Of the predictions: such a contribution is rounding.
STEADY = 0.5  # The correlation of an amount with its contributions, from which it has a direction.
TURN = 0.25  # A setting has none if its effect turns back by this share of its whole swing.
REST = Feature(DESCRIPTOR, "everything else", "everything else", "")

FEWEST_EXPLAINED, MOST_EXPLAINED = 24, 100  # Candidates behind an overall explanation.


def validate(
    transactions: Transactions,
    *,
    ablation: bool = False,
    model: str = Settings.model,
    seed: int | None = None,
) -> Validated:
    """Cross-validate on this campaign's data, and give a verdict on whether to trust the model."""
    return validated(Forecast(transactions.read(), transactions.track, model, seed), ablation=ablation)


def validated(forecast: Forecast, *, ablation: bool = False) -> Validated:
    """Return what `validate` does, for a forecast that is at hand."""
    scale = build_outputs.scale(forecast.pool)
    notes = forecast.doubts
    if not forecast.ready:
        return Validated([], trusted=False, verdict=forecast.waiting, scale=scale, notes=notes)
    from coflab.surrogate.validation import cross_validate, verdict

    snapshot = forecast.snapshot
    left_out = ""
    if held := [remarks.cited(snapshot, record) for record in snapshot.slips if snapshot.is_held(record)]:
        left_out = f" Left out as doubtful, until amended or confirmed: {', '.join(held)}."
    try:
        scores = cross_validate(
            forecast.encoding.space,
            forecast.data.observations,
            model=forecast.kind,
            seed=forecast.seed,
            ablation=ablation,
            track=lambda folds: forecast.track(folds, "Cross-validating"),
        )
    except LabError as too_little:
        return Validated([], trusted=False, verdict=f"{too_little}{left_out}", scale=scale, notes=notes)
    if ablation and forecast.data.observations.cuts is None:
        notes.append("No repeat unit was cut for these values, so augmentation plays no part in any row.")
    found = verdict(scores)
    return Validated(
        scores, trusted=bool(found.trusted), verdict=found.text + left_out, scale=scale, notes=notes
    )


def explain(
    transactions: Transactions, id: Id | None = None, *, model: str = Settings.model, seed: int | None = None
) -> Explained:
    """Return the groups, properties and conditions behind one candidate's prediction, or behind all."""
    number = None
    if id is not None:
        number = transactions.pool.find(id)
    snapshot = transactions.read()
    asked = []
    if number:
        asked.append((Sample(number), snapshot.standard))
    forecast = Forecast(snapshot, transactions.track, model, seed, asked)
    found = explained(forecast, number)
    others, notes = further_objectives(forecast, number)
    return replace(found, objectives=others, notes=found.notes + notes)


def explained(forecast: Forecast, number: int | None) -> Explained:
    """Return what `explain` does for the first objective, from a forecast that is at hand."""
    scale = build_outputs.scale(forecast.pool)
    notes = forecast.notes
    if number is None:
        numbers = representative(forecast)
        return Explained(reasons(forecast, numbers).overall(numbers), scale, notes)
    return Explained(reasons(forecast, [number]).of(number), scale, notes + forecast.pool.remarks(number))


def representative(forecast: Forecast) -> list[int]:
    """Return measured candidates from best to worst, and a draw from the pool if they are few."""
    ranked = [mean.number for mean in forecast.snapshot.ranking()]
    ranked += sorted(forecast.snapshot.measured - set(ranked))
    places = np.linspace(0, len(ranked) - 1, min(len(ranked), MOST_EXPLAINED)).astype(int)
    others = np.setdiff1d(forecast.numbers, ranked, assume_unique=True)
    drawn = np.random.default_rng(forecast.seed).permutation(others)[: max(FEWEST_EXPLAINED - len(ranked), 0)]
    return [*(ranked[place] for place in places), *drawn.tolist()]


def reasons(forecast: Forecast, numbers: list[int]) -> Explainer:
    """Return the explainer for these candidates, showing progress while it is worked out."""
    _ = forecast.model  # Fit it first, so that training has its own progress bar.
    for asked in forecast.track([numbers], "Working out contributions"):
        found = Explainer(forecast, asked)
    return found


class Explainer:
    """The contribution of each named feature to the predictions for the candidates `numbers`.

    Its rows are the measured ones, then a random draw from the pool, and then these candidates.
    """

    def __init__(self, forecast: Forecast, numbers: list[int]) -> None:
        model = forecast.model
        pool = forecast.pool
        data = forecast.data
        self._pool = pool
        training = model.data[
            subsample_rows(model.data.target, model.data.source, MOST_MEASURED, best_share=0)
        ]
        sample_of = dict(
            zip(data.observations.candidate, (record.sample for record in data.believed), strict=True)
        )
        drawn = np.random.default_rng(forecast.seed).permutation(forecast.numbers)[:DRAWN].tolist()
        others = forecast.encoding.rows(np.array([*drawn, *numbers], int))
        # What another lab left unsaid is allowed for already, so its value is taken as if measured here.
        stated = np.where(np.isnan(training.rows.conditions), others.conditions[0], training.rows.conditions)
        rows = replace(training.rows, conditions=stated) + others
        samples = [*(sample_of[code] for code in training.candidate), *map(Sample, [*drawn, *numbers])]
        measured = len(training)
        asked = len(samples) - len(numbers)
        self._terms = terms = Terms(forecast, samples, rows, measured)
        self._row = {number: row for row, number in enumerate(numbers, asked)}

        # The measured values say which features matter.
        values = model.real(training.target, stated)
        evidence = weigh(
            terms.amounts[:measured], terms.odds, values, terms.molecules[:measured], training.source
        )
        materials = np.unique(training.candidate, return_index=True)[1]
        self._materials = materials
        self._named_features, squares = named_features(terms, evidence, materials)
        named_columns = [column for named in self._named_features for column in named.columns]
        shown = np.isin(np.arange(len(squares)), named_columns)

        # A linear model of the predictions then says by how much.
        self._predicted = predicted = model.predicted(rows)
        usual = np.append((training.source == 0) | training.source.all(), np.zeros(len(drawn), bool))
        fitted = terms.amounts[:asked], terms.molecules[:asked], predicted[:asked]
        linear = LinearExplainer(evidence, squares * shown, terms.odds * shown, *fitted, usual)
        self._usual = terms.amounts[:asked][usual].mean(axis=0)
        self._shares = linear.share_out(terms.amounts, terms.molecules, predicted)
        self._effects = linear.usual_effects(terms.amounts[:asked])
        self._least = NEGLIGIBLE * float(np.abs(predicted).max())

    def of(self, number: int) -> Explanation:
        """Return the contributions to one candidate's prediction, the largest first."""
        row = self._row[number]
        parts = []
        for named in self._named_features:
            share = self._share(named, [row]).item()
            if abs(share) > self._least:
                amount, usual = self._terms.amounts[row, named.amount], self._usual[named.amount]
                parts.append(Contribution(self._feature(named, [row]), float(amount), share, float(usual)))
        parts.sort(key=lambda part: -abs(part.contribution))
        parts += [Contribution(feature, None, share.item()) for feature, share in self._rest([row])]
        totals = self._shares.baseline, float(self._predicted[row])
        return Explanation(self._pool.candidate(number), *totals, parts, self._coloured(number))

    def overall(self, numbers: list[int]) -> Overall:
        """Return each feature's mean absolute contribution over these candidates, with the findings."""
        rows = [self._row[number] for number in numbers]
        features = []
        for named in self._named_features:
            shares = self._share(named, rows)
            values = self._terms.amounts[rows, named.amount].tolist()
            if (importance := float(np.abs(shares).mean())) > self._least:
                feature = self._feature(named, rows)
                features.append(
                    Importance(feature, importance, self._direction(named), values, shares.tolist())
                )
        features.sort(key=lambda entry: (entry.feature.support.evidence == NO_EVIDENCE, -entry.importance))
        found = findings(features, self._untested(), len(self._materials), self._pool)
        for feature, shares in self._rest(rows):
            features.append(
                Importance(feature, float(np.abs(shares).mean()), None, [None] * len(rows), shares.tolist())
            )
        return Overall(len(rows), features, found)

    def _share(self, named: NamedFeature, rows: list[int]) -> np.ndarray:
        return self._shares.terms[np.ix_(rows, named.columns)].sum(axis=1)

    def _direction(self, named: NamedFeature) -> str | None:
        """Return "raises", "lowers" or None, judged on the fitted rows, where conditions vary too."""
        effects = self._effects[:, named.columns].sum(axis=1)
        amounts = self._terms.amounts[: len(effects), named.amount]
        if not np.ptp(amounts) or not np.ptp(effects):
            return None
        if any(self._terms.terms[column].way == CURVE for column in named.columns):
            ends = effects[[amounts.argmin(), amounts.argmax()]]
            if np.ptp(ends) < (1 - TURN) * np.ptp(effects):
                return None
        steadiness = np.corrcoef(amounts / np.ptp(amounts), effects / np.ptp(effects))[0, 1]
        if abs(steadiness) < STEADY:
            return None
        return "raises" if steadiness > 0 else "lowers"

    def _untested(self) -> list[str]:
        """Return the pool's groups that nothing measured holds, the likeliest and commonest first."""
        held = {named.term.name for named in self._named_features if named.support.holders}
        merit = {
            named.term.name: self._terms.odds[named.amount] * (self._terms.amounts[:, named.amount] > 0).sum()
            for named in self._named_features
            if named.term.kind == GROUP and named.term.name not in held
        }
        return sorted(merit, key=lambda name: -merit[name])

    def _feature(self, named: NamedFeature, rows: list[int]) -> Feature:
        term = named.term
        place, where = term.place, ""
        if term.kind == GROUP:
            place = place or self._only_role(term, rows)
            where = self._worded(place)
        support = named.support
        if term.kind == CATEGORY:
            support = replace(support, holders=int(self._terms.amounts[self._materials, named.amount].sum()))
        return Feature(
            kind=term.kind,
            name=term.name,
            label=term.name,
            component=place,
            smarts=term.smarts,
            support=support,
            picture=term.picture,
            where=where,
        )

    def _only_role(self, term: Term, rows: list[int]) -> str:
        """Return the role of these rows' molecules that hold a group, or "" unless they share one."""
        roles = {part.role for row in rows for part, _ in self._terms.holding(term, row)}
        return roles.pop() if len(roles) == 1 else ""

    def _worded(self, role: str) -> str:
        """Return a role in words, such as "ligand" for "ligand_smiles", or "" for a pool's only role."""
        if len(self._pool.problem.roles) > 1:
            return re.sub(r"(?i)(?<=.)[ _-]smiles$", "", role)
        return ""

    def _rest(self, rows: list[int]) -> list[tuple[Feature, np.ndarray]]:
        own = self._shares.molecules[rows]
        found = []
        for role in dict.fromkeys(part.role for row in rows for part in self._terms.parts[row]):
            name = f"the rest of the {self._worded(role) or 'molecule'}"
            found.append((Feature(DESCRIPTOR, name, name, role), own @ (self._terms.roles == role)))
        return [*found, (REST, self._shares.rest[rows])]

    def _coloured(self, number: int) -> list[Coloured]:
        row = self._row[number]
        sums: dict[tuple[str, str], dict[int, float]] = defaultdict(lambda: defaultdict(float))
        for named in self._named_features:
            for part, atoms in self._terms.holding(named.term, row):
                for atom in atoms:
                    sums[part[:2]][atom] += self._share(named, [row]).item()
        # Against the largest of all contributions, so that a group which hardly matters stays pale.
        largest = max((abs(self._share(named, [row]).item()) for named in self._named_features), default=0.0)
        largest = max([largest, *(abs(total) for some in sums.values() for total in some.values())]) or 1.0
        return [
            Coloured(
                molecule,
                {atom: total / largest for atom, total in sums[molecule.role, molecule.smiles].items()},
            )
            for molecule in dict.fromkeys(map(self._pool.molecule, self._pool.made_of(number)))
        ]


def findings(features: list[Importance], untested: list[str], materials: int, pool: Pool) -> list[str]:
    """Return a few sentences on the features that the values bear out, and on those that are untested."""
    claims = _distinct(features, ("clear", "likely"))[:MOST_FINDINGS]
    found = [_sentence(claim, pool) for claim in claims or _distinct(features, ("possible",))[:1]]
    if not claims:
        values = f"the values for {counted(materials, pool.noun)}"
        found.insert(0, f"No finding yet: {values} single out no feature, so do not design by this list.")
    if untested:
        found.append(f"Untested, since no measured {pool.noun} holds them: {some_of(untested, 'and')}.")
    return found


def some_of(names: list[str], word: str = "or") -> str:
    """Join the names with commas and a last `word`. Of a long list, the rest are only counted."""
    if len(names) > MOST_NAMED:
        names = [*names[: MOST_NAMED - 1], f"{len(names) - MOST_NAMED + 1} more"]
    *first, last = names
    if first:
        return f"{', '.join(first)} {word} {last}"
    return last


def _distinct(features: list[Importance], verdicts: tuple[str, ...]) -> list[Importance]:
    """Return the features with these verdicts, less any that an earlier one cannot be told from."""
    kept: list[Importance] = []
    for entry in features:
        names = {entry.feature.name, f"{entry.feature.name} ({entry.feature.component})"}
        is_new = all(names.isdisjoint(earlier.feature.support.alike) for earlier in kept)
        if is_new and entry.feature.support.evidence in verdicts:
            kept.append(entry)
    return kept


def _sentence(importance: Importance, pool: Pool) -> str:
    feature = importance.feature
    support = importance.feature.support
    claim = f"{feature} {importance.direction or 'changes'} the {pool.problem.objective.name}"
    if feature.kind == DESCRIPTOR and importance.direction:
        claim = f"higher {claim}"
    sentences = [f"{str(support.evidence).capitalize()}: {claim}."]
    if feature.is_structural:
        sentences.append(_holders(feature, pool))
    if support.alike:
        sentences.append(
            f"So far it cannot be told from {some_of(support.alike)}: they always come together."
        )
    return " ".join(sentences)


def _holders(feature: Feature, pool: Pool) -> str:
    support = feature.support
    noun = "monomer" if pool.is_library else "molecule"
    text = f"It is in {support.holders} of {support.materials} measured {pool.noun}s"
    if support.molecules == 1:
        return f"{text}, but from one {noun} only, so it may be something else about that {noun}."
    if support.molecules:
        return f"{text}, from {counted(support.molecules, noun)}."
    return f"{text}."
