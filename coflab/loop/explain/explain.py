"""Whether to trust the model, and why it predicts what it does."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from coflab.arguments import Id
from coflab.domain.records import Sample
from coflab.errors import LabError
from coflab.loop import listing
from coflab.loop.explain.features import (
    CATEGORY,
    CURVE,
    DESCRIPTOR,
    GROUP,
    NO_EVIDENCE,
    NamedFeature,
    Terms,
    named_features,
)
from coflab.loop.options import Settings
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
from coflab.loop.state.transactions import Transactions
from coflab.loop.training.forecast import Forecast
from coflab.pool.base import Pool
from coflab.surrogate.attribution import Account, weigh
from coflab.surrogate.training_rows import telling_rows
from coflab.wording import counted

MOST_FINDINGS, MOST_NAMED = 4, 5


def findings(features: list[Importance], untested: list[str], materials: int, pool: Pool) -> list[str]:
    claims = _distinct(features, ("clear", "likely"))[:MOST_FINDINGS]
    found = [_sentence(one, pool) for one in claims or _distinct(features, ("possible",))[:1]]
    if not claims:
        values = f"the values for {counted(materials, pool.noun)}"
        found.insert(0, f"No finding yet: {values} single out no feature, so do not design by this list.")
    if untested:
        found.append(f"Untested, since no measured {pool.noun} holds them: {some_of(untested, 'and')}.")
    return found


def some_of(names: list[str], word: str = "or") -> str:
    more = [f"{len(names) - MOST_NAMED + 1} more"] if len(names) > MOST_NAMED else []
    *first, last = names[: MOST_NAMED - len(more)] + more
    return f"{', '.join(first)} {word} {last}" if first else last


def _distinct(features: list[Importance], verdicts: tuple[str, ...]) -> list[Importance]:
    """Without those that an earlier one cannot be told from."""
    kept: list[Importance] = []
    for one in features:
        names = {one.feature.name, f"{one.feature.name} ({one.feature.component})"}
        if one.feature.support.evidence in verdicts and all(
            names.isdisjoint(k.feature.support.alike) for k in kept
        ):
            kept.append(one)
    return kept


def _sentence(one: Importance, pool: Pool) -> str:
    feature, support = one.feature, one.feature.support
    more = "higher " * (feature.kind == "descriptor" and bool(one.direction))
    claim = f"{more}{feature} {one.direction or 'changes'} the {pool.problem.objective.name}"
    sentences = [f"{str(support.evidence).capitalize()}: {claim}."]
    if feature.is_structural:
        sentences.append(_holders(feature, pool))
    if support.alike:
        sentences.append(
            f"So far it cannot be told from {some_of(support.alike)}: they always come together."
        )
    return " ".join(sentences)


def _holders(feature: Feature, pool: Pool) -> str:
    support, noun = feature.support, "monomer" if pool.is_library else "molecule"
    text = f"It is in {support.holders} of {support.materials} measured {pool.noun}s"
    if support.molecules == 1:
        return f"{text}, but from one {noun} only, so it may be something else about that {noun}."
    return f"{text}, from {counted(support.molecules, noun)}." if support.molecules else f"{text}."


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
        self._named_features, squares = named_features(terms, evidence, materials)
        shown = np.isin(
            np.arange(len(squares)), [column for one in self._named_features for column in one.columns]
        )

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
            for one in self._named_features
            if abs(share := self._share(one, [row]).item()) > self._least
        ]
        parts.sort(key=lambda part: -abs(part.contribution))
        parts += [Contribution(feature, None, share.item()) for feature, share in self._rest([row])]
        totals = self._shares.baseline, float(self._predicted[row])
        return Explanation(self._pool.candidate(number), *totals, parts, self._coloured(number))

    def overall(self, numbers: list[int]) -> Overall:
        rows, features = [self._row[number] for number in numbers], []
        for one in self._named_features:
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

    def _share(self, suspect: NamedFeature, rows: list[int]) -> np.ndarray:
        return self._shares.terms[np.ix_(rows, suspect.columns)].sum(axis=1)

    def _direction(self, suspect: NamedFeature) -> str | None:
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
        held = {one.term.name for one in self._named_features if one.support.holders}
        merit = {
            one.term.name: self._terms.odds[one.amount] * (self._terms.amounts[:, one.amount] > 0).sum()
            for one in self._named_features
            if one.term.kind == GROUP and one.term.name not in held
        }
        return sorted(merit, key=lambda name: -merit[name])

    def _feature(self, suspect: NamedFeature, rows: list[int]) -> Feature:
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
        for one in self._named_features:
            for part, atoms in self._terms.holding(one.term, row):
                for atom in atoms:
                    sums[part[:2]][atom] += self._share(one, [row]).item()
        # Against the largest of all contributions, so that a group which hardly matters stays pale.
        largest = max((abs(self._share(one, [row]).item()) for one in self._named_features), default=0.0)
        largest = max([largest, *(abs(total) for some in sums.values() for total in some.values())]) or 1.0
        return [
            Coloured(one, {atom: total / largest for atom, total in sums[one.role, one.smiles].items()})
            for one in dict.fromkeys(map(self._pool.molecule, self._pool.made_of(number)))
        ]


if TYPE_CHECKING:
    pass

FEWEST_EXPLAINED, MOST_EXPLAINED = 24, 100  # Candidates behind an overall explanation.


def validate(
    transactions: Transactions,
    *,
    ablation: bool = False,
    model: str = Settings.model,
    seed: int | None = None,
) -> Validated:
    """Grouped cross-validation on this campaign's data, with a verdict on whether to trust the model."""
    return validated(Forecast(transactions.read(), transactions.track, model, seed), ablation=ablation)


