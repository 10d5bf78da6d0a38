"""What the tests of quick tests share: pending tests with no model behind them, and a reader's grid."""

from coflab import Campaign
from coflab.db.rows import QuickProposal


def ask_for(*candidates, tier="plate"):
    """Make these tests pending, as a round would."""
    transactions = Campaign.open("lab.db").transactions
    with transactions.write() as (snapshot, store):
        change = transactions.log(store, "propose", "quick tests")
        first = len(snapshot.quick_proposals) + 1
        store.append(
            [
                QuickProposal(id, snapshot.round, number, tier, "to see", change)
                for id, number in enumerate(candidates, first)
            ]
        )


def snapshot():
    return Campaign.open("lab.db").transactions.read()


def number_of(well):
    return int(well["id"].removeprefix("COF-"))


def grid(plate, reading_of, separator="\t", empty="0.04"):
    """The lines of a labelled grid, with `reading_of(well)` in each well of the map."""
    cells = {well["well"]: str(reading_of(well)) for well in plate["wells"]}
    columns = [str(column + 1) for column in range(plate["columns"])]
    return [separator.join(["", *columns])] + [
        separator.join([row, *(cells.get(row + column, empty) for column in columns)])
        for row in "ABCDEFGH"[: plate["rows"]]
    ]
