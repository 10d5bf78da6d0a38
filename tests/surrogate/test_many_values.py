"""What a model does differently when it has hundreds of values, against doing everything exactly."""

import weakref

import numpy as np
import pytest
import torch
from toy_pool import EVERY, PARTS, RATES, observed, rows, some, space

from coflab.acquisition import batch
from coflab.arrays import shared_groups
from coflab.surrogate import ensemble, gaussian_process, kernel
from coflab.surrogate.ensemble import Model, fit

SEEN = some(150)
NOISY = RATES * np.random.default_rng(2).lognormal(0, 0.3, len(RATES))
DATA = observed(SEEN, NOISY[SEEN], source=np.repeat([0, 1], 75), below=np.arange(150) % 20 == 3)


@pytest.fixture(scope="module")
def model():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(gaussian_process, "COSTLY_ROWS", 100)
        patch.setattr(gaussian_process, "ROUGH_ROWS", 20)
        yield fit(space(), DATA, model="gp")


def test_rough_means_are_exact_and_rough_deviations_are_upper_bounds(model):
    exact = model.predict(rows())
    mean, sd = model.moments(rows(), rough=True)
    assert model.is_costly
    assert mean == pytest.approx(exact.mean, abs=1e-12)
    assert np.all(sd > exact.sd)


@pytest.mark.parametrize("kind", ["ensemble", "gp", "nets"])
def test_a_prediction_is_the_same_with_and_without_its_interval(kind):
    fitted = fit(space(), DATA, model=kind)
    assert fitted.predicted(rows()) == pytest.approx(fitted.predict(rows()).predicted, rel=1e-12)


def test_tiles_add_up_to_the_whole_kernel(model, monkeypatch):
    monkeypatch.setattr(kernel, "TILE_CELLS", 1000)
    own = model.process.points
    whole = model.process.kernel.between(own, own)().numpy()
    assert model.process.covariance(own, own) == pytest.approx(whole)
    weights = np.random.default_rng(0).normal(size=len(whole))
    product = model.process.kernel.between(own, own).times(torch.tensor(weights))
    assert product.numpy() == pytest.approx(whole @ weights)


def test_tables_too_large_to_keep_give_the_same_predictions(model, monkeypatch):
    monkeypatch.setattr(kernel, "KEPT_CELLS", 0)
    monkeypatch.setattr(gaussian_process, "CHUNK_CELLS", 5000)
    unkept = fit(space(), DATA, model="gp")
    assert np.array(unkept.moments(rows())) == pytest.approx(np.array(model.moments(rows())))
    assert unkept.joint(rows()[:0]).mean.shape == model.joint(rows()[:0]).mean.shape == (0,)


def test_a_rough_shortlist_follows_the_charges_to_the_exact_batch(model, monkeypatch):
    def other_amines(picked, among):
        return 10.0 * np.isin(PARTS[among, 0], PARTS[picked, 0])

    def chosen(**options):
        options |= {"rule": "ucb", "explore": 1.0, "bonus": np.zeros(len(EVERY)), "charge": other_amines}
        return batch.choose_batch(model, rows(), 12, pending=rows([]), seed=0, **options)

    monkeypatch.setattr(batch, "ROUGH_SHORTLIST", 40)
    monkeypatch.setattr(batch, "ROUGH_PER_PICK", 0)
    monkeypatch.setattr(batch, "LEADING_SHARE", 0.5)
    rough = np.column_stack(model.moments(rows(), rough=True))
    assert np.array(chosen(rough=rough)) == pytest.approx(np.array(chosen()))


@pytest.mark.parametrize(("most", "is_shared"), [(100, True), (150, False)])
def test_only_a_large_model_lends_its_hyperparameters(model, monkeypatch, most, is_shared):
    monkeypatch.setattr(ensemble, "MOST_LEARNING_ROWS", most)
    fewer = Model(space(), DATA.among(np.arange(150) % 5 > 0), "gp", 0, like=model.learned)
    assert len(fewer.data) == 120
    assert torch.equal(fewer.process.kernel.log_shares, model.process.kernel.log_shares) == is_shared
    assert (fewer.source_evidence == model.source_evidence) == is_shared


def test_the_large_arrays_go_when_the_model_does():
    posterior = weakref.ref(fit(space(), observed(some(8)), model="gp").gp)
    assert posterior() is None


def test_the_written_out_gradient_is_the_numerical_one():
    root, target = torch.tensor(np.random.default_rng(0).normal(size=(5, 9))).split([8, 1], dim=1)
    assert torch.autograd.gradcheck(
        lambda root: gaussian_process._Misfit.apply(root @ root.T, target[:, 0]), root.requires_grad_()
    )


def test_rows_share_the_variances_of_their_groups_but_never_of_no_group():
    case, kinds = shared_groups(np.array([[1, 0, 7], [1, 0, 0], [0, 0, 7]]))
    assert (kinds @ [1, 10, 100])[case].tolist() == [[101, 1, 100], [1, 1, 0], [100, 0, 100]]