def validated(forecast: Forecast, *, ablation: bool = False) -> Validated:
    about = listing.scale(forecast.pool), forecast.doubts
    if not forecast.ready:
        return Validated([], False, forecast.waiting, *about)
    from coflab.surrogate.validation import cross_validate, verdict

    snapshot = forecast.snapshot
    cited = ", ".join(
        remarks.cited(snapshot, record) for record in snapshot.slips if snapshot.is_held(record)
    )
    left_out = f" Left out as doubtful, until amended or confirmed: {cited}." if cited else ""
    try:
        scores = cross_validate(
            forecast.encoding.space, forecast.data.observations, model=forecast.kind, seed=forecast.seed,
            ablation=ablation, track=lambda folds: forecast.track(folds, "Cross-validating"),
        )  # fmt: skip
    except LabError as too_little:
        return Validated([], False, f"{too_little}{left_out}", *about)
    found = verdict(scores)
    return Validated(scores, bool(found.trusted), found.text + left_out, *about)


def explain(
    transactions: Transactions, id: Id | None = None, *, model: str = Settings.model, seed: int | None = None
) -> Explained:
    """The groups, properties and conditions behind the predictions: for one candidate, or overall."""
    number = None if id is None else transactions.pool.find(id)
    snapshot = transactions.read()
    asked = [(Sample(number), snapshot.standard)] if number else []
    forecast = Forecast(snapshot, transactions.track, model, seed, asked)
    found = explained(forecast, number)
    others, notes = further_objectives(forecast, number)
    return replace(found, objectives=others, notes=found.notes + notes)


def explained(forecast: Forecast, number: int | None) -> Explained:
    scale, notes = listing.scale(forecast.pool), forecast.notes
    numbers = representative(forecast) if number is None else [number]
    found = reasons(forecast, numbers)
    if number is None:
        return Explained(found.overall(numbers), scale, notes)
    return Explained(found.of(number), scale, notes + forecast.pool.remarks(number))


def representative(forecast: Forecast) -> list[int]:
    """Measured candidates from best to worst, and a draw from the pool if they are few."""
    ranked = [one.number for one in forecast.snapshot.ranking()]
    ranked += sorted(forecast.snapshot.measured - set(ranked))
    places = np.linspace(0, len(ranked) - 1, min(len(ranked), MOST_EXPLAINED)).astype(int)
    others = np.setdiff1d(forecast.numbers, ranked, assume_unique=True)
    drawn = np.random.default_rng(forecast.seed).permutation(others)[: max(FEWEST_EXPLAINED - len(ranked), 0)]
    return [*(ranked[place] for place in places), *drawn.tolist()]


def reasons(forecast: Forecast, numbers: list[int]) -> "Reasons":
    forecast.model  # noqa: B018
    pass

    for _ in forecast.track([numbers], "Working out contributions"):
        found = Reasons(forecast, numbers)
    return found
