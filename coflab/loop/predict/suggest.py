"""Ideas for monomers that the library lacks: small edits of those in the best COFs, ranked by the model."""

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from coflab.arguments import whole_number
from coflab.chem.catalogue import builtin_monomers
from coflab.chem.linkages import LINKAGES, UNIT, route_of, sides
from coflab.db.rows import Monomer
from coflab.errors import LabError
from coflab.loop import build_outputs
from coflab.loop.outputs.common import Estimate
from coflab.loop.outputs.model_outputs import Relative, Suggested, Suggestion
from coflab.loop.round_settings import Settings
from coflab.loop.state.transactions import Transactions
from coflab.loop.training.forecast import Forecast
from coflab.pool.base import Pool

if TYPE_CHECKING:
    from coflab.chem.monomer_variants import Edit

MOST = 50  # The most ideas that can be asked for.
PARENTS = 6  # The monomers that are edited.
EFFORT = 0.25  # Standard deviations of the rate that one point of synthetic accessibility must earn.
SAMENESS = 0.15  # What an idea loses for each earlier one with the same parent, or the same kind of edit.


class Idea(NamedTuple):
    """A new monomer, as an edit of one that did well."""

    edit: "Edit"
    parent: Monomer


def suggest(
    transactions: Transactions, n: int = 5, *, model: str = Settings.model, seed: int | None = None
) -> Suggested:
    """Return monomers that are not in the library, each with its best partner among those that you have."""
    n = whole_number(n, "n", 1, MOST)
    snapshot = transactions.read()
    snapshot.problem.need_frameworks("monomers to vary")
    today = Forecast(snapshot, transactions.track, model, seed)
    fix = "Ideas start from your best COFs, so enter results with `lab record` first."
    if not today.ready:
        raise LabError(today.waiting, fix)
    if not today.snapshot.ranking():
        raise LabError("None of this lab's own COFs has a rate yet.", fix)

    # Add the ideas to a copy of the pool, and keep the COFs of one idea and of monomers that the lab has.
    ideas = _ideas(today)
    best = today.snapshot.ranking()[0].candidate.geometry
    linkages = list(snapshot.problem.linkages)
    if best:
        linkages.append(best.linkage)
    grown = snapshot.grown(
        snapshot.pool.growing.with_ideas([idea.edit.smiles for idea in ideas.values()], linkages)
    )
    forecast = Forecast(grown, transactions.track, model, seed)
    pool = grown.pool
    supply = forecast.supply
    is_idea = np.array([monomer.key in ideas for monomer in pool.monomers])
    is_open = grown.eligible & pool.of_linkages(linkages)
    numbers = forecast.numbers[(forecast.numbers > snapshot.pool.size) & is_open[forecast.numbers - 1]]
    members = pool.members(numbers)
    numbers = numbers[(is_idea | ~supply.new)[members].all(axis=1) & _one_idea(members, is_idea)]
    numbers = numbers[~supply.vetting.ruled_out(numbers)]
    if not len(numbers):
        return Suggested(
            [], build_outputs.scale(pool), ["No small edit of your best monomers has a partner here."]
        )

    # Judge each idea by its best COF.
    encoded = forecast.encoding.rows(numbers)
    merit = forecast.model.means(encoded) + np.log(supply.chance(numbers))
    order = np.argsort(-merit, kind="stable")
    members = pool.members(numbers[order])
    idea = (members * is_idea[members]).max(axis=1)  # Each candidate holds just one.
    firsts = np.sort(np.unique(idea, return_index=True)[1])
    best_row = {pool.monomers[idea[first]].key: order[first] for first in firsts}
    chosen = _varied(
        {key: merit[at] - EFFORT * ideas[key].edit.sa_score for key, at in best_row.items()}, ideas, n
    )
    places = np.array([best_row[key] for key in chosen])
    found = zip(chosen, numbers[places].tolist(), forecast.estimates(encoded[places]), strict=True)
    known = {monomer.smiles: monomer.short_name for monomer in today.pool.monomers if monomer.role != UNIT}
    known = {entry.smiles: entry.abbreviation for entry in builtin_monomers()} | known
    suggestions = [
        _suggestion(pool, known, key, ideas[key], number, estimate) for key, number, estimate in found
    ]
    notes = forecast.notes + forecast.untested(numbers[places])
    if len(chosen) < n:
        notes.append(f"Only {len(chosen)} of the {n} asked for could be found.")
    return Suggested(suggestions, build_outputs.scale(pool), notes)


def _ideas(forecast: Forecast) -> dict[str, Idea]:
    """Return small edits of the best COFs' monomers that are not in the pool, by their keys."""
    from coflab.chem.monomer_variants import stored_edits

    pool = forecast.pool
    leaders = (monomer for mean in forecast.snapshot.ranking() for monomer in pool.made_of(mean.number))
    parents = [monomer for monomer in dict.fromkeys(leaders) if monomer.role != UNIT][:PARENTS]
    roles = {role for linkage in pool.problem.linkages for role in sides(route_of(linkage))}
    ideas: dict[str, Idea] = {}
    for parent in forecast.track(parents, "Sketching monomers"):
        for edit in stored_edits(parent.smiles, roles | {parent.role}):
            if edit.key not in pool.by_key:
                ideas.setdefault(edit.key, Idea(edit, parent))
    return ideas


def _one_idea(members: np.ndarray, is_idea: np.ndarray) -> np.ndarray:
    """Return (n,) whether each candidate holds exactly one of the new monomers."""
    return (is_idea[members] & (np.diff(members, prepend=-1) != 0)).sum(axis=1) == 1


def _varied(merits: dict[str, float], ideas: dict[str, Idea], n: int) -> list[str]:
    """Return the `n` best ideas, with a penalty for repeating a parent or a kind of edit."""
    chosen: list[str] = []
    uses: Counter[object] = Counter()

    def net_merit(key: str) -> float:
        return merits[key] - SAMENESS * (uses[ideas[key].parent] + uses[ideas[key].edit.kind])

    while merits and len(chosen) < n:
        best = max(merits, key=net_merit)
        chosen.append(best)
        uses.update([ideas[best].parent, ideas[best].edit.kind])
        del merits[best]
    return chosen


def _suggestion(
    pool: Pool, known: dict[str, str], key: str, idea: Idea, number: int, estimate: Estimate
) -> Suggestion:
    """Describe an idea. `known` has the names of the monomers that it is compared with, by their SMILES."""
    from coflab.chem.monomer_variants import nearest

    edit = idea.edit
    partner = next((monomer for monomer in pool.made_of(number) if monomer.key != key), None)
    at, similarity = nearest(edit.smiles, list(known))
    relative = Relative(list(known.values())[at], list(known)[at], round(similarity, 2))
    linkage = str(pool.geometries(np.array([number]))["linkage"][0])
    command = [f'lab add "{edit.smiles}"']
    partner_smiles = partner_name = None
    if partner:
        partner_smiles, partner_name = partner.smiles, partner.short_name
        command.append(pool.monomer_id(partner))
    if LINKAGES[linkage].converts:
        command.append(f'--linkage "{linkage}"')
    return Suggestion(
        edit.smiles,
        role=pool.by_key[key].role,
        parent=pool.molecule(idea.parent),
        edit=edit.kind,
        change=edit.change,
        partner=partner_smiles,
        partner_name=partner_name,
        linkage=linkage,
        estimate=estimate,
        sa_score=edit.sa_score,
        nearest=relative,
        adopt=" ".join(command),
        simulated=pool.setup.simulated,
    )
