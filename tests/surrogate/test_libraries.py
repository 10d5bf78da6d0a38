"""The model against the libraries: their answers for what is worked out by hand, and their tools on it."""

from dataclasses import replace

import gpytorch
import numpy as np
import pytest
import torch
from botorch.acquisition.logei import qLogNoisyExpectedImprovement
from botorch.acquisition.multi_objective.logei import qLogNoisyExpectedHypervolumeImprovement
from botorch.acquisition.objective import ScalarizedPosteriorTransform
from botorch.models.model import ModelList
from botorch.optim import optimize_acqf_discrete
from botorch.optim.fit import fit_gpytorch_mll_scipy
from scipy import stats
from toy_pool import ALCOHOL, EVERY, GAPS, RATES, UNKNOWN, WATER, observed, rows, some, space

from coflab.arrays import MODELS, Joint
from coflab.surrogate import gaussian_process, posterior
from coflab.surrogate.ensemble import fit
from coflab.surrogate.kernel import inputs
from coflab.surrogate.similarity import Slot, matern, squared_distances
from coflab.surrogate.small_gp import SmallGP

SEEN = some(60)
UNSEEN = np.setdiff1d(EVERY, SEEN)
SETTINGS = np.array([WATER, ALCOHOL, UNKNOWN])[np.arange(60) % 3]
PLAIN = observed(SEEN)
MIXED = observed(  # with conditions, bounds, repeats and two other labs
    np.append(SEEN[:50], SEEN[:10]),
    conditions=np.vstack([SETTINGS[:50], SETTINGS[:10]]),
    below=np.arange(60) % 10 == 7,
    source=np.repeat([0, 1, 2, 0], [30, 10, 10, 10]),
)
ASKED = rows(UNSEEN[::7][:12], SETTINGS[:12])


@pytest.fixture(scope="module")
def model():
    return fit(space(), PLAIN)


@pytest.fixture(scope="module", params=[PLAIN, MIXED], ids=["plain", "mixed"])
def alone(request):
    return fit(space(), request.param, model="gp")


def test_predictions_are_gpytorchs(alone):
    x, ours = inputs(alone.points(ASKED)), alone.joint(ASKED)
    theirs = alone.process(x)
    assert ours.mean == pytest.approx(theirs.mean.numpy())
    assert ours.sd == pytest.approx(theirs.stddev.numpy())
    assert ours.covariance(np.arange(12)) == pytest.approx(theirs.covariance_matrix.numpy())
    assert ours.sd == pytest.approx(alone.process(x.view(3, 4, -1)).stddev.flatten().numpy())


def test_look_ups_give_the_kernel_of_rows_that_share_nothing(alone):
    points, kernel = alone.process.points, alone.process.kernel
    apart = points._replace(
        slots=tuple(slot[at] for slot, at in zip(points.slots, points.parts.T, strict=True)),
        parts=np.tile(np.arange(len(points.parts))[:, None], 2),
    )
    expected = kernel.between(apart, apart)().numpy()
    assert kernel(inputs(points)).to_dense().numpy() == pytest.approx(expected)
    assert kernel(inputs(points), diag=True).numpy() == pytest.approx(np.diag(expected))


def test_the_base_kernels_are_the_textbook_ones():
    slot = Slot.of(space().components[0])
    _, smooth, _, _, tanimoto, _, contributions = slot.kernels(slot)
    theirs = gpytorch.kernels.MaternKernel(2.5).double().initialize(lengthscale=slot.lengths()[0])
    assert smooth == pytest.approx(theirs(torch.tensor(slot.families[0])).to_dense().detach().numpy())
    assert matern(squared_distances(*[slot.families[0]] * 2, diag=True)) == pytest.approx(1)
    counts = slot.fragments.toarray()
    a, b = np.sqrt(counts[[2, 9]])
    assert tanimoto[2, 9] == pytest.approx(a @ b / (a @ a + b @ b - a @ b))
    centred = counts - counts.mean(axis=0)
    assert contributions == pytest.approx(centred @ centred.T / counts.var(axis=0).sum())


@pytest.mark.parametrize("data", [PLAIN, replace(MIXED, below=np.zeros(60, bool))], ids=["plain", "mixed"])
def test_the_fit_maximises_gpytorchs_marginal_likelihood(data):
    gp = fit(space(), data, model="gp").process.requires_grad_().train()
    marginal, count = gpytorch.ExactMarginalLogLikelihood(gp.likelihood, gp), len(gp.train_targets)
    ours = gp.loss()().item() + count / 2 * np.log(2 * np.pi)
    assert ours == pytest.approx(-count * marginal(gp(*gp.train_inputs), gp.train_targets).item())
    gp.transform_inputs = lambda X: X  # BoTorch's fit asks for this.
    least = count * fit_gpytorch_mll_scipy(marginal).fval
    assert 0 <= ours - least < 0.5  # A difference in log posterior that no data could tell apart.


