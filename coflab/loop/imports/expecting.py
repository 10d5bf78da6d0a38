"""What a campaign has that bears on how a sheet is read."""

from statistics import median

from coflab.domain.properties import CRYSTALLINITY, KNOWN, read_name
from coflab.domain.records import Property
from coflab.loop.records.raw_readings import curves_of
from coflab.loop.state.snapshot import Snapshot
from coflab.sheets.results.fields import Expected, Kept


def expected(snapshot: Snapshot, curve: str) -> Expected:
    """Return the campaign's objectives, properties, curves and typical value, for the reader of sheets."""
    problem = snapshot.problem
    is_cof = bool(snapshot.problem.conditions)
    stored = {record.quantity: record.unit for record in snapshot.of_kind(Property)}
    kept = {read_name(name, known=is_cof).key: Kept(name, unit) for name, unit in stored.items()}
    for objective in problem.objectives[1:]:
        named = read_name(objective.name, known=is_cof)
        kept[named.key] = Kept(named.name, objective.unit or stored.get(named.name, ""), is_objective=True)
    properties = [
        column._replace(is_known=is_cof and (column.name in KNOWN or key == CRYSTALLINITY))
        for key, column in kept.items()
    ]
    values = [record.value for record in snapshot.measurements]
    return Expected(
        reaction=problem.reaction,
        objective=problem.objective.name,
        properties=properties,
        curves=curves_of(snapshot),
        curve=curve,
        standard=snapshot.standard,
        typical=median(values) if values else None,
    )
