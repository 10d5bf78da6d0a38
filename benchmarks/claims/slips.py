"""How often true values of the public tables are held as slips, and how often a planted slip is caught."""

import numpy as np

from benchmarks.shared.public_tables import TASKS, arguments, load, seeds_of
from coflab.loop.state.likely_slips import SLIP, Slip, Value, among_numbers

FIRST_BATCH = 8
SIZES = (8, 16, 32, 64)


def judged(values: np.ndarray, *, maximize: bool) -> dict[int, Slip]:
    """Return the values that coflab would suspect, by row."""
    entered = [Value(number=row, value=value, material=row, entry=row) for row, value in enumerate(values)]
    return among_numbers(entered, maximize=maximize)


def shares(values: np.ndarray, *, maximize: bool, seeds: range) -> np.ndarray:
    """Return the shares of subsets in which a true value is queried and held, and a planted slip is."""
    best = np.argsort(-values if maximize else values)[: len(values) // 5]
    outcomes = []
    for seed in seeds:
        random = np.random.default_rng(seed)
        order = random.permutation(len(values))
        first = order[:FIRST_BATCH]
        searched = np.append(first, random.permutation(np.setdiff1d(best, first)))
        for size in SIZES:
            drawn, top_heavy = values[order[:size]], values[searched[:size]]
            row = int(np.argmax(drawn != 0))
            slipped = drawn * np.where(np.arange(size) == row, SLIP, 1)
            caught = judged(slipped, maximize=maximize).get(row)
            for subset in (drawn, top_heavy):
                alarms = judged(subset, maximize=maximize).values()
                is_held = any(alarm.is_held for alarm in alarms)
                outcomes.append([bool(alarms), is_held, bool(caught), bool(caught and caught.is_held)])
    return np.mean(outcomes, axis=0)


def main() -> None:
    """Print the shares for each table."""
    parser = arguments(__doc__, list(TASKS))
    parser.set_defaults(seeds=500)
    options = parser.parse_args()
    print("table: a true value asked about, and held; a thousandfold slip asked about, and held")
    for name in options.tasks:
        table = load(options.data, name)
        found = shares(table.values, maximize=table.maximize, seeds=seeds_of(options))
        print(f"{name}: {', '.join(f'{share:.2%}' for share in found)}")


if __name__ == "__main__":
    main()