def test_one_bound_gives_the_truncated_normal(monkeypatch):
    monkeypatch.setattr(gaussian_process, "SWEEPS", 40)
    data = replace(fit(space(), PLAIN, model="gp").data[:1], side=np.array([-1]), bound=np.array([0.5]))
    (target,), (extra_variance,) = gaussian_process._within_bounds(np.array([[4.0]]), data)
    expected = stats.truncnorm(-np.inf, 0.5 / 2, scale=2).stats()
    assert (4 * target / (4 + extra_variance), 4 * extra_variance / (4 + extra_variance)) == pytest.approx(
        expected
    )


def test_the_small_gaussian_process_conditions_a_normal_as_scipy_does():
    random = np.random.default_rng(0)
    root, values = random.normal(size=(7, 9)), random.normal(size=7)
    whole = root @ root.T
    seen, cross, rest = whole[:5, :5], whole[5:, :5], whole[5:, 5:]
    density = stats.multivariate_normal.logpdf
    gp = SmallGP(seen, values[:5])
    assert gp.log_likelihood() - 2.5 * np.log(2 * np.pi) == pytest.approx(density(values[:5], cov=seen))
    nudged = SmallGP(seen + 1e-7 * np.eye(5), values[:5]).log_likelihood()
    slope = (nudged - gp.log_likelihood()) / 1e-7
    assert gp.log_likelihood_gradient(np.eye(5)[None]) == pytest.approx([slope], rel=1e-4)

    found = gp.posterior(Joint(np.zeros(2), np.sqrt(rest.diagonal()), lambda which: rest[:, which]), cross)
    covariance = found.covariance(np.arange(2))
    conditional = density(values, cov=whole) - density(values[:5], cov=seen)
    assert density(values[5:], found.mean, covariance) == pytest.approx(conditional)
    assert found.sd**2 == pytest.approx(covariance.diagonal())


@pytest.mark.parametrize("kind", MODELS)
def test_the_posterior_is_the_belief_that_coflab_acts_on(kind, monkeypatch):
    monkeypatch.setattr(posterior, "JOINT_ROWS", 8)
    model = fit(space(), MIXED, model=kind)
    x, joint, sets = model.inputs(ASKED), model.joint(ASKED), np.array([[0, 1, 2], [5, 1, 1], [11, 3, 7]])
    found, covariance = model.posterior(x[sets]), joint.covariance(np.arange(12))
    assert found.mean[..., 0].numpy() == pytest.approx(joint.mean[sets])
    expected = np.array([covariance[np.ix_(chosen, chosen)] for chosen in sets])
    assert found.distribution.covariance_matrix.numpy() == pytest.approx(expected)
    noisy = model.posterior(x[:, None], observation_noise=True).variance.flatten().numpy()
    assert noisy == pytest.approx(joint.sd**2 + model.noise)
    doubled = model.posterior(x, posterior_transform=ScalarizedPosteriorTransform(x.new_tensor([2])))
    assert doubled.mean[:, 0].numpy() == pytest.approx(2 * joint.mean)


def picked(function, model):
    choices = model.inputs(rows(UNSEEN))
    batch, _ = optimize_acqf_discrete(function, 3, choices)
    return UNSEEN[(batch[:, None] == choices).all(-1).nonzero()[:, 1]]


def test_noisy_expected_improvement_finds_fast_cofs(model):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        found = picked(qLogNoisyExpectedImprovement(model, model.inputs(rows(SEEN))), model)
    assert len(set(found)) == 3
    assert RATES[found].min() > np.quantile(RATES, 0.9)


def test_hypervolume_improvement_serves_two_objectives(model, monkeypatch):
    # BoTorch would spend half a minute compiling an optional, faster copy of its own formula.
    monkeypatch.setattr(
        "botorch.acquisition.multi_objective.logei._try_load_fused_kernel", lambda: None, raising=False
    )
    # The rate falls as the gap widens, so these two pull apart.
    wide = fit(space(), observed(SEEN, GAPS[SEEN], floor=None))
    with torch.random.fork_rng():
        torch.manual_seed(0)
        function = qLogNoisyExpectedHypervolumeImprovement(
            ModelList(model, wide), [0.0, 0.0], model.inputs(rows(SEEN)), prune_baseline=True
        )
        found = picked(function, model)
    beaten = (RATES[SEEN] >= RATES[found, None]) & (GAPS[SEEN] >= GAPS[found, None])
    assert len(set(found)) == 3
    assert not beaten.any()
    assert RATES[found].min() > np.median(RATES) and GAPS[found].min() > np.median(GAPS)
