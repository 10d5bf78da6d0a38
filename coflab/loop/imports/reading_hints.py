"""What a campaign knows that helps to read a sheet: its objectives and curves, and earlier answers."""

import json
from dataclasses import asdict
from statistics import median

from coflab.db.rows import SheetAnswers
from coflab.db.store import Store
from coflab.domain.properties import CRYSTALLINITY, KNOWN, read_name
from coflab.domain.records import Property
from coflab.loop.records.raw_readings import curves_of
from coflab.loop.state.snapshot import Snapshot
from coflab.loop.state.transactions import Transactions
from coflab.sheets.results.fields import CampaignFacts, KnownProperty
from coflab.sheets.table.questions import Answers, Reading, ReadingOptions, Remembered

INVENTORIES = "stock: "  # The kind of sheet under which answers about inventories are remembered.


def expected(snapshot: Snapshot, curve: str) -> CampaignFacts:
    """Return the campaign's objectives, properties, curves and typical value, for the reader of sheets."""
    problem = snapshot.problem
    is_cof = bool(snapshot.problem.conditions)
    stored = {record.quantity: record.unit for record in snapshot.of_kind(Property)}
    kept = {read_name(name, known=is_cof).key: KnownProperty(name, unit) for name, unit in stored.items()}
    for objective in problem.objectives[1:]:
        named = read_name(objective.name, known=is_cof)
        kept[named.key] = KnownProperty(
            named.name, objective.unit or stored.get(named.name, ""), is_objective=True
        )
    properties = [
        column._replace(is_known=is_cof and (column.name in KNOWN or key == CRYSTALLINITY))
        for key, column in kept.items()
    ]
    values = [record.value for record in snapshot.measurements]
    typical = None
    if values:
        typical = median(values)
    return CampaignFacts(
        reaction=problem.reaction,
        objective=problem.objective.name,
        properties=properties,
        curves=curves_of(snapshot),
        curve=curve,
        standard=snapshot.standard,
        typical=typical,
    )


class RememberedAnswers:
    """The answers that the user gave on how to read earlier sheets, so that they need not be given again."""

    def __init__(self, transactions: Transactions, kind: str, name: str) -> None:
        """Only sheets of one `kind`, such as those of one source, are taken for each other."""
        self._name = f"{kind}{name}".casefold()
        with transactions.file.reading() as store, transactions.file.decoding():
            self._sheets = {
                sheet: Remembered(sheet, Answers(**json.loads(answers)), json.loads(rows))
                for sheet, answers, rows in store.read(SheetAnswers)
                if sheet.startswith(kind.casefold())
            }

    @classmethod
    def of_results(cls, transactions: Transactions, source: str, name: str) -> "RememberedAnswers":
        """Return the answers about one source's results. This lab's own have a blank `source`."""
        return cls(transactions, f"{source}/", name)

    def asked(self, now: Answers, *, forget: bool) -> ReadingOptions:
        """Return the answers given `now`, with the remembered sheets that this file may turn out to be."""
        remembered = [
            sheet for sheet in reversed(self._sheets.values()) if sheet.rows or sheet.sheet == self._name
        ]
        if forget:  # The sheet must still be recognised, so that its answers are replaced.
            remembered = [sheet._replace(answers=Answers()) for sheet in remembered]
        return ReadingOptions(now, remembered=sorted(remembered, key=lambda sheet: not sheet.rows))

    def went_by_name(self, reading: Reading) -> bool:
        """Return whether the answers were taken from a sheet whose rows are not on record."""
        return reading.remembered and not self._sheets[reading.recalled].rows

    def keep(self, store: Store, reading: Reading) -> None:
        """Store the answers that this reading used, unless there are none or they are stored already."""
        sheet = reading.recalled
        if not sheet:
            if reading.answers == Answers():
                return
            sheet = f"{self._name} #{len(self._sheets) + 1}"
        kept = Remembered(sheet, reading.answers, reading.known_by)
        if kept != self._sheets.get(sheet):
            store.append([SheetAnswers(sheet, json.dumps(asdict(kept.answers)), json.dumps(kept.rows))])
