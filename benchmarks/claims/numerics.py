"""What coflab's own numerics save beside the libraries', in CPU seconds. The rates are simulated."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path

import gpytorch
import numpy as np
import torch
from botorch.acquisition import qUpperConfidenceBound
from botorch.optim import optimize_acqf_discrete
from botorch.optim.fit import fit_gpytorch_mll_scipy

from benchmarks.shared.timing import pairs_of, simulated_rates
from coflab import Campaign
from coflab.acquisition.batch import choose_batch
from coflab.arrays import Observations, Rows
from coflab.chem.features.cof_features import CofFeatures
from coflab.surrogate.ensemble import CHUNK, Model, fit
from coflab.surrogate.kernel import inputs

MEASUREMENTS, REPEATS = 100, 3
LIBRARY_CHUNKS = (256, 1024)  # GPyTorch forms a chunk's whole covariance, so it gets the better of two.
FIRST_USES = {
    "GPyTorch's lazy operators, which import SymPy": "torch.broadcast_shapes((1,), (2,))",
    "SciPy's optimisers": "import scipy.optimize",
    "torch.optim.Adam, which imports torch._dynamo": "torch.optim.Adam([torch.ones(1)])",
}


def seconds(job: Callable[[], object]) -> float:
    """Return the least CPU time of several runs of a job."""
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def first_use(statement: str) -> float:
    """Time a statement in a fresh process that has loaded what `lab propose` needs anyway."""
    code = "import gc, time, torch, coflab.surrogate.ensemble; gc.disable(); start = time.process_time(); "
    command = [sys.executable, "-c", f"{code}{statement}; print(time.process_time() - start)"]
    return min(float(subprocess.check_output(command)) for _ in range(REPEATS))


def library_model() -> tuple[Model, Rows]:
    """Return a Gaussian process fitted to simulated rates, and the rows of the built-in pairs."""
    with tempfile.TemporaryDirectory() as scratch:
        amines, aldehydes = pairs_of(Campaign.create(Path(scratch) / "lab.db"))
    features = CofFeatures(amines, aldehydes)
    pairs = np.array(list(product(range(len(amines)), range(len(aldehydes)))))
    rows = Rows(
        features.parts(*pairs.T), features.properties(features.parts(*pairs.T)), np.zeros((len(pairs), 0))
    )
    seen = np.random.default_rng(1).choice(len(rows), MEASUREMENTS, replace=False)
    rates, zeros = simulated_rates(len(amines), len(aldehydes))[seen], np.zeros(MEASUREMENTS, int)
    data = Observations(rows[seen], rates, zeros > 0, seen, seen, zeros, zeros, (None,) * MEASUREMENTS)
    return fit(features.space, data, model="gp"), rows


def main() -> None:
    """Print each job's time both ways."""
    torch.set_num_threads(1)
    model, rows = library_model()
    gp, points = model.process, model.points(rows)
    assert gp and model.gp
    moments = model.gp.moments
    print(f"{len(rows):,} COFs and {MEASUREMENTS} values.\n| Job | coflab | Otherwise |\n|---|---|---|")

    def without_look_ups() -> None:
        for start in range(0, len(rows), CHUNK):
            some = points.take(slice(start, start + CHUNK))
            slots = tuple(slot[at] for slot, at in zip(some.slots, some.parts.T, strict=True))
            moments(some._replace(slots=slots, parts=np.indices(some.parts.shape)[0]))

    def by_gpytorch(size: int) -> float:
        with gpytorch.settings.fast_pred_var():
            return seconds(lambda: [gp(x).variance for x in inputs(points).split(size)])

    ours = seconds(lambda: model.moments(rows))
    print(f"| Means and deviations, against no look-ups | {ours:.2f} | {seconds(without_look_ups):.2f} |")
    theirs = min(map(by_gpytorch, LIBRARY_CHUNKS))
    print(f"| The same, against calling the ExactGP | {ours:.2f} | {theirs:.2f} |")
    bonus, none = np.zeros(len(rows)), rows[:0]
    ours = seconds(
        lambda: choose_batch(model, rows, 8, pending=none, rule="ucb", explore=1, bonus=bonus, seed=0)
    )
    theirs = seconds(lambda: optimize_acqf_discrete(qUpperConfidenceBound(model, 1), 8, model.inputs(rows)))
    print(f"| A batch of 8, against qUCB in optimize_acqf_discrete | {ours:.2f} | {theirs:.2f} |")
    for name, statement in FIRST_USES.items():
        print(f"| First use of {name} | 0 | {first_use(statement):.2f} |")

    marginal = gpytorch.ExactMarginalLogLikelihood(gp.likelihood, gp.requires_grad_().train())
    reached = marginal(gp(*gp.train_inputs), gp.train_targets).item()
    gp.transform_inputs = lambda X: X  # BoTorch's fit asks for this.
    gain = MEASUREMENTS * (-fit_gpytorch_mll_scipy(marginal).fval - reached)
    print(f"\nL-BFGS-B, run on to convergence, raises the log posterior by {gain:.2f}.")


if __name__ == "__main__":
    main()
