"""How often true values of the public tables are doubted, and how often a planted slip is caught."""

import numpy as np
from tasks import arguments, load, seeds_of

from coflab.surrogate.slips import Readings

FIRST_BATCH = 8
SIZES = (8, 16, 32, 64)
FACTORS = (100, 1000, 1e6)


def doubted(values: np.ndarray, maximize: bool) -> set[int]:
    each = np.arange(len(values))
    return set(Readings(values, each, np.zeros_like(each), each, maximize).slips())


def shares(values: np.ndarray, maximize: bool, seeds: range) -> np.ndarray:
    """Of subsets: false alarms in random ones, in top-heavy ones, and then catches for each factor."""
    best = np.argsort(-values if maximize else values)[: len(values) // 5]
    outcomes = []
    for seed in seeds:
        random = np.random.default_rng(seed)
        order = random.permutation(len(values))
        first = order[:FIRST_BATCH]
        searched = np.append(first, random.permutation(np.setdiff1d(best, first)))
        for size in SIZES:
            drawn = values[order[:size]]
            alarms = [bool(doubted(one, maximize)) for one in (drawn, values[searched[:size]])]
            row = int(np.argmax(drawn != 0))
            slipped = (drawn * np.where(np.arange(size) == row, factor, 1) for factor in FACTORS)
            outcomes.append(alarms + [row in doubted(one, maximize) for one in slipped])
    return np.mean(outcomes, axis=0)


def main() -> None:
    parser = arguments(__doc__, ["ir", "copoly", "her", "dye", "aryl"])
    parser.set_defaults(seeds=500)
    options = parser.parse_args()
    print("table: false alarms in random subsets, in top-heavy ones; caught at 100x, 1000x, 1e6x")
    for name in options.tasks:
        table = load(options.data, name)
        found = shares(table.values, table.maximize, seeds_of(options))
        print(f"{name}: {', '.join(f'{share:.1%}' for share in found)}")


if __name__ == "__main__":
    main()
